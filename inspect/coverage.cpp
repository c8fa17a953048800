// Sorting operators by how one key serves them, and printing that.

#include <algorithm>
#include <array>
#include <unordered_set>

#include <opyard/detail/fail.h>
#include <opyard/detail/terminal_safe.h>

#include "inspect/key_index.h"
#include "inspect/page.h"
#include "inspect/selection.h"
#include "inspect/snapshot_writer.h"
#include "inspect/text_table.h"

namespace opyard::inspect {
namespace {

std::vector<std::string>& group_for(const TableEntry& entry, bool is_backend, Coverage& coverage) {
  if (entry.kernel == nullptr || (is_backend && entry.kernel->fallthrough)) return coverage.missing;
  if (entry.rule == TableEntry::Rule::Fallback) return coverage.fallback;
  const bool is_own = entry.rule == TableEntry::Rule::Kernel || entry.kernel->key == autograd_alias;
  return is_own ? coverage.native : coverage.composite;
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
  for (const Snapshot::Operator& op : snapshot.operators) {
    if (op.schema && wanted(op))
      group_for(index.table(op)[id], index.facts(id).is_backend, coverage).push_back(op.name);
  }
  return coverage;
}

struct Group {
  std::string_view name;
  std::vector<std::string> Coverage::* members;
  Style style;
};

// The worst come last, where a long answer leaves them on the screen.
constexpr auto groups = std::to_array<Group>({
    {"native", &Coverage::native, Style::Green},
    {"composite", &Coverage::composite, Style::Cyan},
    {"fallback", &Coverage::fallback, Style::Yellow},
    {"missing", &Coverage::missing, Style::Red},
    {"undefined", &Coverage::undefined, Style::Red},
});

std::string text_of(const Coverage& coverage, bool color) {
  TextTable table(color);
  std::size_t total = 0;
  std::vector<std::string> counts;
  for (const Group& group : groups) {
    const std::vector<std::string>& names = coverage.*group.members;
    total += names.size();
    if (!names.empty() || group.members != &Coverage::undefined)
      counts.push_back(fmt::format("{} {}", names.size(), group.name));
    if (names.empty()) continue;
    table.add_line(counts.back(), group.style);
    table.add_names("", names, Style::Plain);
  }
  table.add_line(fmt::format("{}, {}: {}", coverage.key, counted(total, "operator"), joined(counts)),
                 Style::Bold);
  return table.str();
}

std::string json_of(const Coverage& coverage) {
  JsonObject object;
  object.text("key", coverage.key);
  for (const Group& group : groups)
    object.json(group.name, json_lines("  ", coverage.*group.members, json_string));
  return object.str();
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
  std::ranges::sort(undefined);
  undefined.erase(std::ranges::unique(undefined).begin(), undefined.end());
  Coverage result = inspect::coverage_of(snapshot, key, [&](const auto& op) { return wanted.contains(&op); });
  result.undefined = std::move(undefined);
  return result;
}

std::string render(const Coverage& coverage, ViewOptions options) {
  return inspect::in_format("coverage", coverage, options, inspect::text_of, inspect::json_of);
}

}  // namespace opyard
