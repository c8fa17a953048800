// Each pass sees its tensor as [outer, axis, inner], so that one loop serves every axis in both formats.

#include "kernels/cpu/filters.h"

#include <span>

#include <opyard/kernel/parallel.h>

#include "kernels/cpu/staged_elements.h"
#include "kernels/plans/filters.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::cpu {
namespace {

using std::int64_t;

/// The weights of every position along one axis. Those of bytes are in fixed point.
template <class T>
class AxisFilter {
  static constexpr bool of_bytes = std::integral<T>;
  using Weight = std::conditional_t<of_bytes, std::int16_t, T>;
  using Sum = std::conditional_t<of_bytes, std::uint32_t, T>;

  struct Reach {
    int64_t first;
    int64_t count;
  };

 public:
  explicit AxisFilter(const ResizedAxis& axis)
      : width_(filter_width(axis)),
        reaches_(axis.output, sizeof(Reach)),
        weights_(axis.output, width_ * int64_t{sizeof(Weight)}) {
    if constexpr (of_bytes) {
      const FixedPoint fixed(axis);
      bits_ = fixed.bits();
      start_ = fixed.half();
      tabulate(axis, fixed);
    } else {
      tabulate(axis, [](double weight) { return static_cast<T>(weight); });
    }
  }

  int64_t width() const { return width_; }

  /// Computes one position of several lines at once. In the input their elements are `step` apart, and the
  /// lines `from_gap`.
  template <int64_t Lines>
  [[gnu::always_inline]] void blend(int64_t position, T* __restrict to, int64_t to_gap, const T* from,
                                    int64_t from_gap, int64_t step) const {
    const Reach reach = reaches_.data<Reach>()[position];
    Sum sums[Lines];
    std::fill_n(sums, Lines, start_);
    from += reach.first * step;
    for (const Weight weight : std::span(weights_.data<Weight>() + position * width_, reach.count)) {
#pragma GCC unroll 32
      for (int64_t line = 0; line < Lines; ++line) sums[line] += weight * from[line * from_gap];
      from += step;
    }
#pragma GCC unroll 32
    for (int64_t line = 0; line < Lines; ++line) {
      if constexpr (of_bytes) {
        to[line * to_gap] = std::clamp(static_cast<std::int32_t>(sums[line]) >> bits_, 0, 255);
      } else {
        to[line * to_gap] = sums[line];
      }
    }
  }

 private:
  template <class Convert>
  void tabulate(const ResizedAxis& axis, const Convert& convert) {
    const Workspace room(width_, sizeof(Tap));
    Tap* const taps = room.data<Tap>();
    for (int64_t i = 0; i < axis.output; ++i) {
      const int64_t count = add_filter_taps(axis, dtype_of<T>, i, taps) - taps;
      reaches_.data<Reach>()[i] = {count == 0 ? 0 : taps->input, count};
      for (int64_t k = 0; k < count; ++k) weights_.data<Weight>()[i * width_ + k] = convert(taps[k].weight);
    }
  }

  int64_t width_;
  int bits_ = 0;
  Sum start_ = 0;
  Workspace reaches_;
  Workspace weights_;
};

/// Along an axis whose neighbours are close in memory, several of the `outer` blocks share each weight.
template <int64_t Blocks, class T>
void filter_blocks(const AxisFilter<T>& filter, const ResizedAxis& axis, T* to, const T* from,
                   int64_t inner) {
  const int64_t outputs = axis.output;
  const int64_t from_gap = axis.input * inner;
  for (int64_t i = 0; i < inner; ++i) {
    for (int64_t position = 0; position < outputs; ++position)
      filter.template blend<Blocks>(position, to + position * inner + i, outputs * inner, from + i, from_gap,
                                    inner);
  }
}

template <class T>
void filter_axis(const ResizedAxis& axis, T* to, const T* from, int64_t outer, int64_t inner) {
  constexpr int64_t lanes = 16;
  const AxisFilter<T> filter(axis);
  const int64_t from_block = axis.input * inner;
  const int64_t to_block = axis.output * inner;
  if (inner >= lanes) {
    parallel_for_each(outer * axis.output, inner * filter.width(), [&](int64_t row) {
      const int64_t position = row % axis.output;
      const T* const block = from + row / axis.output * from_block;
      for (int64_t next = 0; next < inner; next += lanes) {
        // The last vector overlaps the one before, in place of a tail.
        const int64_t i = std::min(next, inner - lanes);
        filter.template blend<lanes>(position, to + row * inner + i, 1, block + i, 1, inner);
      }
    });
    return;
  }
  parallel_for(0, outer, grain_size / (from_block + to_block), [&](int64_t first, int64_t end) {
    for (; first + 4 <= end; first += 4)
      filter_blocks<4>(filter, axis, to + first * to_block, from + first * from_block, inner);
    for (; first < end; ++first)
      filter_blocks<1>(filter, axis, to + first * to_block, from + first * from_block, inner);
  });
}

/// The axes that change, in the order of their passes. That of the columns is the slow one, so the others
/// shrink before it and grow after it. Bytes are rounded after each pass, and so keep to PyTorch's order.
Dims filter_order(const std::array<ResizedAxis, 3>& axes, bool of_bytes) {
  Dims order;
  const auto is_early = [&](std::size_t i) { return !of_bytes && axes[i].output < axes[i].input; };
  for (const std::size_t i : {0, 1}) {
    if (is_early(i)) order.push_back(static_cast<int64_t>(i));
  }
  // If none changes, this one copies.
  if (!is_identity(axes[2]) || std::ranges::all_of(axes, is_identity)) order.push_back(2);
  for (const std::size_t i : {1, 0}) {
    if (!is_early(i) && !is_identity(axes[i])) order.push_back(static_cast<int64_t>(i));
  }
  return order;
}

template <class T>
void filter_images(const ResizePlan& plan, const Tensor& self, const Tensor& out) {
  const MemoryFormat format = image_format(self, plan.spatial_dims);
  const StagedElements input(self, dtype_of<T>, format);
  const StagedElements result(out, dtype_of<T>, format);
  const int64_t depth = format == MemoryFormat::Contiguous ? 1 : self.size(1);
  std::array<int64_t, 5> sizes = {self.size(0) * self.size(1) / depth, plan.axes[0].input, plan.axes[1].input,
                                  plan.axes[2].input, depth};
  const Dims order = filter_order(plan.axes, std::integral<T>);
  Workspace halfway[2];
  const T* from = input.load<T>();
  for (std::size_t pass = 0; pass < order.size(); ++pass) {
    const int64_t axis = order[pass];
    sizes[axis + 1] = plan.axes[axis].output;
    const IntList all(sizes.data(), sizes.size());
    T* to = result.data<T>();
    if (pass + 1 < order.size()) {
      halfway[pass].reserve(count_of(all), sizeof(T));
      to = halfway[pass].data<T>();
    }
    filter_axis(plan.axes[axis], to, from, count_of(all.first(axis + 1)), count_of(all.subspan(axis + 2)));
    from = to;
  }
  result.store();
}

}  // namespace

void resize_by_filters(const ResizePlan& plan, const Tensor& self, const Tensor& out) {
  const ScalarType dtype = self.dtype();
  (dtype == ScalarType::UInt8     ? filter_images<std::uint8_t>
   : dtype == ScalarType::Float64 ? filter_images<double>
                                  : filter_images<float>)(plan, self, out);
}

}  // namespace opyard::kernels::cpu
