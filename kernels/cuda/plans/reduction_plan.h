#pragma once

#include "kernels/cuda/plans/teams.h"
#include "kernels/cuda/plans/walk.h"
#include "kernels/plans/reductions.h"

namespace opyard::kernels::cuda {

/// How threads share a reduction. A team takes a slice of the terms of one task.
struct ReductionPlan {
  /// Whether a pack holds a term for each of several results, since those lie closer together than terms.
  /// Otherwise it holds several terms of one.
  bool packs_results;
  Walk tasks;  ///< Operand 0 is the input, and 1 the index of the result.
  Walk terms;  ///< Operand 0 is the input, and 1 the place among a result's terms, in row-major order.
  Teams teams;
  Divider task_blocks;  ///< The blocks of one slice.
  std::int64_t slices;
  std::int64_t results;

  /// `self` has elements, which are read `width` at a time.
  static ReductionPlan of(const Tensor& self, const DimSet& dims, int width);

  std::int64_t blocks() const { return task_blocks.divisor() * slices; }
};

}  // namespace opyard::kernels::cuda
