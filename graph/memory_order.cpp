#include "graph/memory_order.h"

#include <algorithm>
#include <numeric>

#include <opyard/registry/lookup.h>

namespace opyard::detail::tracer {

MemoryOrder::MemoryOrder(const Geometry& example) : dims_(example.sizes.size()) {
  std::iota(dims_.begin(), dims_.end(), 0);
  const bool is_expanded = std::ranges::count(example.strides, 0) > 0;
  if (!is_expanded && !holds_for(example.sizes, example.strides))
    std::ranges::sort(dims_, {}, [&](std::int64_t dim) { return std::pair(-example.strides[dim], dim); });
  is_plain_ = example.offset == 0 && holds_for(example.sizes, example.strides);
}

bool MemoryOrder::holds_for(IntList sizes, IntList strides) const {
  if (sizes.size() != dims_.size() || std::ranges::count(sizes, 0) > 0) return true;
  std::int64_t expected = 1;
  for (std::size_t i = dims_.size(); i-- > 0;) {
    const auto dim = static_cast<std::size_t>(dims_[i]);
    if (sizes[dim] != 1 && strides[dim] != expected) return false;
    expected *= sizes[dim];
  }
  return true;
}

Tensor MemoryOrder::copy_of(const Tensor& tensor) const {
  const Value copy = call("aten::empty_permuted", {tensor.sizes(), dims_},
                          {{"dtype", tensor.dtype()}, {"device", tensor.device()}});
  return call("aten::copy_", {copy, tensor}).to<Tensor>();
}

}  // namespace opyard::detail::tracer
