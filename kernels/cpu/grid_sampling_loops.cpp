// Each lane of a vector takes one point of the grid.

#include "kernels/cpu/grid_sampling_loops.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/grid_sampling_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opyard::kernels::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using std::int64_t;

/// Turns the coordinates along one axis into taps.
template <class T>
class GridAxisLanes {
  using Tag = hn::CappedTag<T, 16>;
  using Integers = hn::RebindToSigned<Tag>;
  using Vector = hn::Vec<Tag>;
  using Offsets = hn::Vec<Integers>;

 public:
  static constexpr int64_t lanes = hn::MaxLanes(Tag());

  HWY_INLINE GridAxisLanes(const GridSampling& sampling, int64_t axis, int64_t stride, bool has_slopes)
      : axis_(axis),
        stride_(stride),
        count_(std::ssize(sampling.polynomials)),
        has_slopes_(has_slopes),
        padding_(sampling.padding),
        factor_(static_cast<T>(sampling.axes[axis].factor)),
        mirror_(static_cast<T>(sampling.axes[axis].mirror)),
        lowest_(static_cast<T>(sampling.axes[axis].lowest)),
        highest_(static_cast<T>(sampling.axes[axis].highest)),
        last_(static_cast<T>(sampling.axes[axis].size - 1)) {
    for (int64_t i = 0; i < 4 * count_; ++i)
      polynomials_[i / 4][i % 4] = static_cast<T>(sampling.polynomials[i / 4][i % 4]);
  }

  /// For a vector of points from `point` on, pairs each of their `earlier` taps with each along this axis.
  HWY_INLINE void extend(GridBlock<T>& block, int64_t pitch, int64_t point, int64_t earlier,
                         Vector coordinate) const {
    Vector slope = splat(factor_);
    const Vector position = locate(coordinate, slope);
    const Vector whole = count_ == 1 ? hn::Round(position) : hn::Floor(position);
    const Vector t = hn::Sub(position, whole);
    // The first tap comes last, since it takes the place of the earlier ones.
    Vector index = hn::Add(whole, splat(static_cast<T>(count_ >> 1)));
    for (int64_t i = count_ - 1; i >= 0; --i, index = hn::Sub(index, splat(1))) {
      const auto& c = polynomials_[i];
      const Offsets offset = offset_of(index);
      const Vector weight =
          horner(count_ == 4 ? horner(horner(splat(c[3]), t, c[2]), t, c[1]) : splat(c[1]), t, c[0]);
      const Vector rise =
          has_slopes_ ? hn::Mul(horner(horner(splat(3 * c[3]), t, 2 * c[2]), t, c[1]), slope) : slope;
      for (int64_t from = point; from < earlier * pitch; from += pitch)
        pair(block, from, from + i * earlier * pitch, offset, weight, rise);
    }
  }

 private:
  static HWY_INLINE Vector splat(T value) { return hn::Set(Tag(), value); }
  static HWY_INLINE Vector horner(Vector sum, Vector t, T next) {
    return hn::Add(hn::Mul(sum, t), splat(next));
  }

  HWY_INLINE Vector locate(Vector coordinate, Vector& slope) const {
    const Vector mirror = splat(mirror_);
    Vector position = hn::MulAdd(hn::Add(coordinate, splat(1)), splat(factor_), mirror);
    if (padding_ == GridPadding::Reflection && factor_ > 0) {
      // Measuring from the mirror costs a bit, which PyTorch loses too, except for a cubic.
      const T origin = count_ == 4 ? 0 : mirror_;
      const T near = mirror_ - origin;
      const Vector period = splat(4 * factor_);
      const Vector from_origin = hn::Sub(position, splat(origin));
      const Vector away = hn::Max(from_origin, hn::Sub(splat(2 * near), from_origin));
      const Vector folded =
          hn::NegMulAdd(hn::Trunc(hn::Div(hn::Sub(away, splat(near)), period)), period, away);
      const auto is_forth = hn::Lt(folded, splat(2 * factor_ + near));
      slope = hn::IfThenElse(hn::Xor(hn::Lt(position, mirror), is_forth), slope, hn::Neg(slope));
      position = hn::Add(hn::IfThenElse(is_forth, folded, hn::Sub(splat(4 * factor_ + 2 * near), folded)),
                         splat(origin));
    }
    // NaN is neither.
    const auto is_above = hn::Gt(position, splat(lowest_));
    const auto is_below = hn::Lt(position, splat(highest_));
    slope = hn::IfThenElseZero(hn::And(is_above, is_below), slope);
    return hn::IfThenElse(is_above, hn::IfThenElse(is_below, position, splat(highest_)), splat(lowest_));
  }

  HWY_INLINE Offsets offset_of(Vector index) const {
    const bool pads_each_pixel = count_ == 4 && padding_ != GridPadding::Zeros;
    if (pads_each_pixel && padding_ == GridPadding::Reflection) {
      index = hn::Max(index, hn::Sub(splat(2 * mirror_), index));
      index = hn::Min(index, hn::Sub(splat(2 * (last_ - mirror_)), index));
    }
    const Vector within = hn::Min(hn::Max(index, hn::Zero(Tag())), splat(last_));
    Offsets offset;
    if constexpr (sizeof(T) == 4) {
      offset =
          hn::Mul(hn::ConvertTo(Integers(), within), hn::Set(Integers(), static_cast<std::int32_t>(stride_)));
    } else {
      offset = hn::ConvertTo(Integers(), hn::Mul(within, splat(static_cast<T>(stride_))));
    }
    if (pads_each_pixel) return offset;
    return hn::IfThenElse(hn::RebindMask(Integers(), hn::Eq(index, within)), offset, hn::Set(Integers(), -1));
  }

