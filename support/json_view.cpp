#include "support/json_view.h"

#include <simdjson.h>

#include <bit>
#include <cstring>

#include <opyard/detail/fail.h>

#include "support/json_reader.h"

namespace opyard {

namespace dom = simdjson::dom;

struct JsonView::Access {
  static_assert(sizeof(dom::element) == sizeof(element_) && std::is_trivially_copyable_v<dom::element>);

  static JsonView view(dom::element element, std::string_view name) {
    JsonView made;
    std::memcpy(made.element_, &element, sizeof(element));
    made.name_ = name;
    return made;
  }

  static dom::element element(const JsonView& json) { return std::bit_cast<dom::element>(json.element_); }

  template <class T>
  static T as(const JsonView& json, std::string_view fault) {
    T value{};
    if (element(json).get(value) != simdjson::SUCCESS) json.refuse(fault);
    return value;
  }

  static dom::object object(const JsonView& json) { return as<dom::object>(json, "must be an object"); }
};

bool JsonView::is_text() const { return Access::element(*this).is_string(); }
bool JsonView::is_integer() const { return Access::element(*this).is_int64(); }
bool JsonView::is_list() const { return Access::element(*this).is_array(); }
bool JsonView::is_object() const { return Access::element(*this).is_object(); }

bool JsonView::flag() const { return Access::as<bool>(*this, "must be true or false"); }
std::int64_t JsonView::integer() const { return Access::as<std::int64_t>(*this, "must be an int64"); }
std::uint64_t JsonView::unsigned_integer() const {
  return Access::as<std::uint64_t>(*this, "must be an integer");
}
double JsonView::real() const { return Access::as<double>(*this, "must be a number"); }
std::string_view JsonView::text() const { return Access::as<std::string_view>(*this, "must be a string"); }

std::vector<JsonView> JsonView::items() const {
  const auto list = Access::as<dom::array>(*this, "must be a list");
  std::vector<JsonView> all;
  all.reserve(list.size());
  for (const dom::element item : list) all.push_back(Access::view(item, name_));
  return all;
}

std::vector<JsonView> JsonView::members() const {
  std::vector<JsonView> all;
  for (const auto& [key, value] : Access::object(*this)) all.push_back(Access::view(value, key));
  return all;
}

JsonView JsonView::only_member() const {
  const dom::object object = Access::object(*this);
  if (object.size() != 1) refuse("must have one member");
  return Access::view(object.begin().value(), object.begin().key());
}

std::optional<JsonView> JsonView::find(std::string_view name) const {
  for (const auto& [key, value] : Access::object(*this)) {
    if (key == name && !value.is_null()) return Access::view(value, key);
  }
  return std::nullopt;
}

JsonView JsonView::operator[](std::string_view name) const {
  const std::optional<JsonView> member = find(name);
  if (!member) refuse(fmt::format(R"(has no "{}")", name));
  return *member;
}

void JsonView::refuse(std::string_view fault) const {
  if (name_.empty()) detail::fail<Error>("the JSON {}", fault);
  detail::fail<Error>(R"("{}" {})", name_, fault);
}

struct JsonDocument::Parsed {
  dom::document document;
};

JsonDocument::JsonDocument(std::string_view text)
    : JsonDocument(text.size(), [&](char* target) { text.copy(target, text.size()); }) {}

JsonDocument::JsonDocument(std::size_t size, const std::function<void(char*)>& fill)
    : parsed_(std::make_shared<Parsed>()) {
  simdjson::padded_string text(size);
  if (text.data() == nullptr) throw std::bad_alloc();
  fill(text.data());
  dom::parser parser;
  simdjson::error_code error = parser.allocate(size, max_json_depth);
  if (error == simdjson::SUCCESS) error = parser.parse_into_document(parsed_->document, text).error();
  if (error == simdjson::MEMALLOC) throw std::bad_alloc();
  if (error != simdjson::SUCCESS) detail::fail<Error>("not JSON: {}", simdjson::error_message(error));
}

JsonView JsonDocument::root() const { return JsonView::Access::view(parsed_->document.root(), ""); }

}  // namespace opyard
