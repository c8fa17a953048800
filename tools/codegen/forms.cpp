#include "tools/codegen/forms.h"

#include <fmt/ranges.h>

#include <opyard/detail/name_pattern.h>

#include "tools/codegen/aliases.h"
#include "tools/codegen/foreach.h"

namespace opyard::codegen {
namespace {

constexpr std::size_t max_results = 4;  // As many as a Destination has.

bool is_plain_tensor(const Argument& argument) {
  return argument.type.kind == TypeKind::Tensor && argument.type.alias.empty() && !argument.type.writes();
}

void check_derivable(const Declaration& op, Form form, const Place& place) {
  const auto refuse = [&](std::string_view reason) {
    place.fail(fmt::format("{} has no {} form, because {}", op.schema.name,
                           form == Form::Out ? "out=" : "in-place", reason));
  };
  const std::vector<Argument>& arguments = op.schema.arguments;
  const std::vector<Argument>& results = op.schema.returns;
  if (results.empty() || !std::ranges::all_of(results, is_plain_tensor) ||
      results.size() > (form == Form::Out ? max_results : 1)) {
    refuse(form == Form::Out ? "its results are not one to four new tensors"
                             : "its result is not one new tensor");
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

/// Those in brackets after the form's name, or else `out`, the names of several results, or `out0` and so on.
std::vector<std::string> out_names(const Declaration& op, std::string_view spelling, const Place& place) {
  const std::vector<Argument>& results = op.schema.returns;
  std::vector<std::string> names;
  if (const std::size_t open = spelling.find('(');
      open != std::string_view::npos && spelling.ends_with(')')) {
    names = detail::split_at_commas(spelling.substr(open + 1, spelling.size() - open - 2));
    if (names.size() != results.size())
      place.fail(
          fmt::format("'{}' must name one argument for each of the {} results", spelling, results.size()));
    return names;
  }
  if (results.size() == 1) return {"out"};
  for (const Argument& result : results)
    names.push_back(result.name.empty() ? fmt::format("out{}", names.size()) : result.name);
  return names;
}

}  // namespace

Declaration derive_form(const Declaration& op, Form form, const std::string& spelling, const Place& place) {
  if (!op.foreach.empty() && form == Form::InPlace) return in_place_foreach(op);
  check_derivable(op, form, place);
  const bool in_place = form == Form::InPlace;
  const std::string name = spelling.substr(0, spelling.find('('));
  const std::vector<std::string> targets =
      in_place ? std::vector{op.schema.arguments[0].name} : out_names(op, spelling, place);
  Declaration derived{
      .schema = op.schema,
      .place = place,
      .doc = fmt::format("`{}`, written to `{}`.", op.base_name(), fmt::join(targets, "` and `")),
      .form = form,
      .method = op.method && in_place,
      .mixes_devices = op.mixes_devices,
      .calls = {op.schema.name},
      .tags = op.tags,
      .dtypes = op.dtypes,
      .functional = op.schema.name};
  const auto add_kernel = [&](const std::string& key, const std::string& role) {
    derived.kernels.push_back(
        {key, fmt::format("::opyard::detail::form_kernel({})", op.identifier(role)), place});
  };
  add_kernel("CompositeExplicitAutograd", "forms");
  if (op.plan) {
    for (const std::string& backend : op.plan->backends) {
      if (!backend.starts_with("Composite")) add_kernel(backend, "forms_on_" + backend);
    }
  }

  Schema& schema = derived.schema;
  schema.name = name.empty() ? regular_name(op, form) : name;
  const std::string base = op.base_name() + (in_place ? "_" : "");
  if (!detail::is_operator_name(schema.name) || derived.base_name() != base) {
    place.fail(fmt::format("'{}' must be an overload of {}, such as {}", name, base, regular_name(op, form)));
  }
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const Type written{.kind = TypeKind::Tensor,
                       .marked_written = true,
                       .name = "Tensor",
                       .alias = {static_cast<char>('a' + i)}};
    schema.returns[i].type = written;
    if (targets.size() == 1) schema.returns[i].name.clear();
    if (in_place) {
      schema.arguments[0].type = written;
    } else {
      schema.arguments.push_back({.name = targets[i], .type = written, .keyword_only = true});
    }
  }
  // These two say which overloads a backend must provide, and a form is never one.
  std::erase_if(derived.tags, [](const std::string& tag) { return tag == "core" || tag == "primitive"; });
  if (!op.alias_of.empty()) make_alias_form(derived, op);
  return derived;
}

}  // namespace opyard::codegen
