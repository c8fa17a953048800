#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>

#include "inspect/key_index.h"
#include "inspect/report.h"
#include "inspect/schema_change.h"

namespace opyard::inspect {
namespace {

using Kernels = std::span<const Snapshot::Kernel>;

std::string_view file_and_line(std::string_view text) { return text.substr(text.rfind('/') + 1); }

/// Folders do not count, or two installs of one PyTorch would differ in every kernel.
auto identity(const Snapshot::Kernel& kernel) {
  std::string_view name = kernel.debug;
  if (name.starts_with(unnamed)) name = file_and_line(name.substr(unnamed.size()));
  return std::tuple(std::string_view(kernel.key), name, std::string_view(kernel.owner),
                    file_and_line(kernel.location), kernel.priority, kernel.conditional, kernel.fallthrough,
                    kernel.boxed, kernel.unboxed);
}

/// For each of `kernels`, whether `others` lacks it. Two that are alike need two there.
std::vector<bool> absent_from(Kernels kernels, Kernels others) {
  std::map<decltype(identity(others.front())), int> left;
  for (const Snapshot::Kernel& other : others) ++left[identity(other)];
  std::vector<bool> absent(kernels.size());
  // From the bottom of each stack, where the older one is.
  for (std::size_t i = kernels.size(); i-- > 0;) absent[i] = left[identity(kernels[i])]-- <= 0;
  return absent;
}

std::vector<Diff::KernelChange> kernel_changes(Kernels before, Kernels after) {
  std::vector<Diff::KernelChange> changes;
  const std::vector<bool> added = absent_from(after, before);
  std::unordered_map<std::string_view, const Snapshot::Kernel*> kept_beneath;
  for (std::size_t i = after.size(); i-- > 0;) {
    const Snapshot::Kernel*& kept = kept_beneath[after[i].key];
    if (added[i]) {
      changes.push_back({true, after[i], kept != nullptr ? std::optional(*kept) : std::nullopt});
    } else {
      kept = &after[i];
    }
  }
  const std::vector<bool> removed = absent_from(before, after);
  for (std::size_t i = before.size(); i-- > 0;) {
    if (removed[i]) changes.push_back({false, before[i], std::nullopt});
  }
  std::ranges::reverse(changes);
  return changes;
}

bool same_outcome(const TableEntry& a, const TableEntry& b) {
  if (a.label != b.label) return false;
  return a.kernel == b.kernel ||
         (a.kernel != nullptr && b.kernel != nullptr && identity(*a.kernel) == identity(*b.kernel));
}

/// With no kernel added or removed, whether the change is that two at one key have changed places.
bool is_reordering(const Diff::EntryChange& change) {
  const auto& [keys, before, after] = change;
  return before.kernel && after.kernel && before.label == after.label && after.label != "backend fallback" &&
         before.kernel->key == after.kernel->key;
}

class Differ {
 public:
  Differ(const Snapshot& before, const Snapshot& after) : before_(before), after_(after) {
    for (std::size_t key = 0; key < after_.key_count(); ++key)
      keys_.push_back({runtime_id(before_, after_.name(key)), key});
    for (std::size_t key = 0; key < before_.key_count(); ++key) {
      if (!runtime_id(after_, before_.name(key))) keys_.push_back({key, std::nullopt});
    }
  }

  void add_key_changes(Diff& diff) const {
    for (const auto& [old_id, new_id] : keys_) {
      if (!old_id) diff.added_keys.push_back(after_.name(*new_id));
      if (!new_id) diff.removed_keys.push_back(before_.name(*old_id));
    }
  }

  /// Either may be null.
  std::optional<Diff::Operator> compare(const Snapshot::Operator* before, const Snapshot::Operator* after) {
    const Snapshot::Operator nothing;
    const Snapshot::Operator& old = before != nullptr ? *before : nothing;
    const Snapshot::Operator& now = after != nullptr ? *after : nothing;
    Diff::Operator op{.name = after != nullptr ? now.name : old.name,
                      .old_schema = old.schema,
                      .new_schema = now.schema,
                      .kernels = kernel_changes(old.kernels, now.kernels)};
    if (old.schema)
      op.breaks = now.schema ? why_callers_break(*old.schema, *now.schema) : "it is no longer defined";
    if (before == nullptr || after == nullptr) {
      op.change = before == nullptr ? Diff::Change::Added : Diff::Change::Removed;
      return op;
    }
    op.entries = entry_changes(old, now);
    if (op.kernels.empty() && old.schema == now.schema) {
      if (op.entries.empty()) return std::nullopt;
      if (std::ranges::none_of(op.entries, is_reordering)) op.change = Diff::Change::Affected;
    }
    return op;
  }

 private:
  /// One key's ids in the two snapshots.
  struct KeyPair {
    std::optional<std::size_t> before;
    std::optional<std::size_t> after;
  };

  static std::optional<std::size_t> runtime_id(const KeyIndex& index, std::string_view key) {
    return index.kind_of(key) == KeyIndex::Kind::Runtime ? index.resolver().id(key) : std::nullopt;
  }

  Diff::Entry owned(const TableEntry& entry) {
    auto& copy = copies_[entry.kernel];
    if (!copy && entry.kernel != nullptr) copy = std::make_shared<const Snapshot::Kernel>(*entry.kernel);
    return {std::string(entry.label), copy};
  }

  std::vector<Diff::EntryChange> entry_changes(const Snapshot::Operator& old, const Snapshot::Operator& now) {
    const std::vector<TableEntry> old_table = before_.table(old);
    const std::vector<TableEntry> new_table = after_.table(now);
    const TableEntry no_key{.label = "missing"};
    std::vector<Diff::EntryChange> changes;
    // Keys that change alike share a change.
    std::map<std::tuple<TableEntry::Rule, const void*, TableEntry::Rule, const void*>, std::size_t> known;
    for (const auto& [old_id, new_id] : keys_) {
      const TableEntry& from = old_id ? old_table[*old_id] : no_key;
      const TableEntry& to = new_id ? new_table[*new_id] : no_key;
      if (same_outcome(from, to)) continue;
      const auto [place, is_new] =
          known.try_emplace({from.rule, from.kernel, to.rule, to.kernel}, changes.size());
      if (is_new) changes.push_back({{}, owned(from), owned(to)});
      changes[place->second].keys.emplace_back(new_id ? to.key : from.key);
    }
    return changes;
  }

  KeyIndex before_;
  KeyIndex after_;
  std::vector<KeyPair> keys_;
  std::unordered_map<const Snapshot::Kernel*, std::shared_ptr<const Snapshot::Kernel>> copies_;
};

}  // namespace
}  // namespace opyard::inspect

opyard::Diff opyard::diff_snapshots(const Snapshot& before, const Snapshot& after) {
  inspect::Differ differ(before, after);
  Diff diff{.fallbacks = inspect::kernel_changes(before.fallbacks, after.fallbacks)};
  differ.add_key_changes(diff);

  std::map<std::string_view, std::pair<const Snapshot::Operator*, const Snapshot::Operator*>> versions;
  for (const Snapshot::Operator& op : before.operators) versions[op.name].first = &op;
  for (const Snapshot::Operator& op : after.operators) versions[op.name].second = &op;
  for (const auto& [name, pair] : versions) {
    if (auto op = differ.compare(pair.first, pair.second)) diff.operators.push_back(std::move(*op));
  }
  return diff;
}
