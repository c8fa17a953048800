#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include <opyard/kernel/loop_plan.h>

#include "kernels/cpu/patch.h"

namespace opyard::kernels::cpu {

/// Whether the lines along `dim` are of this dtype and follow each other. A fast path then needs no Lines.
inline bool are_dense_rows(const Tensor& tensor, std::size_t dim, ScalarType dtype) {
  return tensor.dtype() == dtype && dim + 1 == tensor.sizes().size() && tensor.is_contiguous();
}

/// The lines along one dimension of some tensors, which have elements, any strides, and the same sizes in the
/// other dimensions. A 0-dim tensor is one line. It borrows the tensors.
class Lines {
 public:
  Lines(std::size_t dim, std::initializer_list<const Tensor*> operands);

  /// The loops over the first elements of the lines. Its columns are neighbouring lines.
  const LoopPlan& starts() const { return starts_; }
  std::int64_t length(std::size_t operand = 0) const { return lengths_[operand]; }
  /// The stride along a line.
  std::int64_t step(std::size_t operand) const { return steps_[operand]; }

  /// Whether neighbouring lines are closer together than the elements of one.
  bool are_columns(std::size_t operand) const {
    const std::int64_t gap = starts_.columns().strides[operand];
    return gap != 0 && gap < steps_[operand] && lengths_[operand] > 1;
  }

  /// The lines of one row of `starts()`, from their element `from` on, as the columns or the rows of a patch.
  Patch patch(std::size_t operand, const Tile& group, bool as_columns, std::int64_t from = 0) const {
    const Tensor& tensor = *operands_[operand];
    const std::int64_t gap = starts_.columns().strides[operand];
    const std::int64_t along = steps_[operand];
    return {element_at(tensor, group.offsets[operand] + from * along), tensor.dtype(),
            as_columns ? along : gap, as_columns ? gap : along};
  }

  /// If every operand is a run of dense matrices whose columns are the lines, how wide those are. Otherwise
  /// 0.
  std::int64_t matrix_width() const;

  std::size_t operand_count() const { return operand_count_; }
  const Tensor& operand(std::size_t index) const { return *operands_[index]; }

 private:
  LoopPlan starts_;
  std::size_t operand_count_;
  const Tensor* operands_[max_operands];
  PerOperand lengths_;
  PerOperand steps_;
};

}  // namespace opyard::kernels::cpu
