#include "tools/codegen/inputs.h"

#include <filesystem>

namespace opyard::codegen {
namespace {

std::string row_of(const Declaration& op, const Topic& topic, const std::string& prefix) {
  std::string dtypes = op.dtypes.empty() ? "standard" : "";
  for (const std::string& name : op.dtypes) dtypes += (dtypes.empty() ? "" : " ") + name;
  std::string forms;
  for (const Declaration& form : topic.operators) {
    if (form.functional != op.schema.name || !form.selected) continue;
    forms += fmt::format("{}{}{}", forms.empty() ? "" : " ", prefix, form.schema.name);
  }
  std::string inputs = op.inputs.empty() && std::ranges::count(op.tags, "pointwise") > 0 ? "any" : op.inputs;
  std::ranges::replace(inputs, '\t', ' ');
  const std::string file = std::filesystem::path(op.place.file).filename();
  return fmt::format("{}{}\t{}:{}\t{}\t{}\t{}\n", prefix, op.schema.name, file, op.place.line, dtypes, forms,
                     inputs);
}

}  // namespace

std::string inputs_table(const Catalog& catalog) {
  std::string text = "opyard inputs 1\n";
  for (const Topic& topic : catalog.topics) {
    for (const Declaration& op : topic.operators) {
      if (op.form == Form::Declared && op.selected) text += row_of(op, topic, catalog.name_space + "::");
    }
  }
  return text;
}

}  // namespace opyard::codegen
