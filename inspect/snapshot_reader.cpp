#include <algorithm>
#include <functional>
#include <limits>
#include <type_traits>

#include <nlohmann/json.hpp>

#include <opyard/detail/fail.h>
#include <opyard/detail/resolution.h>
#include <opyard/detail/terminal_safe.h>

#include "inspect/snapshot_writer.h"
#include "support/input_file.h"
#include "support/json_reader.h"

namespace opyard {
namespace inspect {
namespace {

using detail::fail;
using nlohmann::json;

/// A place in the document, which may hold nothing. It borrows its parent, to give its path in an error.
class Field {
 public:
  explicit Field(const json& root) : value_(&root) {}

  Field operator[](std::string_view name) const {
    const auto found = expect(&json::is_object, "an object").find(name);
    return {found == value_->end() ? nullptr : &*found, this, name, 0};
  }

  bool present() const { return value_ != nullptr && !value_->is_null(); }

  std::string text() const { return expect(&json::is_string, "a string").get<std::string>(); }
  std::string text_or_empty() const { return present() ? text() : std::string(); }
  std::optional<std::string> text_or_none() const { return present() ? std::optional(text()) : std::nullopt; }
  bool flag() const { return present() && expect(&json::is_boolean, "true or false").get<bool>(); }

  int integer() const {
    const auto number = expect(&json::is_number_integer, "an integer").get<double>();
    if (number < std::numeric_limits<int>::min() || number > std::numeric_limits<int>::max()) {
      fail<Error>("{} does not fit in 32 bits", path());
    }
    return static_cast<int>(number);
  }

  template <class Read>
  auto each(Read read) const {
    std::vector<std::invoke_result_t<Read, const Field&>> items;
    items.reserve(expect(&json::is_array, "an array").size());
    for (const json& item : *value_) items.push_back(std::invoke(read, Field(&item, this, {}, items.size())));
    return items;
  }
  template <class Read>
  auto each_if_present(Read read) const {
    return present() ? each(read) : decltype(each(read)){};
  }

 private:
  Field(const json* value, const Field* parent, std::string_view name, std::size_t index)
      : value_(value), parent_(parent), name_(name), index_(index) {}

  const json& expect(bool (json::*is_right)() const noexcept, std::string_view wanted) const {
    if (value_ == nullptr) fail<Error>("{} is missing", path());
    if (!(value_->*is_right)())
      fail<Error>("{} must be {}, not a JSON {}", path(), wanted, value_->type_name());
    return *value_;
  }

  std::string path() const {
    if (parent_ == nullptr) return {};
    const std::string outer = parent_->path();
    if (name_.empty()) return fmt::format("{}[{}]", outer, index_);
    return fmt::format("{}{}{}", outer, outer.empty() ? "" : ".", name_);
  }

  const json* value_;
  const Field* parent_ = nullptr;
  std::string_view name_;  // Empty for an item of an array.
  std::size_t index_ = 0;
};

KeySpace::RuntimeKey read_key(const Field& field) {
  KeySpace::RuntimeKey key;
  key.name = field["name"].text();
  key.over = field["over"].each_if_present(&Field::text);
  key.per_call = field["per_call"].each_if_present(&Field::text);
  key.shared = field["shared"].flag();
  return key;
}

KeySpace::Alias read_alias(const Field& field) {
  KeySpace::Alias alias;
  alias.name = field["name"].text();
  alias.label = field["label"].text();
  alias.covers = field["covers"].each(&Field::text);
  alias.yields_to = field["yields_to"].each_if_present(&Field::text);
  return alias;
}

Snapshot::Kernel read_kernel(const Field& field) {
  Snapshot::Kernel kernel;
  kernel.key = field["key"].text();
  kernel.debug = field["debug"].text();
  kernel.signature = field["signature"].text_or_none();
  for (const std::string& form : field["forms"].each(&Field::text)) {
    if (form == "fallthrough") kernel.fallthrough = true;
    if (form == "boxed") kernel.boxed = true;
    if (form == "unboxed") kernel.unboxed = true;
  }
  kernel.owner = field["owner"].text_or_empty();
  kernel.location = field["location"].text_or_empty();
  if (const Field priority = field["priority"]; priority.present()) kernel.priority = priority.integer();
  kernel.conditional = field["conditional"].flag();
  return kernel;
}

Snapshot::Operator read_operator(const Field& field) {
  Snapshot::Operator op;
  op.name = field["name"].text();
  op.schema = field["schema"].text_or_none();
  op.debug = field["debug"].text_or_empty();
  op.alias_analysis = field["alias_analysis"].text_or_empty();
  op.owner = field["owner"].text_or_empty();
  op.location = field["location"].text_or_empty();
  op.tags = field["tags"].each_if_present(&Field::text);
  op.kernels = field["kernels"].each(read_kernel);
  return op;
}

void check_format(const json& document) {
  const auto format = document.find("format");
  if (format == document.end() || *format != snapshot_format) {
    fail<Error>(R"(not a registry snapshot: it lacks "format": "{}")", snapshot_format);
  }
  const int version = Field(document)["version"].integer();
  if (version > snapshot_version) {
    fail<Error>("snapshot version {} is newer than version {}, which this opyard reads", version,
                snapshot_version);
  }
  if (version < 1) fail<Error>("there is no snapshot version {}", version);
}

}  // namespace
}  // namespace inspect

Snapshot parse_snapshot(std::string_view text) {
  const nlohmann::json document = parse_json(text);
  inspect::check_format(document);
  const inspect::Field root(document);
  Snapshot snapshot;
  snapshot.source = root["source"].text_or_empty();
  snapshot.key_space.keys = root["keys"].each(inspect::read_key);
  snapshot.key_space.aliases = root["aliases"].each(inspect::read_alias);
  snapshot.fallbacks = root["fallbacks"].each(inspect::read_kernel);
  snapshot.operators = root["operators"].each(inspect::read_operator);

  const detail::Resolver checks_the_keys(snapshot.key_space);
  std::ranges::sort(snapshot.operators, {}, &Snapshot::Operator::name);
  const auto twice = std::ranges::adjacent_find(snapshot.operators, {}, &Snapshot::Operator::name);
  if (twice != snapshot.operators.end())
    detail::fail<Error>("the operator '{}' is listed twice", twice->name);
  return snapshot;
}

Snapshot load_snapshot(const std::string& path) {
  const std::string text = read_file(path);
  try {
    return parse_snapshot(text);
  } catch (const Error& error) {
    detail::fail<Error>("{}: {}", input_name(path), detail::terminal_safe(error.what()));
  }
}

}  // namespace opyard
