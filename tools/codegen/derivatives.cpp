#include "tools/codegen/derivatives.h"

#include <algorithm>
#include <cctype>
#include <set>

#include <fmt/ranges.h>

#include <opyard/detail/name_pattern.h>
#include <opyard/detail/suggest.h>
#include <opyard/detail/type_predicates.h>

#include "tools/codegen/cpp_function.h"

namespace opyard::codegen {
namespace {

bool holds_tensors(const Type& type) {
  return type.kind == TypeKind::Tensor || std::ranges::any_of(type.elements, holds_tensors);
}

/// The words of a C++ expression that are called, or else those that may be variables. Members, text and
/// qualified variables are neither.
std::set<std::string> words_in(std::string_view text, bool called) {
  const auto in_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  std::set<std::string> words;
  bool is_quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') is_quoted = !is_quoted;
    if (is_quoted || !in_word(text[at])) continue;
    const std::string_view before = text.substr(0, at);
    const std::size_t end = std::find_if_not(text.begin() + at, text.end(), in_word) - text.begin();
    const std::string_view after = text.substr(end);
    if (!before.ends_with('.') && !before.ends_with("->") && after.starts_with('(') == called &&
        (called || !before.ends_with("::")))
      words.emplace(text.substr(at, end - at));
    at = end - 1;
  }
  return words;
}

std::string formula_of(const Declaration& op, const FormulaDeclaration& formula) {
  if (formula.expression.empty()) return fmt::format("{{{}}}", string_literal(formula.of));
  std::set<std::string> unbound = words_in(formula.expression, false);
  std::vector<std::string> reads;
  std::string body;
  const auto bind = [&](const std::string& name, const std::string& source) {
    if (unbound.erase(name) == 0) return false;
    body += fmt::format("const auto {} = call_.{}; ", name, source);
    return true;
  };
  for (const Argument& argument : op.schema.arguments) {
    const std::string& name = argument.name;
    if (bind(name, fmt::format("arg<{}>(\"{}\")", value_type(op, argument.type), name)) &&
        holds_tensors(argument.type))
      reads.push_back(name);
    bind(name + "_meta",
         fmt::format("meta{}(\"{}\")", argument.type.kind == TypeKind::List ? "s" : "", name));
  }
  for (std::size_t i = 0; i < op.schema.returns.size(); ++i) {
    const std::string name = i == 0 ? "result" : fmt::format("result{}", i);
    if (bind(name, fmt::format("result({})", i))) reads.push_back(name);
  }
  bind("grad", "grad()");
  bind("grads", "grads()");
  if (unbound.contains("call")) body += "const auto& call = call_; ";
  return fmt::format(
      "{{{}, \"{}\", +[]([[maybe_unused]] const ::opyard::RecordedCall& call_) -> ::opyard::Gradients {{\n"
      "      {}\n      return {};\n    }}}}",
      string_literal(formula.of), fmt::join(reads, ", "), body, formula.expression);
}

}  // namespace

std::set<std::string> functions_called(std::string_view expression) { return words_in(expression, true); }

void check_formulas(const Declaration& op) {
  std::vector<std::string_view> tensors;
  for (const Argument& argument : op.schema.arguments) {
    if (holds_tensors(argument.type)) tensors.push_back(argument.name);
  }
  std::set<std::string> seen;
  for (const FormulaDeclaration& formula : op.formulas) {
    for (const std::string& name : detail::split_at_commas(formula.of)) {
      if (std::ranges::count(tensors, name) == 0) {
        formula.place.fail(fmt::format("{} has no tensor argument '{}'.{}", op.schema.name, name,
                                       detail::did_you_mean(name, tensors)));
      }
      if (!seen.insert(name).second) formula.place.fail(fmt::format("'{}' has two formulas", name));
    }
  }
}

std::string derivative_kernel(const Declaration& op, bool built_in) {
  std::string formulas;
  for (const FormulaDeclaration& formula : op.formulas) formulas += "\n    " + formula_of(op, formula) + ',';
  // A plugin's view may have any gradient, such as a reversed one, which its strides would not tell.
  const bool is_view = built_in && !op.schema.returns.empty() &&
                       detail::has_alias_mark(op.schema.returns[0].type) &&
                       !op.schema.returns[0].type.writes();
  return fmt::format("::opyard::{}({{{}\n  }})", is_view ? "detail::view_derivative" : "derivative",
                     formulas);
}

}  // namespace opyard::codegen
