#pragma once

#include <string>

#include "tools/codegen/declaration.h"

namespace opyard::codegen {

/// The in-place or out= form of `op`. With no `spelling` it gets PyTorch's regular one: add_.Scalar,
/// add.Scalar_out, relu.out. Fails at `place` if `op` cannot have that form.
Declaration derive_form(const Declaration& op, Form form, const std::string& spelling, const Place& place);

}  // namespace opyard::codegen
