#include "tools/codegen/forms.h"

namespace opyard::codegen {
namespace {

bool is_plain_tensor(const Argument& argument) {
  return argument.type.kind == TypeKind::Tensor && argument.type.alias.empty() && !argument.type.writes();
}

void check_derivable(const Declaration& op, Form form, const Place& place) {
  const auto refuse = [&](std::string_view reason) {
    place.fail(fmt::format("{} has no {} form, because {}", op.schema.name,
                           form == Form::Out ? "out=" : "in-place", reason));
  };
  const std::vector<Argument>& arguments = op.schema.arguments;
  if (op.schema.returns.size() != 1 || !is_plain_tensor(op.schema.returns[0])) {
    refuse("its result is not one new tensor");
  }
  for (const Argument& argument : arguments) {
    if (argument.type.writes()) refuse(fmt::format("it writes to '{}'", argument.name));
    if (argument.name == "device") refuse("it takes a device");
    if (argument.name == "out") refuse("it has an argument named 'out'");
  }
  if (form == Form::InPlace && (arguments.empty() || !is_plain_tensor(arguments[0]))) {
    refuse("its first argument is not a tensor");
  }
}

std::string regular_name(const Declaration& op, Form form) {
  const std::string base = op.base_name();
  const std::string overload = op.schema.name.substr(base.size());
  if (form == Form::InPlace) return base + "_" + overload;
  return op.schema.name + (overload.empty() ? ".out" : "_out");
}

}  // namespace

Declaration derive_form(const Declaration& op, Form form, const std::string& name, const Place& place,
                        const std::string& name_space) {
  check_derivable(op, form, place);
  const bool in_place = form == Form::InPlace;
  Declaration derived{.schema = op.schema,
                      .place = place,
                      .doc = fmt::format("`{}`, written to `{}`.", op.base_name(),
                                         in_place ? op.schema.arguments[0].name : "out"),
                      .form = form,
                      .method = op.method && in_place,
                      .mixes_devices = op.mixes_devices,
                      .calls = {op.schema.name}};
  derived.kernels.push_back({"CompositeExplicitAutograd",
                             fmt::format("::opyard::detail::{}_kernel(\"{}::{}\")",
                                         in_place ? "in_place" : "out", name_space, op.schema.name),
                             place});

  Schema& schema = derived.schema;
  schema.name = name.empty() ? regular_name(op, form) : name;
  const std::string base = op.base_name() + (in_place ? "_" : "");
  if (!detail::is_operator_name(schema.name) || derived.base_name() != base) {
    place.fail(fmt::format("'{}' must be an overload of {}, such as {}", name, base, regular_name(op, form)));
  }
  const Type written{.kind = TypeKind::Tensor, .marked_written = true, .name = "Tensor", .alias = "a"};
  schema.returns = {{.type = written}};
  if (in_place) {
    schema.arguments[0].type = written;
  } else {
    schema.arguments.push_back({.name = "out", .type = written, .keyword_only = true});
  }
  return derived;
}

}  // namespace opyard::codegen
