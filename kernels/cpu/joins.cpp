#include "kernels/plans/joins.h"

#include <algorithm>
#include <cstring>

#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/overlap.h>
#include <opyard/kernel/parallel.h>

#include "kernels/cpu/patch.h"
#include "kernels/cpu/runs.h"
#include "kernels/cpu/tiles.h"
#include "kernels/plans/dtype_groups.h"

namespace opyard::kernels::cpu {
namespace {

using std::int64_t;

/// Copies `rows` of `columns` adjacent elements, which follow each other in `from`.
void copy_rows(void* to, ScalarType dtype, int64_t row_stride, const Tensor& from, int64_t rows,
               int64_t columns, int64_t first_row = 0) {
  convert({to, dtype, row_stride}, {element_at(from, first_row * columns), from.dtype(), columns}, rows,
          columns);
}

/// Copies a few rows of every part at a time, and so writes `out` from start to end, which memory is best at.
/// Returns false, having done nothing, unless all are contiguous and have many rows.
bool join_by_rows(const JoinPlan& plan, TensorList tensors, const Tensor& out, int64_t rows) {
  const int64_t width = out.numel() / rows;
  const int64_t inner = width / out.sizes()[plan.dim];
  const int64_t block = std::max<int64_t>(2048 * std::ssize(tensors) / width, 1);
  if (rows < 8 * block || !out.is_contiguous() || !std::ranges::all_of(tensors, &Tensor::is_contiguous))
    return false;
  parallel_for_each((rows - 1) / block + 1, block * width, [&](int64_t index) {
    const int64_t first = index * block;
    int64_t start = first * width;
    for (const Tensor& part : tensors) {
      if (part.numel() == 0) continue;
      const int64_t columns = plan.length_of(part) * inner;
      copy_rows(element_at(out, std::exchange(start, start + columns)), out.dtype(), width, part,
                std::min(block, rows - first), columns, first);
    }
  });
  return true;
}

/// The lines of a matrix, which are its rows or its columns, whichever have their elements closer in `out`.
struct MatrixLines {
  MatrixLines(const TrianglePlan& plan, const Tensor& out) {
    const bool are_columns = out.size(-2) > 1 && out.size(-1) > 1 && out.stride(-2) < out.stride(-1);
    along = out.sizes().size() - (are_columns ? 2 : 1);
    across = out.sizes().size() - (are_columns ? 1 : 2);
    keeps_start = plan.keeps_lower != are_columns;
    shift = (are_columns ? -plan.diagonal : plan.diagonal) + (keeps_start ? 1 : 0);
  }

  std::size_t along;
  std::size_t across;
  bool keeps_start;
  int64_t shift;  ///< Line `i` is cut before its element `i + shift`.
};

}  // namespace

void run(const JoinPlan& plan, TensorList tensors, const Tensor& out) {
  if (out.numel() == 0) return;
  const int64_t step = out.strides()[plan.dim];
  int64_t rows = 1;
  for (const int64_t size : out.sizes().first(plan.dim)) rows *= size;
  const int64_t width = out.numel() / rows;
  const int64_t inner = width / out.sizes()[plan.dim];

  if (out.numel() > grain_size && join_by_rows(plan, tensors, out, rows)) return;

  const auto copy_parts = [&](int64_t first, int64_t end) {
    int64_t start = 0;
    for (int64_t i = 0; i < end; ++i) {
      const Tensor& part = tensors[i];
      if (part.numel() == 0) continue;
      const int64_t length = plan.length_of(part);
      void* const to = element_at(out, std::exchange(start, start + length) * step);
      if (i < first) continue;
      if (part.numel() < 2 * grain_size && out.is_contiguous() && part.is_contiguous()) {
        copy_rows(to, out.dtype(), width, part, rows, length * inner);
      } else {
        copy_strided(part.sizes(), {to, out.dtype(), plan.part_strides(out)},
                     {part.raw_data(), part.dtype(), broadcast_strides(part, part.sizes().size())});
      }
    }
  };
  // Threads share out parts that are too small for each to be shared, unless they would write the same lines
  // of the cache.
  const int64_t count = std::ssize(tensors);
  const int64_t average = out.numel() / count + 1;
  const bool shares_parts = average < 2 * grain_size && width >= 1024;
  parallel_for(0, count, shares_parts ? grain_size / average : count, copy_parts);
}

void run(const FlipPlan& plan, const Tensor& self, const Tensor& out) {
  if (out.numel() == 0) return;
  copy_strided(out.sizes(), {out.raw_data(), out.dtype(), broadcast_strides(out, out.sizes().size())},
               {element_at(self, plan.offset), self.dtype(), plan.strides});
}

// NOLINTNEXTLINE(readability-function-cognitive-complexity): its inner loops are lambdas, to be inlined.
void run(const TrianglePlan& plan, const Tensor& self, const Tensor& out) {
  if (out.numel() == 0) return;
  const MatrixLines lines(plan, out);
  const int64_t length = out.sizes()[lines.along];
  const int64_t step = length == 1 ? 1 : out.strides()[lines.along];
  // Long lines are copied only as far as they are kept. Any others are quicker to copy whole.
  const bool is_in_place = are_same_elements(out, self);
  const bool copies_lines = !is_in_place && length >= 64 && step == 1 && self.strides()[lines.along] == 1;
  if (!is_in_place && !copies_lines) copy_converting(out, self);

  Dims sizes(out.sizes());
  sizes[lines.along] = 1;
  Dims numbers(sizes.size(), 0);
  numbers[lines.across] = 1;
  const Dims strides[] = {Dims(out.strides()), Dims(self.strides()), numbers};
  const LoopPlan loops(sizes, strides);
  const PerOperand next = loops.columns().strides;
  visit_opaque(out.dtype(), [&]<class T>() {
    const auto cut_line = [=, to = static_cast<T*>(out.raw_data()),
                           from = static_cast<const T*>(self.raw_data())](int64_t target, int64_t source,
                                                                          int64_t number) {
      const int64_t edge = std::clamp<int64_t>(number + lines.shift, 0, length);
      const auto [kept, kept_end] =
          lines.keeps_start ? std::pair<int64_t, int64_t>(0, edge) : std::pair(edge, length);
      const auto [zero, zero_end] =
          lines.keeps_start ? std::pair(edge, length) : std::pair<int64_t, int64_t>(0, edge);
      if (copies_lines) std::memcpy(to + target + kept, from + source + kept, (kept_end - kept) * sizeof(T));
      if (step == 1) {
        std::memset(to + target + zero, 0, (zero_end - zero) * sizeof(T));
      } else {
        for (int64_t i = zero; i < zero_end; ++i) to[target + i * step] = T{};
      }
    };
    parallel_for(0, out.numel() / length, grain_size / length, [&](int64_t first, int64_t end) {
      for_each_run(loops, first, end, [&](const PerOperand& at, int64_t count) {
        for (int64_t i = 0; i < count; ++i)
          cut_line(at[0] + i * next[0], at[1] + i * next[1], at[2] + i * next[2]);
      });
    });
  });
}

}  // namespace opyard::kernels::cpu
