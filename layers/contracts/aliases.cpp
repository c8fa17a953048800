#include "layers/contracts/aliases.h"

#include <algorithm>

#include <opyard/detail/format.h>

namespace opyard::detail {
namespace {

/// Disjoint parts of one storage count too, since they share a version and grow together.
bool share_memory(const Tensor& a, const Tensor& b) {
  if (a.is_same(b)) return true;
  if (!a.is_strided() || !b.is_strided()) return false;
  if (a.shares_storage_with(b)) return true;
  const std::vector<bool> covered = covered_elements(without_repeats(a), without_repeats(b));
  return std::ranges::find(covered, true) != covered.end();
}

bool is_in(const Operand& operand, std::string_view set) {
  return std::ranges::count(operand.alias_sets, set) > 0;
}

bool share_a_named_set(const Operand& a, const Operand& b) {
  return std::ranges::any_of(a.alias_sets, [&](std::string_view set) { return set != "*" && is_in(b, set); });
}

bool may_alias(const Operand& a, const Operand& b) {
  return share_a_named_set(a, b) || (is_in(a, "*") && !b.alias_sets.empty()) ||
         (is_in(b, "*") && !a.alias_sets.empty());
}

}  // namespace

void check_undeclared_aliases(const BoxedCall& call, const Operands& arguments, const Operands& results) {
  const auto check = [&](const Operand& result, const Operand& other) {
    if (may_alias(result, other) || !share_memory(result.tensor, other.tensor)) return;
    report_breach(call,
                  fmt::format("made {} share memory with {}, which the schema does not declare", result.name,
                              other.name),
                  "Return a copy, or give both one mark, as in f(Tensor(a) x) -> Tensor(a).");
  };
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Operand& result = results[i];
    // What else a declared alias overlaps is the caller's doing, as in add(x, y, out=x).
    const auto is_its_source = [&](const Operand& argument) {
      return may_alias(result, argument) && share_memory(result.tensor, argument.tensor);
    };
    if (std::ranges::any_of(arguments, is_its_source)) continue;
    for (const Operand& argument : arguments) check(result, argument);
    for (std::size_t earlier = 0; earlier < i; ++earlier) check(result, results[earlier]);
  }
}

void check_declared_aliases(const BoxedCall& call, const Operands& arguments, const Operands& results,
                            bool views_may_copy) {
  for (const Operand& result : results) {
    if (!result.is_marked_itself || !result.tensor.is_strided() || (views_may_copy && !result.written))
      continue;
    const auto is_named = [&](const Operand& argument) { return share_a_named_set(result, argument); };
    const auto could_be_its_source = [&](const Operand& argument) {
      return may_alias(result, argument) &&
             (!argument.tensor.is_strided() || share_memory(result.tensor, argument.tensor));
    };
    const auto named = std::ranges::find_if(arguments, is_named);
    if (named == arguments.end() || std::ranges::any_of(arguments, could_be_its_source)) continue;
    report_breach(call,
                  fmt::format("returned new memory as {}, which the schema says is an alias of {}",
                              result.name, named->name),
                  result.written
                      ? "Write to the argument, and return it."
                      : "Return a view, or remove the mark. Only a CompositeImplicitAutograd operator may "
                        "return either.");
  }
}

}  // namespace opyard::detail
