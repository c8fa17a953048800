// Sorting operators by how one key serves them, and following the composite ones to their kernels.

#include <algorithm>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include <opyard/detail/fail.h>
#include <opyard/detail/terminal_safe.h>

#include "inspect/composite_calls.h"
#include "inspect/key_index.h"
#include "inspect/report.h"
#include "inspect/selection.h"

namespace opyard::inspect {
namespace {

using State = Coverage::State;

enum class Service : std::uint8_t { Native, Conditional, Composite, Fallback, Missing };

Service service_of(const Snapshot::Operator& op, const KeyIndex& index, std::size_t id) {
  const TableEntry entry = index.table(op)[id];
  if (entry.kernel == nullptr || (index.facts(id).is_backend && entry.kernel->fallthrough))
    return Service::Missing;
  if (entry.rule == TableEntry::Rule::Fallback) return Service::Fallback;
  if (entry.rule != TableEntry::Rule::Kernel && entry.kernel->key != autograd_alias)
    return Service::Composite;
  const bool takes_all = std::ranges::any_of(op.kernels, [&](const Snapshot::Kernel& kernel) {
    return kernel.key == entry.kernel->key && !kernel.conditional;
  });
  return takes_all ? Service::Native : Service::Conditional;
}

bool are_same_kernels(const std::vector<Snapshot::Kernel>& a, const std::vector<Snapshot::Kernel>& b) {
  const auto identity = [](const Snapshot::Kernel& kernel) {
    return std::tie(kernel.key, kernel.debug, kernel.owner, kernel.location, kernel.priority,
                    kernel.fallthrough, kernel.conditional);
  };
  return std::ranges::equal(a, b, {}, identity, identity);
}

/// Whether `snapshot` is the live registry, or some of its operators.
bool is_part_of(const Snapshot& snapshot, const Snapshot& live, const std::string& key) {
  using RuntimeKey = KeySpace::RuntimeKey;
  if (snapshot.source != live.source || !are_same_kernels(snapshot.fallbacks, live.fallbacks) ||
      !std::ranges::equal(snapshot.key_space.keys, live.key_space.keys, {}, &RuntimeKey::name,
                          &RuntimeKey::name)) {
    return false;
  }
  const auto is_live = [&](const Snapshot::Operator& op) {
    const auto same = std::ranges::lower_bound(live.operators, op.name, {}, &Snapshot::Operator::name);
    return same != live.operators.end() && same->name == op.name && same->schema == op.schema &&
           are_same_kernels(same->kernels, op.kernels);
  };
  if (!std::ranges::all_of(snapshot.operators, is_live)) return false;
  // This key exists without its plugin, so a few operators do not tell whether that was loaded.
  const auto has_kernel = [&](const Snapshot::Operator& op) {
    return std::ranges::count(op.kernels, key, &Snapshot::Kernel::key) > 0;
  };
  return key != "CUDA" || snapshot.operators.size() == live.operators.size() ||
         std::ranges::any_of(live.operators, has_kernel);
}

/// Each backend has an autograd key that is named after it. A layout has none.
bool is_dense_backend(const KeyIndex& index, const std::string& key) {
  return index.facts(*index.resolver().id(key)).is_backend && index.resolver().id("Autograd" + key);
}

using Services = std::unordered_map<std::string_view, Service>;

Coverage::Composite summarised(const std::string& name, const CompositeCalls& recorded,
                               const Services& services) {
  Coverage::Composite composite{
      .name = name, .unknown = recorded.unknown, .host_if_complex = recorded.host_if_complex};
  for (const auto& [op, through] : recorded.calls) {
    const auto known = services.find(op);
    if (known == services.end()) {
      composite.unknown = fmt::format("it calls {}, which was defined only while it ran", op);
      continue;
    }
    const Service service = known->second;
    if (service == Service::Composite && op != name) composite.composites.push_back(op);
    if (const auto host = recorded.host.find(op); host != recorded.host.end()) {
      composite.needs.push_back({op, State::Host, through, {host->second.begin(), host->second.end()}});
    } else if (service != Service::Composite) {
      const State state = service == Service::Missing       ? State::Missing
                          : service == Service::Fallback    ? State::Fallback
                          : service == Service::Conditional ? State::Conditional
                                                            : State::Served;
      composite.needs.push_back({op, state, through, {}, recorded.only_complex.contains(op)});
    }
  }
  composite.state = composite.unknown.empty() ? State::Served : State::Unknown;
  for (const Coverage::Need& need : composite.needs) composite.state = std::max(composite.state, need.state);
  return composite;
}

void sort_names(std::vector<std::string>& names) {
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
}

void add_needs(Coverage& coverage, const std::unordered_set<std::string_view>& asked) {
  for (const Coverage::Composite& composite : coverage.followed) {
    for (const Coverage::Need& need : composite.needs) {
      if (need.state == State::Served) continue;
      (need.state == State::Missing    ? coverage.missing
       : need.state == State::Fallback ? coverage.fallback
       : need.state == State::Host     ? coverage.host
                                       : coverage.conditional)
          .push_back(need.op);
      if (!asked.contains(need.op)) coverage.reached.push_back(need.op);
    }
  }
  for (auto* names :
       {&coverage.missing, &coverage.fallback, &coverage.host, &coverage.conditional, &coverage.reached})
    sort_names(*names);
}

void follow_composites(const Snapshot& snapshot, Coverage& coverage) {
  const auto give_up = [&](const char* why) {
    for (const std::string& name : coverage.composite)
      coverage.followed.push_back({.name = name, .state = State::Unknown, .unknown = why});
  };
  const Snapshot live = take_snapshot();
  if (!is_part_of(snapshot, live, coverage.key)) {
    give_up("only the live registry's kernels can be run, with the backend's plugin loaded");
    return;
  }
  const KeyIndex index(live);
  if (!is_dense_backend(index, coverage.key)) {
    give_up("composites are followed on backends, and not on layouts or layers");
    return;
  }
  const std::size_t id = *index.resolver().id(coverage.key);
  Services services;
  BackendToFollow backend{coverage.key};
  // A few operators get more calls each, for their rare branches, in about the same time.
  backend.calls_without_news = std::clamp<std::size_t>(16384 / coverage.composite.size(), 48, 1024);
  for (const Snapshot::Operator& op : live.operators) {
    if (!op.schema) continue;
    services[op.name] = service_of(op, index, id);
    if (services[op.name] == Service::Composite) backend.composites.insert(op.name);
  }
  const std::vector<CompositeCalls> recorded = record_composites(backend, coverage.composite);
  for (std::size_t i = 0; i < recorded.size(); ++i)
    coverage.followed.push_back(summarised(coverage.composite[i], recorded[i], services));
}

template <class Wanted>
Coverage coverage_of(const Snapshot& snapshot, const std::string& key, const Wanted& wanted) {
  check_declared(snapshot.key_space, {&key, 1});
  const KeyIndex index(snapshot);
  const std::size_t id = *index.resolver().id(key);
  if (id >= index.key_count()) {
    detail::fail<LookupError>("{} is an alias, and coverage is of one runtime key, such as {}",
                              detail::terminal_safe(key),
                              detail::terminal_safe(joined(index.alias(id).covers, 3)));
  }
  Coverage coverage{.key = key};
  std::unordered_set<std::string_view> asked;
  for (const Snapshot::Operator& op : snapshot.operators) {
    if (!op.schema || !wanted(op)) continue;
    asked.insert(op.name);
    switch (service_of(op, index, id)) {
      case Service::Conditional: coverage.conditional.push_back(op.name); [[fallthrough]];
      case Service::Native: coverage.native.push_back(op.name); break;
      case Service::Composite: coverage.composite.push_back(op.name); break;
      case Service::Fallback: coverage.fallback.push_back(op.name); break;
      case Service::Missing: coverage.missing.push_back(op.name); break;
    }
  }
  if (coverage.composite.empty()) return coverage;
  follow_composites(snapshot, coverage);
  add_needs(coverage, asked);
  return coverage;
}

}  // namespace
}  // namespace opyard::inspect

namespace opyard {

Coverage coverage(const Snapshot& snapshot, const std::string& key) {
  return inspect::coverage_of(snapshot, key, [](const Snapshot::Operator&) { return true; });
}

Coverage coverage(const Snapshot& snapshot, const std::string& key, const std::vector<std::string>& ops) {
  const inspect::NameFinder finder(snapshot);
  std::unordered_set<const Snapshot::Operator*> wanted;
  std::vector<std::string> undefined;
  for (const std::string& name : ops) {
    const auto found = finder.find(name);
    wanted.insert(found.begin(), found.end());
    if (std::ranges::none_of(found, [](const auto* op) { return op->schema.has_value(); }))
      undefined.push_back(name);
  }
  inspect::sort_names(undefined);
  Coverage result = inspect::coverage_of(snapshot, key, [&](const auto& op) { return wanted.contains(&op); });
  result.undefined = std::move(undefined);
  return result;
}

}  // namespace opyard
