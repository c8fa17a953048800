#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <nlohmann/json_fwd.hpp>

namespace opyard {

/// A value in a JSON document, and the way to it. Asked for what it is not, it throws an Error such as
/// `calls[3].op must be a string`.
class JsonNode {
 public:
  enum class Kind : std::uint8_t { Null, Flag, Integer, Real, Text, Array, Object };

  /// The root of a document. Throws as `parse_json` does.
  static JsonNode parse(std::string_view text);

  Kind kind() const;
  bool flag() const;
  std::int64_t integer() const;
  double real() const;
  const std::string& text() const;
  std::vector<JsonNode> items() const;
  std::vector<std::int64_t> integers() const;
  /// Integers that a tensor can have as its sizes.
  std::vector<std::int64_t> shape() const;

  bool has(const std::string& name) const;
  JsonNode operator[](const std::string& name) const;
  /// False for a member that is absent.
  bool flag(const std::string& name) const { return has(name) && (*this)[name].flag(); }
  std::vector<std::string> names() const;

  [[noreturn]] void refuse(std::string_view fault) const;

 private:
  JsonNode(std::shared_ptr<const nlohmann::json> json, std::string path)
      : json_(std::move(json)), path_(std::move(path)) {}

  void expect(bool condition, std::string_view what) const;

  std::shared_ptr<const nlohmann::json> json_;  ///< Owns the whole document.
  std::string path_;
};

}  // namespace opyard
