#pragma once

// Runs an element-wise loop over tensors of any strides and dtypes.

#include <cstddef>
#include <cstdint>
#include <span>

#include <opyard/tensor/tensor.h>

#include "kernels/cpu/parallel.h"
#include "kernels/plans/element.h"
#include "kernels/plans/elementwise.h"

namespace opyard::kernels::cpu {

/// Adjacent elements, of which the one for result `i` is at `i & index_mask`. So with a mask of 0 one loop
/// also serves a constant, which must then fill a vector.
struct Row {
  const void* data;
  std::int64_t index_mask = -1;
};

/// Computes `count` adjacent results from a row for each operand, all of one type. `out` may be one of them.
using RowLoop = void (*)(void* out, const Row* operands, std::int64_t count);

/// Whether a loop can write all of the result where it lies.
inline bool is_row(const Result& out) {
  return out.tensor.is_contiguous() && out.promoted == computed_dtype(out.promoted);
}

/// Whether that loop can read `input` where it lies.
inline bool is_row_of(const Tensor& input, const Result& out) {
  return input.dtype() == out.promoted && input.numel() == out.tensor.numel() && input.is_contiguous();
}

/// `map`, without its short cut.
void map_any(RowLoop loop, const Result& out, std::span<const Operand> operands, bool exact_scalars);

/// Fills `out`, which has no gaps, from operands that broadcast to it and are converted to the promoted
/// dtype. For `exact_scalars`, see the trait.
template <std::size_t Count>
void map(RowLoop loop, const Result& out, const Operand (&operands)[Count], bool exact_scalars) {
  static_assert(Count <= max_arity);
  bool is_one_row = out.tensor.numel() <= grain_size && is_row(out);
  Row rows[Count];
#pragma GCC unroll 4
  for (std::size_t i = 0; i < Count; ++i) {
    const Tensor* const input = operands[i].tensor;
    is_one_row = is_one_row && input != nullptr && is_row_of(*input, out);
    if (is_one_row) rows[i] = {input->raw_data()};
  }
  if (is_one_row) {
    loop(out.tensor.raw_data(), rows, out.tensor.numel());
  } else {
    map_any(loop, out, operands, exact_scalars);
  }
}

/// Copies `source` into `out`, which has its shape and no gaps, converting to the dtype of `out`.
void copy_converting(const Tensor& out, const Tensor& source);

}  // namespace opyard::kernels::cpu
