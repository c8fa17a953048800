#pragma once

#include <opyard/base/error.h>
#include <opyard/detail/format.h>

namespace opyard::detail {

template <class E>
[[noreturn, gnu::cold, gnu::noinline]] void throw_formatted(fmt::string_view format, fmt::format_args args) {
  throw E(fmt::vformat(format, args));
}

/// Throws an `E` with a formatted message, keeping the formatting out of the caller's code.
template <class E, class... Args>
[[noreturn, gnu::cold]] void fail(fmt::format_string<const Args&...> format, const Args&... args) {
  throw_formatted<E>(format_text(format), fmt::make_format_args(args...));
}

}  // namespace opyard::detail
