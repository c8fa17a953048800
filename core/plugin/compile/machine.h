#pragma once

// What "native" means to a compiler here. Machines may share a home folder, and so a cache.

#include <string>

namespace opyard::detail {

/// The processor's model and instruction sets.
std::string processor_identity();

/// Changes with the GPUs that this process would see. It does not start CUDA.
std::string gpu_identity();

}  // namespace opyard::detail
