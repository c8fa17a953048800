#include "inspect/explain.h"

#include <algorithm>
#include <set>
#include <unordered_set>

#include <opyard/detail/fail.h>
#include <opyard/detail/terminal_safe.h>

#include "inspect/selection.h"

namespace opyard::inspect {
namespace {

using Ending = Explanation::Ending;
using Outcome = Explanation::Outcome;

using Ids = std::set<std::size_t, std::greater<>>;

/// Whether it is the autograd key of one backend, and not the one that several share.
bool is_own_autograd(const KeyIndex& index, std::size_t key) {
  return !index.facts(key).over.empty() && !index.facts(key).shared;
}

/// Whether the backend or layout ends as the autograd key does: SparseCPU and AutogradCPU.
bool is_namesake(const KeyIndex& index, std::size_t autograd, std::size_t backend) {
  const std::string_view name = index.name(autograd);
  // PyTorch does not count MkldnnCPU as a layout of CPU.
  return name.starts_with(autograd_alias) && index.name(backend) != "MkldnnCPU" &&
         index.name(backend).ends_with(name.substr(autograd_alias.size()));
}

bool is_over(const KeyIndex& index, std::size_t autograd, std::size_t backend) {
  return std::ranges::count(index.facts(autograd).over, backend) > 0;
}

/// The key that "Autograd" stands for. A layout's tensors have that of their backend, even where a shared
/// key is over the layout, as PyTorch's AutogradOther is over SparseCPU.
std::optional<std::size_t> autograd_key(const KeyIndex& index, std::size_t backend) {
  std::optional<std::size_t> namesake;
  std::optional<std::size_t> shared;
  for (std::size_t key = 0; key < index.key_count(); ++key) {
    if (is_over(index, key, backend)) {
      if (is_own_autograd(index, key)) return key;
      shared = key;
    } else if (is_namesake(index, key, backend)) {
      namesake = key;
    }
  }
  return namesake ? namesake : shared;
}

bool serves(const KeyIndex& index, std::size_t autograd, std::size_t key) {
  return index.facts(key).is_backend && (is_over(index, autograd, key) || is_namesake(index, autograd, key));
}

/// An autograd key brings its backend, and that is told in `sources`.
void add_backends(const KeyIndex& index, Ids& ids, std::vector<Explanation::Source>& sources) {
  for (const std::size_t key : Ids(ids)) {
    if (!is_own_autograd(index, key) ||
        std::ranges::any_of(ids, [&](std::size_t id) { return serves(index, key, id); }))
      continue;
    const std::size_t backend = index.facts(key).over.front();
    ids.insert(backend);
    sources.push_back({"beneath " + index.name(key), "", {index.name(backend)}});
  }
}

/// Highest first, down to the highest backend.
std::vector<std::string> keys_in_order(const KeyIndex& index, std::vector<Explanation::Source>& sources) {
  Ids ids;
  bool wants_autograd = false;
  for (const Explanation::Source& source : sources) {
    for (const std::string& key : source.keys) {
      if (index.kind_of(key) == KeyIndex::Kind::Runtime) {
        ids.insert(*index.resolver().id(key));
      } else if (key == autograd_alias) {
        wants_autograd = true;
      } else {
        detail::fail<LookupError>("{} is an alias: kernels are registered at it, but no call carries it",
                                  detail::terminal_safe(key));
      }
    }
  }
  add_backends(index, ids, sources);
  const auto highest = std::ranges::find_if(ids, [&](std::size_t id) { return index.facts(id).is_backend; });
  std::optional<std::size_t> autograd;
  if (highest != ids.end()) {
    const std::size_t backend = *highest;
    ids.erase(std::next(highest), ids.end());
    // A call has one backend, and its autograd key takes the place of the others'.
    wants_autograd |= std::erase_if(ids, [&](std::size_t id) {
                        return id != backend && is_own_autograd(index, id) && !serves(index, id, backend);
                      }) > 0;
    autograd = autograd_key(index, backend);
  }
  if (wants_autograd) {
    if (!autograd)
      detail::fail<LookupError>("Autograd needs a backend that has an autograd key, as in Autograd,CPU");
    ids.insert(*autograd);
  }

  std::vector<std::string> names;
  names.reserve(ids.size());
  for (const std::size_t id : ids) names.push_back(index.name(id));
  return names;
}

/// Takes the winner or the fault from the first step that is not passed over.
void decide(Explanation& explanation, bool ends_at_backend) {
  const auto& steps = explanation.steps;
  auto step = std::ranges::find_if(steps, [](const auto& at) { return at.ending != Ending::Fallthrough; });
  if (step == steps.end() && ends_at_backend) --step;
  if (step != steps.end()) explanation.key = step->key;

  if (!explanation.schema) {
    explanation.fault = "it has no schema, so nothing can call it";
  } else if (step == steps.end()) {
    explanation.fault = "every key is passed over, and none is a backend";
  } else if (step->ending == Ending::Kernel) {
    explanation.winner =
        *std::ranges::find(step->candidates, Outcome::Runs, &Explanation::Candidate::outcome);
  } else if (step->ending == Ending::Fallthrough) {
    explanation.fault = step->key + " falls through, and there is nothing below a backend";
  } else if (step->ending == Ending::Ambiguous) {
    explanation.fault = "the entry for " + step->key + " is ambiguous. Register a kernel at that key";
  } else {
    explanation.fault = "no kernel or fallback takes it at " + step->key;
  }
}

}  // namespace

Explanation explain_in_order(const KeyIndex& index, const Snapshot::Operator& op,
                             std::vector<Explanation::Source> sources, std::span<const std::string> keys,
                             const Accepts& accepts, const Amend& amend) {
  Explanation explanation{.name = op.name, .schema = op.schema, .sources = std::move(sources)};
  const Contest contest(index, op);
  std::unordered_set<const Snapshot::Kernel*> met;
  // A key that has been removed is no rival of any kernel.
  const std::size_t backend =
      index.resolver().id(keys.empty() ? "" : keys.back()).value_or(index.resolver().size());
  bool is_backend = false;
  for (const std::string& key : keys) {
    Explanation::Step& step = explanation.steps.emplace_back(Explanation::Step{.key = key});
    const auto id = index.resolver().id(key);
    is_backend = id ? index.facts(*id).is_backend : &key == &keys.back();
    if (!id) {
      // A live tensor or thread may still carry a key that has been removed.
      step.ending = is_backend ? Ending::Missing : Ending::Fallthrough;
      continue;
    }
    Ruling ruling = contest.at(*id, accepts, backend);
    if (amend) amend(*id, ruling);
    step.ending = ruling.ending;
    for (Attempt& attempt : ruling.attempts) {
      met.insert(attempt.kernel);
      step.candidates.push_back({*attempt.kernel, std::string(index.label(attempt.source)), attempt.outcome,
                                 std::move(attempt.reason)});
    }
  }
  for (const Snapshot::Kernel& kernel : op.kernels) {
    if (met.contains(&kernel)) continue;
    const auto id = index.resolver().id(kernel.key);
    if (id && *id >= index.key_count()) {
      explanation.elsewhere.push_back(
          {kernel, index.alias(*id).label, Outcome::Lost, "it covers none of the call's keys"});
    } else {
      explanation.elsewhere.push_back(
          {kernel, "kernel", Outcome::Lost, id ? "the call does not reach its key" : "it waits for its key"});
    }
  }
  decide(explanation, is_backend);
  return explanation;
}

Explanation explain_sources(const Snapshot& snapshot, const Snapshot::Operator& op,
                            std::vector<Explanation::Source> sources) {
  for (const Explanation::Source& source : sources) check_declared(snapshot.key_space, source.keys);
  const KeyIndex index(snapshot);
  const std::vector<std::string> keys = keys_in_order(index, sources);
  return explain_in_order(index, op, std::move(sources), keys, {});
}

}  // namespace opyard::inspect

opyard::Explanation opyard::explain(const Snapshot& snapshot, std::string_view op,
                                    const std::vector<std::string>& keys) {
  return inspect::explain_sources(snapshot, inspect::NameFinder(snapshot).find_one(op),
                                  {{"given", "", keys}});
}
