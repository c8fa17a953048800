// A graph as text for a person. Arguments that have their defaults are left out.

#include <algorithm>

#include <opyard/detail/format.h>
#include <opyard/detail/terminal_safe.h>

#include "graph/program.h"

namespace opyard::detail::tracer {
namespace {

template <class Items, class ToText>
std::string joined(const Items& items, const ToText& to_text) {
  std::string text;
  for (const auto& item : items) text.append(text.empty() ? "" : ", ").append(to_text(item));
  return text;
}

class Printer {
 public:
  explicit Printer(const Program& program) : program_(program) {}

  std::string graph() const {
    const bool has_no_limits = program_.any_sizes && !program_.exported;
    std::string text =
        fmt::format("graph({}){}:\n", inputs(program_.body), has_no_limits ? " for any sizes" : "");
    if (program_.exported && program_.any_sizes) text += conditions(*program_.exported);
    for (const Constant& constant : program_.constants) {
      const VariableId variable = constant.variable;
      const Buffer& buffer = program_.buffers[constant.buffer];
      text += fmt::format("  {} = {}", definition(variable), buffer.is_state ? "state" : "constant");
      if (buffer.device) text += " on " + buffer.device->to_string();
      if (buffer.name != program_.variables[variable].name) text += ", sharing memory with %" + buffer.name;
      text += buffer.per_run ? ", copied for each run\n" : "\n";
    }
    return text + lines(program_.body, "  ");
  }

 private:
  std::string reference(VariableId id) const { return '%' + program_.variables[id].name; }

  std::string definition(VariableId id) const {
    const Variable& variable = program_.variables[id];
    const bool is_as_example = !program_.any_sizes && !variable.symbolic_shape.empty() &&
                               std::ranges::count(variable.geometry.sizes, 0) == 0;
    return reference(id) + ": " +
           (is_as_example ? Variable{.dtype = variable.dtype, .geometry = variable.geometry} : variable)
               .type();
  }

  std::string inputs(const Block& block) const {
    return joined(block.inputs, [&](VariableId id) { return definition(id); });
  }

  std::string conditions(const Signature& signature) const {
    std::string text;
    for (const auto& [symbol, range] : signature.ranges) {
      if (!range.least && !range.most) continue;
      text += fmt::format("  require {}{}{}\n", range.least ? fmt::format("{} <= ", *range.least) : "",
                          terminal_safe(symbol), range.most ? fmt::format(" <= {}", *range.most) : "");
    }
    std::vector<std::string> names;
    names.reserve(program_.body.inputs.size());
    for (const VariableId id : program_.body.inputs) names.push_back(reference(id));
    for (const Expression& guard : signature.guards)
      text += fmt::format("  require {}\n", format_expression(guard, names));
    return text;
  }

  std::string lines(const Block& block, const std::string& indent) const {
    std::string text;
    for (const Call& call : block.calls) {
      text += indent + line(call);
      for (const Block& inner : call.blocks)
        text += fmt::format("{}  block({}):\n{}", indent, inputs(inner), lines(inner, indent + "    "));
    }
    const std::string outputs =
        joined(block.outputs, [&](const Operand& item) { return text_of(item, false); });
    return fmt::format("{}{}return{}{}\n", text, indent, outputs.empty() ? "" : " ", outputs);
  }

  std::string text_of(const Operand& operand, bool is_result) const {
    switch (operand.kind) {
      case Operand::Kind::Variable:
        return is_result ? definition(operand.variable) : reference(operand.variable);
      case Operand::Kind::ReplayDevice: return "%device";
      case Operand::Kind::NumberAsTensor: return text_of(operand.items[0], false);
      case Operand::Kind::Container: break;
      case Operand::Kind::Literal:
        // A shape is never cut short.
        if (operand.literal.tag() == Tag::IntList) return opyard::to_string(operand.literal.to<IntList>());
        return terminal_safe(operand.literal.to_string());
    }
    const bool is_dict = operand.container == Tag::Dict;
    const std::string_view brackets = is_dict ? "{}" : operand.container == Tag::Tuple ? "()" : "[]";
    std::string text(1, brackets[0]);
    for (std::size_t i = 0; i < operand.items.size(); ++i)
      text.append(i == 0                  ? ""
                  : is_dict && i % 2 == 1 ? ": "
                                          : ", ")
          .append(text_of(operand.items[i], is_result));
    return text + brackets[1];
  }

  static bool is_default(const Operand& operand, const Argument& argument) {
    if (operand.kind != Operand::Kind::Literal) return false;
    const std::optional<Value> by_default = default_of(argument);
    return by_default && same_literal(*by_default, operand.literal);
  }

  std::string line(const Call& call) const {
    const auto declared = call.op ? std::span(call.op->schema().arguments) : std::span<const Argument>();
    std::string args;
    for (std::size_t i = 0; i < call.args.size(); ++i) {
      if (i < declared.size() && is_default(call.args[i], declared[i])) continue;
      args.append(args.empty() ? "" : ", ").append(i < declared.size() ? declared[i].name + '=' : "");
      args += text_of(call.args[i], false);
    }
    const std::string results =
        joined(call.results, [&](const Operand& item) { return text_of(item, true); });
    const std::string made = fmt::format("{}({})", call.name(), args);
    const bool is_check = call.results.size() == 1 && call.results[0].kind == Operand::Kind::Literal;
    const std::string statement = is_check          ? fmt::format("check {} == {}", made, results)
                                  : results.empty() ? made
                                                    : fmt::format("{} = {}", results, made);
    return fmt::format("{}{}\n", statement, call.no_grad ? " with no gradient" : "");
  }

  const Program& program_;
};

}  // namespace

std::string print(const Program& program) { return Printer(program).graph(); }

}  // namespace opyard::detail::tracer
