#pragma once

#include <charconv>
#include <string_view>
#include <system_error>

namespace opyard::detail {

/// As `std::from_chars`, except that anything left over makes all of `digits` an `invalid_argument`.
template <class Number, class... Base>
std::errc read_digits(std::string_view digits, Number& number, Base... base) {
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number, base...);
  return end == digits.data() + digits.size() ? error : std::errc::invalid_argument;
}

}  // namespace opyard::detail
