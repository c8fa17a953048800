#pragma once

// Which name has which bit. Live tensors and threads hold these bits, so a bit belongs to its name for the
// life of the process. Whether the key is in service is the registry's business. All of this is thread-safe.

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <opyard/keys/key.h>

namespace opyard::detail {

inline constexpr unsigned cpu_bit = 0;
inline constexpr unsigned cuda_bit = 1;
inline constexpr unsigned meta_bit = 2;
// At least eight bits are free on either side of each of these.
inline constexpr unsigned autograd_bit = 36;
inline constexpr unsigned tracer_bit = 46;
inline constexpr unsigned profiler_bit = 55;

constexpr std::uint64_t bit_at(unsigned position) { return std::uint64_t{1} << position; }

inline constexpr std::uint64_t built_in_bits = bit_at(cpu_bit) | bit_at(cuda_bit) | bit_at(meta_bit) |
                                               bit_at(dense_bit) | bit_at(autograd_bit) | bit_at(tracer_bit) |
                                               bit_at(profiler_bit);

inline constexpr std::string_view composite_explicit = "CompositeExplicitAutograd";
inline constexpr std::string_view composite_implicit = "CompositeImplicitAutograd";
inline constexpr std::string_view autograd_alias = "Autograd";

struct KeyInfo {
  std::string name;
  std::atomic<std::uint64_t> bits{0};  ///< 0 until it exists, and for the composite aliases.
};

bool is_alias(Key key);

/// Whether this functionality has a key for each backend, as layouts and Autograd do.
constexpr bool is_per_backend(unsigned functionality) {
  return functionality < first_layer_bit || functionality == autograd_bit;
}

/// The key for a functionality on a backend. Both bits must have names.
Key runtime_key(unsigned functionality, unsigned backend);

/// The key that a call with these bits goes to; none if they hold no functionality.
std::optional<Key> highest_key(std::uint64_t bits);

/// The name of a backend, layout or layer; empty for a free bit.
std::string bit_name(unsigned position);

// These give the name's bit, taking a free one the first time. They throw RegistrationError when none is
// left, or when the name, or a key that follows from it, means something else already.
unsigned reserve_backend(std::string_view name);
unsigned reserve_layout(std::string_view name);
unsigned reserve_layer(std::string_view name, Key neighbour, bool above);

}  // namespace opyard::detail
