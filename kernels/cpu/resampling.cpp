#include "kernels/plans/resampling.h"

#include <algorithm>
#include <span>
#include <utility>

#include <opyard/kernel/loop_plan.h>

#include "kernels/cpu/copy_run.h"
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

/// The steps between the pixels of a row, and between the elements of one.
struct PixelSteps {
  int64_t column;
  int64_t channel;
  int64_t depth;  ///< The elements in a pixel.
};

/// Returns the end of what it wrote.
template <class T>
[[gnu::always_inline]] inline T* pick_pixels(T* to, const T* row, Sources columns, const PixelSteps steps) {
  if (steps.depth == 1) {
    for (const int64_t column : columns) *to++ = row[column * steps.column];
    return to;
  }
  for (const int64_t column : columns) {
    const T* const pixel = row + column * steps.column;
    if (steps.channel == 1 && steps.depth > 4) {
      copy_run(to, pixel, steps.depth);
    } else {
      for (int64_t i = 0; i < steps.depth; ++i) to[i] = pixel[i * steps.channel];
    }
    to += steps.depth;
  }
  return to;
}

/// How to pick one plane of a result from one of the input, which may have any strides.
class PlanePicker {
 public:
  /// `rows` are offsets in a plane, and are counted through the slices.
  PlanePicker(Sources rows, Sources columns, const PixelSteps& steps, int64_t planes)
      : rows_(rows), columns_(columns), steps_(steps), length_(std::ssize(columns) * steps.depth) {
    const bool is_adjacent = steps.column == steps.depth && (steps.depth == 1 || steps.channel == 1);
    block_ = longest_block(columns);
    if (!is_adjacent || block_.size() * steps.depth < 8) block_ = block_.first(0);
    // Short rows cost more to begin than to copy, so the elements of a small plane are all listed.
    if (length_ > 24 || steps.depth > 1 || planes < 8 || std::ssize(rows) * length_ > 4096) return;
    room_.reserve(std::ssize(rows) * length_, sizeof(int64_t));
    offsets_ = room_.data<int64_t>();
    int64_t* offset = offsets_;
    for (const int64_t row : rows) {
      for (const int64_t column : columns) *offset++ = row + column * steps.column;
    }
  }

  /// Writes the rows `first` to `end`, and returns the end of what it wrote.
  template <class T>
  [[gnu::always_inline]] T* pick(T* to, const T* plane, int64_t first, int64_t end) const {
    if (offsets_ == nullptr) return pick_rows(to, plane, rows_.subspan(first, end - first));
#pragma GCC unroll 4
    for (const int64_t offset : Sources(offsets_ + first * length_, offsets_ + end * length_))
      *to++ = plane[offset];
    return to;
  }

 private:
  template <class T>
  T* pick_rows(T* to, const T* plane, Sources rows) const {
    // Copies, since a store of bytes could change whatever is behind a reference.
    const PixelSteps steps = steps_;
    const int64_t length = length_;
    const Sources before(columns_.begin(), block_.begin());
    const Sources after(block_.end(), columns_.end());
    const int64_t block_start = block_.empty() ? 0 : block_.front() * steps.depth;
    const int64_t block_length = std::ssize(block_) * steps.depth;
    int64_t previous = -1;
    for (const int64_t row : rows) {
      if (std::exchange(previous, row) == row && length >= 8) {
        copy_run(to, to - length, length);
        to += length;
        continue;
      }
      to = pick_pixels(to, plane + row, before, steps);
      if (block_length > 0) copy_run(to, plane + row + block_start, block_length);
      to = pick_pixels(to + block_length, plane + row, after, steps);
    }
    return to;
  }

  Sources rows_;
  Sources columns_;
  Sources block_;
  PixelSteps steps_;
  int64_t length_;
  Workspace room_;
  int64_t* offsets_ = nullptr;
};

/// Fills `out` with the pixels of `input` in these rows and columns.
void remap(const Tensor& out, const StagedElements& input, const PlaneFormat& planes, int64_t spatial_dims,
           Sources rows, Sources columns) {
  const ResultRows result(out, planes, out.dtype());
  const int64_t channel_dim = out.dim() - spatial_dims - 1;
  const int64_t height = std::ssize(rows);
  const int64_t planes_of_image = out.size(channel_dim) / planes.depth;
  const int64_t image_step = input.strides()[0];
  const int64_t channel_step = input.strides()[channel_dim];
  const PlanePicker picker(rows, columns, {input.strides().back(), channel_step, planes.depth},
                           out.numel() / result.length() / height);
  visit_opaque(out.dtype(), [&]<class T>() {
    const auto compute = [=, &picker, data = input.load<T>()](int64_t first, int64_t end, T* to) {
      int64_t channel = first / height % planes_of_image;
      int64_t image = first / height / planes_of_image;
      for (int64_t y = first % height; first < end; y = 0) {
        const int64_t count = std::min(height - y, end - first);
        to = picker.pick(to, data + image * image_step + channel * channel_step, y, y + count);
        first += count;
        if (++channel < planes_of_image) continue;
        channel = 0;
        ++image;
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
  const PlaneFormat planes(self, spatial_dims);
  // Reading across memory is slow, so a dense copy pays if all of it will be used.
  const bool is_sampled = 2 * out.numel() <= self.numel();
  const StagedElements input(self, self.dtype(), is_sampled ? std::nullopt : std::optional(planes.format));
  const Extent steps = extent_of(input.strides(), spatial_dims);
  const Table<int64_t> rows(axes[0].output * height, [&](int64_t row) {
    const int64_t y = take_digit(row, height);
    return source(axes[0], row) * steps[0] + source(axes[1], y) * steps[1];
  });
  remap(out, input, planes, spatial_dims, rows,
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
