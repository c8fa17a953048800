#include "tools/codegen/cpp_function.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/ranges.h>

namespace opyard::codegen {
namespace {

/// Spells the types and the defaults of one operator.
class Speller {
 public:
  Speller(const Declaration& op, bool built_in) : op_(&op), opyard_(built_in ? "" : "opyard::") {}

  std::string own(std::string_view name) const { return opyard_ + std::string(name); }

  std::string owning(const Type& type) const {
    switch (type.kind) {
      case TypeKind::Bool: return "bool";
      case TypeKind::Int: return "std::int64_t";
      case TypeKind::Float: return "double";
      case TypeKind::Str: return "std::string";
      case TypeKind::Scalar:
      case TypeKind::Tensor:
      case TypeKind::ScalarType:
      case TypeKind::Layout:
      case TypeKind::MemoryFormat:
      case TypeKind::Device: return own(type.name);
      case TypeKind::Optional: return fmt::format("std::optional<{}>", owning(type.elements[0]));
      case TypeKind::List: return fmt::format("std::vector<{}>", owning(type.elements[0]));
      default:
        if (type.name == "Generator") return own(type.name);
        op_->place.fail(fmt::format("no function is generated for the type {}. Register {} in C++.",
                                    type.spelling(), op_->schema.name));
    }
  }

  std::string borrowing(const Type& type) const {
    const TypeKind element = type.elements.empty() ? TypeKind::None : type.elements[0].kind;
    switch (type.kind) {
      case TypeKind::Str: return "std::string_view";
      case TypeKind::Optional:
        if (element == TypeKind::Tensor) return own("OptionalTensor");
        if (const std::string value = borrowing(type.elements[0]); !value.ends_with('&')) {
          return fmt::format("std::optional<{}>", value);
        }
        break;
      case TypeKind::List:
        if (element == TypeKind::Int) return own("IntList");
        if (element == TypeKind::Tensor) return own("TensorList");
        if (element == TypeKind::Optional && type.elements[0].elements[0].kind == TypeKind::Tensor)
          return own("OptionalTensorList");
        break;
      case TypeKind::Tensor:
      case TypeKind::Object: break;
      default: return owning(type);
    }
    return fmt::format("const {}&", owning(type));
  }

  /// std::optional cannot be made from a list in braces, so `int[]?` has a type of its own.
  std::string parameter(const Type& type) const {
    const std::string spelling = borrowing(type);
    return spelling == fmt::format("std::optional<{}>", own("IntList")) ? own("OptionalIntList") : spelling;
  }

  std::string result() const {
    std::vector<std::string> types;
    for (const Argument& value : op_->schema.returns) {
      const bool is_argument = value.type.kind == TypeKind::Tensor && value.type.marked_written;
      types.push_back(is_argument ? borrowing(value.type) : owning(value.type));
    }
    if (types.empty()) return "void";
    return types.size() == 1 ? types[0] : fmt::format("std::tuple<{}>", fmt::join(types, ", "));
  }

  std::string literal(const Literal& value, const Type& type) const {
    if (value.kind == Literal::Kind::None) return "{}";
    if (type.kind == TypeKind::Optional) return literal(value, type.elements[0]);
    switch (value.kind) {
      case Literal::Kind::Bool: return value.integer != 0 ? "true" : "false";
      case Literal::Kind::Float: return real(value.real);
      case Literal::Kind::Str:
        if (type.kind == TypeKind::Device)
          return fmt::format("{}({})", owning(type), string_literal(value.text));
        return string_literal(value.text);
      case Literal::Kind::List: {
        std::vector<std::string> items;
        items.reserve(value.items.size());
        for (const Literal& item : value.items) items.push_back(literal(item, type.elements[0]));
        return fmt::format("{{{}}}", fmt::join(items, ", "));
      }
      default:
        if (value.integer == std::numeric_limits<std::int64_t>::min()) return "INT64_MIN";
        if (type.kind == TypeKind::Int || type.kind == TypeKind::Scalar) return std::to_string(value.integer);
        return fmt::format("{}{{{}}}", owning(type), value.integer);
    }
  }

 private:
  static std::string real(double value) {
    if (std::isnan(value)) return "__builtin_nan(\"\")";
    if (std::isinf(value)) return value < 0 ? "-__builtin_inf()" : "__builtin_inf()";
    const std::string digits = fmt::format("{}", value);
    return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
  }

