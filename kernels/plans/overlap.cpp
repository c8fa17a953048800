#include "kernels/plans/overlap.h"

#include <opyard/detail/watch.h>

#include "kernels/plans/refuse.h"
#include "kernels/plans/strides.h"

namespace opyard::kernels {

std::int64_t span_of(const Tensor& tensor) {
  std::int64_t span = 1;
  for (std::int64_t dim = 0; dim < tensor.dim(); ++dim) span += (tensor.size(dim) - 1) * tensor.stride(dim);
  return span;
}

bool may_overlap_itself(const Tensor& tensor) {
  if (tensor.is_contiguous()) return false;
  const Dims strides[] = {broadcast_strides(tensor, tensor.sizes().size())};
  std::int64_t last = 0;
  for (const std::int64_t dim : memory_order(strides)) {
    if (tensor.size(dim) > 1 && tensor.stride(dim) <= last) return true;
    last += (tensor.size(dim) - 1) * tensor.stride(dim);
  }
  return false;
}

bool is_dense(const Tensor& tensor) {
  return tensor.is_contiguous() || (span_of(tensor) == tensor.numel() && !may_overlap_itself(tensor));
}

void check_writable(std::string_view op, std::string_view name, const Tensor& tensor) {
  if (tensor.numel() > 0 && may_overlap_itself(tensor)) {
    refuse(op, "'{}' has shape {} and strides {}, so its elements may share memory. Write to a clone.", name,
           to_string(tensor.sizes()), to_string(tensor.strides()));
  }
}

bool spans_meet(const Tensor& a, const Tensor& b) {
  const auto start = [](const Tensor& x) { return reinterpret_cast<std::uintptr_t>(detail::address_of(x)); };
  const auto end = [&](const Tensor& x) { return start(x) + span_of(x) * element_size(x.dtype()); };
  return start(a) < end(b) && start(b) < end(a);
}

}  // namespace opyard::kernels
