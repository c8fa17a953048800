#include "inspect/selection.h"

#include <algorithm>
#include <functional>
#include <string_view>
#include <unordered_set>

#include <opyard/detail/fail.h>
#include <opyard/detail/name_pattern.h>
#include <opyard/detail/suggest.h>
#include <opyard/detail/terminal_safe.h>

#include "inspect/report.h"

namespace opyard::inspect {
namespace {

using detail::fail;
using detail::matches_pattern;
using detail::spellings_of;

constexpr std::size_t max_matches = 6;

[[noreturn]] void fail_no_match(const Snapshot& snapshot, const std::string& pattern) {
  std::vector<std::string_view> names;
  for (const Snapshot::Operator& op : snapshot.operators) {
    const auto spellings = spellings_of(op.name);
    names.insert(names.end(), spellings.begin(), spellings.end());
  }
  std::string advice = detail::did_you_mean(pattern, names);
  if (advice.empty()) advice = detail::did_you_mean(detail::from_python_name(pattern), names);
  fail<LookupError>("no operator matches '{}'.{}", detail::terminal_safe(pattern),
                    detail::terminal_safe(advice));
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
    fail<LookupError>("there is no key '{}'.{}", detail::terminal_safe(key),
                      advice.empty() ? " The command 'keys' lists them." : detail::terminal_safe(advice));
  }
}

}  // namespace

NameFinder::NameFinder(const Snapshot& snapshot) : snapshot_(&snapshot) {
  for (const Snapshot::Operator& op : snapshot.operators) {
    for (const std::string_view spelling : spellings_of(op.name)) {
      auto& ops = by_spelling_[spelling];
      if (ops.empty() || ops.back() != &op) ops.push_back(&op);
    }
  }
}

std::vector<const Snapshot::Operator*> NameFinder::overloads(std::string_view name) const {
  constexpr std::string_view no_overload = ".default";
  name = detail::without_python_prefix(name);
  const bool is_default = name.ends_with(no_overload);
  if (is_default) name.remove_suffix(no_overload.size());

  auto found = by_spelling_.find(name);
  if (found == by_spelling_.end()) found = by_spelling_.find(detail::from_python_name(name));
  if (found == by_spelling_.end()) return {};

  auto ops = found->second;
  const auto keep_if_any = [&](const auto& wanted) {
    if (std::ranges::any_of(ops, wanted)) std::erase_if(ops, std::not_fn(wanted));
  };
  keep_if_any([](const Snapshot::Operator* op) { return op->name.starts_with("aten::"); });
  if (is_default) std::erase_if(ops, [](const auto* op) { return op->name.find('.') != std::string::npos; });
  return ops;
}

std::vector<const Snapshot::Operator*> NameFinder::find(std::string_view name) const {
  auto ops = overloads(name);
  const auto has_overload = [](const Snapshot::Operator* op) {
    return op->name.find('.') != std::string::npos;
  };
  if (!std::ranges::all_of(ops, has_overload)) std::erase_if(ops, has_overload);
  return ops;
}

const Snapshot::Operator& NameFinder::find_one(std::string_view name) const {
  const auto ops = find(name);
  if (ops.empty()) fail_no_match(*snapshot_, std::string(name));
  if (ops.size() == 1) return *ops.front();
  std::vector<std::string> names;
  names.reserve(ops.size());
  for (const Snapshot::Operator* op : ops) names.push_back(op->name);
  fail<LookupError>("'{}' stands for {} operators. Name one of them: {}", detail::terminal_safe(name),
                    ops.size(), detail::terminal_safe(joined(names, max_matches)));
}

void check_declared(const KeySpace& space, std::span<const std::string> keys) {
  check_known(keys, declared_keys(space));
}

void keep_matching_operators(Snapshot& snapshot, std::span<const std::string> patterns) {
  if (patterns.empty()) return;
  for (const std::string& pattern : patterns) {
    if (std::ranges::none_of(snapshot.operators,
                             [&](const auto& op) { return matches_pattern(pattern, op.name); })) {
      fail_no_match(snapshot, pattern);
    }
  }
  std::erase_if(snapshot.operators, [&](const Snapshot::Operator& op) {
    return std::ranges::none_of(
        patterns, [&](const std::string& pattern) { return matches_pattern(pattern, op.name); });
  });
}

void keep_tagged_operators(Snapshot& snapshot, std::span<const std::string> tags) {
  if (tags.empty()) return;
  std::unordered_set<std::string_view> known;
  for (const Snapshot::Operator& op : snapshot.operators) known.insert(op.tags.begin(), op.tags.end());
  for (const std::string& tag : tags) {
    if (known.contains(tag)) continue;
    fail<LookupError>(
        "no operator that was asked for has the tag '{}'.{}", detail::terminal_safe(tag),
        detail::terminal_safe(detail::did_you_mean(tag, std::vector(known.begin(), known.end()))));
  }
  std::erase_if(snapshot.operators, [&](const Snapshot::Operator& op) {
    return std::ranges::any_of(tags,
                               [&](const std::string& tag) { return std::ranges::count(op.tags, tag) == 0; });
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
  check_declared(space, keys);
  std::unordered_set<std::string_view> wanted(keys.begin(), keys.end());
  for (const auto& alias : space.aliases) {
    if (wanted.contains(alias.name)) wanted.insert(alias.covers.begin(), alias.covers.end());
  }
  std::vector<bool> selected;
  selected.reserve(space.keys.size());
  for (const auto& key : space.keys) selected.push_back(keys.empty() || wanted.contains(key.name));
  return selected;
}

}  // namespace opyard::inspect
