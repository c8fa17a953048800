#include "inspect/contest.h"

#include <array>

#include <opyard/detail/format.h>

#include "inspect/text_table.h"

namespace opyard::inspect {
namespace {

using detail::Presence;
using detail::Resolution;
using Ending = Explanation::Ending;
using Outcome = Explanation::Outcome;
using Rule = Resolution::Rule;

std::string why_beneath(const Snapshot::Kernel& loser, const Snapshot::Kernel& winner) {
  if (loser.priority > winner.priority) return "the stack has been reordered";
  if (loser.priority == winner.priority) return "a newer one comes first";
  return fmt::format("its priority of {} is below {}", loser.priority, winner.priority);
}

}  // namespace

Contest::Contest(const KeyIndex& index, const Snapshot::Operator& op)
    : index_(&index), stacks_(index.stacks(op.kernels)), presence_(index.presence(op.kernels)) {}

Resolution Contest::without(std::size_t key, std::size_t alias) const {
  std::vector<Presence> others = presence_;
  others[alias] = Presence::None;
  return index_->resolver().resolve(key, others, !index_->fallbacks(key).empty());
}

std::optional<std::size_t> Contest::kernel_beneath(std::size_t key) const {
  for (const std::size_t beneath : index_->facts(key).over) {
    if (has_kernel(beneath)) return beneath;
  }
  return std::nullopt;
}

std::optional<std::size_t> Contest::stronger_alias(std::size_t alias) const {
  for (const std::string& name : index_->alias(alias).yields_to) {
    if (const auto id = index_->resolver().id(name); has_kernel(*id)) return id;
  }
  return std::nullopt;
}

const KeyIndex::Stack& Contest::stack_of(Resolution source) const {
  return source.rule == Rule::Fallback ? index_->fallbacks(source.source) : stacks_[source.source];
}

void Contest::try_stack(Resolution source, const Accepts& accepts, const std::string& proviso,
                        Ruling& ruling) const {
  const KeyIndex::Stack& stack = stack_of(source);
  const Snapshot::Kernel* winner = nullptr;
  for (std::size_t position = 0; position < stack.size(); ++position) {
    const Snapshot::Kernel& kernel = *stack[position];
    const auto record = [&](Outcome outcome, std::string reason) {
      ruling.attempts.push_back({&kernel, source, outcome, std::move(reason)});
    };
    if (winner != nullptr) {
      record(Outcome::Lost, why_beneath(kernel, *winner));
    } else if (kernel.conditional && !accepts) {
      record(Outcome::MayRun, kernel.fallthrough ? "it falls through if its predicate accepts the call"
                                                 : "if its predicate accepts the call");
    } else if (kernel.conditional && !accepts(source, position)) {
      record(Outcome::Declines, "its predicate refuses the call");
    } else if (!proviso.empty()) {
      winner = &kernel;
      record(Outcome::MayRun, proviso);
    } else {
      winner = &kernel;
      ruling.ending = kernel.fallthrough ? Ending::Fallthrough : Ending::Kernel;
      record(kernel.fallthrough ? Outcome::FallsThrough : Outcome::Runs,
             kernel.conditional ? "its predicate accepts the call" : "");
    }
  }
}

void Contest::try_against(std::span<const std::size_t> rivals, Resolution source, const Accepts& accepts,
                          std::optional<std::size_t> backend, Ruling& ruling) const {
  std::vector<std::string> possible;
  for (const std::size_t rival : rivals) {
    if (backend && rival != *backend) continue;
    Ruling beneath;
    try_stack({Rule::Kernel, rival}, accepts, {}, beneath);
    if (backend && beneath.ending != Ending::Missing) {
      for (const Snapshot::Kernel* kernel : stack_of(source))
        ruling.attempts.push_back(
            {kernel, source, Outcome::Lost, "it would hide the kernel at " + index_->name(rival)});
      return;
    }
    if (!accepts) possible.push_back(index_->name(rival));
  }
  try_stack(source, accepts,
            possible.empty() ? "" : fmt::format("unless a kernel at {} takes the call", joined(possible)),
            ruling);
}

std::string Contest::why_untried(std::size_t key, Resolution loser, Resolution last) const {
  const bool has_winner = last.rule == Rule::Kernel || last.rule == Rule::Alias;
  if (loser.rule == Rule::Alias && !(has_winner && last.source < loser.source) &&
      !index_->alias(loser.source).yields_to.empty()) {
    if (const auto hidden = kernel_beneath(key)) {
      return fmt::format("it would hide the kernel at {}{}", index_->name(*hidden),
                         last.rule == Rule::Ambiguous ? ", but this key serves other backends too" : "");
    }
    if (const auto alias = stronger_alias(loser.source)) return "it yields to " + index_->name(*alias);
  }
  return has_winner ? index_->name(last.source) + " takes precedence" : "the entry is ambiguous";
}

Ruling Contest::at(std::size_t key, const Accepts& accepts, std::optional<std::size_t> backend) const {
  Ruling ruling;
  std::vector<Presence> untried = presence_;
  Resolution last;
  do {
    last = index_->resolver().resolve(key, untried, !index_->fallbacks(key).empty());
    if (last.rule == Rule::Ambiguous) ruling.ending = Ending::Ambiguous;
    if (last.rule == Rule::Ambiguous || last.rule == Rule::Missing) break;
    try_against(index_->resolver().rivals(key, last, untried), last, accepts, backend, ruling);
    untried[last.source] = Presence::None;
  } while (ruling.ending == Ending::Missing && last.rule != Rule::Fallback);

  const auto add_losers = [&](Resolution loser) {
    for (const Snapshot::Kernel* kernel : stack_of(loser))
      ruling.attempts.push_back({kernel, loser, Outcome::Lost, why_untried(key, loser, last)});
  };
  for (const std::size_t alias : index_->facts(key).aliases) {
    if (untried[alias] != Presence::None) add_losers({Rule::Alias, alias});
  }
  if (last.rule != Rule::Fallback) add_losers({Rule::Fallback, key});
  return ruling;
}

std::string_view name_of(Outcome outcome) {
  constexpr auto names =
      std::to_array<std::string_view>({"runs", "falls through", "may run", "declines", "lost"});
  return names.at(static_cast<std::size_t>(outcome));
}

std::string_view name_of(Ending ending) {
  constexpr auto names = std::to_array<std::string_view>({"kernel", "fallthrough", "missing", "ambiguous"});
  return names.at(static_cast<std::size_t>(ending));
}

}  // namespace opyard::inspect
