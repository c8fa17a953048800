#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <opyard/registry/snapshot.h>

namespace opyard::inspect {

/// Finds a snapshot's operators by the names that people write: "aten::add.Tensor", "add.Tensor", "add",
/// "relu.default" or "torch.ops.aten.add.Tensor". With no namespace, aten is preferred. The snapshot must
/// outlive it.
class NameFinder {
 public:
  explicit NameFinder(const Snapshot& snapshot);
  explicit NameFinder(Snapshot&&) = delete;

  /// The overload that is named, or else all of them.
  std::vector<const Snapshot::Operator*> overloads(std::string_view name) const;
  /// Likewise, but where there is an overload with no name, a name with no overload means that one.
  std::vector<const Snapshot::Operator*> find(std::string_view name) const;
  /// Throws LookupError unless `find` gives just one.
  const Snapshot::Operator& find_one(std::string_view name) const;

 private:
  const Snapshot* snapshot_;
  std::unordered_map<std::string_view, std::vector<const Snapshot::Operator*>> by_spelling_;
};

/// Throws LookupError, with the nearest names, for one that is neither a runtime key nor an alias.
void check_declared(const KeySpace& space, std::span<const std::string> keys);

/// Drops the operators that match none of `patterns`, unless there are no patterns. A pattern is a glob, and
/// may leave out the namespace and the overload: `add` matches `aten::add.Tensor`. Throws LookupError, with
/// the nearest names, for a pattern that matches nothing.
OPYARD_API void keep_matching_operators(Snapshot& snapshot, std::span<const std::string> patterns);

/// Drops the operators that lack any of `tags`. Throws LookupError, with the nearest names, for a tag that
/// none has.
OPYARD_API void keep_tagged_operators(Snapshot& snapshot, std::span<const std::string> tags);

/// Drops the kernels and fallbacks at other keys, and then the operators with no kernel, unless there are no
/// `keys`. Throws LookupError for a key that is not declared and that nothing is registered at.
void keep_registrations_at(Snapshot& snapshot, std::span<const std::string> keys);

/// For each runtime key, whether `keys` names it or an alias that covers it; all, if there are no `keys`.
/// Throws LookupError for a key that is not declared.
std::vector<bool> select_runtime_keys(const KeySpace& space, std::span<const std::string> keys);

}  // namespace opyard::inspect
