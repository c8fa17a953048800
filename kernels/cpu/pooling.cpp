#include "kernels/plans/pooling.h"

#include <cmath>
#include <cstring>
#include <limits>
#include <span>

#include <opyard/kernel/loop_plan.h>

#include "kernels/cpu/image_maps.h"
#include "kernels/cpu/patch.h"
#include "kernels/cpu/planes.h"
#include "kernels/cpu/pooling_loops.h"
#include "kernels/cpu/transposition.h"
#include "kernels/plans/dtype_groups.h"

namespace opyard::kernels::cpu {
namespace {

using std::int64_t;

/// In planes of depth 1, sliding windows form one run, but for those that reach beyond the input.
int64_t max_runs(const PoolAxis& axis, int64_t depth) {
  return depth > 1 || axis.kernel == 0 ? axis.output
                                       : std::min(axis.output, 2 * (axis.padding / axis.stride) + 6);
}

/// The runs that fill a row of results, for windows that are one row high and start in the first row of the
/// first plane. In planes of depth 1, neighbours that are alike form one run.
std::span<const WindowRun> runs_across(const PoolAxis& axis, int64_t depth, WindowRun* room) {
  WindowRun* end = room;
  for (int64_t i = 0; i < axis.output; ++i) {
    const PoolSpan span = axis[i];
    if (depth == 1 && i > 0 && end[-1].columns == span.count && end[-1].divisor == span.weight) {
      WindowRun& run = end[-1];
      if (run.count == 1) run.step = run.index_step = span.start - run.from;
      if (span.start == run.from + run.count * run.step) {
        // After two whole windows, so are all up to the last that ends within the input.
        const bool are_whole = axis.kernel > 0 && span.count == axis.kernel;
        const int64_t room_left =
            are_whole ? axis.input - span.start - (axis.kernel - 1) * axis.dilation - 1 : 0;
        const int64_t more = are_whole ? std::min(room_left / axis.stride, axis.output - 1 - i) : 0;
        run.count += 1 + more;
        i += more;
        continue;
      }
    }
    *end++ = {.count = depth,
              .slices = 1,
              .rows = 1,
              .columns = span.count,
              .from = span.start * depth,
              .step = 1,
              .index = span.start,
              .index_step = 0,
              .to = i * depth,
              .divisor = span.weight};
  }
  return {room, end};
}

int64_t lowest_integer(ScalarType dtype) {
  return visit_dtype<dtypes::numeric>(dtype, []<class T>() -> int64_t {
    return std::numeric_limits<std::conditional_t<std::integral<T>, T, int64_t>>::lowest();
  });
}

PoolSteps steps_of(const Pooling& pooling, int64_t depth) {
  const auto& [slices, rows, columns] = pooling.axes;
  // A dilation beyond the input is never stepped, and could overflow.
  const auto step = [](const PoolAxis& axis) { return std::min(axis.dilation, axis.input); };
  const int64_t back = step(slices) * rows.input * columns.input;
  const int64_t down = step(rows) * columns.input;
  return {back * depth, down * depth, step(columns) * depth, back, down, step(columns)};
}

/// Pools dense planes whose pixels have `depth` elements of `dtype`. It borrows the pooling.
class PlanePooler {
 public:
  PlanePooler(PoolKind kind, const Pooling& pooling, int64_t depth, ScalarType dtype, ScalarType of_self)
      : pooling_(pooling),
        depth_(depth),
        room_(max_runs(pooling.axes[2], depth), sizeof(WindowRun)),
        runs_(runs_across(pooling.axes[2], depth, room_.data<WindowRun>())),
        shared_{.steps = steps_of(pooling, depth),
                .has_integers = !is_floating_point(of_self),
                .lowest = lowest_integer(of_self)},
        loop_(pool_loop(kind, dtype, pooling.axes[0].input > 1)) {}

  /// Writes some rows of the results, which are numbered through all planes. `indices` may be null.
  void pool_rows(void* values, int64_t* indices, const void* input, int64_t first, int64_t end) const {
    const auto& [slices, rows, columns] = pooling_.axes;
    const int64_t volume = slices.input * rows.input * columns.input;
    const int64_t length = columns.output * depth_;
    PoolOperands operands = shared_;
    operands.input = input;
    operands.values = values;
    operands.indices = indices;
    int64_t plane = first;
    int64_t y = take_digit(plane, rows.output);
    int64_t z = take_digit(plane, slices.output);
    for (int64_t to = 0; to < (end - first) * length; y = 0) {
      const PoolSpan back = slices[z];
      for (; y < rows.output && to < (end - first) * length; ++y, to += length) {
        const PoolSpan down = rows[y];
        const int64_t index = (back.start * rows.input + down.start) * columns.input;
        const int64_t from = (plane * volume + index) * depth_;
        const int64_t height = back.count == 0 ? 0 : down.count;
        for (WindowRun run : runs_) {
          run.slices = back.count;
          run.rows = height;
          run.from += from;
          run.index += index;
          run.to += to;
          run.divisor = pooling_.divisor != 0 ? pooling_.divisor : weight_of(back, down, run.divisor);
          loop_(operands, run);
        }
      }
      if (++z < slices.output) continue;
      z = 0;
      ++plane;
    }
  }

