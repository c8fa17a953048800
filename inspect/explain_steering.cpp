#include "inspect/explain_steering.h"

#include <algorithm>
#include <utility>

#include <opyard/detail/key_bits.h>

namespace opyard::inspect {
namespace {

bool ends_the_search(const Attempt& attempt) {
  return attempt.outcome == Explanation::Outcome::Runs ||
         attempt.outcome == Explanation::Outcome::FallsThrough;
}

bool is_operators_own(const Attempt& attempt) {
  return attempt.source.rule != detail::Resolution::Rule::Fallback;
}

}  // namespace

bool SteeringAccount::is_at(const Attempt& attempt, std::string_view key, std::size_t position) const {
  return is_operators_own(attempt) && attempt.kernel->key == key &&
         std::cmp_equal(
             std::ranges::count(described_.kernels.data(), attempt.kernel, key, &Snapshot::Kernel::key),
             position);
}

void SteeringAccount::explain_order(Ruling& ruling) const {
  const auto winner = std::ranges::find_if(ruling.attempts, ends_the_search);
  if (winner == ruling.attempts.end()) return;
  const std::string& stack = winner->kernel->key;
  bool is_placed = false;
  for (std::size_t i = detail::ordered_kernel_count(described_.name, opyard::key(stack)); i-- > 0;)
    is_placed |= is_at(*winner, stack, i);
  if (!is_placed) return;
  winner->reason += winner->reason.empty() ? "order_kernels put it here" : ", and order_kernels put it here";
  for (Attempt& loser : std::span(winner + 1, ruling.attempts.end())) {
    if (is_operators_own(loser) && loser.kernel->key == stack)
      loser.reason = "order_kernels put another one first";
  }
}

void SteeringAccount::apply(const detail::SteeredCall& steered, Ruling& ruling) const {
  using enum Explanation::Outcome;
  std::vector<Attempt>& attempts = ruling.attempts;
  const auto named = std::ranges::find_if(
      attempts, [&](const Attempt& attempt) { return is_at(attempt, steered.key, steered.position); });
  if (named == attempts.end()) return;
  if (!steered.fault.empty()) {
    named->outcome = Declines;
    named->reason = steered.fault;
    return;
  }
  const bool is_saved = !steered.file.empty();
  for (Attempt& attempt : attempts) {
    if (attempt.outcome == Declines) continue;
    attempt.outcome = Lost;
    attempt.reason = is_saved ? "another one was the fastest at " + steered.measured
                              : "this thread has picked another one";
  }
  named->outcome = Runs;
  named->reason = is_saved ? "it was the fastest at " + steered.measured : "this thread has picked it";
  std::rotate(attempts.begin(), named, named + 1);
  ruling.ending = Explanation::Ending::Kernel;
}

void SteeringAccount::amend(std::size_t key, Ruling& ruling) {
  explain_order(ruling);
  const std::string& name = index_.name(key);
  const auto steered = detail::steered_call(op_, opyard::key(name), args_);
  if (steered)
    citations_.push_back({name, steered->file, steered->measured, steered->kernel, steered->fault});
  if (steered && steered->fault.empty()) {
    apply(*steered, ruling);
    return;
  }

  // At an autograd key where no derivative takes the call, a composite that is to run beneath runs instead.
  const auto is_derivative_that_runs = [](const Attempt& attempt) {
    return ends_the_search(attempt) && is_operators_own(attempt) &&
           attempt.kernel->key != detail::composite_implicit;
  };
  if (const auto& over = index_.facts(key).over;
      !over.empty() && std::ranges::none_of(ruling.attempts, is_derivative_that_runs)) {
    const std::string& dense = index_.name(over.front());
    const auto beneath = detail::steered_call(op_, opyard::key(dense), args_);
    if (beneath && beneath->key == detail::composite_implicit && (beneath->file.empty() || dense == backend_))
      apply(*beneath, ruling);
  }
  if (steered) apply(*steered, ruling);
}

}  // namespace opyard::inspect
