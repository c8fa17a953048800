#include "tools/codegen/foreach.h"

#include "tools/codegen/cpp_function.h"

namespace opyard::codegen {
namespace {

void set_foreach_kernel(Declaration& op, const Place& place) {
  std::string body;
  for (std::size_t i = 0; i < op.schema.arguments.size(); ++i) {
    const Type& type = op.schema.arguments[i].type;
    body += fmt::format("{0} {1} = opyard::detail::from_wire<{0}>(args_[{2}]); ",
                        kernel_parameter_type(op, type.kind == TypeKind::List ? type.elements[0] : type),
                        op.schema.arguments[i].name, i);
  }
  op.kernels = {
      {"CompositeImplicitAutograd",
       fmt::format("composite::foreach_kernel([](const opyard::ValueView* args_) -> opyard::Tensor {{ "
                   "{}return {}; }}, {})",
                   body, op.foreach, op.mixes_devices),
       place}};
  op.doc = fmt::format("`{}` for each item of the lists.", op.foreach);
}

/// Lists of one length, whose tensors have the same shapes.
std::string foreach_inputs(const Schema& schema) {
  std::string text = "shapes = [sizes(0..3)] * (1..3)";
  for (const Argument& argument : schema.arguments) {
    const std::string spelling = argument.type.spelling();
    if (spelling == "Tensor[]") text += fmt::format("; {} = shapes", argument.name);
    if (spelling == "Tensor") text += fmt::format("; {} = []", argument.name);
    if (spelling == "Scalar[]") text += fmt::format("; {} = [2 | 3 | 0.5] * len(shapes)", argument.name);
  }
  return text;
}

}  // namespace

void make_foreach(Declaration& op, const std::string& call, const Place& place) {
  if (call.find('(') == std::string::npos || op.plan || !op.kernels.empty())
    place.fail("'foreach' is a call such as add(self, other), and stands for 'plan' and 'kernels'");
  op.foreach = call;
  op.inputs = foreach_inputs(op.schema) + (op.inputs.empty() ? "" : "; " + op.inputs);
  set_foreach_kernel(op, place);
}

Declaration in_place_foreach(const Declaration& op) {
  Declaration form = op;
  form.form = Form::InPlace;
  form.functional = op.schema.name;
  form.schema.name.insert(op.base_name().size(), "_");
  form.schema.returns.clear();
  Type& items = form.schema.arguments.at(0).type.elements.at(0);
  items.marked_written = true;
  items.alias = "a";
  form.foreach.insert(form.foreach.find('('), "_");
  set_foreach_kernel(form, op.kernels[0].place);
  return form;
}

}  // namespace opyard::codegen
