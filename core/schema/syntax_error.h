#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <opyard/detail/format.h>

namespace opyard::detail {

/// Throws a SchemaError that quotes `schema`, or a window of it, with a caret under the byte at `offset`.
[[noreturn, gnu::cold]] void throw_syntax_error(std::string_view schema, std::size_t offset,
                                                fmt::string_view format, fmt::format_args args);

/// `text`, cut short if it would swamp a message.
std::string abridged(std::string_view text);

}  // namespace opyard::detail
