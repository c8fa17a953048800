#include "kernels/plans/image_blocks.h"

#include <algorithm>

#include <opyard/kernel/loop_plan.h>
#include <opyard/kernel/parallel.h>

#include "kernels/cpu/staged_elements.h"
#include "kernels/cpu/tiles.h"
#include "kernels/plans/dtype_groups.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::cpu {
namespace {

using std::int64_t;

/// The strides of a tensor with elements, whose dimensions are split into those of `view`.
Dims split_strides(IntList sizes, IntList strides, IntList view) {
  Dims split(view.size(), 0);
  std::size_t whole = sizes.size() - 1;
  int64_t covered = 1;
  for (std::size_t dim = view.size(); dim-- > 0;) {
    if (view[dim] == 1) continue;
    for (; covered == sizes[whole]; covered = 1) --whole;
    split[dim] = strides[whole] * covered;
    covered *= view[dim];
  }
  return split;
}

/// Fills a dense result, whose dimensions are given from the innermost. Those are too short for a loop each,
/// so one table has the sources of a block of them.
void gather_short_runs(void* to, const Tensor& self, IntList sizes, IntList strides) {
  std::size_t inner = 0;
  int64_t length = 1;
  while (inner < sizes.size() && length < 128) length *= sizes[inner++];
  const Workspace room(length, sizeof(int64_t));
  auto* const sources = room.data<int64_t>();
  sources[0] = 0;
  for (int64_t dim = 0, known = 1; known < length; known *= sizes[dim++]) {
    for (int64_t i = known; i < known * sizes[dim]; ++i) sources[i] = sources[i - known] + strides[dim];
  }
  visit_opaque(self.dtype(), [&]<class T>() {
    parallel_for_each(self.numel() / length, length, [&](int64_t block) {
      T* const target = static_cast<T*>(to) + block * length;
      const T* source = static_cast<const T*>(self.raw_data());
      for (std::size_t dim = inner; dim < sizes.size(); ++dim)
        source += take_digit(block, sizes[dim]) * strides[dim];
      const int64_t* const at = sources;
#pragma GCC unroll 4
      for (int64_t i = 0, count = length; i < count; ++i) target[i] = source[at[i]];
    });
  });
}

/// Calls `clear(channel)`, and then `move(pixel, entry)` for each entry of the columns of that channel that
/// is not in the padding. Both are offsets into contiguous tensors.
template <class Clear, class Move>
void for_each_block_entry(const BlocksPlan& plan, int64_t channels, const Clear& clear, const Move& move) {
  const ConvolutionAxis rows = plan.axes[0];
  const ConvolutionAxis columns = plan.axes[1];
  const BlockRuns down(rows);
  const BlockRuns across(columns);
  const int64_t blocks = rows.output * columns.output;
  const int64_t entries = rows.kernel * columns.kernel * blocks;
  const auto move_run = [move, pixel_step = across.step, entry_step = across.follows_blocks ? 1 : blocks](
                            int64_t pixel, int64_t entry, int64_t count) {
    if (pixel_step == 1 && entry_step == 1) {
      for (int64_t i = 0; i < count; ++i) move(pixel + i, entry + i);
    } else {
      for (int64_t i = 0; i < count; ++i) move(pixel + i * pixel_step, entry + i * entry_step);
    }
  };
  const int64_t entry_step = down.follows_blocks ? columns.output : columns.kernel * blocks;
  parallel_for_each(channels, entries, [&](int64_t channel) {
    clear(channel);
    const auto run = move_run;  // A copy, which no store can change.
    for (const BlockRun y : down.runs) {
      for (const BlockRun x : across.runs) {
        int64_t pixel = (channel * rows.input + y.pixel) * columns.input + x.pixel;
        int64_t entry = channel * entries + (y.element * columns.kernel + x.element) * blocks +
                        y.block * columns.output + x.block;
        for (int64_t i = 0; i < y.count; ++i, pixel += down.step * columns.input, entry += entry_step)
          run(pixel, entry, x.count);
      }
    }
  });
}

template <class T>
void unfold_blocks(const BlocksPlan& plan, T* to, const T* from, int64_t channels, int64_t length) {
  const bool is_padded = plan.axes[0].padding > 0 || plan.axes[1].padding > 0;
  for_each_block_entry(
      plan, channels,
      [=](int64_t channel) { std::fill_n(to + channel * length, is_padded ? length : 0, T{}); },
      [=](int64_t pixel, int64_t entry) { to[entry] = from[pixel]; });
}

/// An element has 1 part, or 2 if it is complex.
template <class T, int Parts>
void fold_blocks(const BlocksPlan& plan, void* sums, const void* terms, int64_t channels, int64_t length) {
  T* const to = static_cast<T*>(sums);
  const T* const from = static_cast<const T*>(terms);
  for_each_block_entry(
      plan, channels, [=](int64_t channel) { std::fill_n(to + channel * length * Parts, length * Parts, 0); },
      [=](int64_t pixel, int64_t entry) {
        for (int i = 0; i < Parts; ++i) to[pixel * Parts + i] += from[entry * Parts + i];
      });
}

}  // namespace

