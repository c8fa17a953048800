#pragma once

// The CPU's fill for every element-wise plan.

#include <cstddef>
#include <cstdint>

#include <opyard/kernel/parallel.h>

#include "kernels/plans/elementwise.h"

namespace opyard::kernels::cpu {

/// Rows of adjacent elements, of which the one for result `i` is at `i & index_mask`. So with a mask of 0 a
/// loop also serves a constant, which is one element in each row. A half dtype has floats for constants.
struct Row {
  const void* at_row(std::int64_t row) const { return static_cast<const std::byte*>(data) + row * step; }

  const void* data;
  std::int64_t index_mask;
  std::int64_t step;  ///< The bytes from one row to the next.
};

struct RowLoop {
  /// Computes `rows` of `count` adjacent results, which lie `out_step` bytes apart. `out` may be an operand.
  using Function = void (*)(void* out, const Row* operands, std::int64_t count, std::int64_t rows,
                            std::int64_t out_step);

  Function run;
  ScalarType dtype;  ///< Of the operands. For a half dtype it may be float32.
};

/// A loop that needs `lanes` elements or more in a row.
struct VectorLoop {
  RowLoop::Function run;
  std::size_t arity;
  std::size_t operand_bytes;
  std::size_t result_bytes;
  std::int64_t lanes;
};

/// Runs it on shorter rows.
void run_padded(const VectorLoop& loop, void* out, const Row* operands, std::int64_t count, std::int64_t rows,
                std::int64_t out_step);

/// The loop of a functor for a dtype that it takes, compiled for the widest vectors that this CPU has. That
/// of a half dtype computes in float.
template <class Functor>
RowLoop row_loop(ScalarType dtype);

/// Its loop for a complex dtype, which is compiled once.
template <class Functor>
RowLoop complex_row_loop(ScalarType dtype);

template <class Functor>
RowLoop loop_of(ScalarType dtype) {
  if constexpr (!Functor::traits.has(traits::complexes)) {
    return row_loop<Functor>(dtype);
  } else if constexpr (!Functor::traits.has(traits::any_dtype)) {
    return complex_row_loop<Functor>(dtype);
  } else {
    if (is_complex(dtype)) [[unlikely]]
      return complex_row_loop<Functor>(dtype);
    return row_loop<Functor>(dtype);
  }
}

/// Runs a loop over tensors of any strides and dtypes.
void map_slow_path(RowLoop loop, const ElementwisePlan& plan, const Tensor& out);

/// Likewise, with a short way for small flat tensors.
void map(RowLoop loop, const ElementwisePlan& plan, const Tensor& out);

template <class... Functors>
[[gnu::always_inline]] inline void run(const PointwisePlan<Functors...>& plan, const Tensor& out) {
  static constexpr RowLoop (*loops[])(ScalarType) = {loop_of<Functors>...};
  constexpr std::size_t last = sizeof...(Functors) - 1;
  map(loops[last == 0 ? 0 : plan.functor](plan.promoted), plan, out);
  if (last > 0 && plan.has_second_pass) map_slow_path(loops[last](plan.promoted), plan_second_pass(out), out);
}

template <class First, class Second>
void run(const PointwisePair<First, Second>& plan, const Tensor& first, const Tensor& second) {
  run(plan.first, first);
  run(plan.second, second);
}

}  // namespace opyard::kernels::cpu
