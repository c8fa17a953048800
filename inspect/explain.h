#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "inspect/contest.h"

namespace opyard {
class ValueView;
struct Schema;
}  // namespace opyard

namespace opyard::inspect {

/// Changes what the stacks alone would make of the call at the key with this id.
using Amend = std::function<void(std::size_t key, Ruling& ruling)>;

/// For a call whose keys are `keys`, highest first, with nothing after a backend.
Explanation explain_in_order(const KeyIndex& index, const Snapshot::Operator& op,
                             std::vector<Explanation::Source> sources, std::span<const std::string> keys,
                             const Accepts& accepts, const Amend& amend = {});

/// For a call with all the keys of `sources`. Throws LookupError for one that no call can carry.
Explanation explain_sources(const Snapshot& snapshot, const Snapshot::Operator& op,
                            std::vector<Explanation::Source> sources);

/// Each argument that has keys to give, or else the default.
std::vector<Explanation::Source> key_sources(const Schema& schema, std::span<const ValueView> args);

}  // namespace opyard::inspect
