#pragma once

#include <cstddef>
#include <span>
#include <string>

#include <opyard/dispatcher/signature.h>

#include "core/dispatcher/slot.h"

namespace opyard::detail {

/// Why a C++ signature does not fit a slot's schema; empty if it does. It may lack trailing arguments that
/// have defaults, as code does that was written before they were added.
std::string mismatch(const Signature& signature, const Slot& slot);

/// As PyTorch prints it: "(Tensor _0, int _1) -> Tensor _0".
std::string to_string(const Signature& signature);

/// The schema of `name` with this signature. A `Tensor&` is written, and returned references are those
/// arguments in order. Throws RegistrationError if it returns only some of them.
std::string infer_schema(std::string_view name, const Signature& signature);

}  // namespace opyard::detail
