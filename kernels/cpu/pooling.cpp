#include "kernels/cpu/pooling.h"

#include <limits>
#include <vector>

#include "kernels/cpu/planes.h"
#include "kernels/cpu/pooling_loops.h"
#include "kernels/cpu/shares.h"
#include "kernels/plans/pooling.h"

namespace opyard::kernels::cpu {
namespace {

using std::int64_t;

/// The runs that fill a row of results, for windows that are one row high and start in the first row of the
/// first plane. In planes of depth 1, neighbours that are alike form one run.
std::vector<WindowRun> runs_across(const PoolAxis& axis, int64_t depth) {
  std::vector<WindowRun> runs;
  runs.reserve(depth == 1 ? 4 : axis.output);
  for (int64_t i = 0; i < axis.output; ++i) {
    const PoolSpan span = axis[i];
    if (depth == 1 && i > 0 && runs.back().columns == span.count && runs.back().divisor == span.weight) {
      WindowRun& run = runs.back();
      if (run.count == 1) run.step = run.index_step = span.start - run.from;
      if (span.start == run.from + run.count * run.step) {
        ++run.count;
        continue;
      }
    }
    runs.push_back({.count = depth,
                    .rows = 1,
                    .columns = span.count,
                    .from = span.start * depth,
                    .step = 1,
                    .index = span.start,
                    .index_step = 0,
                    .to = i * depth,
                    .divisor = span.weight});
  }
  return runs;
}

int64_t lowest_integer(ScalarType dtype) {
  return visit_dtype(dtype, []<class T>() -> int64_t {
    return std::numeric_limits<std::conditional_t<std::integral<T>, T, int64_t>>::lowest();
  });
}

/// `indices` is filled too, if it is defined.
Tensor pool(PoolKind kind, const Tensor& self, const Pooling& pooling, const Tensor& indices = {},
            std::optional<int64_t> divisor = {}) {
  Tensor out = make_pooled(self, pooling, self.dtype());
  if (out.numel() == 0) return out;
  const PoolAxis& rows = pooling.rows;
  const PoolAxis& columns = pooling.columns;
  ScalarType dtype = staging_dtype(self.dtype());
  // An index is as wide as an element while it is sought.
  const bool is_vast = rows.input * columns.input > std::numeric_limits<std::int32_t>::max();
  if (indices.defined() && is_vast && dtype == ScalarType::Float32) dtype = ScalarType::Float64;

  const Planes planes(self, dtype);
  const Tensor values = staged_result(out, dtype);
  const int64_t input_row = planes.width * planes.depth;
  const int64_t output_row = columns.output * planes.depth;
  // A dilation beyond the input is never stepped, and could overflow.
  const int64_t down = std::min(rows.dilation, planes.height);
  const int64_t across = std::min(columns.dilation, planes.width);
  const PoolOperands operands{.input = planes.tensor.raw_data(),
                              .values = values.raw_data(),
                              .indices = indices.defined() ? indices.data<int64_t>() : nullptr,
                              .steps = {down * input_row, across * planes.depth, down * planes.width, across},
                              .lowest = lowest_integer(self.dtype())};
  const std::vector<WindowRun> runs = runs_across(columns, planes.depth);
  const PoolLoop loop = pool_loop(kind, dtype);

  const int64_t cost = output_row + input_row * planes.height / rows.output;
  Shares(planes.count * rows.output, cost).run([&](int64_t /*share*/, int64_t first, int64_t end) {
    for (int64_t row = first; row < end; ++row) {
      const PoolSpan span = rows[row % rows.output];
      const int64_t from = (row / rows.output * planes.height + span.start) * input_row;
      for (WindowRun run : runs) {
        run.rows = span.count;
        run.from += from;
        run.index += span.start * planes.width;
        run.to += row * output_row;
        run.divisor = divisor.value_or(run.divisor * span.weight);
        loop(operands, run);
      }
    }
  });
  unstage(out, values);
  return out;
}

}  // namespace

Tensor max_pool2d(const Tensor& self, IntList kernel_size, IntList stride, IntList padding, IntList dilation,
                  bool ceil_mode) {
  return pool(PoolKind::Max, self, max_pooling(self, {kernel_size, stride, padding, dilation, ceil_mode}));
}

std::tuple<Tensor, Tensor> max_pool2d_with_indices(const Tensor& self, IntList kernel_size, IntList stride,
                                                   IntList padding, IntList dilation, bool ceil_mode) {
  const Pooling pooling = max_pooling(self, {kernel_size, stride, padding, dilation, ceil_mode});
  const Tensor indices = make_pooled(self, pooling, ScalarType::Int64);
  return {pool(PoolKind::MaxWithIndices, self, pooling, indices), indices};
}

Tensor avg_pool2d(const Tensor& self, IntList kernel_size, IntList stride, IntList padding, bool ceil_mode,
                  bool count_include_pad, std::optional<int64_t> divisor_override) {
  const Pooling pooling = mean_pooling(
      self, 2, {kernel_size, stride, padding, {1}, ceil_mode, count_include_pad}, divisor_override);
  return pool(PoolKind::Mean, self, pooling, {}, divisor_override);
}

Tensor adaptive_avg_pool2d(const Tensor& self, IntList output_size) {
  return pool(PoolKind::Mean, self, adaptive_pooling(self, 2, output_size));
}

}  // namespace opyard::kernels::cpu