  const Declaration* op_;
  std::string opyard_;
};

/// Whether the four arguments that become one TensorOptions start at `first`.
bool starts_options(const std::vector<Argument>& arguments, std::size_t first) {
  for (const std::string_view expected :
       {"ScalarType? dtype", "Layout? layout", "Device? device", "bool? pin_memory"}) {
    if (first == arguments.size()) return false;
    const Argument& argument = arguments[first++];
    if (argument.type.spelling() + " " + argument.name != expected) return false;
  }
  return true;
}

void drop_defaults_before(std::vector<CppParameter>& parameters, std::size_t end) {
  for (std::size_t i = 0; i < end; ++i) parameters[i].default_value.clear();
}

CppFunction cpp_function(const Topic& topic, const Declaration& op, bool built_in) {
  const Schema& schema = op.schema;
  if (schema.variadic_arguments || schema.variadic_returns) {
    op.place.fail(fmt::format("no function is generated for '...'. Register {} in C++.", schema.name));
  }
  const Speller spell(op, built_in);
  CppFunction function{.topic = &topic, .op = &op, .name = op.base_name(), .result = spell.result()};
  std::vector<CppParameter>& parameters = function.parameters;
  std::vector<std::string> types;
  std::size_t end_of_options = 0;
  for (std::size_t i = 0; i < schema.arguments.size(); ++i) {
    const Argument& argument = schema.arguments[i];
    types.push_back(spell.borrowing(argument.type));
    if (starts_options(schema.arguments, i)) {
      end_of_options = i + 4;
      parameters.push_back({spell.own("TensorOptions"), "options", "{}"});
    }
    function.arguments.push_back((i < end_of_options ? "options." : "") + argument.name);
    if (i < end_of_options) continue;
    parameters.push_back(
        {spell.parameter(argument.type), argument.name,
         argument.default_value ? spell.literal(*argument.default_value, argument.type) : ""});
  }
  function.signature = fmt::format("{}({})", function.result, fmt::join(types, ", "));
  // As in PyTorch's C++ API, `out` comes first so that the other arguments keep their defaults.
  if (op.form == Form::Out ||
      (!parameters.empty() && parameters.back().name == "out" && schema.arguments.back().type.writes())) {
    function.name += "_out";
    std::ranges::rotate(parameters,
                        parameters.end() - (op.form == Form::Out ? std::ssize(schema.returns) : 1));
  }
  drop_defaults_before(parameters, required(parameters));
  return function;
}

/// The two have the same first `alike` parameters.
void claim_braces(CppFunction& function, CppFunction& other, std::size_t alike) {
  if (alike >= function.parameters.size() || alike >= other.parameters.size()) return;
  if (function.parameters[alike].type.ends_with("IntList") &&
      other.parameters[alike].type == "std::string_view")
    other.parameters[alike].type = "::opyard::TextArgument";
  const auto may_end_there = [alike](const CppFunction& f) { return required(f.parameters) <= alike + 1; };
  if (!may_end_there(function) || !may_end_there(other)) return;
  const std::string& rival = other.parameters[alike].type;
  if (function.parameters[alike].type.ends_with("IntList") &&
      (rival == "bool" || rival == "std::optional<std::int64_t>")) {
    function.braced_call = alike + 1;
  }
}

/// `longer` gives up each default with which a call would fit `shorter` too.
void tell_apart(CppFunction& shorter, CppFunction& longer) {
  std::size_t alike = 0;
  while (alike < shorter.parameters.size() &&
         shorter.parameters[alike].type == longer.parameters[alike].type) {
    ++alike;
  }
  if (alike == longer.parameters.size()) {
    longer.op->place.fail(fmt::format("{} and {} would be the same C++ function", shorter.op->schema.name,
                                      longer.op->schema.name));
  }
  if (alike >= required(shorter.parameters)) drop_defaults_before(longer.parameters, alike + 1);
  claim_braces(shorter, longer, alike);
  claim_braces(longer, shorter, alike);
}

}  // namespace

std::size_t required(const std::vector<CppParameter>& parameters) {
  std::size_t count = parameters.size();
  while (count > 0 && !parameters[count - 1].default_value.empty()) --count;
  return count;
}

std::vector<CppFunction> cpp_functions(const Catalog& catalog) {
  std::vector<CppFunction> functions;
  for (const Topic& topic : catalog.topics) {
    for (const Declaration& op : topic.operators) {
      CppFunction function = cpp_function(topic, op, catalog.is_built_in());
      for (CppFunction& earlier : functions) {
        if (earlier.name != function.name) continue;
        const bool is_longer = earlier.parameters.size() > function.parameters.size();
        tell_apart(is_longer ? function : earlier, is_longer ? earlier : function);
      }
      functions.push_back(std::move(function));
    }
  }
  return functions;
}

std::string value_type(const Declaration& op, const Type& type) {
  const Speller spell(op, false);
  const std::string borrowing = spell.borrowing(type);
  return borrowing.ends_with('&') || borrowing.ends_with("OptionalTensorList") ? spell.owning(type)
                                                                               : borrowing;
}

std::string kernel_parameter_type(const Declaration& op, const Type& type) {
  return Speller(op, false).borrowing(type);
}

std::string kernel_result_type(const Declaration& op) { return Speller(op, false).result(); }

std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') literal += '\\';
    const auto byte = static_cast<unsigned char>(c);
    literal += byte < ' ' ? fmt::format("\\{:03o}", byte) : std::string(1, c);
  }
  return literal + '"';
}

}  // namespace opyard::codegen
