#include "tools/codegen/aliases.h"

#include <fmt/ranges.h>

#include "tools/codegen/cpp_function.h"
#include "tools/codegen/plans.h"

namespace opyard::codegen {

void make_alias(Declaration& op, const std::string& call, const Place& place) {
  if (op.doc.empty()) op.doc = fmt::format("`{}`.", call);
  op.alias_of = plan_call(op, call);
  op.kernels.push_back({"CompositeImplicitAutograd", op.identifier("alias"), place});
}

void make_alias_form(Declaration& form, const Declaration& op) {
  if (op.schema.returns.size() != 1) form.place.fail("only an alias with one result has forms");
  const std::size_t open = op.alias_of.find('(');
  const std::string name = op.alias_of.substr(0, open);
  const std::string rest = op.alias_of.substr(open + 1);
  form.kernels.clear();
  make_alias(form,
             form.form == Form::InPlace
                 ? fmt::format("{}_({}", name, rest)
                 : fmt::format("{}_out({}, {}", name, form.schema.arguments.back().name, rest),
             form.place);
}

std::string alias_kernel(const Declaration& op) {
  std::vector<std::string> parameters;
  parameters.reserve(op.schema.arguments.size());
  for (const Argument& argument : op.schema.arguments) {
    parameters.push_back(
        fmt::format("[[maybe_unused]] {} {}", kernel_parameter_type(op, argument.type), argument.name));
  }
  return fmt::format("static {} {}({}) {{\n{}  return {};\n}}\n", kernel_result_type(op),
                     op.identifier("alias"), fmt::join(parameters, ", "),
                     op.dtypes.empty() ? "" : dtype_checks(op), op.alias_of);
}

}  // namespace opyard::codegen
