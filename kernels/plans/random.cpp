#include "kernels/plans/random.h"

#include <algorithm>
#include <bit>
#include <limits>

#include <opyard/kernel/check.h>
#include <opyard/kernel/element.h>
#include <opyard/kernel/overlap.h>
#include <opyard/ops/random.h>

namespace opyard::kernels {
namespace {

/// Every int64, its negation and the next number fit.
using Wide = __int128_t;

/// What a dtype can hold.
struct Capacity {
  int digits;  ///< Binary ones, without the sign.
  double largest;
  bool is_signed = true;

  /// Up to here it holds every integer.
  Wide last_exact(ScalarType dtype) const {
    return (Wide{1} << digits) - (dtypes::floating.contains(dtype) ? 0 : 1);
  }
};

Capacity capacity_of(ScalarType dtype) {
  return visit_dtype(dtype, []<class T>() -> Capacity {
    using Limits = std::numeric_limits<T>;
    if constexpr (Half<T>) {
      return std::same_as<T, Float16> ? Capacity{11, 0x1.FFCp15} : Capacity{8, 0x1.FEp127};
    } else {
      return {Limits::digits, static_cast<double>(Limits::max()), Limits::is_signed};
    }
  });
}

/// The largest integer up to `number` that has at most `digits` significant bits.
Wide round_down(Wide number, int digits) {
  const auto magnitude = static_cast<std::uint64_t>(number < 0 ? -number : number);
  const int dropped = std::max(static_cast<int>(std::bit_width(magnitude)) - digits, 0);
  return number >> dropped << dropped;
}

/// The largest `T` that is below `to`, or `from` if the two round alike.
template <class T>
double last_before(double from, double to) {
  using Bits = std::conditional_t<Half<T>, std::uint16_t,
                                  std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>;
  const T end = element_cast<T>(to);
  const auto real = [](T number) { return element_cast<double>(number); };
  if (real(end) == real(element_cast<T>(from))) return real(end);
  // Neighbouring numbers of one sign have neighbouring bits.
  const auto bits = std::bit_cast<Bits>(real(end) == 0 ? element_cast<T>(-0.0) : end);
  return real(std::bit_cast<T>(static_cast<Bits>(real(end) > 0 ? bits - 1 : bits + 1)));
}

/// The integers from `from` to `to - 1`, whose ends are drawn in until `dtype` holds them exactly.
Integers integers_between(std::int64_t from, std::optional<std::int64_t> to, ScalarType dtype) {
  const Capacity capacity = capacity_of(dtype);
  const Wide last = to ? Wide{*to} - 1 : capacity.last_exact(dtype);
  const auto check = [&](bool holds, std::string_view complaint) {
    if (holds) return;
    OPYARD_FAIL("the range from {} up to {} {} {}", from, to ? std::to_string(*to) : "the last exact integer",
                complaint, dtype);
  };
  const bool is_real = dtypes::floating.contains(dtype);
  const Wide top =
      is_real ? static_cast<Wide>(std::min(capacity.largest, 0x1p63)) : capacity.last_exact(dtype);
  const Wide bottom = is_real ? -top : capacity.is_signed ? -top - 1 : 0;
  check(from >= bottom && last <= top, "does not fit");
  const Wide lowest = -round_down(-Wide{from}, capacity.digits);
  const Wide highest = round_down(last, capacity.digits);
  check(from <= last && lowest <= highest, "holds no number of");
  return {static_cast<std::int64_t>(lowest), static_cast<std::int64_t>(highest)};
}

/// With the distribution that has these parameters, in the type that `self` is computed in.
template <template <class> class Distribution, class... Reals>
DrawPlan plan_reals(const Tensor& self, const std::optional<Generator>& generator, Reals... parameters) {
  check_writable("self", self);
  if (self.dtype() == ScalarType::Float64) return {Distribution<double>{parameters...}, generator};
  return {Distribution<float>{static_cast<float>(parameters)...}, generator};
}

}  // namespace

RandomStream reserve(const std::optional<Generator>& generator, std::int64_t blocks) {
  const Generator source = generator ? *generator : default_generator();
  return {source.seed(), source.advance(blocks)};
}

void check_probability(double p) { OPYARD_CHECK(p >= 0 && p <= 1, "'p' must be from 0 to 1, not {}", p); }

void check_element_within(std::string_view name, double value, double low, double high) {
  OPYARD_CHECK(value >= low && value <= high, "each element of '{}' must be from {} to {}, but one is {}",
               name, low, high, value);
}

double largest_number(ScalarType dtype) {
  return dtype == ScalarType::Int64 ? 0x1p63 - 0x1p10 : capacity_of(dtype).largest;
}

double least_positive(ScalarType dtype) {
  return dtype == ScalarType::Float16 ? 0x1p-24 : dtype == ScalarType::Float64 ? 0x1p-1022 : 0x1p-126;
}

void check_permutation(std::int64_t n, ScalarType dtype) {
  OPYARD_CHECK(n >= 0, "'n' is {}, but cannot be negative", n);
  check_dtype("dtype", dtype, dtypes::numeric);
  OPYARD_CHECK(n - 1 <= capacity_of(dtype).last_exact(dtype),
               "'n' is {}, but {} does not hold every integer up to {}", n, dtype, n - 1);
}

DrawPlan plan_uniform(const Tensor& self, double from, double to, const std::optional<Generator>& generator) {
  OPYARD_CHECK(!(from > to), "'from' is {}, which is above 'to', {}", from, to);
  const double largest = capacity_of(self.dtype()).largest;
  OPYARD_CHECK(from >= -largest && to <= largest && to - from <= largest,
               "'from' is {} and 'to' is {}, but both and their difference must be finite in {}", from, to,
               self.dtype());
  const double last =
      visit_dtype<dtypes::floating>(self.dtype(), [&]<class T>() { return last_before<T>(from, to); });
  return plan_reals<Uniform>(self, generator, from, to - from, last);
}

DrawPlan plan_normal(const Tensor& self, double mean, double deviation,
                     const std::optional<Generator>& generator) {
  OPYARD_CHECK(deviation >= 0, "'std' must be 0 or more, not {}", deviation);
  return plan_reals<Normal>(self, generator, mean, deviation);
}

DrawPlan plan_integers(const Tensor& self, std::int64_t from, std::optional<std::int64_t> to,
                       const std::optional<Generator>& generator) {
  check_writable("self", self);
  const Integers range = integers_between(from, to, self.dtype());
  const Wide count = Wide{range.highest} - range.lowest + 1;
  if (count > FewIntegers::most) return {range, generator};
  return {FewIntegers{range.lowest, static_cast<std::uint64_t>(count)}, generator};
}

BernoulliPlan plan_bernoulli(const Tensor& self, double p, const std::optional<Generator>& generator) {
  check_probability(p);
  check_writable("self", self);
  return {static_cast<float>(p), generator};
}

}  // namespace opyard::kernels
