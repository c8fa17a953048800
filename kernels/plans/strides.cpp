#include "kernels/plans/strides.h"

#include <algorithm>
#include <compare>

#include <opyard/tensor/memory.h>

#include "kernels/plans/refuse.h"

namespace opyard::kernels {
namespace {

std::partial_ordering compare_dims(std::span<const Dims> operands, std::size_t a, std::size_t b) {
  for (const Dims& strides : operands) {
    if (strides[a] != 0 && strides[b] != 0 && strides[a] != strides[b]) return strides[a] <=> strides[b];
  }
  return std::partial_ordering::unordered;
}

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

Dims broadcast_strides(const Tensor& tensor, std::size_t ndim) {
  const IntList sizes = tensor.sizes();
  Dims strides(ndim - sizes.size(), 0);
  for (std::size_t i = 0; i < sizes.size(); ++i) strides.push_back(sizes[i] == 1 ? 0 : tensor.strides()[i]);
  return strides;
}

Dims memory_order(std::span<const Dims> strides) {
  Dims order;
  // An insertion sort, since the order is partial: a dimension passes an unordered one only on its way to one
  // that it lies inside.
  for (std::size_t dim = strides.front().size(); dim-- > 0;) {
    std::size_t place = order.size();
    for (std::size_t i = order.size(); i-- > 0;) {
      const std::partial_ordering relation = compare_dims(strides, dim, order[i]);
      if (std::is_gt(relation)) break;
      if (std::is_lt(relation)) place = i;
    }
    order.push_back(0);
    for (std::size_t i = order.size() - 1; i > place; --i) order[i] = order[i - 1];
    order[place] = static_cast<std::int64_t>(dim);
  }
  return order;
}

Tensor make_ordered_tensor(IntList sizes, IntList order, ScalarType dtype, Device device) {
  Dims strides(sizes.size(), 0);
  std::int64_t stride = 1;
  for (const std::int64_t dim : order) {
    strides[dim] = stride;
    stride = stride_after(sizes[dim], stride);
  }
  return make_strided_tensor(sizes, strides, dtype, device);
}

Tensor make_formatted_tensor(std::string_view op, IntList sizes, MemoryFormat format, ScalarType dtype,
                             Device device) {
  if (format == MemoryFormat::Contiguous) return make_tensor(sizes, dtype, device);
  if (format != MemoryFormat::ChannelsLast && format != MemoryFormat::ChannelsLast3d) {
    refuse(op, "'memory_format' cannot be {} here. Use contiguous_format, channels_last or channels_last_3d.",
           to_string(format));
  }
  const std::size_t ndim = format == MemoryFormat::ChannelsLast ? 4 : 5;
  if (sizes.size() != ndim) {
    refuse(op, "'memory_format' is {}, which needs {} dimensions, but the shape is {}", to_string(format),
           ndim, to_string(sizes));
  }
  if (ndim == 4) return make_ordered_tensor(sizes, {1, 3, 2, 0}, dtype, device);
  return make_ordered_tensor(sizes, {1, 4, 3, 2, 0}, dtype, device);
}

Tensor unexpanded(const Tensor& tensor) {
  Dims sizes(tensor.sizes());
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    if (tensor.strides()[dim] == 0) sizes[dim] = std::min<std::int64_t>(sizes[dim], 1);
  }
  return make_view(tensor, sizes, tensor.strides(), tensor.storage_offset());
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
