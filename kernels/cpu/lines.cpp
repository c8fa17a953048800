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
    : starts_(loops_over_starts(dim, operands)), operand_count_(operands.size()) {
  for (std::size_t i = 0; const Tensor* tensor : operands) {
    operands_[i] = tensor;
    lengths_[i] = tensor->dim() == 0 ? 1 : tensor->sizes()[dim];
    steps_[i] = lengths_[i] == 1 ? 1 : tensor->strides()[dim];
    ++i;
  }
}

std::int64_t Lines::matrix_width() const {
  const bool are_rows = steps_[0] == 1;
  const std::int64_t width = are_rows ? 1 : starts_.columns().size;
  const LoopPlan::Loop& matrices = are_rows ? starts_.columns() : starts_.rows();
  if (starts_.loops().size() > 2 || (are_rows && starts_.rows().size > 1)) return 0;
  for (std::size_t i = 0; i < operand_count_; ++i) {
    if (steps_[i] != width || (!are_rows && starts_.columns().strides[i] != 1)) return 0;
    if (matrices.size > 1 && matrices.strides[i] != lengths_[i] * width) return 0;
  }
  return width;
}

}  // namespace opyard::kernels::cpu
