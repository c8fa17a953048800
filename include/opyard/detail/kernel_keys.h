#pragma once

#include <vector>

#include <opyard/dispatcher/operator.h>

namespace opyard::detail {

/// The keys and aliases at which an operator has a kernel that takes every call: one with no predicate, which
/// is no fallthrough. It is for layers, to which a snapshot at every call would be too slow. Thread-safe.
OPYARD_API std::vector<Key> keys_with_kernels(Operator op);

}  // namespace opyard::detail
