#include "inspect/schema_change.h"

#include <algorithm>

#include <opyard/base/error.h>
#include <opyard/detail/format.h>
#include <opyard/detail/type_predicates.h>
#include <opyard/schema/schema.h>

namespace opyard::inspect {
namespace {

/// Whether every value of the type `given` is also one of `wanted`.
bool takes(const Type& wanted, const Type& given) {
  if (wanted.kind == TypeKind::Any) return true;
  if (wanted.kind == TypeKind::Optional && given.kind != TypeKind::Optional)
    return takes(wanted.elements[0], given);
  if (wanted.kind == TypeKind::Scalar && (given.kind == TypeKind::Int || given.kind == TypeKind::Float))
    return true;
  // One number passes for an `int[2]`, and stands for two.
  if (given.fixed_size != 0 && given.fixed_size != wanted.fixed_size) return false;
  return wanted.kind == given.kind && (wanted.kind != TypeKind::Object || wanted.name == given.name) &&
         std::ranges::equal(wanted.elements, given.elements, takes);
}

std::string argument_fault(const Schema& before, std::size_t position, const Schema& after) {
  const Argument& old = before.arguments[position];
  const auto now = std::ranges::find(after.arguments, old.name, &Argument::name);
  if (now == after.arguments.end()) return "is gone";
  if (!old.keyword_only && now->keyword_only) return "is now keyword-only";
  if (!old.keyword_only && now - after.arguments.begin() != static_cast<std::ptrdiff_t>(position))
    return "has moved";
  if (!takes(now->type, old.type))
    return fmt::format("is now {}, not {}", now->type.spelling(), old.type.spelling());
  if (now->type.writes() != old.type.writes())
    return old.type.writes() ? "is no longer written" : "is now written";
  if (old.default_value && !now->default_value) return "has lost its default";
  if (old.default_value && *old.default_value != *now->default_value) return "has another default";
  return {};
}

std::string results_fault(const Schema& before, const Schema& after) {
  if (before.variadic_returns != after.variadic_returns || before.returns.size() != after.returns.size())
    return "the number of results has changed";
  for (std::size_t i = 0; i < before.returns.size(); ++i) {
    const Argument& old = before.returns[i];
    const Argument& now = after.returns[i];
    if (!takes(old.type, now.type))
      return fmt::format("result {} is now {}, not {}", i, now.type.spelling(), old.type.spelling());
    if (detail::has_alias_mark(old.type) != detail::has_alias_mark(now.type))
      return fmt::format("result {} {} an argument", i,
                         detail::has_alias_mark(now.type) ? "now aliases" : "no longer aliases");
    if (!old.name.empty() && old.name != now.name)
      return fmt::format("result '{}' has lost its name", old.name);
  }
  return {};
}

std::string fault_of(const Schema& before, const Schema& after) {
  for (std::size_t i = 0; i < before.arguments.size(); ++i) {
    if (const std::string fault = argument_fault(before, i, after); !fault.empty())
      return fmt::format("argument '{}' {}", before.arguments[i].name, fault);
  }
  for (const Argument& now : after.arguments) {
    if (!now.default_value && std::ranges::count(before.arguments, now.name, &Argument::name) == 0)
      return fmt::format("the new argument '{}' has no default", now.name);
  }
  if (before.variadic_arguments &&
      (!after.variadic_arguments || after.arguments.size() > before.arguments.size()))
    return "what went to '...' no longer does";
  return results_fault(before, after);
}

}  // namespace

std::string why_callers_break(std::string_view before, std::string_view after) {
  if (before == after) return {};
  try {
    return fault_of(parse_schema(before), parse_schema(after));
  } catch (const SchemaError&) {
    return "one of the schemas does not parse, so they cannot be compared";
  }
}

}  // namespace opyard::inspect
