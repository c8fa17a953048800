#include "tools/codegen/reference.h"

#include <fmt/ranges.h>

namespace opyard::codegen {
namespace {

std::string entry(const Declaration& op) {
  // A derived form stands under its operator, which comes just before it.
  if (op.form != Form::Declared) return fmt::format("- Derived: `{}`\n", op.schema.to_string());

  std::string text = fmt::format("\n### {}\n\n`{}`\n\n", op.schema.name, op.schema.to_string());
  if (!op.doc.empty()) text += op.doc + "\n\n";
  if (!op.tags.empty()) text += fmt::format("- Tags: {}\n", fmt::join(op.tags, ", "));
  if (!op.dtypes.empty()) text += fmt::format("- Dtypes: {}\n", fmt::join(op.dtypes, ", "));
  std::vector<std::string_view> keys;
  keys.reserve(op.kernels.size());
  for (const KernelDeclaration& kernel : op.kernels) keys.push_back(kernel.key);
  if (!keys.empty()) text += fmt::format("- Kernels: {}\n", fmt::join(keys, ", "));
  for (const FormulaDeclaration& formula : op.formulas) {
    if (!formula.expression.empty())
      text += fmt::format("- Gradient of {}: `{}`\n", formula.of, formula.expression);
  }
  if (op.method) text += fmt::format("- Method: `Tensor::{}`\n", op.base_name());
  return text;
}

}  // namespace

std::string reference(const Catalog& catalog) {
  std::string text = fmt::format("# The operators of `{}`\n", catalog.name_space);
  for (const Topic& topic : catalog.topics) {
    std::string entries;
    for (const Declaration& op : topic.operators) {
      if (op.selected) entries += entry(op);
    }
    if (!entries.empty()) text += fmt::format("\n## {}\n{}", topic.name, entries);
  }
  return text;
}

}  // namespace opyard::codegen
