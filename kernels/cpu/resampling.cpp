#include "kernels/plans/resampling.h"

#include <algorithm>
#include <span>
#include <utility>

#include <opyard/kernel/loop_plan.h>

#include "kernels/cpu/filters.h"
#include "kernels/cpu/image_maps.h"
#include "kernels/cpu/planes.h"
#include "kernels/plans/dtype_groups.h"

namespace opyard::kernels::cpu {
namespace {

using std::int64_t;

/// What each row, or each column, of a result is made from.
template <class Item>
class Table {
 public:
  template <class Source>
  Table(int64_t count, const Source& source) : room_(count, sizeof(Item)), count_(count) {
    for (int64_t i = 0; i < count; ++i) room_.data<Item>()[i] = source(i);
  }

  operator std::span<const Item>() const { return {room_.data<Item>(), count_}; }

 private:
  Workspace room_;
  std::size_t count_;
};

/// The position in the input of each row, or each column, of a result.
using Sources = std::span<const int64_t>;

/// The longest part whose sources are adjacent, which one block can copy.
Sources longest_block(Sources sources) {
  Sources longest = sources.first(0);
  std::size_t start = 0;
  for (std::size_t end = 1; end <= sources.size(); ++end) {
    if (end < sources.size() && sources[end] == sources[end - 1] + 1) continue;
    if (end - start > longest.size()) longest = sources.subspan(start, end - start);
    start = end;
  }
  return longest;
}

/// Returns the end of what it wrote.
template <class T>
T* pick_pixels(T* to, const T* row, Sources columns, int64_t depth) {
  if (depth == 1) {
    for (const int64_t column : columns) *to++ = row[column];
  } else {
    for (const int64_t column : columns) to = std::copy_n(row + column * depth, depth, to);
  }
  return to;
}

/// Fills `out` with the pixels of `self` in these rows and columns. Rows are counted through the slices.
void remap(const Tensor& out, const Tensor& self, int64_t spatial_dims, Sources rows, Sources columns) {
  const Planes planes(self, spatial_dims, self.dtype());
  const ResultRows result(out, planes, out.dtype());
  const Extent input = extent_of(self.sizes(), spatial_dims);
  const Sources block = longest_block(columns);
  visit_opaque(out.dtype(), [&]<class T>() {
    const auto compute = [&](int64_t first, int64_t end, T* to) {
      const int64_t depth = planes.depth;
      const int64_t length = result.length();
      const int64_t height = std::ssize(rows);
      const int64_t input_row = input[2] * depth;
      const int64_t input_plane = input[0] * input[1] * input_row;
      const T* plane = planes.elements.data<T>() + first / height * input_plane;
      const T* previous = nullptr;
      for (int64_t row = first, y = first % height; row < end; ++row, ++y) {
        if (y == height) {
          y = 0;
          plane += input_plane;
        }
        const T* const from = plane + rows[y] * input_row;
        if (std::exchange(previous, from) == from) {
          to = std::copy_n(to - length, length, to);
          continue;
        }
        to = pick_pixels(to, from, {columns.begin(), block.begin()}, depth);
        to = std::copy_n(from + block.front() * depth, block.size() * depth, to);
        to = pick_pixels(to, from, {block.end(), columns.end()}, depth);
      }
    };
    result.shares().run(
        [&](int64_t share, int64_t first, int64_t end) { result.write<T>(share, first, end, compute); });
  });
}

/// `source(axis, i)` is the position in the input of the position `i` of the result.
template <class Axis, class Source>
void remap_along(const std::array<Axis, 3>& axes, const Tensor& out, const Tensor& self, int64_t spatial_dims,
                 const Source& source) {
  const int64_t height = axes[1].output;
  const Table<int64_t> rows(axes[0].output * height, [&](int64_t row) {
    const int64_t y = take_digit(row, height);
    return source(axes[0], row) * axes[1].input + source(axes[1], y);
  });
  remap(out, self, spatial_dims, rows,
        Table<int64_t>(axes[2].output, [&, axis = axes[2]](int64_t i) { return source(axis, i); }));
}

template <class T>
Table<Blend<T>> blends_along(const ResizedAxis& axis, bool of_bytes) {
  if constexpr (std::same_as<T, float>) {
    if (of_bytes)
      return {axis.output,
              [&, unit = axis.fixed_point_unit()](int64_t i) { return axis.fixed_point(i, unit); }};
  }
  return {axis.output, [&](int64_t i) { return axis.linear<T>(i); }};
}

template <class T>
void mix(T* __restrict to, const T* first, const T* second, const Blend<T> blend, int64_t count) {
  for (int64_t i = 0; i < count; ++i) to[i] = first[i] * blend.first_weight + second[i] * blend.second_weight;
}

template <class T>
void resize_row(T* to, const T* row, std::span<const Blend<T>> columns, int64_t depth) {
  if (depth == 1) {
    for (const Blend<T>& blend : columns) mix(to++, row + blend.first, row + blend.second, blend, 1);
    return;
  }
  for (const Blend<T>& blend : columns) {
    mix(to, row + blend.first * depth, row + blend.second * depth, blend, depth);
    to += depth;
  }
}

template <class T>
void round_to_bytes(T* values, int64_t count) {
  for (int64_t i = 0; i < count; ++i) values[i] = rounded_to_byte(values[i]);
}

/// Resizes each row of `self` that is needed once, and then blends pairs of those.
template <class T>
void interpolate(const ResizePlan& plan, const Tensor& self, const Tensor& out) {
  const bool rounds = out.dtype() == ScalarType::UInt8;
  const Table<Blend<T>> row_table = blends_along<T>(plan.axes[1], rounds);
  const Table<Blend<T>> columns = blends_along<T>(plan.axes[2], rounds);
  const std::span<const Blend<T>> rows = row_table;
  const Planes planes(self, 2, dtype_of<T>);
  const ResultRows result(out, planes, dtype_of<T>);
  const int64_t height = plan.axes[1].output;
  const int64_t length = result.length();
  const Workspace buffers(result.shares().size() * 2 * length, sizeof(T));
  result.shares().run([&](int64_t share, int64_t first, int64_t end) {
    // Two neighbours differ in parity, so neither takes the buffer of the other.
    int64_t held[2] = {-1, -1};
    const auto resized = [&](int64_t row) {
      T* const buffer = buffers.data<T>() + (2 * share + row % 2) * length;
      if (std::exchange(held[row % 2], row) == row) return buffer;
      resize_row<T>(buffer, planes.elements.data<T>() + row * plan.axes[2].input * planes.depth, columns,
                    planes.depth);
      if (rounds) round_to_bytes(buffer, length);
      return buffer;
    };
    result.write<T>(share, first, end, [&](int64_t row, int64_t until, T* to) {
      for (; row < until; ++row, to += length) {
        const Blend<T>& blend = rows[row % height];
        const int64_t top = row / height * plan.axes[1].input;
        mix(to, resized(top + blend.first), resized(top + blend.second), blend, length);
        if (rounds) round_to_bytes(to, length);
      }
    });
  });
}

}  // namespace

void run(const PaddingPlan& plan, const Tensor& self, const Tensor& out) {
  if (out.numel() == 0) return;
  remap_along(plan.axes, out, self, plan.spatial_dims,
              [](const PaddedAxis& axis, int64_t i) { return axis.source(i); });
}

void run(const ResizePlan& plan, const Tensor& self, const Tensor& out) {
  if (out.numel() == 0) return;
  if (plan.axes[2].picks_pixels()) {
    remap_along(plan.axes, out, self, plan.spatial_dims,
                [](const ResizedAxis& axis, int64_t i) { return axis.nearest(i); });
  } else if (plan.axes[2].interpolation == Interpolation::Linear && plan.spatial_dims == 2) {
    (self.dtype() == ScalarType::Float64 ? interpolate<double> : interpolate<float>)(plan, self, out);
  } else {
    resize_by_filters(plan, self, out);
  }
}

void run(const PaddingMap& plan, const Tensor& grad_output, const Tensor& /*self*/, const Tensor& out) {
  image_adjoint(plan, grad_output, out);
}

void run(const ResizeMap& plan, const Tensor& grad_output, const Tensor& out) {
  image_adjoint(plan, grad_output, out);
}

}  // namespace opyard::kernels::cpu
