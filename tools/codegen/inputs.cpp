#include "tools/codegen/inputs.h"

#include <filesystem>

namespace opyard::codegen {
namespace {

std::string dtypes_of(const Declaration& op) {
  std::string dtypes = op.dtypes.empty() ? "standard" : "";
  for (const std::string& name : op.dtypes) dtypes += (dtypes.empty() ? "" : " ") + name;
  return dtypes;
}

std::string row_of(const Declaration& op, const Topic& topic, const std::string& prefix) {
  std::string forms;
  for (const Declaration& form : topic.operators) {
    if (form.functional != op.schema.name || !form.selected) continue;
    forms += fmt::format("{}{}{}", forms.empty() ? "" : " ", prefix, form.schema.name);
  }
  std::string inputs = op.inputs.empty() && std::ranges::count(op.tags, "pointwise") > 0 ? "any" : op.inputs;
  std::ranges::replace(inputs, '\t', ' ');
  const std::string file = std::filesystem::path(op.place.file).filename();
  return fmt::format("R\"row({}{}\t{}:{}\t{}\t{}\t{})row\",\n", prefix, op.schema.name, file, op.place.line,
                     dtypes_of(op), forms, inputs);
}

}  // namespace

std::string inputs_option(const Declaration& op) {
  if (op.form != Form::Declared || (op.dtypes.empty() && op.inputs.empty())) return {};
  return "dtypes " + dtypes_of(op) + (op.inputs.empty() ? "" : "; " + op.inputs);
}

std::string inputs_table(const Catalog& catalog) {
  std::string text;
  for (const Topic& topic : catalog.topics) {
    for (const Declaration& op : topic.operators) {
      if (op.form == Form::Declared && op.selected) text += row_of(op, topic, catalog.name_space + "::");
    }
  }
  return text;
}

}  // namespace opyard::codegen
