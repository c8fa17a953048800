#pragma once

// fmt::format, from the lightest header that has it, and all that differs between fmt's versions.

// IWYU pragma: begin_exports
#include <fmt/core.h>
#if FMT_VERSION >= 110000
#include <fmt/format.h>
#endif
// IWYU pragma: end_exports

namespace opyard::detail {

/// The text of a `fmt::format_string`.
template <class Format>
constexpr fmt::string_view format_text(const Format& format) {
#if FMT_VERSION >= 110000
  return format.get();
#else
  return format;
#endif
}

}  // namespace opyard::detail
