#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <opyard/detail/key_bits.h>
#include <opyard/detail/resolution.h>
#include <opyard/keys/key.h>

namespace opyard::detail {

/// Which bits are in service.
struct KeyChoice {
  std::uint64_t active = built_in_bits;
  /// The backends and layouts that CompositeExplicitAutograd covers. A key needs both of its bits here.
  std::uint64_t explicit_composites = built_in_bits;
};

/// opyard's own key space, flattened for the resolver, with the way back from its ids to bits.
class LiveKeys {
 public:
  explicit LiveKeys(KeyChoice choice);

  const KeySpace& space() const noexcept { return space_; }
  const Resolver& resolver() const noexcept { return resolver_; }

  /// The id of a key or alias that is in service.
  std::optional<std::size_t> id(Key key) const noexcept;
  Key key(std::size_t id) const noexcept { return keys_[id]; }
  /// The bits of the runtime key with this id.
  std::uint64_t bits(std::size_t id) const noexcept { return KeyAccess::info(keys_[id])->bits; }

 private:
  std::vector<Key> keys_;  // By id.
  KeySpace space_;
  Resolver resolver_;
};

}  // namespace opyard::detail
