#include "kernels/plans/filters.h"

#include <numbers>
#include <span>

namespace opyard::kernels {
namespace {

using std::int64_t;

/// Lists the taps of one position, from inputs that are given in order. Those beyond an edge count for the
/// pixel at that edge.
class FilterTaps {
 public:
  FilterTaps(const ResizedAxis& axis, int64_t output, Tap* room)
      : last_(axis.input - 1), output_(output), first_(room), end_(room) {}

  void add(int64_t input, double weight) {
    input = std::clamp<int64_t>(input, 0, last_);
    if (end_ != first_ && end_[-1].input == input) {
      end_[-1].weight += weight;
    } else if (end_ != first_ || weight != 0) {
      *end_++ = {output_, input, weight};
    }
  }

  void normalize() {
    double total = 0;
    for (const Tap& tap : std::span(first_, end_)) total += tap.weight;
    for (Tap& tap : std::span(first_, end_)) tap.weight /= total == 0 ? 1 : total;
  }

  Tap* finish() {
    while (end_ != first_ && end_[-1].weight == 0) --end_;
    return end_;
  }

 private:
  int64_t last_;
  int64_t output_;
  Tap* first_;
  Tap* end_;
};

/// Rounds towards zero, within `0..input`.
int64_t pixel_within(const ResizedAxis& axis, double position) {
  return position < static_cast<double>(axis.input) ? static_cast<int64_t>(std::max(position, 0.0))
                                                    : axis.input;
}

/// How many pixels an antialiasing filter reaches to each side, before it is stretched.
double antialiasing_radius(Interpolation interpolation) {
  return interpolation == Interpolation::AntialiasedLinear  ? 1
         : interpolation == Interpolation::AntialiasedCubic ? 2
                                                            : 3;
}

/// Pillow's filters, whose cubic has a = -0.5.
double antialiasing_weight(Interpolation interpolation, double distance) {
  const double x = std::abs(distance);
  if (x >= antialiasing_radius(interpolation)) return 0;
  if (interpolation == Interpolation::AntialiasedLinear) return 1 - x;
  if (interpolation == Interpolation::AntialiasedCubic)
    return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : ((-0.5 * x + 2.5) * x - 4) * x + 2;
  const double angle = std::numbers::pi * x;
  return x == 0 ? 1 : 3 * std::sin(angle) * std::sin(angle / 3) / (angle * angle);
}

template <class Real>
void add_antialiased(const ResizedAxis& axis, int64_t output, FilterTaps& taps) {
  const Real ratio = axis.ratio<Real>();
  const double stretch = std::max<double>(ratio, 1);
  const double reach = antialiasing_radius(axis.interpolation) * stretch;
  const auto centre = static_cast<double>(static_cast<Real>(ratio * (static_cast<double>(output) + 0.5)));
  const int64_t first = pixel_within(axis, centre - reach + 0.5);
  const int64_t end = std::min(pixel_within(axis, centre + reach + 0.5), first + filter_width(axis));
  for (int64_t i = first; i < end; ++i)
    taps.add(i, antialiasing_weight(axis.interpolation, (static_cast<double>(i) + 0.5 - centre) / stretch));
  taps.normalize();
}

template <class Real>
void add_cubic(const ResizedAxis& axis, int64_t output, FilterTaps& taps) {
  const auto at = static_cast<Real>(output);
  const Real ratio = axis.ratio<Real>();
  const double position = axis.align_corners ? ratio * at : ratio * (at + Real{0.5}) - Real{0.5};
  const int64_t whole = position < 0 ? -1 : std::min(pixel_within(axis, position), axis.input - 1);
  const double t = std::min(position - static_cast<double>(whole), 1.0);
  for (int64_t i = 0; i < 4; ++i) {
    const auto& c = cubic_coefficients[i];
    taps.add(whole - 1 + i, ((c[3] * t + c[2]) * t + c[1]) * t + c[0]);
  }
}

/// Each pixel counts for as much of it as the pixel of the result covers.
void add_covered(const ResizedAxis& axis, int64_t output, FilterTaps& taps) {
  const double from = static_cast<double>(output) * axis.ratio<double>();
  const double to = from + axis.ratio<double>();
  const int64_t first = pixel_within(axis, from);
  const int64_t end = std::min(pixel_within(axis, std::ceil(to)), first + filter_width(axis));
  for (int64_t i = first; i < end; ++i)
    taps.add(i, std::min(static_cast<double>(i + 1), to) - std::max(static_cast<double>(i), from));
  taps.normalize();
}

/// OpenCV's rule: the next pixel counts for the fraction by which that of the result ends beyond the first.
void add_coarsely_covered(const ResizedAxis& axis, int64_t output, FilterTaps& taps) {
  const double scale =
      axis.scale > 0 ? axis.scale : static_cast<double>(axis.output) / static_cast<double>(axis.input);
  const int64_t first = pixel_within(axis, static_cast<double>(output) * (1 / scale));
  const double beyond = std::max(
      static_cast<float>(static_cast<double>(output + 1) - static_cast<double>(first + 1) * scale), 0.0F);
  const double share = beyond - std::floor(beyond);
  taps.add(first, 1 - share);
  taps.add(first + 1, share);
}

void add_nearest(const ResizedAxis& axis, int64_t output, FilterTaps& taps) {
  taps.add(axis.nearest(output), 1);
}

template <class Real>
void add_linear(const ResizedAxis& axis, int64_t output, FilterTaps& taps) {
  const Blend<Real> blend = axis.linear<Real>(output);
  taps.add(blend.first, blend.first_weight);
  taps.add(blend.second, blend.second_weight);
}

/// It has its own `axis`, which no tap can then overwrite.
template <auto Add>
[[gnu::flatten]] Tap* add_each_output(const ResizedAxis axis, int64_t first, int64_t end, Tap* room) {
  for (int64_t output = first; output < end; ++output) {
    FilterTaps taps(axis, output, room);
    Add(axis, output, taps);
    room = taps.finish();
  }
  return room;
}

template <class Real>
auto tap_lister(Interpolation interpolation) {
  switch (interpolation) {
    case Interpolation::Nearest:
    case Interpolation::NearestExact: return &add_each_output<add_nearest>;
    case Interpolation::Linear: return &add_each_output<add_linear<Real>>;
    case Interpolation::Cubic: return &add_each_output<add_cubic<Real>>;
    case Interpolation::Area: return &add_each_output<add_covered>;
    case Interpolation::CoarseArea: return &add_each_output<add_coarsely_covered>;
    default: return &add_each_output<add_antialiased<Real>>;
  }
}

}  // namespace

int64_t filter_width(const ResizedAxis& axis) {
  if (is_identity(axis) || axis.picks_pixels()) return 1;
  if (axis.interpolation == Interpolation::Linear || axis.interpolation == Interpolation::CoarseArea)
    return 2;
  if (axis.interpolation == Interpolation::Cubic) return 4;
  const double stretch = std::max(axis.ratio<double>(), 1.0);
  const double length = axis.interpolation == Interpolation::Area
                            ? stretch
                            : 2 * antialiasing_radius(axis.interpolation) * stretch;
  return pixel_within(axis, length + 2);
}

std::span<Tap> list_filter_taps(const ResizedAxis& axis, ScalarType dtype, int64_t first, int64_t end,
                                Tap* room) {
  const Interpolation interpolation = is_identity(axis) ? Interpolation::Nearest : axis.interpolation;
  const auto list = computed_dtype(dtype) == ScalarType::Float32 ? tap_lister<float>(interpolation)
                                                                 : tap_lister<double>(interpolation);
  return {room, list(axis, first, end, room)};
}

FixedPoint::FixedPoint(std::span<const Tap> taps) {
  double largest = 0;
  for (const Tap& tap : taps) largest = std::max(largest, std::abs(tap.weight));
  // 22 bits leave room in int32 for a sum of bytes.
  while (bits_ < 22 && std::ldexp(largest, bits_ + 1) + 0.5 < 0x1p15) ++bits_;
}

std::int16_t FixedPoint::operator()(double weight) const {
  const double scaled = std::clamp(weight * (1 << bits_), -32767.0, 32767.0);
  return static_cast<std::int16_t>(scaled + std::copysign(0.5, scaled));
}

}  // namespace opyard::kernels
