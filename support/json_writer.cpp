#include "support/json_writer.h"

#include <algorithm>
#include <cmath>

#include <nlohmann/json.hpp>

namespace opyard {

std::string json_string(std::string_view text) {
  // Most text needs no escape, and the library sets up a whole serialiser for each string.
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; })) {
    std::string quoted;
    quoted.reserve(text.size() + 2);
    quoted.append("\"").append(text).append("\"");
    return quoted;
  }
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string json_real(double real) {
  if (std::isnan(real)) return R"("nan")";
  if (std::isinf(real)) return real > 0 ? R"("inf")" : R"("-inf")";
  return nlohmann::json(real).dump();
}

JsonObject& JsonObject::json(std::string_view name, std::string_view value) {
  members_.append(members_.empty() ? "\"" : ", \"").append(name).append("\": ").append(value);
  return *this;
}

}  // namespace opyard
