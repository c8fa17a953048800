#include "kernels/plans/selection.h"

#include <bitset>

#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/check.h>

namespace opyard::kernels {

Dims strides_in(const Tensor& tensor, std::size_t ndim) {
  return tensor.sizes().size() == ndim ? Dims(tensor.strides()) : Dims(ndim, 0);
}

Selection select_along(const Tensor& table, std::size_t dim, IntList sizes, const Tensor& index) {
  Dims strides = strides_in(table, sizes.size());
  if (!sizes.empty()) strides[dim] = 0;
  return {Dims(sizes), strides, index, broadcast_strides(index, sizes.size()),
          table.dim() == 0 ? 0 : table.strides()[dim]};
}

Selection select_slices(const Tensor& table, std::size_t dim, IntList sizes, const Tensor& index) {
  Selection selection{Dims(sizes), Dims(table.strides()), index, Dims(sizes.size(), 0), 0};
  if (table.dim() > 0) {
    std::swap(selection.step, selection.strides[dim]);
    selection.index_strides[dim] = index.numel() == 1 ? 0 : 1;
  }
  return selection;
}

Selection select_rows(const Tensor& table, IntList sizes, const Tensor& index) {
  const std::size_t ndim = sizes.size() - 1;
  Selection selection{Dims(sizes), Dims(ndim, 0), index, broadcast_strides(index, ndim), table.stride(0)};
  selection.strides.push_back(table.stride(1));
  selection.index_strides.push_back(0);
  return selection;
}

Selection select_by(const Tensor& table, const Subscripts& subscripts, const Tensor& offsets) {
  std::bitset<max_dims> is_indexed;
  for (const Subscripts::Subscript& subscript : subscripts.list) is_indexed[subscript.dim] = true;
  Selection selection{subscripts.sizes, {}, offsets, {}, 1};
  const auto add_dim = [&](std::int64_t stride, std::int64_t index_stride) {
    selection.strides.push_back(stride);
    selection.index_strides.push_back(index_stride);
  };
  for (std::size_t dim = 0; dim < table.sizes().size(); ++dim) {
    if (dim == subscripts.place) {
      for (const std::int64_t stride : offsets.strides()) add_dim(0, stride);
    }
    if (!is_indexed[dim]) add_dim(table.strides()[dim], 0);
  }
  return selection;
}

void refuse_short_source(std::int64_t picked, std::int64_t available) {
  OPYARD_FAIL("'mask' picks {} elements, but 'source' has only {}", picked, available);
}

}  // namespace opyard::kernels
