#pragma once

// JSON is written as text, piece by piece: a tree of a large registry would cost more than all the rest.

#include <string>
#include <string_view>

namespace opyard {

/// `text` as a JSON string. Invalid UTF-8 becomes U+FFFD.
std::string json_string(std::string_view text);

/// The shortest number that reads back the same, and as a float (`1.0`); or "nan", "inf" or "-inf", in
/// quotes.
std::string json_real(double real);

/// An array of `to_json(item)` for each of `items`, on one line.
template <class Items, class ToJson>
std::string json_array(const Items& items, ToJson to_json) {
  std::string out = "[";
  for (const auto& item : items) out.append(out.size() > 1 ? ", " : "").append(to_json(item));
  out += ']';
  return out;
}

/// An object on one line, with its members in the order in which they are added. Names need no escaping.
class JsonObject {
 public:
  /// Adds a member whose value is already JSON.
  JsonObject& json(std::string_view name, std::string_view value);
  JsonObject& text(std::string_view name, std::string_view value) { return json(name, json_string(value)); }
  JsonObject& flag(std::string_view name, bool value) { return json(name, value ? "true" : "false"); }
  /// Adds nothing for an empty `value`.
  JsonObject& text_if_any(std::string_view name, std::string_view value) {
    return value.empty() ? *this : text(name, value);
  }

  std::string str() const { return '{' + members_ + '}'; }

 private:
  std::string members_;
};

}  // namespace opyard
