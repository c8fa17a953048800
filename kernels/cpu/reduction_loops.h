#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/cpu/patch.h"
#include "kernels/cpu/reductions.h"

namespace opyard::kernels::cpu {

/// What is known of adjacent results from some of their terms.
struct Totals {
  /// Of the loops' dtype. For a variance, the sums of squared distances from the means.
  void* values;
  /// The int64 places of extremes among those terms, or the double means of a variance.
  void* extras;
};

/// The loops of one statistic. They take rectangles of `source` whose columns are adjacent. For sums to be
/// accurate, one has at most 32,768 elements, and if its columns are reduced, is dense or has at most 256
/// rows.
struct ReductionLoops {
  using Reduce = void (*)(Totals totals, const Patch& patch, std::int64_t rows, std::int64_t columns);

  ScalarType source;
  ScalarType dtype;      ///< Of the totals.
  std::int64_t lanes;    ///< Narrower rectangles are slow.
  std::int64_t min_row;  ///< Shorter rows are faster as columns.
  Reduce each_row;       ///< Sets a total for each row.
  Reduce each_column;    ///< Sets a total for each column.
  /// Sets `width` totals for each row, whose elements belong to those in turn. It is a power of two below
  /// `lanes`. Where this is not null, `each_column` is also fast on narrow rectangles that are dense and
  /// tall.
  void (*interleaved)(Totals totals, const Patch& patch, std::int64_t rows, std::int64_t columns,
                      std::int64_t width);
  /// Extends `count` totals, of `terms` terms each, by the totals of the `later_terms` that follow those.
  void (*merge)(Totals totals, Totals later, std::int64_t count, std::int64_t terms,
                std::int64_t later_terms);
};

/// Those for terms of `dtype`, with the widest vectors that this CPU has. They may want them in a wider
/// dtype.
ReductionLoops reduction_loops(Statistic statistic, bool with_indices, ScalarType dtype);

/// Likewise for a Term other than Element.
ReductionLoops term_loops(Statistic statistic, Term term, ScalarType dtype);

/// What turns the total of a sum, a mean, a variance or a norm into its result.
struct Finishing {
  double divisor;
  bool takes_root;
  double least;  ///< A result of a smaller magnitude may have lost bits to underflow.
};

/// Applies that to float32 or float64 totals. Returns whether all results are finite, and none below `least`.
bool finish_totals(void* totals, ScalarType dtype, std::int64_t count, const Finishing& finishing);

}  // namespace opyard::kernels::cpu
