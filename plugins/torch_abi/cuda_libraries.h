#pragma once

// A wheel links NVIDIA's libraries by name, and leaves it to `import torch` to load them.

#include <string>

namespace opyard::torch_abi {

/// The path of the library `name`, such as libcudart.so.13, for the hosted library at `user`. Empty if the
/// dynamic linker finds it unaided, or it is none of NVIDIA's. Throws Error, with the remedy, if it is
/// nowhere.
std::string locate_cuda_library(const std::string& name, const std::string& user);

}  // namespace opyard::torch_abi
