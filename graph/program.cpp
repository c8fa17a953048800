#include "graph/program.h"

#include <algorithm>
#include <cmath>

#include <opyard/detail/bind.h>
#include <opyard/detail/elements.h>
#include <opyard/detail/fail.h>
#include <opyard/detail/terminal_safe.h>
#include <opyard/tensor/memory.h>

namespace opyard::detail::tracer {
namespace {

/// A value of the operand's type. None if it has none yet, or holds an object, for which nothing can stand
/// in.
std::optional<Value> stand_in(const Operand& operand, const std::vector<Variable>& variables) {
  using Kind = Operand::Kind;
  switch (operand.kind) {
    case Kind::Literal: return operand.literal;
    case Kind::ReplayDevice: return Device();
    case Kind::NumberAsTensor: return make_tensor({}, operand.literal.to<ScalarType>(), DeviceType::Meta);
    case Kind::Variable: {
      const Variable& variable = variables[operand.variable];
      if (variable.tag == Tag::Tensor)
        return make_tensor(variable.geometry.sizes, variable.dtype, DeviceType::Meta);
      if (variable.tag == Tag::Int) return 0;
      if (variable.tag == Tag::Float) return 0.0;
      if (variable.tag == Tag::Bool) return false;
      return std::nullopt;
    }
    case Kind::Container: break;
  }
  ContainerBuilder container(static_cast<opyard_tag>(operand.container), operand.items.size());
  for (const Operand& item : operand.items) {
    std::optional<Value> value = stand_in(item, variables);
    if (!value) return std::nullopt;
    container.add(std::move(*value));
  }
  return container.finish();
}

}  // namespace

std::string Variable::type() const {
  if (tag == Tag::Object) return terminal_safe(object_class);
  if (tag != Tag::Tensor) return std::string(std::ranges::find(plain_type_names, tag, &TagName::tag)->name);
  return fmt::format(
      "{}{}", opyard::to_string(dtype),
      symbolic_shape.empty() ? opyard::to_string(geometry.sizes) : terminal_safe(symbolic_shape));
}

std::string_view Call::name() const {
  if (op) return op->name();
  if (kind == Kind::Arithmetic) return function->name;
  return control_names[static_cast<int>(kind) - static_cast<int>(Kind::Cond)];
}

void Call::check_form() const {
  const auto block_is = [&](std::size_t i, std::size_t inputs, std::size_t outputs) {
    return blocks[i].inputs.size() == inputs && blocks[i].outputs.size() == outputs;
  };
  bool fits =
      std::ranges::all_of(results, [](const Operand& x) { return x.kind == Operand::Kind::Variable; });
  switch (kind) {
    case Kind::Operator: return;
    case Kind::Arithmetic:
      function->check_operands(args.size());
      fits &= results.size() == 1 && blocks.empty();
      break;
    case Kind::Cond:
      fits &= !args.empty() && blocks.size() == 2 && block_is(0, args.size() - 1, results.size()) &&
              block_is(1, args.size() - 1, results.size());
      break;
    case Kind::WhileLoop:
      fits &= carried == results.size() && carried <= args.size() && blocks.size() == 2 &&
              block_is(0, args.size(), 1) && block_is(1, args.size(), carried);
      break;
    case Kind::Scan:
      fits &= carried <= std::min(results.size(), args.size()) && sliced > 0 &&
              sliced <= args.size() - carried && blocks.size() == 1 &&
              block_is(0, args.size(), results.size());
      break;
  }
  if (!fits) fail<Error>("the numbers of arguments and results of {} do not agree", name());
}

void check_name(std::string_view name) {
  if (name.empty() || name == "__metadata__" || terminal_safe(name) != name)
    fail<ArgumentError>("'{}' cannot be a name in a graph. Use other, printable text.", terminal_safe(name));
}

bool addresses_storage(Operator op) { return op.has_tag("addresses_storage"); }

bool accesses_files(Operator op) { return op.has_tag("accesses_files"); }

std::optional<Value> default_of(const Argument& argument) {
  const Binding binding = bind(Schema{.arguments = {argument}}, {}, {}, nullptr);
  return binding.fault.empty() ? std::optional<Value>(binding.values[0]) : std::nullopt;
}

bool same_literal(ValueView a, ValueView b) {
  if (a.tag() != b.tag() || element_count(a) != element_count(b)) return false;
  if (a.tag() == Tag::Float) {
    return detail::raw(a).as.integer == detail::raw(b).as.integer ||
           (std::isnan(a.to<double>()) && std::isnan(b.to<double>()));
  }
  if (a.tag() == Tag::Complex) {
    const Complex<double> x = a.to<Scalar>().to_complex();
    const Complex<double> y = b.to<Scalar>().to_complex();
    return same_literal(x.real(), y.real()) && same_literal(x.imag(), y.imag());
  }
  for (std::size_t i = 0; i < element_count(a); ++i) {
    if (!same_literal(element_at(a, i), element_at(b, i))) return false;
  }
  return a.is_in(tag_sets::containers) || a == b;
}

Operand literal_operand(ValueView value) {
  if (!value.is_in(tag_sets::nested)) return {.literal = value};
  Operand operand{.kind = Operand::Kind::Container, .container = value.tag()};
  for (const ValueView& item : value.items()) operand.items.push_back(literal_operand(item));
  return operand;
}

Tag tag_of(const Operand& operand, const std::vector<Variable>& variables) {
  switch (operand.kind) {
    case Operand::Kind::Literal: return operand.literal.tag();
    case Operand::Kind::Variable: return variables[operand.variable].tag;
    case Operand::Kind::ReplayDevice: return Tag::Device;
    case Operand::Kind::Container: return operand.container;
    case Operand::Kind::NumberAsTensor: break;
  }
  return Tag::Tensor;
}

Tag element_tag(Tag container) {
  switch (container) {
    case Tag::TensorList: return Tag::Tensor;
    case Tag::IntList: return Tag::Int;
    case Tag::FloatList: return Tag::Float;
    case Tag::BoolList: return Tag::Bool;
    default: return Tag::None;
  }
}

std::string type_fault(const Operand& operand, const Argument& argument,
                       const std::vector<Variable>& variables) {
  const std::optional<Value> value = stand_in(operand, variables);
  if (!value) return {};  // The call itself checks it.
  const Keyword keyword{argument.name, *value};
  const Binding binding = bind(Schema{.arguments = {argument}}, {}, {&keyword, 1}, nullptr);
  if (binding.fault.empty() && binding.converted.empty()) return {};
  return fmt::format("is {}, but must be of type {}", value->to_string(), argument.type.spelling());
}

void check_signature(const Program& program) {
  const auto check = [&](std::size_t input, std::optional<std::size_t> dim) {
    if (input >= program.body.inputs.size() || (dim && *dim >= program.input(input).geometry.sizes.size()))
      fail<Error>("a size or a guard is of a dimension that no input has");
  };
  const Signature& signature = program.exported.value();
  for (const SymbolicSize& size : signature.sizes) check(size.input, size.dim);
  for (const Expression& guard : signature.guards) {
    guard.for_each_leaf([&](const Expression& leaf) {
      const bool has_dim = leaf.kind == Expression::Kind::Size || leaf.kind == Expression::Kind::Stride;
      check(leaf.input, has_dim ? std::optional<std::size_t>(leaf.dim) : std::nullopt);
    });
  }
  if (signature.output_names.size() != program.body.outputs.size())
    fail<Error>("the outputs and their names are not as many");
}

}  // namespace opyard::detail::tracer
