#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <opyard/detail/resolution.h>
#include <opyard/registry/snapshot.h>

namespace opyard::inspect {

/// What one runtime key of one operator resolves to. It borrows from the snapshot and the operator.
struct TableEntry {
  using Rule = detail::Resolution::Rule;

  std::string_view key;
  Rule rule = Rule::Missing;
  std::string_view label;  ///< As tables print the rule: "kernel", "math kernel".
  const Snapshot::Kernel* kernel =
      nullptr;                      ///< The kernel or fallback tried first. Null if ambiguous or missing.
  std::vector<std::string> unless;  ///< The keys whose kernels displace it, in the calls that they take.
};

inline constexpr std::string_view autograd_alias = "Autograd";

/// A snapshot's keys and fallbacks, ready to resolve operators. The snapshot must outlive it.
class KeyIndex {
 public:
  /// Throws Error for a key space that contradicts itself.
  explicit KeyIndex(const Snapshot& snapshot);
  explicit KeyIndex(Snapshot&&) = delete;

  enum class Kind : std::uint8_t { Runtime, Alias, Unknown };
  Kind kind_of(std::string_view key) const;

  /// An entry for each runtime key, lowest priority first. `op` need not be one of the snapshot's.
  std::vector<TableEntry> table(const Snapshot::Operator& op) const;

  /// The fallback that is tried first at the runtime key in this position, or null.
  const Snapshot::Kernel* fallback(std::size_t key) const {
    return fallbacks_.at(key).empty() ? nullptr : fallbacks_[key].front();
  }

  // The rest goes by the resolver's ids: the runtime keys in their order, then the aliases.

  const detail::Resolver& resolver() const { return resolver_; }
  std::size_t key_count() const { return space_->keys.size(); }
  const std::string& name(std::size_t id) const;
  const KeySpace::Alias& alias(std::size_t id) const { return space_->aliases.at(id - key_count()); }
  /// As tables print it.
  std::string_view label(detail::Resolution resolution) const;

  /// The kernels at one id, in the order of trying.
  using Stack = std::vector<const Snapshot::Kernel*>;
  /// For each id. Kernels that wait for their key are left out.
  std::vector<Stack> stacks(std::span<const Snapshot::Kernel> kernels) const;
  /// Likewise, as the resolver takes it.
  std::vector<detail::Presence> presence(std::span<const Snapshot::Kernel> kernels) const;
  const Stack& fallbacks(std::size_t key) const { return fallbacks_.at(key); }

  struct KeyFacts {
    std::vector<std::size_t> aliases;  ///< Those that cover it, in order of precedence.
    std::vector<std::size_t> over;
    bool shared = false;
    bool is_autograd = false;
    bool is_backend = false;  ///< Or a layout: nothing is beneath it.
  };
  const KeyFacts& facts(std::size_t key) const { return facts_.at(key); }

 private:
  /// For each id of the resolver, the first of `kernels` there, or null.
  std::vector<const Snapshot::Kernel*> first_at_each_id(std::span<const Snapshot::Kernel> kernels) const;

  const KeySpace* space_;
  detail::Resolver resolver_;
  std::vector<Stack> fallbacks_;
  std::vector<KeyFacts> facts_;
};

}  // namespace opyard::inspect