void run(const ShufflePlan& plan, const Tensor& self, const Tensor& out) {
  if (out.numel() == 0) return;
  const StagedElements result(out, out.dtype(), apparent_format(out));
  const Dims unordered = split_strides(self.sizes(), self.strides(), plan.input_view);
  Dims sizes;
  Dims from;
  for (const int64_t dim : plan.order) {
    sizes.push_back(plan.input_view[dim]);
    from.push_back(unordered[dim]);
  }
  const Dims to = split_strides(out.sizes(), result.strides(), sizes);
  Dims sorted_sizes;
  Dims sorted_from;
  for (int64_t stride = 1; stride < out.numel();) {
    const auto dim = std::ranges::find(to, stride) - to.begin();
    const std::size_t count = sorted_sizes.size();
    if (count > 0 && from[dim] == sorted_from[count - 1] * sorted_sizes[count - 1]) {
      sorted_sizes[count - 1] *= sizes[dim];
    } else {
      sorted_sizes.push_back(sizes[dim]);
      sorted_from.push_back(from[dim]);
    }
    stride *= sizes[dim];
  }
  if (!sorted_sizes.empty() && sorted_sizes[0] < 32) {
    gather_short_runs(result.data(), self, sorted_sizes, sorted_from);
  } else {
    copy_strided(sizes, {result.data(), out.dtype(), to}, {self.raw_data(), self.dtype(), from});
  }
  result.store();
}

void run(const BlocksPlan& plan, const Tensor& self, const Tensor& out) {
  if (out.numel() == 0) return;
  // Bools are counted, and are true if that is not 0.
  const ScalarType summed =
      out.dtype() == ScalarType::Bool ? ScalarType::Float32 : computed_dtype(out.dtype());
  const ScalarType dtype = plan.folds ? summed : out.dtype();
  const StagedElements input(self, dtype, MemoryFormat::Contiguous);
  const StagedElements result(out, dtype, MemoryFormat::Contiguous);
  const int64_t channels = (plan.folds ? out : self).numel() / (plan.axes[0].input * plan.axes[1].input);
  const int64_t length = out.numel() / channels;
  if (plan.folds) {
    (dtype == ScalarType::Float32   ? fold_blocks<float, 1>
     : dtype == ScalarType::Float64 ? fold_blocks<double, 1>
     : dtype == ScalarType::Complex64
         ? fold_blocks<float, 2>
         : fold_blocks<double, 2>)(plan, result.data(), input.load(), channels, length);
  } else {
    visit_opaque(
        dtype, [&]<class T>() { unfold_blocks(plan, result.data<T>(), input.load<T>(), channels, length); });
  }
  result.store();
}

}  // namespace opyard::kernels::cpu
