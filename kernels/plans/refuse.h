#pragma once

#include <string_view>

#include <fmt/core.h>

namespace opyard::kernels {

[[noreturn, gnu::cold]] void throw_refusal(std::string_view op, fmt::string_view format,
                                           fmt::format_args args);

/// Throws an ArgumentError whose message starts with the operator's name.
template <class... Args>
[[noreturn, gnu::cold]] void refuse(std::string_view op, fmt::format_string<const Args&...> format,
                                    const Args&... args) {
  throw_refusal(op, format, fmt::make_format_args(args...));
}

}  // namespace opyard::kernels
