#pragma once

#include <string_view>

#include <nlohmann/json_fwd.hpp>

namespace opyard {

inline constexpr int max_json_depth = 128;

/// One JSON value, which may follow a byte-order mark. Throws Error, with one short line that names the
/// cause, for text that is empty, cut short, not JSON, or nested deeper than `max_json_depth`, and for an
/// integer past 64 bits.
nlohmann::json parse_json(std::string_view text);

}  // namespace opyard
