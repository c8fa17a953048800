#pragma once

// Checks of a kernel's arguments. Each throws an ArgumentError that starts with the running operator's name.

#include <bitset>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <type_traits>

#include <opyard/base/error.h>
#include <opyard/tensor/tensor.h>
#include <opyard/value/scalar.h>

/// `OPYARD_CHECK(x.dim() == 2, "'x' must be a matrix, but has shape {}", x.sizes())`. The format is that of
/// `std::format`. It takes numbers, text, IntList, Scalar, ScalarType, Layout, MemoryFormat and Device, which
/// are evaluated only if the check fails.
#define OPYARD_CHECK(condition, ...) (OPYARD_UNLIKELY(!(condition)) ? OPYARD_FAIL(__VA_ARGS__) : void())

/// A check that has failed.
#define OPYARD_FAIL(...) ::opyard::detail::fail_check(__VA_ARGS__)

namespace opyard {
namespace detail {

/// Borrows a value to format, so that no caller compiles a formatting library.
struct FormatArgument {
  enum class Kind : std::uint8_t { Scalar, Float, Text, IntList, Device };

  template <class T>
    requires std::is_arithmetic_v<T>
  FormatArgument(T value) noexcept
      : kind(std::same_as<T, float> ? Kind::Float : Kind::Scalar), scalar(value) {}
  FormatArgument(const Scalar& value) noexcept : scalar(value) {}
  template <std::convertible_to<std::string_view> Text>
  FormatArgument(const Text& value) noexcept : kind(Kind::Text), text(value) {}
  template <std::convertible_to<IntList> List>
  FormatArgument(const List& value) noexcept : kind(Kind::IntList), list(value) {}
  FormatArgument(Device value) noexcept : kind(Kind::Device), device(value) {}
  FormatArgument(ScalarType value) noexcept : FormatArgument(to_string(value)) {}
  FormatArgument(Layout value) noexcept : FormatArgument(to_string(value)) {}
  FormatArgument(MemoryFormat value) noexcept : FormatArgument(to_string(value)) {}

  Kind kind = Kind::Scalar;
  union {
    Scalar scalar = {};
    std::string_view text;
    IntList list;
    Device device;
  };
};

[[noreturn, gnu::cold]] OPYARD_API void throw_failed_check(std::string_view format,
                                                           std::initializer_list<FormatArgument> arguments);

/// Not constexpr, so that a format which reaches it does not compile.
void format_needs_one_pair_of_braces_for_each_argument();

template <class... Args>
struct Format {
  consteval Format(const char* literal) : text(literal) {
    std::size_t fields = 0;
    for (std::size_t i = 0; i + 1 < text.size(); ++i) {
      if (text[i] != '{') continue;
      ++i;
      if (text[i] == '{') continue;
      if (text[i] >= '0' && text[i] <= '9') return;  // Numbered fields may repeat.
      ++fields;
    }
    if (fields != sizeof...(Args)) format_needs_one_pair_of_braces_for_each_argument();
  }

  std::string_view text;
};

template <class... Args>
[[noreturn, gnu::cold]] void fail_check(std::type_identity_t<Format<Args...>> format, const Args&... args) {
  throw_failed_check(format.text, {FormatArgument(args)...});
}

}  // namespace detail

// In these, `name` is that of the argument.

inline void check_dtype(std::string_view name, ScalarType dtype, DtypeSet supported) {
  if (OPYARD_UNLIKELY(!supported.contains(dtype))) detail::throw_unsupported_dtype(dtype, supported, name);
}

OPYARD_API void check_same_dtype(std::string_view name, const Tensor& tensor, std::string_view other_name,
                                 const Tensor& other);

OPYARD_API void check_shape(std::string_view name, const Tensor& tensor, IntList sizes);

/// The index of the dimension `dim`, which counts from the end if negative. A 0-dim tensor takes 0 and -1.
OPYARD_API std::size_t checked_dim(std::string_view name, std::int64_t dim, std::int64_t ndim);

/// The dimensions that a list names, each at most once.
OPYARD_API std::bitset<max_dims> checked_dims(std::string_view name, IntList dims, std::int64_t ndim);

/// Refuses a result of more than `max_dims` dimensions.
OPYARD_API void check_rank(std::size_t ndim);

}  // namespace opyard
