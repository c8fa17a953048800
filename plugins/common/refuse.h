#pragma once

#include <string>
#include <string_view>

#include <fmt/core.h>

#include <opyard/base/error.h>

namespace opyard::plugins {

/// Throws ArgumentError, with the operator's name before the message.
template <class... Args>
[[noreturn, gnu::cold]] void refuse(std::string_view op, fmt::format_string<const Args&...> message,
                                    const Args&... args) {
  throw ArgumentError(std::string(op) + ": " + fmt::vformat(message, fmt::make_format_args(args...)));
}

}  // namespace opyard::plugins
