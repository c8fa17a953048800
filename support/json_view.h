#pragma once

// JSON of hundreds of megabytes, as programs write it. JsonNode says better what is wrong with a file that a
// person may have edited, but is ten times slower.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace opyard {

/// A value in a JsonDocument, which it borrows. Asked for what it is not, it throws an Error such as `"name"
/// must be a string`.
class JsonView {
 public:
  /// Of the member that it is, or that it is an item of.
  std::string_view name() const { return name_; }

  bool is_text() const;
  bool is_integer() const;
  bool is_list() const;
  bool is_object() const;

  bool flag() const;
  std::int64_t integer() const;
  std::uint64_t unsigned_integer() const;
  double real() const;
  std::string_view text() const;
  std::vector<JsonView> items() const;
  std::vector<JsonView> members() const;
  /// The member of an object that has just one.
  JsonView only_member() const;

  /// None for a member that is absent or null. It searches from the start.
  std::optional<JsonView> find(std::string_view name) const;
  JsonView operator[](std::string_view name) const;

  [[noreturn]] void refuse(std::string_view fault) const;

 private:
  friend class JsonDocument;
  struct Access;

  alignas(8) std::byte element_[16] = {};  // The library's, whose header takes seconds to compile.
  std::string_view name_;
};

class JsonDocument {
 public:
  /// Both throw Error for text that is not JSON, or is nested deeper than `max_json_depth`.
  explicit JsonDocument(std::string_view text);
  /// `fill` writes the `size` bytes of the text.
  JsonDocument(std::size_t size, const std::function<void(char*)>& fill);

  JsonView root() const;

 private:
  struct Parsed;
  std::shared_ptr<Parsed> parsed_;
};

}  // namespace opyard
