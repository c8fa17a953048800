#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <opyard/base/export.h>
#include <opyard/keys/key_space.h>

namespace opyard::detail {

/// Where one entry of an operator's table comes from.
struct Resolution {
  enum class Rule : std::uint8_t { Kernel, Alias, Ambiguous, Fallback, Missing };

  Rule rule = Rule::Missing;
  std::size_t source = 0;  ///< The id of the key or alias whose kernel or fallback runs.
};

/// What an operator has at one key or alias.
enum class Presence : std::uint8_t { None, Conditional, Unconditional };

/// Counts one more kernel, which may have a predicate.
inline void add_kernel(Presence& presence, bool is_conditional) {
  presence = std::max(presence, is_conditional ? Presence::Conditional : Presence::Unconditional);
}

/// The resolution rule, as a pure function over a key space. Live tables and printed ones both come from
/// it. Runtime keys have the ids 0, 1, ... in their order, and the aliases follow.
class OPYARD_API Resolver {
 public:
  /// Throws Error for a name that is repeated, or that is mentioned but not declared.
  explicit Resolver(const KeySpace& space);

  /// The number of ids.
  std::size_t size() const noexcept { return ids_.size(); }
  std::optional<std::size_t> id(std::string_view name) const;

  /// `kernels` says for each id what the operator has there.
  Resolution resolve(std::size_t key, std::span<const Presence> kernels, bool has_fallback) const;

  /// The keys whose kernels displace the outcome of `resolve` at `key`, in the calls that they take.
  std::vector<std::size_t> rivals(std::size_t key, Resolution outcome,
                                  std::span<const Presence> kernels) const;

 private:
  struct KeyRules {
    std::vector<std::size_t> covered_by;
    std::vector<std::size_t> over;
    std::vector<std::size_t> per_call;
    bool shared = false;
  };
  struct Named {
    std::string name;
    std::size_t id;
  };

  std::vector<Named> ids_;  // Sorted by name.
  std::vector<KeyRules> keys_;
  std::vector<std::vector<std::size_t>> yields_to_;  // For each alias.
};

}  // namespace opyard::detail
