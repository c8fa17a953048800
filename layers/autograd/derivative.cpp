#include "layers/autograd/derivative.h"

#include <charconv>
#include <memory>

#include <opyard/detail/fail.h>
#include <opyard/detail/fork.h>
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
  for (const BoundDerivative* bound = bound_; bound != nullptr;) delete std::exchange(bound, bound->next);
}

const BoundDerivative& Derivative::bound_to(Operator op) const {
  // Acquire: each was filled before it joined the list.
  const BoundDerivative* first = bound_.load(std::memory_order_acquire);
  for (const BoundDerivative* bound = first; bound != nullptr; bound = bound->next) {
    if (bound->op == op) return *bound;
  }
  auto bound = std::make_unique<BoundDerivative>(
      BoundDerivative{op, {}, std::vector(op.schema().arguments.size(), BoundDerivative::no_formula), first});
  for (const Argument& argument : op.schema().arguments) {
    const Type& type = argument.type;
    bound->is_optional_tensor.push_back(
        type.kind == TypeKind::Optional && type.elements[0].kind == TypeKind::Tensor ? 1 : 0);
  }
  for (const OwnedFormula& owned : formulas_) {
    BoundFormula formula{owned.compute ? &owned.compute : nullptr};
    for (const std::string& name : detail::split_at_commas(owned.of)) {
      formula.of.push_back(argument_named(op, name));
      if (std::exchange(bound->formula_of[formula.of.back()], static_cast<int>(bound->formulas.size())) !=
          BoundDerivative::no_formula)
        detail::fail<GradientError>("{}: its derivative has two formulas for '{}'", op.name(), name);
    }
    for (const std::string& name : detail::split_at_commas(owned.reads)) {
      const std::optional<std::uint32_t> result = result_named(op, name);
      result ? formula.read_results.push_back(*result)
             : formula.read_arguments.push_back(argument_named(op, name));
    }
    bound->formulas.push_back(std::move(formula));
  }
  // Two threads may each add one for the same operator, which does no harm.
  while (!bound_.compare_exchange_weak(bound->next, bound.get())) {
  }
  return *bound.release();
}

DerivativeShares::~DerivativeShares() {
  for (const DerivativeShare* const share : shares_) {
    if (share != nullptr) detail::release(*share);
  }
}

Ref<const DerivativeShare> DerivativeShares::take() const {
  if (!derivative_) return nullptr;
  std::atomic<const DerivativeShare*>& place = shares_[detail::thread_number() % std::size(shares_)];
  // Acquire: it was made before it was put there.
  const DerivativeShare* share = place.load(std::memory_order_acquire);
  if (share != nullptr) return Ref(share);
  const Ref<DerivativeShare> made = make_ref<DerivativeShare>(derivative_);
  if (place.compare_exchange_strong(share, made.get())) detail::retain(*made);
  return made;
}

}  // namespace opyard::autograd
