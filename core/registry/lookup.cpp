#include <opyard/registry/lookup.h>

#include <algorithm>
#include <optional>

#include <opyard/detail/bind.h>
#include <opyard/detail/fail.h>
#include <opyard/detail/name_pattern.h>
#include <opyard/detail/version.h>

#include "core/registry/diagnostics.h"
#include "core/registry/modules.h"
#include "core/registry/registry.h"
#include "core/registry/saved_choices.h"

namespace opyard {
namespace detail {
namespace {

constexpr std::string_view default_overload = ".default";
constexpr std::size_t max_listed_overloads = 7;

[[gnu::always_inline]] inline const Slot* find_slot(const NameIndex& names, std::string_view name) {
  const OperatorEntry* op = names.find(name);
  return op == nullptr ? nullptr : op->current.load(std::memory_order_acquire);  // Its table came first.
}

const Slot* find_slot(std::string_view name) { return find_slot(Registry::instance().names(), name); }

/// The registry's, once a look-up has made that. With it, a look-up that succeeds calls no function.
constinit std::atomic<const NameIndex*> known_names{nullptr};

/// For "torch.ops.aten.add" or "aten.add", the name as the registry has it. Nothing for any other name.
[[gnu::noinline]] std::optional<std::string> respelled(std::string_view name) {
  if (name.find("::") != std::string_view::npos || name.find('.') == std::string_view::npos) return {};
  return from_python_name(name);
}

/// A change is published one operator at a time, under the lock. Whoever has seen a part of it and misses
/// another part waits here for the rest.
[[gnu::noinline]] const Slot* find_slot_slow_path(std::string_view name) {
  if (const auto name_in_registry = respelled(name)) return find_slot_slow_path(*name_in_registry);
  if (name.ends_with(default_overload)) name.remove_suffix(default_overload.size());
  if (const Slot* slot = find_slot(name)) return slot;
  const auto lock = Registry::instance().lock();
  return find_slot(name);
}

[[noreturn]] void throw_not_found(std::string_view name) {
  throw_no_such_operator(respelled(name).value_or(std::string(name)));
}

[[gnu::noinline]] Operator find_operator_slow_path(std::string_view name) {
  run_linked_blocks();
  apply_choices_variable();
  if (known_names == nullptr) known_names = &Registry::instance().names();
  const Slot* slot = find_slot(name);
  if (slot == nullptr) slot = find_slot_slow_path(name);
  if (slot == nullptr) throw_not_found(name);
  return OperatorAccess::handle(*slot);
}

void add_overloads(std::string_view base, std::vector<Operator>& overloads) {
  for (const OperatorEntry* op = Registry::instance().names().find(base); op != nullptr;
       op = op->next_overload) {
    if (const Slot* slot = op->current) overloads.push_back(OperatorAccess::handle(*slot));
  }
}

struct Candidate {
  Operator op;
  Binding binding;
};

/// One line for each candidate.
template <class Describe>
std::string list(std::span<const Candidate> candidates, const Describe& describe) {
  std::string text;
  for (const Candidate& candidate : candidates.first(std::min(candidates.size(), max_listed_overloads))) {
    text += "\n  " + describe(candidate);
  }
  if (candidates.size() > max_listed_overloads)
    text += fmt::format(" (and {} more)", candidates.size() - max_listed_overloads);
  return text;
}

[[noreturn]] void throw_no_match(std::string_view name, std::span<const Candidate> candidates) {
  const Candidate& first = candidates.front();
  if (candidates.size() == 1) {
    fail<ArgumentError>("{}: {}\n  Its schema: {}", first.op.name(), first.binding.fault,
                        first.op.schema().to_string());
  }
  fail<ArgumentError>("no overload of {} takes these arguments.{}", name,
                      list(candidates, [](const Candidate& candidate) {
                        return fmt::format("{}: {}", candidate.op.name(), candidate.binding.fault);
                      }));
}

}  // namespace

std::uint64_t registry_version() { return Registry::instance().publications(); }

BoundCall bind_call(std::string_view name, std::span<const ValueView> args, std::span<const Keyword> keywords,
                    Conversion extra) {
  absl::InlinedVector<Candidate, 2> candidates;
  for (const Operator op : find_overloads(name))
    candidates.push_back({op, bind(op.schema(), args, keywords, extra)});
  if (candidates.empty()) throw_not_found(name);

  const auto rank = [&](const Candidate& candidate) {
    const std::vector<Argument>& declared = candidate.op.schema().arguments;
    return std::tuple(!candidate.binding.fault.empty(), candidate.binding.cost,
                      candidate.op.name().find('.') != std::string_view::npos, declared.size(),
                      std::ranges::count(declared, true, &Argument::keyword_only));
  };
  Candidate& best = *std::ranges::min_element(candidates, {}, rank);
  if (!best.binding.fault.empty()) throw_no_match(name, candidates);
  if (const auto best_rank = rank(best); std::ranges::count(candidates, best_rank, rank) > 1) {
    const auto losers = std::ranges::remove_if(
        candidates, [&](const Candidate& candidate) { return rank(candidate) != best_rank; });
    fail<ArgumentError>("these arguments fit several overloads of {} equally well. Name one of them:{}", name,
                        list({candidates.begin(), losers.begin()},
                             [](const Candidate& tied) { return tied.op.schema().to_string(); }));
  }
  return {best.op, std::move(best.binding.values), std::move(best.binding.converted)};
}

std::vector<Value> BoundCall::run() const {
  std::vector<Value> results(slot_of(OperatorAccess::slot(op)).result_count);
  op.call_boxed(args, results);
  return results;
}

}  // namespace detail

Operator find_operator(std::string_view name) {
  // Acquire: a thread that finds nothing left to do must see what was done.
  const detail::NameIndex* const names = detail::known_names.load(std::memory_order_acquire);
  if (!OPYARD_UNLIKELY(names == nullptr || detail::linked_blocks_wait.load(std::memory_order_acquire) ||
                       detail::choices_variable_waits.load(std::memory_order_acquire))) {
    if (const detail::Slot* slot = detail::find_slot(*names, name))
      return detail::OperatorAccess::handle(*slot);
  }
  return detail::find_operator_slow_path(name);
}

std::vector<Operator> find_overloads(std::string_view name) {
  detail::run_linked_blocks();
  detail::apply_choices_variable();
  std::vector<Operator> overloads;
  if (name.find('.') != std::string_view::npos) {
    const detail::Slot* slot = detail::find_slot(name);
    if (slot == nullptr) {
      // In "aten.add", the dot ends the namespace, and no overload is named.
      if (const auto name_in_registry = detail::respelled(name)) return find_overloads(*name_in_registry);
      slot = detail::find_slot_slow_path(name);
    }
    if (slot != nullptr) overloads.push_back(detail::OperatorAccess::handle(*slot));
    return overloads;
  }
  const detail::Registry& registry = detail::Registry::instance();
  const std::uint64_t before = registry.publications();
  detail::add_overloads(name, overloads);
  if (before % 2 != 0 || registry.publications() != before) {
    // With only some of a plugin's overloads, a call could choose one that it never should.
    const auto lock = registry.lock();
    overloads.clear();
    detail::add_overloads(name, overloads);
  }
  std::ranges::sort(overloads, {}, &Operator::name);
  return overloads;
}

Value call(std::string_view name, std::span<const ValueView> args, std::span<const Keyword> keywords) {
  std::vector<Value> results = detail::bind_call(name, args, keywords).run();
  return detail::as_one_value(results, false);
}

}  // namespace opyard
