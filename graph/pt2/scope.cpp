#include "graph/pt2/scope.h"

#include <algorithm>

#include <opyard/detail/fail.h>

#include "graph/pt2/literals.h"

namespace opyard::detail::tracer::pt2 {
namespace {

/// The kinds of argument that are a name or a literal, with what such a name holds.
constexpr TagName named_kinds[] = {
    {Tag::Int, "as_sym_int"}, {Tag::Float, "as_sym_float"}, {Tag::Bool, "as_sym_bool"}};

constexpr std::string_view list_kinds[] = {"as_tensors",   "as_sym_ints",         "as_sym_floats",
                                           "as_sym_bools", "as_optional_tensors", "as_nested_tensors"};

}  // namespace

Scope::Scope(JsonView graph, Builder& builder, SizeTexts& size_texts)
    : graph_(graph), builder_(builder), size_texts_(size_texts) {
  const std::vector<JsonView> metas = graph["tensor_values"].members();
  metas_.reserve(metas.size());
  operands_.reserve(metas.size());
  for (const JsonView& meta : metas) metas_.emplace(meta.name(), meta);
}

std::optional<std::string_view> Scope::name_in(JsonView argument) {
  const JsonView member = argument.only_member();
  if (member.name() == "name" || member.name() == "as_name") return member.text();
  if (member.name() == "as_tensor" || member.name() == "as_optional_tensor" ||
      std::ranges::count(named_kinds, member.name(), &TagName::name) > 0)
    return name_in(member);
  return std::nullopt;
}

JsonView Scope::meta_of(std::string_view tensor) const {
  const auto found = metas_.find(tensor);
  if (found == metas_.end()) fail<Error>("it does not describe the tensor '{}'", tensor);
  return found->second;
}

const std::string& Scope::text_of(std::string_view formula) const {
  const auto [found, is_new] = size_texts_.try_emplace(formula);
  try {
    if (is_new) found->second = format_expression(parse_expression(formula));
  } catch (const Error&) {
    found->second = "?";  // It is only for people. The calls compute the sizes.
  }
  if (found->second.size() > 200) found->second = "?";
  return found->second;
}

Variable Scope::describe(std::string_view tensor) const {
  const JsonView meta = meta_of(tensor);
  Variable variable{
      .name = std::string(tensor), .dtype = read_dtype(meta["dtype"]), .geometry = read_geometry(meta)};
  const std::vector<JsonView> sizes = meta["sizes"].items();
  if (std::ranges::none_of(sizes, [](JsonView size) { return formula_of(size).has_value(); }))
    return variable;
  for (const JsonView& size : sizes) {
    const std::optional<std::string_view> formula = formula_of(size);
    variable.symbolic_shape += variable.symbolic_shape.empty() ? "[" : ", ";
    variable.symbolic_shape += formula ? text_of(*formula) : std::to_string(example_of(size));
  }
  variable.symbolic_shape += ']';
  return variable;
}

Operand Scope::find(std::string_view name) const {
  const auto found = operands_.find(name);
  if (found == operands_.end()) fail<Error>("it uses '{}', which nothing before it defines", name);
  return found->second;
}

/// Its tag is left to the type that it is passed as. PyTorch also writes a mixed list as one of tensors.
Operand Scope::read_list(JsonView list) const {
  Operand made{.kind = Operand::Kind::Container, .container = Tag::List};
  for (const JsonView& item : list.items())
    made.items.push_back(item.is_list() ? read_list(item) : read(item));
  return made;
}

Operand Scope::read(JsonView argument) const {
  if (const std::optional<std::string_view> name = name_in(argument)) return find(*name);
  const JsonView member = argument.only_member();
  const std::string_view kind = member.name();
  if (const std::optional<Value> literal = read_literal(member)) return literal_operand(*literal);
  if (kind == "as_device") return builder_.device(read_device_name(member));
  if (std::ranges::count(list_kinds, kind) > 0) return read_list(member);
  if (kind == "as_optional_tensor" || std::ranges::count(named_kinds, kind, &TagName::name) > 0)
    return read(member);
  if (kind == "as_custom_obj") fail<Error>("it takes an object, which only a pickle describes");
  if (kind != "as_string_to_argument") fail<Error>("opyard knows no argument of the kind {}", kind);
  Operand dict{.kind = Operand::Kind::Container, .container = Tag::Dict};
  for (const JsonView& entry : member.members()) {
    dict.items.push_back({.literal = entry.name()});
    dict.items.push_back(read(entry));
  }
  return dict;
}

std::vector<Operand> Scope::read_outputs() const {
  std::vector<Operand> outputs;
  for (const JsonView& output : graph_["outputs"].items()) outputs.push_back(read(output));
  return outputs;
}

Operand Scope::define_tensor(std::string_view name) {
  Operand made = Operand::of(builder_.define(describe(name)));
  bind(name, made);
  return made;
}

Operand Scope::define(JsonView argument) {
  const JsonView member = argument.only_member();
  if (member.name() == "as_tensors") {
    Operand list{.kind = Operand::Kind::Container, .container = Tag::TensorList};
    for (const JsonView& item : member.items()) list.items.push_back(define_tensor(item["name"].text()));
    return list;
  }
  const std::optional<std::string_view> name = name_in(argument);
  if (!name) return Operand::of(builder_.define({.name = "unused", .tag = Tag::None}));
  const TagName* const number = std::ranges::find(named_kinds, member.name(), &TagName::name);
  if (number == std::end(named_kinds)) return define_tensor(*name);
  Operand made = Operand::of(builder_.define({.name = std::string(*name), .tag = number->tag}));
  bind(*name, made);
  return made;
}

void Scope::bind(JsonView argument, const Operand& operand) {
  if (const std::optional<std::string_view> name = name_in(argument)) bind(*name, operand);
  const JsonView member = argument.only_member();
  if (member.name() != "as_tensors") return;
  const std::vector<JsonView> items = member.items();
  if (items.size() != operand.items.size()) fail<Error>("a list has another length than its value");
  for (std::size_t i = 0; i < items.size(); ++i) bind(items[i], operand.items[i]);
}

}  // namespace opyard::detail::tracer::pt2
