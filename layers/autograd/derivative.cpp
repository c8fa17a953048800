#include "layers/autograd/derivative.h"

#include <charconv>
#include <memory>

#include <opyard/detail/fail.h>
#include <opyard/detail/name_pattern.h>
#include <opyard/detail/suggest.h>
#include <opyard/layers/autograd.h>
#include <opyard/schema/schema.h>

namespace opyard::autograd {
namespace {

/// The N of "resultN", unless an argument has that name.
std::optional<std::uint32_t> result_named(Operator op, std::string_view name) {
  constexpr std::string_view prefix = "result";
  if (!name.starts_with(prefix) || std::ranges::count(op.schema().arguments, name, &Argument::name) != 0)
    return {};
  std::uint32_t index = 0;
  const char* const end = name.data() + name.size();
  if (name != prefix && std::from_chars(name.data() + prefix.size(), end, index).ptr != end) return {};
  return index;
}

}  // namespace

std::uint32_t argument_named(Operator op, std::string_view name) {
  const std::vector<Argument>& arguments = op.schema().arguments;
  const auto found = std::ranges::find(arguments, name, &Argument::name);
  if (found != arguments.end()) return found - arguments.begin();
  std::vector<std::string_view> names;
  names.reserve(arguments.size());
  for (const Argument& argument : arguments) names.push_back(argument.name);
  detail::fail<GradientError>("{}: its derivative names '{}', which is none of its arguments.{}", op.name(),
                              name, detail::did_you_mean(name, names));
}

Derivative::Derivative(Ref<Object> anchor, std::span<const Formula> formulas, bool is_view)
    : anchor_(std::move(anchor)), is_view_(is_view) {
  formulas_.reserve(formulas.size());
  for (const auto& [of, reads, compute] : formulas)
    formulas_.push_back({std::string(of), std::string(reads), compute});
}

Derivative::~Derivative() {
  for (const Plan* plan = plans_; plan != nullptr;) delete std::exchange(plan, plan->next);
}

const Plan& Derivative::plan_for(Operator op) const {
  // Acquire: a plan was filled before it joined the list.
  const Plan* first = plans_.load(std::memory_order_acquire);
  for (const Plan* plan = first; plan != nullptr; plan = plan->next) {
    if (plan->op == op) return *plan;
  }
  auto plan =
      std::make_unique<Plan>(Plan{op, {}, std::vector(op.schema().arguments.size(), Plan::no_rule), first});
  for (const OwnedFormula& formula : formulas_) {
    Rule rule{formula.compute ? &formula.compute : nullptr};
    for (const std::string& name : detail::split_at_commas(formula.of)) {
      rule.of.push_back(argument_named(op, name));
      if (std::exchange(plan->rule_of[rule.of.back()], static_cast<int>(plan->rules.size())) != Plan::no_rule)
        detail::fail<GradientError>("{}: its derivative has two formulas for '{}'", op.name(), name);
    }
    for (const std::string& name : detail::split_at_commas(formula.reads)) {
      const std::optional<std::uint32_t> result = result_named(op, name);
      result ? rule.read_results.push_back(*result) : rule.read_arguments.push_back(argument_named(op, name));
    }
    plan->rules.push_back(std::move(rule));
  }
  // Two threads may each add one for the same operator, which does no harm.
  while (!plans_.compare_exchange_weak(plan->next, plan.get())) {
  }
  return *plan.release();
}

}  // namespace opyard::autograd
