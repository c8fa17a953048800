#include "kernels/plans/random.h"

#include <algorithm>
#include <bit>
#include <limits>

#include <opyard/kernel/check.h>
#include <opyard/kernel/element.h>
#include <opyard/kernel/overlap.h>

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
  Wide last_exact(ScalarType dtype) const { return (Wide{1} << digits) - (is_floating_point(dtype) ? 0 : 1); }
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

template <class T, class Bits>
double last_before(double from, double to) {
  const T end = element_cast<T>(to);
  const auto real = [](T number) { return element_cast<double>(number); };
  if (real(end) == real(element_cast<T>(from))) return real(end);
  // Neighbouring numbers of one sign have neighbouring bits.
  const auto bits = std::bit_cast<Bits>(real(end) == 0 ? element_cast<T>(-0.0) : end);
  return real(std::bit_cast<T>(static_cast<Bits>(real(end) > 0 ? bits - 1 : bits + 1)));
}

void check_real(const Tensor& self) {
  OPYARD_CHECK(is_floating_point(self.dtype()),
               "the dtype must be floating point, not {}. For integers use randint or random_.",
               self.dtype());
}

}  // namespace

double last_before(double from, double to, ScalarType dtype) {
  switch (dtype) {
    case ScalarType::Float16: return last_before<Float16, std::uint16_t>(from, to);
    case ScalarType::BFloat16: return last_before<BFloat16, std::uint16_t>(from, to);
    case ScalarType::Float32: return last_before<float, std::uint32_t>(from, to);
    default: return last_before<double, std::uint64_t>(from, to);
  }
}

Integers integers_between(std::int64_t from, std::optional<std::int64_t> to, ScalarType dtype) {
  const Capacity capacity = capacity_of(dtype);
  const Wide last = to ? Wide{*to} - 1 : capacity.last_exact(dtype);
  const auto check = [&](bool holds, std::string_view complaint) {
    if (holds) return;
    OPYARD_FAIL("the range from {} up to {} {} {}", from, to ? std::to_string(*to) : "the last exact integer",
                complaint, dtype);
  };
  const bool is_real = is_floating_point(dtype);
  const Wide top =
      is_real ? static_cast<Wide>(std::min(capacity.largest, 0x1p63)) : capacity.last_exact(dtype);
  const Wide bottom = is_real ? -top : capacity.is_signed ? -top - 1 : 0;
  check(from >= bottom && last <= top, "does not fit");
  const Wide lowest = -round_down(-Wide{from}, capacity.digits);
  const Wide highest = round_down(last, capacity.digits);
  check(from <= last && lowest <= highest, "holds no number of");
  return {static_cast<std::int64_t>(lowest), static_cast<std::int64_t>(highest)};
}

void check_permutation(std::int64_t n, ScalarType dtype) {
  if (n < 0) OPYARD_FAIL("'n' is {}, but cannot be negative", n);
  OPYARD_CHECK(dtype != ScalarType::Bool, "'dtype' cannot be bool");
  if (n - 1 > capacity_of(dtype).last_exact(dtype)) {
    OPYARD_FAIL("'n' is {}, but {} does not hold every integer up to {}", n, dtype, n - 1);
  }
}

Tensor meta::uniform(const Tensor& self, double from, double to,
                     const std::optional<Generator>& /*generator*/) {
  check_real(self);
  if (from > to) OPYARD_FAIL("'from' is {}, which is above 'to', {}", from, to);
  const double largest = capacity_of(self.dtype()).largest;
  if (!(from >= -largest && to <= largest && to - from <= largest)) {
    OPYARD_FAIL("'from' is {} and 'to' is {}, but both and their difference must be finite in {}", from, to,
                self.dtype());
  }
  check_writable("self", self);
  return self;
}

Tensor meta::normal(const Tensor& self, double /*mean*/, double deviation,
                    const std::optional<Generator>& /*generator*/) {
  if (!(deviation >= 0)) OPYARD_FAIL("'std' must be 0 or more, not {}", deviation);
  if (self.numel() > 0) check_real(self);
  check_writable("self", self);
  return self;
}

Tensor meta::random_integers(const Tensor& self, std::int64_t from, std::optional<std::int64_t> to,
                             const std::optional<Generator>& /*generator*/) {
  integers_between(from, to, self.dtype());
  check_writable("self", self);
  return self;
}

}  // namespace opyard::kernels
