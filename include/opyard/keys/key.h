#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <opyard/base/export.h>

namespace opyard {

class Key;
class KeySet;

/// The key with this name, such as "CPU", "AutogradCUDA", "Tracer" or "CompositeImplicitAutograd". It need
/// not exist yet: a kernel registered at it waits until a plugin adds it. Throws ArgumentError for a name
/// that is no identifier. Thread-safe.
OPYARD_API Key key(std::string_view name);

namespace detail {

struct KeyInfo;

// A key set's bits, from the lowest priority up: backends (CPU first), layouts (Dense first), then layers,
// Autograd among them. A key such as AutogradCUDA is two bits, one of them a backend's.
inline constexpr unsigned max_backends = 22;
inline constexpr unsigned max_layouts = 6;
inline constexpr unsigned dense_bit = max_backends;
inline constexpr unsigned first_layer_bit = dense_bit + max_layouts;
inline constexpr std::uint64_t backend_bits = (std::uint64_t{1} << dense_bit) - 1;
inline constexpr std::uint64_t layer_bits = ~std::uint64_t{0} << first_layer_bit;
inline constexpr std::uint64_t layout_bits = ~(backend_bits | layer_bits);

/// The position of the highest bit of a number that is not zero. The instruction is slow on AMD's processors,
/// so calls test for their usual cases first.
constexpr unsigned highest_bit(std::uint64_t bits) noexcept { return 63U ^ __builtin_clzll(bits); }

/// The keys of a dense tensor on this backend.
constexpr std::uint64_t dense_keys(unsigned backend) noexcept {
  return (std::uint64_t{1} << dense_bit) | (std::uint64_t{1} << backend);
}

/// The way between keys and their representation, for opyard's own use.
struct KeyAccess;

}  // namespace detail

/// The name of a dispatch key or of an alias. Cheap to copy, and valid for the life of the process.
class OPYARD_API Key {
 public:
  std::string_view name() const noexcept;
  bool operator==(const Key&) const = default;

 private:
  friend struct detail::KeyAccess;
  explicit Key(const detail::KeyInfo* info) noexcept : info_(info) {}

  const detail::KeyInfo* info_;
};

/// The keys of a tensor or of a call: backends, and what is to be done on them.
class OPYARD_API KeySet {
 public:
  constexpr KeySet() = default;
  /// "Autograd" stands for every backend's autograd key. Throws LookupError for the composite aliases, and
  /// for a key that does not exist.
  KeySet(Key key);

  /// Throws like the constructor.
  bool has(Key key) const {
    const std::uint64_t wanted = KeySet(key).bits_;
    return (bits_ & wanted) == wanted;
  }

  /// Without its highest layer: what a layer's kernel redispatches with. There is nothing below a layout.
  constexpr KeySet below() const noexcept {
    const std::uint64_t layers = bits_ & detail::layer_bits;
    if (OPYARD_UNLIKELY(layers == 0)) return KeySet(bits_ & detail::backend_bits);
    if (OPYARD_UNLIKELY((layers & (layers - 1)) != 0))
      return KeySet(bits_ ^ (std::uint64_t{1} << detail::highest_bit(layers)));
    return KeySet(bits_ ^ layers);
  }

  /// From the highest key down: "Tracer, AutogradCPU, CPU".
  std::string to_string() const;

  constexpr KeySet operator|(KeySet other) const noexcept { return KeySet(bits_ | other.bits_); }
  constexpr bool operator==(const KeySet&) const = default;

 private:
  friend struct detail::KeyAccess;
  constexpr explicit KeySet(std::uint64_t bits) noexcept : bits_(bits) {}

  std::uint64_t bits_ = 0;
};

inline KeySet operator|(Key a, Key b) { return KeySet(a) | b; }

struct detail::KeyAccess {
  static constexpr std::uint64_t bits(KeySet keys) noexcept { return keys.bits_; }
  static constexpr KeySet set(std::uint64_t bits) noexcept { return KeySet(bits); }
  static const KeyInfo* info(Key key) noexcept { return key.info_; }
  static Key key(const KeyInfo* info) noexcept { return Key(info); }
};

}  // namespace opyard
