#pragma once

// The CPU kernels that index by tensors.

#include <opyard/kernel/element.h>
#include <opyard/kernel/parallel.h>

#include "kernels/cpu/selection.h"
#include "kernels/cpu/tiles.h"
#include "kernels/plans/indexing_kernels.h"

namespace opyard::kernels {
namespace cpu {

Tensor masked_scatter(const Tensor& self, const Tensor& mask, const Tensor& source);
Tensor nonzero(const Tensor& self);

struct IndexingSteps {
  /// `index` as contiguous int64. One that is out of bounds is refused.
  static Tensor checked_index(const Bounds& bounds, const Tensor& index);
  /// Adds `stride` times each position, or `is_first` sets them. A negative one counts from `size`.
  static void add_offsets(const Tensor& offsets, const Tensor& positions, std::int64_t size,
                          std::int64_t stride, bool is_first);
  /// Replaces each of the contiguous `sums` by its `mean_of`.
  static void divide(const Tensor& sums, const Tensor& counts);

  static constexpr auto copy = copy_converting;
  static constexpr auto nonzero = cpu::nonzero;
  static constexpr auto put = cpu::put;
  static constexpr auto take = cpu::take;
};

}  // namespace cpu

using CpuIndexing = Indexing<cpu::IndexingSteps>;

}  // namespace opyard::kernels
