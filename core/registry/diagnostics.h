#pragma once

// The errors that only the registry can word. Each takes its lock.

#include <string_view>

#include <opyard/dispatcher/operator.h>

namespace opyard::detail {

/// The kernel of every missing entry.
[[noreturn]] void throw_no_kernel(void* state, BoxedCall& call);

/// The kernel of every entry of an operator that is not defined.
[[noreturn]] void throw_operator_removed(void* state, BoxedCall& call);

[[noreturn]] void throw_no_such_operator(std::string_view name);

}  // namespace opyard::detail
