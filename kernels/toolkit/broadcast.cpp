#include <opyard/kernel/broadcast.h>

#include <algorithm>

namespace opyard {

bool broadcasts_to(IntList from, IntList to) {
  return from.size() <= to.size() &&
         std::equal(from.rbegin(), from.rend(), to.rbegin(),
                    [](std::int64_t size, std::int64_t wanted) { return size == 1 || size == wanted; });
}

bool broadcast_with(Dims& shape, IntList other) {
  const bool is_longer = other.size() > shape.size();
  const IntList shorter = is_longer ? IntList(shape) : other;
  Dims wide(is_longer ? other : IntList(shape));
  for (std::size_t i = 0; i < shorter.size(); ++i) {
    std::int64_t& size = wide[wide.size() - shorter.size() + i];
    if (size == 1) size = shorter[i];
    if (shorter[i] != 1 && shorter[i] != size) return false;
  }
  shape = wide;
  return true;
}

Dims broadcast_shape(std::string_view name, const Tensor& tensor, std::string_view other_name,
                     const Tensor& other) {
  Dims shape(tensor.sizes());
  OPYARD_CHECK(broadcast_with(shape, other.sizes()),
               "'{}' has shape {} and '{}' has shape {}, which do not broadcast. Counting from the last "
               "dimension, the sizes must be equal or 1.",
               name, tensor.sizes(), other_name, other.sizes());
  return shape;
}

Dims broadcast_strides(const Tensor& tensor, std::size_t ndim) {
  const IntList sizes = tensor.sizes();
  Dims strides(ndim - sizes.size(), 0);
  for (std::size_t i = 0; i < sizes.size(); ++i) strides.push_back(sizes[i] == 1 ? 0 : tensor.strides()[i]);
  return strides;
}

}  // namespace opyard
