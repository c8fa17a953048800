#include "kernels/cpu/lines.h"

namespace opyard::kernels::cpu {
namespace {

LoopPlan loops_over_starts(std::size_t dim, std::initializer_list<const Tensor*> operands) {
  Dims sizes((*operands.begin())->sizes());
  if (!sizes.empty()) sizes[dim] = 1;
  Dims strides[max_operands];
  Dims* next = strides;
  for (const Tensor* tensor : operands) {
    next->assign(tensor->strides());
    // The stride of a size of 1 means nothing, and must not decide the order.
    for (std::size_t i = 0; i < sizes.size(); ++i) (*next)[i] = sizes[i] == 1 ? 0 : (*next)[i];
    ++next;
  }
  return LoopPlan(sizes, std::span(strides, operands.size()));
}

}  // namespace

Lines::Lines(std::size_t dim, std::initializer_list<const Tensor*> operands)
    : starts_(loops_over_starts(dim, operands)) {
  for (std::size_t i = 0; const Tensor* tensor : operands) {
    operands_[i] = tensor;
    lengths_[i] = tensor->dim() == 0 ? 1 : tensor->sizes()[dim];
    steps_[i] = lengths_[i] == 1 ? 1 : tensor->strides()[dim];
    ++i;
  }
}

}  // namespace opyard::kernels::cpu
