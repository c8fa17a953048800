#include "graph/operand_reader.h"

#include <algorithm>
#include <charconv>
#include <limits>

#include <opyard/detail/format.h>
#include <opyard/tensor/memory.h>
#include <opyard/value/containers.h>

#include "graph/buffers.h"

namespace opyard::detail::tracer {
namespace {

using Kind = Operand::Kind;

double read_real(const JsonNode& node) {
  using Limits = std::numeric_limits<double>;
  if (node.kind() != JsonNode::Kind::Text) return node.real();
  if (node.text() == "nan") return Limits::quiet_NaN();
  if (node.text() == "inf") return Limits::infinity();
  if (node.text() == "-inf") return -Limits::infinity();
  node.refuse(R"(must be a number, "nan", "inf" or "-inf")");
}

Value read_uint64(const JsonNode& node) {
  const std::string& digits = node.text();
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc{} || end != digits.data() + digits.size())
    node.refuse("must be the digits of a uint64");
  return number;
}

Value read_complex(const JsonNode& node) {
  const std::vector<JsonNode> parts = node.items();
  if (parts.size() != 2) node.refuse("must be a real and an imaginary part");
  return Complex<double>(read_real(parts[0]), read_real(parts[1]));
}

Value read_tagged_literal(const std::string& tag, const JsonNode& node) {
  if (tag == "float") return read_real(node);
  if (tag == "uint64") return read_uint64(node);
  if (tag == "complex") return read_complex(node);
  if (tag == "dtype") return parse_text(node, parse_scalar_type);
  if (tag == "layout") return parse_text(node, parse_layout);
  if (tag == "memory_format") return parse_text(node, parse_memory_format);
  if (tag == "device") return read_device(node);
  if (tag == "bytes") {
    std::string text;
    for (const std::int64_t byte : node.integers()) {
      if (byte < 0 || byte > 255) node.refuse("must hold numbers from 0 to 255");
      text += static_cast<char>(byte);
    }
    return text;
  }
  if (tag != "bools" && tag != "floats") node.refuse("is no kind of value");
  const std::vector<JsonNode> items = node.items();
  ContainerBuilder list(tag == "bools" ? OPYARD_BOOL_LIST : OPYARD_FLOAT_LIST, items.size());
  for (const JsonNode& item : items) list.add(tag == "bools" ? Value(item.flag()) : Value(read_real(item)));
  return list.finish();
}

}  // namespace

Device read_device(const JsonNode& node) {
  return parse_text(node, [](const std::string& text) { return Device(text); });
}

Geometry read_geometry(const JsonNode& node, ScalarType dtype, const Tensor& data) {
  Geometry geometry{node["shape"].shape(), node["strides"].integers(), node["offset"].integer()};
  try {
    make_strided_tensor(geometry.sizes, geometry.strides, dtype, DeviceType::Meta);
    if (data.defined()) constant_in(data, geometry);
  } catch (const ArgumentError& error) {
    node.refuse(fmt::format("is wrong: {}", error.what()));
  }
  return geometry;
}

VariableId OperandReader::define(const JsonNode& name, Variable variable) {
  parse_text(name, check_name);
  variable.name = name.text();
  const auto id = static_cast<VariableId>(variables_.size());
  if (!ids_.emplace(variable.name, id).second) name.refuse(fmt::format("defines '{}' again", variable.name));
  variables_.push_back(std::move(variable));
  owners_.push_back(block_);
  return id;
}

VariableId OperandReader::find(const JsonNode& name) const {
  const auto found = ids_.find(name.text());
  if (found == ids_.end() || owners_[found->second] != block_)
    name.refuse(fmt::format("is '{}', which nothing before it defines", name.text()));
  return found->second;
}

VariableId OperandReader::find_tensor(const JsonNode& name) const {
  const VariableId id = find(name);
  if (variables_[id].tag != Tag::Tensor) name.refuse("must name a tensor");
  return id;
}

VariableId OperandReader::define_result(const JsonNode& node) {
  if (node.has("class"))
    return define(node["name"], {.tag = Tag::Object, .object_class = node["class"].text()});
  if (node.has("type")) {
    const TagName* const type = std::ranges::find(plain_type_names, node["type"].text(), &TagName::name);
    if (type == std::end(plain_type_names)) node["type"].refuse("must be int, float, bool or none");
    return define(node["name"], {.tag = type->tag});
  }
  Variable variable{.dtype = parse_text(node["dtype"], parse_scalar_type),
                    .geometry = {node["shape"].shape()}};
  if (node.has("strides")) variable.geometry = read_geometry(node, variable.dtype);
  if (node.has("symbolic_shape")) variable.symbolic_shape = node["symbolic_shape"].text();
  if (node.has("same_as")) variable.same_as = find_tensor(node["same_as"]);
  return define(node["name"], std::move(variable));
}

Operand OperandReader::read_container(const JsonNode& items, Tag tag, bool is_result) {
  Operand operand{.kind = Kind::Container, .container = tag};
  for (const JsonNode& item : items.items()) {
    const Operand& added = operand.items.emplace_back(read(item, is_result));
    if (const Tag wanted = element_tag(tag); wanted != Tag::None && tag_of(added, variables_) != wanted)
      item.refuse(wanted == Tag::Tensor ? "must be a tensor" : "must be a number of the list's kind");
  }
  if (tag == Tag::Dict && operand.items.size() % 2 != 0) items.refuse("must hold keys and values in turn");
  return operand;
}

Operand OperandReader::read(const JsonNode& node, bool is_result) {
  switch (node.kind()) {
    case JsonNode::Kind::Null: return {};
    case JsonNode::Kind::Flag: return {.literal = node.flag()};
    case JsonNode::Kind::Integer: return {.literal = node.integer()};
    case JsonNode::Kind::Real: node.refuse(R"(must be an integer, or be written as {"float": ...})");
    case JsonNode::Kind::Text: return {.literal = node.text()};
    case JsonNode::Kind::Array: return {.literal = node.integers()};
    case JsonNode::Kind::Object: break;
  }
  if (is_result && node.has("name")) return Operand::of(define_result(node));
  const std::vector<std::string> names = node.names();
  if (names.size() != 1) node.refuse("must have one member, which says what kind of value it is");
  const std::string& tag = names[0];
  const JsonNode content = node[tag];
  if (tag == "ref" && !is_result) return Operand::of(find(content));
  if (tag == "as_tensor" && !is_result) return read_number_as_tensor(content);
  if (tag == "device" && content.kind() == JsonNode::Kind::Null) return {.kind = Kind::ReplayDevice};
  const TagName* const container = std::ranges::find(container_names, tag, &TagName::name);
  if (container != std::end(container_names)) return read_container(content, container->tag, is_result);
  return {.literal = read_tagged_literal(tag, content)};
}

Operand OperandReader::read_number_as_tensor(const JsonNode& node) {
  const Operand number = read(node["value"], false);
  if (!tag_sets::numbers.contains(tag_of(number, variables_))) node["value"].refuse("must be a number");
  return {.kind = Kind::NumberAsTensor,
          .literal = parse_text(node["dtype"], parse_scalar_type),
          .items = {number}};
}

}  // namespace opyard::detail::tracer
