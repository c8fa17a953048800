#include "inspect/schema_report.h"

#include <algorithm>

#include "support/json_writer.h"

namespace opyard::inspect {
namespace {

std::string literal_json(const Literal& value) {
  switch (value.kind) {
    case Literal::Kind::Bool: return value.integer != 0 ? "true" : "false";
    case Literal::Kind::Int: return std::to_string(value.integer);
    case Literal::Kind::Float: return json_real(value.real);
    case Literal::Kind::Str: return json_string(value.text);
    case Literal::Kind::List: return json_array(value.items, literal_json);
    case Literal::Kind::None: break;
  }
  return "null";
}

/// This format gives PyTorch's reading, in which these two words are no more than spellings of `int`.
void rename_plain_ints(Type& type) {
  if (type.name == "DeviceIndex" || type.name == "ConstQuantizerPtr") type.name = "int";
  for (Type& element : type.elements) rename_plain_ints(element);
}

JsonObject name_and_type(const Argument& argument) {
  Type type = argument.type;
  rename_plain_ints(type);
  JsonObject object;
  object.text("name", argument.name).text("type", type.spelling()).flag("writes", type.writes());
  return object;
}

/// PyTorch fills `int[2]` from one number, but leaves the number alone for `int[2]?`, which takes no list.
const Literal& default_as_pytorch_reads_it(const Argument& argument) {
  const Literal& value = *argument.default_value;
  if (argument.type.kind != TypeKind::Optional || value.items.empty()) return value;
  const std::ptrdiff_t size = argument.type.elements[0].fixed_size;
  const bool is_filled =
      std::ssize(value.items) == size && std::ranges::count(value.items, value.items[0]) == size;
  return is_filled && value.items[0].kind != Literal::Kind::List ? value.items[0] : value;
}

std::string argument_json(const Argument& argument) {
  JsonObject object = name_and_type(argument);
  object.flag("kwarg_only", argument.keyword_only);
  if (argument.default_value) object.json("default", literal_json(default_as_pytorch_reads_it(argument)));
  return object.str();
}

std::string result_json(const Argument& result) { return name_and_type(result).str(); }

}  // namespace

std::string schema_json(const Schema& schema) {
  JsonObject object;
  object.text("name", schema.name).text("text", schema.to_string());
  object.json("arguments", json_array(schema.arguments, argument_json));
  object.json("returns", json_array(schema.returns, result_json));
  if (schema.variadic_arguments) object.flag("variadic_arguments", true);
  if (schema.variadic_returns) object.flag("variadic_returns", true);
  return object.str();
}

std::string schema_json(const SchemaError& error) {
  return JsonObject().text("error", error.what()).json("column", std::to_string(error.column())).str();
}

}  // namespace opyard::inspect
