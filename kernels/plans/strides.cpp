#include "kernels/plans/strides.h"

#include <algorithm>

#include <opyard/tensor/memory.h>

namespace opyard::kernels {
namespace {

/// The stride of the dimension outside one of this size and stride, if there is no gap. It wraps only for a
/// shape that no tensor can have, and making that tensor then fails.
std::int64_t stride_after(std::int64_t size, std::int64_t stride) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(stride) * std::max<std::int64_t>(size, 1));
}

/// Gives strides to the dimensions of `sizes` below `next`, until they hold exactly the `count` elements of a
/// run that lie `step` apart. Returns whether they do.
bool split_run(std::int64_t count, std::int64_t step, IntList sizes, std::size_t& next, Dims& strides) {
  std::int64_t taken = 1;
  while (next > 0 && (taken < count || sizes[next - 1] == 1)) {
    --next;
    strides[next] = stride_after(taken, step);
    taken *= sizes[next];
  }
  return taken == count;
}

}  // namespace

Dims unexpanded_sizes(const Tensor& tensor) {
  Dims sizes(tensor.sizes());
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    if (tensor.strides()[dim] == 0) sizes[dim] = std::min<std::int64_t>(sizes[dim], 1);
  }
  return sizes;
}

Tensor unexpanded(const Tensor& tensor) {
  return make_view(tensor, unexpanded_sizes(tensor), tensor.strides(), tensor.storage_offset());
}

bool is_packed(const Tensor& tensor, MemoryFormat format) {
  if (format == MemoryFormat::Contiguous) return tensor.is_contiguous();
  std::int64_t stride = 1;
  const auto continues = [&](std::int64_t dim) {
    return tensor.stride(dim) == std::exchange(stride, stride * tensor.size(dim)) || tensor.size(dim) < 2;
  };
  bool packed = continues(1);
  for (std::int64_t dim = tensor.dim() - 1; dim > 1; --dim) packed = continues(dim) && packed;
  return continues(0) && packed;
}

bool find_view_strides(const Tensor& tensor, IntList sizes, Dims& strides) {
  strides.resize(sizes.size());
  if (tensor.is_contiguous()) {
    std::int64_t stride = 1;
    for (std::size_t i = sizes.size(); i-- > 0;) {
      strides[i] = stride;
      stride = stride_after(sizes[i], stride);
    }
    return true;
  }

  // The elements form runs with even steps. A new dimension may split a run, but not cross from one to the
  // next.
  std::size_t next = sizes.size();
  std::int64_t count = 1;
  std::int64_t step = 1;
  for (std::size_t i = tensor.sizes().size(); i-- > 0;) {
    const std::int64_t size = tensor.sizes()[i];
    const std::int64_t stride = tensor.strides()[i];
    if (size == 1) continue;
    if (count > 1 && stride != stride_after(count, step)) {
      if (!split_run(count, step, sizes, next, strides)) return false;
      count = 1;
    }
    if (count == 1) step = stride;
    count *= size;
  }
  return split_run(count, step, sizes, next, strides);
}

}  // namespace opyard::kernels
