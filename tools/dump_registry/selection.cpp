#include "tools/dump_registry/selection.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <unordered_set>

#include <opyard/base/suggest.h>

#include "core/base/fail.h"
#include "tools/common/output.h"

namespace opyard::tools {
namespace {

using detail::fail;

/// An operator's name with and without its namespace, and with and without its overload.
std::array<std::string_view, 4> spellings_of(std::string_view name) {
  const std::size_t colons = name.find("::");
  const std::string_view local = colons == std::string_view::npos ? name : name.substr(colons + 2);
  return {name, name.substr(0, name.find('.')), local, local.substr(0, local.find('.'))};
}

bool matches(const std::string& pattern, std::string_view name) {
  constexpr std::string_view no_overload = ".default";
  if (pattern.ends_with(no_overload) && name.find('.') == std::string_view::npos)
    return matches(pattern.substr(0, pattern.size() - no_overload.size()), name);
  return std::ranges::any_of(spellings_of(name), [&](std::string_view spelling) {
    return spelling == pattern || ::fnmatch(pattern.c_str(), std::string(spelling).c_str(), 0) == 0;
  });
}

[[noreturn]] void fail_no_match(const Snapshot& snapshot, const std::string& pattern) {
  std::vector<std::string_view> names;
  for (const Snapshot::Operator& op : snapshot.operators) {
    const auto spellings = spellings_of(op.name);
    names.insert(names.end(), spellings.begin(), spellings.end());
  }
  fail<LookupError>("no operator matches '{}'.{}", terminal_safe(pattern),
                    terminal_safe(detail::did_you_mean(pattern, names)));
}

std::unordered_set<std::string_view> declared_keys(const KeySpace& space) {
  std::unordered_set<std::string_view> names;
  for (const auto& key : space.keys) names.insert(key.name);
  for (const auto& alias : space.aliases) names.insert(alias.name);
  return names;
}

void check_known(std::span<const std::string> keys, const std::unordered_set<std::string_view>& known) {
  for (const std::string& key : keys) {
    if (known.contains(key)) continue;
    const std::string advice = detail::did_you_mean(key, std::vector(known.begin(), known.end()));
    fail<LookupError>("there is no key '{}'.{}", terminal_safe(key),
                      advice.empty() ? " The command 'keys' lists them." : terminal_safe(advice));
  }
}

}  // namespace

void keep_matching_operators(Snapshot& snapshot, std::span<const std::string> patterns) {
  if (patterns.empty()) return;
  for (const std::string& pattern : patterns) {
    if (std::ranges::none_of(snapshot.operators, [&](const auto& op) { return matches(pattern, op.name); })) {
      fail_no_match(snapshot, pattern);
    }
  }
  std::erase_if(snapshot.operators, [&](const Snapshot::Operator& op) {
    return std::ranges::none_of(patterns,
                                [&](const std::string& pattern) { return matches(pattern, op.name); });
  });
}

void keep_registrations_at(Snapshot& snapshot, std::span<const std::string> keys) {
  if (keys.empty()) return;
  auto known = declared_keys(snapshot.key_space);
  for (const auto& fallback : snapshot.fallbacks) known.insert(fallback.key);
  for (const auto& op : snapshot.operators) {
    for (const auto& kernel : op.kernels) known.insert(kernel.key);
  }
  check_known(keys, known);

  const auto elsewhere = [&](const Snapshot::Kernel& kernel) {
    return std::ranges::find(keys, kernel.key) == keys.end();
  };
  std::erase_if(snapshot.fallbacks, elsewhere);
  for (auto& op : snapshot.operators) std::erase_if(op.kernels, elsewhere);
  std::erase_if(snapshot.operators, [](const Snapshot::Operator& op) { return op.kernels.empty(); });
}

std::vector<bool> select_runtime_keys(const KeySpace& space, std::span<const std::string> keys) {
  check_known(keys, declared_keys(space));
  std::unordered_set<std::string_view> wanted(keys.begin(), keys.end());
  for (const auto& alias : space.aliases) {
    if (wanted.contains(alias.name)) wanted.insert(alias.covers.begin(), alias.covers.end());
  }
  std::vector<bool> selected;
  selected.reserve(space.keys.size());
  for (const auto& key : space.keys) selected.push_back(keys.empty() || wanted.contains(key.name));
  return selected;
}

}  // namespace opyard::tools
