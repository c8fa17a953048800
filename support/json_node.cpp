#include "support/json_node.h"

#include <nlohmann/json.hpp>

#include <opyard/detail/fail.h>
#include <opyard/tensor/memory.h>

#include "support/json_reader.h"

namespace opyard {
namespace {

/// Every child copies its parent's path, so a file must not make that long.
constexpr std::size_t max_name_in_path = 80;

}  // namespace

JsonNode JsonNode::parse(std::string_view text) {
  return {std::make_shared<nlohmann::json>(parse_json(text)), ""};
}

void JsonNode::refuse(std::string_view fault) const {
  detail::fail<Error>("{} {}", path_.empty() ? "the JSON" : path_, fault);
}

void JsonNode::expect(bool condition, std::string_view what) const {
  if (!condition) refuse(fmt::format("must be {}", what));
}

JsonNode::Kind JsonNode::kind() const {
  if (json_->is_null()) return Kind::Null;
  if (json_->is_boolean()) return Kind::Flag;
  if (json_->is_number()) return json_->is_number_integer() ? Kind::Integer : Kind::Real;
  if (json_->is_string()) return Kind::Text;
  return json_->is_array() ? Kind::Array : Kind::Object;
}

bool JsonNode::flag() const {
  expect(json_->is_boolean(), "true or false");
  return json_->get<bool>();
}

std::int64_t JsonNode::integer() const {
  expect(json_->is_number_integer(), "an integer");
  expect(!json_->is_number_unsigned() || json_->get<std::uint64_t>() <= INT64_MAX, "within int64");
  return json_->get<std::int64_t>();
}

double JsonNode::real() const {
  expect(json_->is_number(), "a number");
  return json_->get<double>();
}

const std::string& JsonNode::text() const {
  expect(json_->is_string(), "a string");
  return json_->get_ref<const std::string&>();
}

std::vector<JsonNode> JsonNode::items() const {
  expect(json_->is_array(), "a list");
  std::vector<JsonNode> items;
  for (const nlohmann::json& item : *json_)
    items.push_back({{json_, &item}, fmt::format("{}[{}]", path_, items.size())});
  return items;
}

std::vector<std::int64_t> JsonNode::integers() const {
  expect(json_->is_array(), "a list");
  std::vector<std::int64_t> integers;
  for (const nlohmann::json& item : *json_) {
    expect(item.is_number_integer(), "a list of integers");
    integers.push_back(JsonNode({json_, &item}, path_).integer());
  }
  return integers;
}

std::vector<std::int64_t> JsonNode::shape() const {
  std::vector<std::int64_t> sizes = integers();
  try {
    make_tensor(sizes, ScalarType::Bool, DeviceType::Meta);
  } catch (const ArgumentError& error) {
    refuse(fmt::format("is no shape: {}", error.what()));
  }
  return sizes;
}

bool JsonNode::has(const std::string& name) const { return json_->contains(name); }

JsonNode JsonNode::operator[](const std::string& name) const {
  expect(json_->is_object(), "an object");
  const auto found = json_->find(name);
  if (found == json_->end()) refuse(fmt::format(R"(has no "{}")", name));
  return {{json_, &*found},
          fmt::format("{}{}{}", path_, path_.empty() ? "" : ".", name.substr(0, max_name_in_path))};
}

std::vector<std::string> JsonNode::names() const {
  expect(json_->is_object(), "an object");
  std::vector<std::string> names;
  for (const auto& member : json_->items()) names.push_back(member.key());
  return names;
}

}  // namespace opyard
