#pragma once

// Calls of a hosted kernel, and its calls back.

#include <opyard/dispatcher/kernel.h>

#include "torch_abi/values.h"

namespace opyard::torch_abi {

/// It takes the arguments off the stack, and leaves the results in their place.
using StackFunction = void (*)(Word* stack, std::uint64_t argument_count, std::uint64_t result_count);

Kernel hosted_kernel(StackFunction function, WordFormat format);

}  // namespace opyard::torch_abi
