// A graph as text for a person. Arguments that have their defaults are left out.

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
    std::string text =
        fmt::format("graph({}){}:\n", joined(program_.inputs, [&](VariableId id) { return definition(id); }),
                    program_.any_sizes ? " for any sizes" : "");
    for (const auto& [variable, index] : program_.constants) {
      const Buffer& buffer = program_.buffers[index];
      text += fmt::format("  {} = constant", definition(variable));
      if (buffer.device) text += " on " + buffer.device->to_string();
      if (buffer.name != program_.variables[variable].name) text += ", sharing memory with %" + buffer.name;
      text += buffer.per_run ? ", copied for each run\n" : "\n";
    }
    for (const Call& call : program_.calls) text += line(call);
    const std::string outputs = joined(program_.outputs, [&](VariableId id) { return reference(id); });
    return text + (outputs.empty() ? "  return" : "  return ") + outputs + '\n';
  }

 private:
  std::string reference(VariableId id) const { return '%' + program_.variables[id].name; }
  std::string definition(VariableId id) const { return reference(id) + ": " + program_.variables[id].type(); }

  std::string text_of(const Operand& operand, bool is_result) const {
    switch (operand.kind) {
      case Operand::Kind::Variable:
        return is_result ? definition(operand.variable) : reference(operand.variable);
      case Operand::Kind::ReplayDevice: return "%device";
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
    const std::vector<Argument>& declared = call.op.schema().arguments;
    std::string args;
    for (std::size_t i = 0; i < call.args.size(); ++i) {
      if (i < declared.size() && is_default(call.args[i], declared[i])) continue;
      args.append(args.empty() ? "" : ", ").append(i < declared.size() ? declared[i].name + '=' : "");
      args += text_of(call.args[i], false);
    }
    const std::string results =
        joined(call.results, [&](const Operand& item) { return text_of(item, true); });
    const std::string made = fmt::format("{}({})", call.op.name(), args);
    const bool is_check = call.results.size() == 1 && call.results[0].kind == Operand::Kind::Literal;
    const std::string statement = is_check          ? fmt::format("check {} == {}", made, results)
                                  : results.empty() ? made
                                                    : fmt::format("{} = {}", results, made);
    return fmt::format("  {}{}\n", statement, call.no_grad ? " with no gradient" : "");
  }

  const Program& program_;
};

}  // namespace

std::string print(const Program& program) { return Printer(program).graph(); }

}  // namespace opyard::detail::tracer
