#include "graph/pt2/builder.h"

#include <algorithm>

#include <opyard/detail/bind.h>
#include <opyard/detail/elements.h>
#include <opyard/detail/fail.h>
#include <opyard/detail/terminal_safe.h>
#include <opyard/detail/type_predicates.h>
#include <opyard/registry/lookup.h>

#include "graph/needed_operators.h"
#include "layers/tracer/operators.h"

namespace opyard::detail::tracer::pt2 {
namespace {

/// Python's bools are ints, and PyTorch takes either for the other.
std::optional<Value> between_bool_and_number(ValueView value, const Type& type) {
  if (value.tag() == Tag::Int && type.kind == TypeKind::Bool) return value.to<Scalar>().to_bool();
  if (value.tag() == Tag::Bool && type.kind == TypeKind::Int) return value.to<Scalar>().to_int();
  if (value.tag() == Tag::Bool && type.kind == TypeKind::Float) return value.to<Scalar>().to_double();
  return std::nullopt;
}

DtypeCategory category_of(ScalarType dtype) { return dtype_info(dtype).category; }

/// The dtype that holds such a number exactly.
ScalarType widest_dtype(Tag number) {
  switch (number) {
    case Tag::Bool: return ScalarType::Bool;
    case Tag::Int: return ScalarType::Int64;
    case Tag::UInt: return ScalarType::UInt64;
    case Tag::Float: return ScalarType::Float64;
    default: return ScalarType::Complex128;
  }
}

/// Where each operand goes among the arguments. It has None for those that are not given.
std::vector<std::optional<Operand>> in_order(const Schema& schema, std::vector<NamedOperand> given) {
  std::vector<std::optional<Operand>> ordered(schema.arguments.size());
  for (std::size_t i = 0; i < given.size(); ++i) {
    const std::string_view name = given[i].name;
    const std::size_t place =
        name.empty() ? i
                     : std::ranges::find(schema.arguments, name, &Argument::name) - schema.arguments.begin();
    if (place >= ordered.size() || ordered[place])
      fail<Error>("it has no place for the argument '{}', since its schema here is {}", name,
                  schema.to_string());
    ordered[place] = std::move(given[i].operand);
  }
  return ordered;
}

}  // namespace

VariableId Builder::define(Variable variable) {
  variable.name = terminal_safe(variable.name);
  if (variable.name.empty() || variable.name == "__metadata__") variable.name += '_';
  const std::string base = variable.name;
  while (!name_counts_.try_emplace(variable.name, 1).second)
    variable.name = fmt::format("{}.{}", base, ++name_counts_[base]);
  program.variables.push_back(std::move(variable));
  return static_cast<VariableId>(program.variables.size() - 1);
}

Operand Builder::device(const std::string& name) const {
  if (name == home || home.starts_with(name + ':')) return {.kind = Operand::Kind::ReplayDevice};
  return {.literal = Device(name)};
}

// NOLINTNEXTLINE(readability-make-member-function-const): the block is a part of the program.
void Builder::add(Call call) {
  call.no_grad = context.no_grad;
  call.module = context.module;
  call.check_form();
  context.block->calls.push_back(std::move(call));
}

const Builder::Parameters& Builder::parameters_of(Operator op) {
  const auto [found, is_new] = parameters_.try_emplace(op.name());
  if (!is_new) return found->second;
  for (const Argument& argument : op.schema().arguments) {
    found->second.each.push_back({.arguments = {argument}});
    const std::optional<Value> value = default_of(argument);
    found->second.defaults.push_back(value ? std::optional(literal_operand(*value)) : std::nullopt);
  }
  return found->second;
}

/// What does not fit stays as it is.
Operand Builder::converted(Operand operand, const Type& given_type) {
  const Type& type = given_type.kind == TypeKind::Optional ? given_type.elements[0] : given_type;
  const Tag tag = tag_of(operand, program.variables);
  if (type.kind == TypeKind::List) {
    if (tag_sets::numbers.contains(tag) && type.fixed_size > 0)
      operand = {.kind = Operand::Kind::Container, .items = std::vector(type.fixed_size, operand)};
    if (operand.kind != Operand::Kind::Container) return operand;
    for (Operand& item : operand.items) item = converted(std::move(item), type.elements[0]);
    const auto wanted = static_cast<Tag>(list_tag_for(type.elements[0].kind));
    const auto fits = [&](const Operand& item) {
      return tag_of(item, program.variables) == element_tag(wanted);
    };
    operand.container = std::ranges::all_of(operand.items, fits) ? wanted : Tag::List;
    return operand;
  }
  const Tag wanted = element_tag(static_cast<Tag>(list_tag_for(type.kind)));
  constexpr TagSet plain{Tag::Bool, Tag::Int, Tag::Float};
  if (tag == wanted || !plain.contains(tag) || !plain.contains(wanted)) return operand;
  const Arithmetic* const conversion = find_arithmetic(Variable{.tag = wanted}.type());
  if (operand.kind == Operand::Kind::Literal)
    return {.literal = conversion->apply({{operand.literal.to<Scalar>()}})};
  Operand result = Operand::of(define({.name = variable(operand).name, .tag = wanted}));
  add({.kind = Call::Kind::Arithmetic, .args = {operand}, .results = {result}, .function = conversion});
  return result;
}

Operand Builder::fitted(Operand operand, const Schema& parameter) {
  const Argument& argument = parameter.arguments[0];
  if (argument.type.kind == TypeKind::Tensor && tag_of(operand, program.variables) == Tag::Tensor)
    return operand;
  if (operand.kind == Operand::Kind::Literal) {
    const Keyword keyword{argument.name, operand.literal};
    const Binding binding = bind(parameter, {}, {&keyword, 1}, between_bool_and_number);
    if (!binding.fault.empty()) fail<Error>("{}", binding.fault);
    return binding.converted.empty() ? operand : literal_operand(binding.values[0]);
  }
  operand = converted(std::move(operand), argument.type);
  if (const std::string fault = type_fault(operand, argument, program.variables); !fault.empty())
    fail<Error>("argument '{}' {}", argument.name, fault);
  return operand;
}

/// Beside a tensor of no dimensions, a number would have to become one of that dtype, which may be too narrow
/// for it. `mul.Scalar` takes it as it is.
std::optional<Operator> Builder::overload_for_number(Operator op, const std::vector<Operand>& args) const {
  if (args.size() < 2 || !is_tensor(args[0]) ||
      !tag_sets::numbers.contains(tag_of(args[1], program.variables)))
    return std::nullopt;
  const Variable& peer = variable(args[0]);
  const std::size_t overload = op.name().find(".Tensor");
  if (!peer.geometry.sizes.empty() || peer.dtype == ScalarType::Float32 || element_size(peer.dtype) >= 8 ||
      overload == std::string_view::npos || op.schema().arguments[1].type.kind != TypeKind::Tensor)
    return std::nullopt;
  const auto other = existing_operator(std::string(op.name()).replace(overload, 7, ".Scalar"));
  return other && other->schema().arguments.size() == args.size() ? other : std::nullopt;
}

/// Such a number may raise the category of the result, to that category's default dtype, but never its width.
void Builder::pass_numbers_as_tensors(Operator op, std::vector<Operand>& args) const {
  const Variable* peer = nullptr;
  for (const Operand& operand : args) {
    if (is_tensor(operand) &&
        (peer == nullptr || category_of(variable(operand).dtype) > category_of(peer->dtype)))
      peer = &variable(operand);
  }
  for (std::size_t i = 0; i < args.size(); ++i) {
    const Type& type = op.schema().arguments[i].type;
    const Tag tag = tag_of(args[i], program.variables);
    if (type.kind != TypeKind::Tensor || type.writes() || !tag_sets::numbers.contains(tag)) continue;
    ScalarType dtype = widest_dtype(tag);
    if (peer != nullptr && category_of(dtype) <= category_of(peer->dtype)) {
      if (peer->geometry.sizes.empty()) dtype = peer->dtype;
    } else if (tag == Tag::Float) {
      dtype = ScalarType::Float32;
    } else if (tag == Tag::Complex && (peer == nullptr || peer->dtype != ScalarType::Float64)) {
      dtype = ScalarType::Complex64;
    }
    args[i] = {.kind = Operand::Kind::NumberAsTensor, .literal = dtype, .items = {args[i]}};
  }
}

/// The file has the calls of an autocast region without their casts, but with the dtype of each result. That
/// says what autocast chose, whatever its lists were in that release and for that device.
void Builder::cast_as_autocast_did(Call& call) {
  const Operator op = call.op.value();
  const std::vector<Argument>& declared = op.schema().arguments;
  const auto states_dtype = [](const Operand& operand) { return operand.literal.tag() == Tag::ScalarType; };
  if (call.results.empty() || !is_tensor(call.results[0]) || op.has_tag("view") ||
      std::ranges::any_of(declared, &Type::writes, &Argument::type) ||
      std::ranges::any_of(call.args, states_dtype))
    return;
  const ScalarType result = variable(call.results[0]).dtype;
  const ScalarType chosen = result == ScalarType::Complex64 ? ScalarType::Float32 : result;
  constexpr DtypeSet eligible = ScalarType::Float16 | ScalarType::BFloat16 | ScalarType::Float32;
  if (!eligible.contains(chosen)) return;

  std::vector<Operand*> tensors;
  for (Operand& argument : call.args) {
    for (Operand& item :
         argument.kind == Operand::Kind::Container ? std::span(argument.items) : std::span(&argument, 1)) {
      if (is_tensor(item) && eligible.contains(variable(item).dtype)) tensors.push_back(&item);
    }
  }
  // Norms take float32 weights beside narrower inputs, and so may a plugin's operator.
  const bool mixes_dtypes = !is_built_in(op) || std::ranges::count(declared, "eps", &Argument::name) > 0;
  if (tensors.empty() || (mixes_dtypes && variable(*tensors[0]).dtype == chosen)) return;
  for (Operand* tensor : tensors) {
    Variable cast = variable(*tensor);
    if (cast.dtype == chosen || (cast.geometry.sizes.empty() && op.has_tag("pointwise"))) continue;
    cast.dtype = chosen;
    *tensor = compute("aten::_to_copy", {{"self", *tensor}, {"dtype", {.literal = chosen}}}, cast);
  }
}

void Builder::add_call(Operator op, std::vector<NamedOperand> args, std::vector<Operand> results) {
  Call call{.results = std::move(results)};
  std::vector<std::optional<Operand>> given = in_order(op.schema(), std::move(args));
  const Parameters* parameters = &parameters_of(op);
  for (std::size_t i = 0; i < given.size(); ++i) {
    std::optional<Operand>& operand = given[i];
    if (!operand) operand = parameters->defaults[i];
    if (!operand) fail<Error>("it lacks the argument '{}'", op.schema().arguments[i].name);
    call.args.push_back(std::move(*operand));
  }
  if (const std::optional<Operator> other = overload_for_number(op, call.args)) {
    op = *other;
    parameters = &parameters_of(op);
  }
  pass_numbers_as_tensors(op, call.args);

  bool has_tensor = false;
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    call.args[i] = fitted(std::move(call.args[i]), parameters->each[i]);
    call.args[i].walk([&](const Operand& part) { has_tensor |= is_tensor(part); });
  }
  // With no tensor and no device a call runs on the CPU, which a replay elsewhere must know.
  for (std::size_t i = 0; !has_tensor && i < call.args.size(); ++i) {
    if (is_optional_device(op.schema().arguments[i].type) &&
        tag_of(call.args[i], program.variables) == Tag::None)
      call.args[i] = device("cpu");
  }

  const std::size_t returns = op.schema().variadic_returns ? 1 : op.schema().returns.size();
  // Python's None, from an operator that returns nothing.
  if (returns == 0 && call.results.size() == 1 && tag_of(call.results[0], program.variables) == Tag::None)
    call.results.clear();
  if (call.results.size() != returns)
    fail<Error>("it has {} results, but its schema here is {}", call.results.size(), op.schema().to_string());
  call.op = op;
  if (context.autocast) cast_as_autocast_did(call);
  add(std::move(call));
}

Operand Builder::compute(std::string_view op, std::vector<NamedOperand> args, Variable result) {
  Operand made = Operand::of(define(std::move(result)));
  add_call(find_operator(op), std::move(args), {made});
  return made;
}

}  // namespace opyard::detail::tracer::pt2
