#pragma once

#include <span>
#include <string>
#include <vector>

#include <opyard/registry/snapshot.h>

namespace opyard::tools {

/// Drops the operators that match none of `patterns`, unless there are no patterns. A pattern is a glob, and
/// may leave out the namespace and the overload: `add` matches `aten::add.Tensor`. Throws LookupError, with
/// the nearest names, for a pattern that matches nothing.
void keep_matching_operators(Snapshot& snapshot, std::span<const std::string> patterns);

/// Drops the kernels and fallbacks at other keys, and then the operators with no kernel, unless there are no
/// `keys`. Throws LookupError for a key that is not declared and that nothing is registered at.
void keep_registrations_at(Snapshot& snapshot, std::span<const std::string> keys);

/// For each runtime key, whether `keys` names it or an alias that covers it; all, if there are no `keys`.
/// Throws LookupError for a key that is not declared.
std::vector<bool> select_runtime_keys(const KeySpace& space, std::span<const std::string> keys);

}  // namespace opyard::tools
