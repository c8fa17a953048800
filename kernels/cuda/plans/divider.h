#pragma once

#include <bit>
#include <cstdint>

namespace opyard::kernels::cuda {

/// Divides by a fixed positive number with a multiplication, by the method of Granlund and Montgomery. A GPU
/// has no instruction that divides integers. It is exact for every int64 that is not negative.
class Divider {
 public:
  Divider() = default;
  constexpr explicit Divider(std::int64_t divisor)
      : divisor_(divisor), shift_(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(divisor) - 1))) {
    const __uint128_t excess = (__uint128_t{1} << shift_) - divisor;
    factor_ = excess == 0 ? 1 : static_cast<std::uint64_t>((excess << 64) / divisor) + 1;
  }

  constexpr std::int64_t divisor() const { return divisor_; }

  constexpr std::int64_t quotient(std::int64_t number) const {
    const auto bits = static_cast<std::uint64_t>(number);
    return static_cast<std::int64_t>(
        (static_cast<std::uint64_t>((__uint128_t{bits} * factor_) >> 64) + bits) >> shift_);
  }

  /// Removes the last digit of `number`, written in this base, and returns it.
  constexpr std::int64_t take_digit(std::int64_t& number) const {
    const std::int64_t rest = quotient(number);
    const std::int64_t digit = number - rest * divisor_;
    number = rest;
    return digit;
  }

 private:
  std::int64_t divisor_;
  std::uint64_t factor_;
  int shift_;
};

/// The fewest parts of `size` that hold `count`.
constexpr std::int64_t parts_for(std::int64_t count, std::int64_t size) { return (count + size - 1) / size; }

}  // namespace opyard::kernels::cuda
