#include "tools/codegen/inputs.h"

#include <filesystem>

namespace opyard::codegen {

std::string inputs_table(const Catalog& catalog) {
  std::string text = "opyard inputs 1\n";
  for (const Topic& topic : catalog.topics) {
    for (const Declaration& op : topic.operators) {
      if (op.form != Form::Declared || !op.selected) continue;
      std::string dtypes = op.dtypes.empty() ? "standard" : "";
      for (const std::string& name : op.dtypes) dtypes += (dtypes.empty() ? "" : " ") + name;
      std::string forms;
      for (const Declaration& form : topic.operators) {
        if (form.functional != op.schema.name || !form.selected) continue;
        forms += fmt::format("{}{}::{}", forms.empty() ? "" : " ", catalog.name_space, form.schema.name);
      }
      std::string inputs =
          op.inputs.empty() && std::ranges::count(op.tags, "pointwise") > 0 ? "any" : op.inputs;
      std::ranges::replace(inputs, '\t', ' ');
      text += fmt::format("{}::{}\t{}:{}\t{}\t{}\t{}\n", catalog.name_space, op.schema.name,
                          std::filesystem::path(op.place.file).filename().string(), op.place.line, dtypes,
                          forms, inputs);
    }
  }
  return text;
}

}  // namespace opyard::codegen