 private:
  const Pooling& pooling_;
  int64_t depth_;
  Workspace room_;
  std::span<const WindowRun> runs_;
  PoolOperands shared_;
  PoolLoop loop_;
};

/// So many small planes are transposed into one, as its channels, where their own rows would fill no vectors.
constexpr int64_t planes_together = 64;

/// All three tensors are contiguous.
void pool_small_planes(PoolKind kind, const Pooling& pooling, const Tensor& self, const Tensor& out,
                       int64_t* indices, ScalarType dtype, int64_t volume) {
  const int64_t planes = self.numel() / volume;
  const int64_t windows = out.numel() / planes;
  const int64_t depth = std::min(planes_together, planes / 16 * 16);
  const PlanePooler pooler(kind, pooling, depth, dtype, self.dtype());
  const std::size_t bytes = element_size(dtype);
  const Shares shares((planes - 1) / depth + 1, depth * (volume + windows));
  shares.run([&](int64_t /*share*/, int64_t first, int64_t end) {
    const Workspace memory(depth * (volume + 2 * windows + std::max(volume, windows)), sizeof(int64_t));
    auto* const pixels = memory.data<int64_t>();
    int64_t* const values = pixels + depth * volume;
    int64_t* const places = values + depth * windows;
    int64_t* const converted = places + depth * windows;
    for (int64_t plane = first * depth; plane < std::min(end * depth, planes); plane += depth) {
      const int64_t count = std::min(depth, planes - plane);
      if (count < depth) std::memset(pixels, 0, depth * volume * bytes);
      const Patch from{element_at(self, plane * volume), self.dtype(), 0};
      const Patch to{element_at(out, plane * windows), out.dtype(), 0};
      if (from.dtype != dtype) convert({converted, dtype, 0}, from, 1, count * volume);
      transpose(pixels, depth, from.dtype != dtype ? converted : from.data, volume, count, volume, bytes);
      pooler.pool_rows(values, places, pixels, 0, pooling.axes[0].output * pooling.axes[1].output);
      transpose(to.dtype != dtype ? converted : to.data, windows, values, depth, windows, count, bytes);
      if (to.dtype != dtype) convert(to, {converted, dtype, 0}, 1, count * windows);
      if (indices != nullptr)
        transpose(indices + plane * windows, windows, places, depth, windows, count, sizeof(int64_t));
    }
  });
}

/// `indices` may be null, and is otherwise dense in the format of `self`.
void pool(PoolKind kind, const Pooling& pooling, const Tensor& self, const Tensor& out, int64_t* indices) {
  if (out.numel() == 0) return;
  const auto& [slices, rows, columns] = pooling.axes;
  const int64_t volume = slices.input * rows.input * columns.input;
  // Floats hold narrow integers, in half the room.
  const bool is_narrow = kind != PoolKind::Mean && element_size(self.dtype()) <= 2;
  ScalarType dtype = is_narrow ? ScalarType::Float32 : staging_dtype(self.dtype());
  // An index is as wide as an element while it is sought.
  const bool is_vast = volume > std::numeric_limits<std::int32_t>::max();
  if (indices != nullptr && is_vast && dtype == ScalarType::Float32) dtype = ScalarType::Float64;

  const bool has_short_runs = columns.output < 16 || columns.kernel == 0 || columns.stride > 2;
  if (has_short_runs && volume > 0 && volume <= 1024 && self.numel() >= 16 * volume &&
      out.numel() <= 16 * self.numel() && self.is_contiguous() && out.is_contiguous() &&
      image_format(self, pooling.spatial_dims) == MemoryFormat::Contiguous) {
    pool_small_planes(kind, pooling, self, out, indices, dtype, volume);
    return;
  }
  const Planes planes(self, pooling.spatial_dims, dtype);
  const PlanePooler pooler(kind, pooling, planes.depth, dtype, self.dtype());
  const ResultRows result(out, planes, dtype, volume * planes.depth / (slices.output * rows.output));
  const auto compute = [&](int64_t first, int64_t end, void* values) {
    pooler.pool_rows(values, indices != nullptr ? indices + first * result.length() : nullptr,
                     planes.elements.data(), first, end);
  };
  result.shares().run(
      [&](int64_t share, int64_t first, int64_t end) { result.write<void>(share, first, end, compute); });
}

/// Where the windows of one channel start along an axis. No sample takes one out of the input.
template <class T>
void place_fractional_windows(const PoolAxis& axis, T sample, int64_t* starts) {
  const int64_t last = axis.input - axis.kernel;
  const T step = static_cast<T>(last) / static_cast<T>(std::max<int64_t>(axis.output - 1, 1));
  const auto whole = [](T position) { return static_cast<double>(element_cast<int64_t>(position)); };
  for (int64_t i = 0; i < axis.output - 1; ++i) {
    const double start = whole((static_cast<T>(i) + sample) * step) - whole(sample * step);
    starts[i] = static_cast<int64_t>(std::clamp(start, 0.0, static_cast<double>(last)));
  }
  starts[axis.output - 1] = last;
}

/// The index of the first maximum, or the last NaN, of the window that starts at `first`.
template <class T>
int64_t find_in_window(const T* plane, int64_t first, const std::array<PoolAxis, 3>& axes) {
  int64_t where = first;
  T best = plane[first];
  for (int64_t z = 0; z < axes[0].kernel; ++z) {
    for (int64_t y = 0; y < axes[1].kernel; ++y) {
      const int64_t row = first + (z * axes[1].input + y) * axes[2].input;
      for (int64_t i = row; i < row + axes[2].kernel; ++i) {
        // A mask, since a branch here could not be predicted.
        const int64_t wins = -static_cast<int64_t>(plane[i] > best);
        where ^= (where ^ i) & wins;
        best = plane[i] > best ? plane[i] : best;
        if (std::isnan(plane[i])) [[unlikely]] {
          where = i;
          best = plane[i];
        }
      }
    }
  }
  return where;
}

template <class T>
void pool_fractions(const FractionalPoolPlan& plan, const T* input, const T* samples, T* values,
                    int64_t* indices, int64_t planes) {
  const std::array<PoolAxis, 3> axes = plan.pooling.axes;
  const int64_t dims = plan.pooling.spatial_dims;
  const int64_t volume = axes[0].input * axes[1].input * axes[2].input;
  const int64_t windows = axes[0].output * axes[1].output * axes[2].output;
  parallel_for_each(planes, volume, [&](int64_t plane) {
    const Workspace room(axes[0].output + axes[1].output + axes[2].output, sizeof(int64_t));
    int64_t* const starts[] = {room.data<int64_t>(), room.data<int64_t>() + axes[0].output,
                               room.data<int64_t>() + axes[0].output + axes[1].output};
    starts[0][0] = 0;
    for (int64_t axis = 3 - dims; axis < 3; ++axis)
      place_fractional_windows(axes[axis], samples[plane * dims + plan.sample_of(axis)], starts[axis]);
    const T* const from = input + plane * volume;
    int64_t to = plane * windows;
    for (const int64_t z : std::span(starts[0], axes[0].output)) {
      for (const int64_t y : std::span(starts[1], axes[1].output)) {
        for (const int64_t x : std::span(starts[2], axes[2].output)) {
          const int64_t where = find_in_window(from, (z * axes[1].input + y) * axes[2].input + x, axes);
          values[to] = from[where];
          indices[to++] = where;
        }
      }
    }
  });
}

}  // namespace

void run(const PoolPlan& plan, const Tensor& self, const Tensor& out) {
  pool(plan.kind, plan.pooling, self, out, nullptr);
}

void run(const IndexedPoolPlan& plan, const Tensor& self, const Tensor& out, const Tensor& indices) {
  const StagedElements found(indices, ScalarType::Int64, image_format(self, plan.pooling.spatial_dims));
  pool(PoolKind::MaxWithIndices, plan.pooling, self, out, found.data<int64_t>());
  found.store();
}

void run(const FractionalPoolPlan& plan, const Tensor& self, const Tensor& random_samples, const Tensor& out,
         const Tensor& indices) {
  if (out.numel() == 0) return;
  const ScalarType dtype = staging_dtype(self.dtype());
  const StagedElements input(self, dtype, MemoryFormat::Contiguous);
  const StagedElements samples(random_samples, dtype, MemoryFormat::Contiguous);
  const StagedElements values(out, dtype, MemoryFormat::Contiguous);
  const StagedElements found(indices, ScalarType::Int64, MemoryFormat::Contiguous);
  const auto [slices, rows, columns] = extent_of(out.sizes(), plan.pooling.spatial_dims);
  visit_dtype<wide_floats>(dtype, [&, planes = out.numel() / (slices * rows * columns)]<class T>() {
    pool_fractions(plan, input.load<T>(), samples.load<T>(), values.data<T>(), found.data<int64_t>(), planes);
  });
  values.store();
  found.store();
}

void run(const MeanPoolMap& plan, const Tensor& grad_output, const Tensor& /*self*/, const Tensor& out) {
  image_adjoint(plan, grad_output, out);
}

}  // namespace opyard::kernels::cpu
