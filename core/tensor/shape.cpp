#include "core/tensor/shape.h"

#include <algorithm>

#include <opyard/detail/fail.h>

namespace opyard {

std::string to_string(IntList values) {
  std::string text = "[";
  for (const std::int64_t value : values)
    text.append(text.size() > 1 ? ", " : "").append(std::to_string(value));
  return text + ']';
}

namespace detail {
namespace {

bool any_negative(IntList values) {
  return std::ranges::any_of(values, [](std::int64_t value) { return value < 0; });
}

}  // namespace

void throw_bad_shape(IntList sizes) {
  if (sizes.size() > max_dims) {
    fail<ArgumentError>("a tensor has at most {} dimensions, not {}", max_dims, sizes.size());
  }
  if (any_negative(sizes)) fail<ArgumentError>("the shape {} has a negative size", to_string(sizes));
  fail<ArgumentError>("the shape {} overflows a 64-bit count of elements", to_string(sizes));
}

void throw_bad_strides(IntList sizes, IntList strides) {
  const char* fault = "overflow a 64-bit offset";
  if (any_negative(strides)) fault = "include a negative one";
  if (strides.size() != sizes.size()) fault = "are not one for each dimension";
  fail<ArgumentError>("the strides {} for the shape {} {}", to_string(strides), to_string(sizes), fault);
}

void throw_too_many_bytes(std::int64_t offset, std::int64_t span) {
  if (offset < 0) fail<ArgumentError>("a storage offset cannot be negative: got {}", offset);
  fail<ArgumentError>("{} elements at offset {} overflow a 64-bit count of bytes", span, offset);
}

void throw_no_such_dim(std::int64_t dim, std::int64_t ndim) {
  fail<ArgumentError>("dimension {} is out of range for a tensor of {} dimensions", dim, ndim);
}

}  // namespace detail
}  // namespace opyard
