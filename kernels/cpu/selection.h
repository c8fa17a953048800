#pragma once

// The loops under all indexing by positions: reading the elements that are picked, and writing them.

#include <optional>

#include "kernels/cpu/any_element.h"
#include "kernels/cpu/workspace.h"
#include "kernels/plans/selection.h"

namespace opyard::kernels::cpu {

class CpuPicker final : public Picker {
 public:
  /// Refuses a position that is out of the bounds of `table`. It borrows both.
  CpuPicker(const Selection& selection, const Tensor& table);

  void take(const Strided& out, const Strided& table) const override;
  void put(const Strided& table, const Strided& values, ScatterMode mode) const override;
  void copy(IntList sizes, const Strided& target, const Strided& source) const override;
  void divide(const Strided& sums, const Strided& counts, std::int64_t size) const override;
  void* element(Scalar value, ScalarType dtype) override { return (element_ = {value, dtype}).data(); }
  void* workspace(std::int64_t bytes, bool is_sparse) override {
    Workspace& room = workspace_.emplace();
    is_sparse ? room.reserve_sparse(bytes) : room.reserve(bytes);
    return room.data();
  }

 private:
  const Selection& selection_;
  const Tensor& shape_;  ///< Has that of every table.
  bool is_direct_;       ///< Whether the loops can read the positions as they are.
  AnyElement element_;
  std::optional<Workspace> workspace_;
};

}  // namespace opyard::kernels::cpu
