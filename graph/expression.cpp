#include "graph/expression.h"

#include <absl/container/inlined_vector.h>

#include <opyard/detail/format.h>

namespace opyard::detail::tracer {
namespace {

std::string format_number(Scalar number) {
  if (number.is_bool()) return number.to_bool() ? "True" : "False";
  if (number.is_int()) return std::to_string(number.to_int());
  const std::string text = fmt::format("{}", number.to_double());
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

bool is_infix(const Expression& expression) {
  return expression.operands.size() > 1 && !expression.function->infix.empty();
}

std::string format_function(const Expression& call, std::span<const std::string> input_names) {
  const Arithmetic& function = *call.function;
  const std::string between = !is_infix(call)          ? ", "
                              : function.name == "mul" ? "*"
                                                       : fmt::format(" {} ", function.infix);
  std::string text;
  for (const Expression& operand : call.operands) {
    const std::string part = format_expression(operand, input_names);
    const bool binds_less = is_infix(operand) ? operand.function->precedence <= function.precedence
                                              : function.name == "pow" && part.starts_with('-');
    text.append(text.empty() ? "" : between).append(is_infix(call) && binds_less ? '(' + part + ')' : part);
  }
  return is_infix(call) ? text : fmt::format("{}({})", function.name, text);
}

}  // namespace

std::string format_expression(const Expression& expression, std::span<const std::string> input_names) {
  using enum Expression::Kind;
  const auto input = [&] {
    return input_names.empty() ? fmt::format("L[{}]", expression.input) : input_names[expression.input];
  };
  switch (expression.kind) {
    case Number: return format_number(expression.number);
    case Function: return format_function(expression, input_names);
    case Symbol: return expression.symbol;
    case Size: return fmt::format("{}.size()[{}]", input(), expression.dim);
    case Stride: return fmt::format("{}.stride()[{}]", input(), expression.dim);
    case Offset: return input() + ".storage_offset()";
    case Item: break;
  }
  return input();
}

Scalar evaluate(const Expression& expression, const std::function<Scalar(const Expression&)>& value_of) {
  if (expression.kind == Expression::Kind::Number) return expression.number;
  if (expression.kind != Expression::Kind::Function) return value_of(expression);
  const std::string_view name = expression.function->name;
  // An earlier operand may be what keeps a later one from dividing by zero.
  if (name == "ite")
    return evaluate(expression.operands[evaluate(expression.operands[0], value_of).to_bool() ? 1 : 2],
                    value_of);
  absl::InlinedVector<Scalar, 4> operands;
  for (const Expression& operand : expression.operands) {
    const bool is_true = operands.emplace_back(evaluate(operand, value_of)).to_bool();
    if (name == (is_true ? "or" : "and")) return is_true;
  }
  return expression.function->apply(operands);
}

}  // namespace opyard::detail::tracer
