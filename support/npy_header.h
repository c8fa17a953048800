#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace opyard::tools {

/// What the Python dictionary at the head of a .npy file says.
struct NpyHeader {
  std::string_view descr;  ///< Such as "<f4". It points into the text.
  bool fortran_order = false;
  std::vector<std::int64_t> shape;
};

/// Throws Error for any other text, and for a shape of more than `max_dims` dimensions.
NpyHeader parse_npy_header(std::string_view text);

}  // namespace opyard::tools
