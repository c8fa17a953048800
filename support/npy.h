#pragma once

// NumPy's .npy format, in memory.

#include <string>
#include <string_view>

#include <opyard/tensor/tensor.h>

namespace opyard::tools {

/// A CPU tensor from a file of version 1, 2 or 3, in either byte order. Fortran order is kept, as strides.
/// Throws Error, before it allocates the tensor, for a damaged file or a dtype that opyard lacks.
Tensor decode_npy(std::string_view file);

/// A file of version 1, in row-major order. Throws Error for a dtype that NumPy lacks, and for Meta.
std::string encode_npy(const Tensor& tensor);

}  // namespace opyard::tools