  HWY_INLINE void pair(GridBlock<T>& block, int64_t from, int64_t to, Offsets offset, Vector weight,
                       Vector rise) const {
    const Offsets before = axis_ == 0 ? hn::Zero(Integers()) : hn::Load(Integers(), block.offsets + from);
    const Vector product = axis_ == 0 ? splat(1) : hn::Load(Tag(), block.weights + from);
    hn::Store(hn::Or(hn::Add(before, offset), hn::BroadcastSignBit(hn::Or(before, offset))), Integers(),
              block.offsets + to);
    hn::Store(hn::Mul(product, weight), Tag(), block.weights + to);
    if (!has_slopes_) return;
    for (int64_t other = 0; other < axis_; ++other)
      hn::Store(hn::Mul(hn::Load(Tag(), block.slopes[other] + from), weight), Tag(),
                block.slopes[other] + to);
    hn::Store(hn::Mul(product, rise), Tag(), block.slopes[axis_] + to);
  }

  int64_t axis_;
  int64_t stride_;
  int64_t count_;  ///< Of the taps along this axis: 1 for the nearest, 2 for a line and 4 for a cubic.
  bool has_slopes_;
  GridPadding padding_;
  T factor_;
  T mirror_;
  T lowest_;
  T highest_;
  T last_;
  T polynomials_[4][4] = {};
};

template <class T>
void list_grid_taps(GridBlock<T>& block, const GridSampling& sampling, IntList strides, const T* grid,
                    bool has_slopes) {
  const hn::CappedTag<T, 16> tag;
  constexpr int64_t lanes = GridAxisLanes<T>::lanes;
  const int64_t points = block.points;
  const int64_t pitch = block.pitch;
  const int64_t dims = sampling.spatial_dims;
  // Each coordinate first waits among the slopes by it, which are not set before it is read.
  int64_t split = 0;
  for (; dims == 2 && split + lanes <= points; split += lanes) {
    hn::Vec<decltype(tag)> x;
    hn::Vec<decltype(tag)> y;
    hn::LoadInterleaved2(tag, grid + 2 * split, x, y);
    hn::Store(x, tag, block.slopes[0] + split);
    hn::Store(y, tag, block.slopes[1] + split);
  }
  int64_t earlier = 1;
  for (int64_t axis = 0; axis < dims; ++axis, earlier *= std::ssize(sampling.polynomials)) {
    T* const coordinates = block.slopes[axis];
    for (int64_t point = split; point < points || point % lanes != 0; ++point)
      coordinates[point] = point < points ? grid[point * dims + axis] : 0;
    const GridAxisLanes<T> along(sampling, axis, strides[strides.size() - 1 - axis], has_slopes);
    for (int64_t point = 0; point < points; point += lanes)
      along.extend(block, pitch, point, earlier, hn::Load(tag, coordinates + point));
  }
}

template <class T>
void sample_grid_channel(const GridBlock<T>& block, T* to, const T* channel) {
  const hn::CappedTag<T, 16> tag;
  const hn::RebindToSigned<decltype(tag)> integers;
  constexpr int64_t lanes = GridAxisLanes<T>::lanes;
  const int64_t points = block.points;
  const int64_t pitch = block.pitch;
  int64_t point = 0;
  for (; point + lanes / 2 < points; point += lanes) {
    auto sum = hn::Zero(tag);
    for (int64_t tap = point; tap < GridBlock<T>::capacity; tap += pitch) {
      const auto offset = hn::Load(integers, block.offsets + tap);
      const auto is_outside = hn::Lt(offset, hn::Zero(integers));
      const auto pixel = hn::GatherIndex(tag, channel, hn::IfThenZeroElse(is_outside, offset));
      sum = hn::Add(sum, hn::Mul(hn::IfThenZeroElse(hn::RebindMask(tag, is_outside), pixel),
                                 hn::Load(tag, block.weights + tap)));
    }
    if (point + lanes <= points) {
      hn::StoreU(sum, tag, to + point);
    } else {
      T tail[lanes];
      hn::StoreU(sum, tag, tail);
      for (int64_t i = 0; i < lanes && point + i < points; ++i) to[point + i] = tail[i];
    }
  }
  // A gather costs as much for a few lanes as for all.
  for (; point < points; ++point) {
    T sum = 0;
    for (int64_t tap = point; tap < GridBlock<T>::capacity; tap += pitch)
      sum += (block.offsets[tap] < 0 ? 0 : channel[block.offsets[tap]]) * block.weights[tap];
    to[point] = sum;
  }
}

AllGridLoops choose_grid_loops() {
  return {{list_grid_taps<float>, sample_grid_channel<float>},
          {list_grid_taps<double>, sample_grid_channel<double>}};
}

}  // namespace
}  // namespace opyard::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opyard::kernels::cpu {

HWY_EXPORT(choose_grid_loops);

AllGridLoops grid_loops() { return HWY_DYNAMIC_DISPATCH(choose_grid_loops)(); }

}  // namespace opyard::kernels::cpu
#endif
