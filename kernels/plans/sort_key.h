#pragma once

#include <bit>
#include <cstdint>
#include <limits>

#include <opyard/kernel/element.h>

namespace opyard::kernels {

/// Keys lie in the order of their elements, and differ only in as many low bytes as those have. The two
/// zeros are equal, and NaN is above all else.
template <class T>
constexpr std::uint64_t sort_key(T element) {
  constexpr std::uint64_t middle = std::uint64_t{1} << (8 * sizeof(T) - 1);
  if constexpr (std::integral<T>) {
    return static_cast<std::uint64_t>(element) + (std::is_signed_v<T> ? middle : 0);
  } else {
    using Bits = std::conditional_t<Half<T>, std::uint16_t,
                                    std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>;
    constexpr std::uint64_t infinity{std::bit_cast<Bits>(T(std::numeric_limits<float>::infinity()))};
    const std::uint64_t bits{std::bit_cast<Bits>(element)};
    const std::uint64_t magnitude = bits & (middle - 1);
    const std::uint64_t sign = -(bits / middle);  // All ones or none, since a branch would be mispredicted.
    return middle + (magnitude > infinity ? infinity + 1 : (magnitude ^ sign) - sign);
  }
}

}  // namespace opyard::kernels
