#pragma once

// A small number for each combination of dtypes and shapes, found in a few nanoseconds.

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>

#include <opyard/tensor/tensor_impl.h>

namespace opyard::detail {

/// A cell holds the sizes with the same first bits, and so is a sixteenth of a doubling wide.
inline constexpr unsigned cell_bits = 4;

/// Of the dtypes, ranks and sizes of some tensors, or with `by_cell` of the sizes' cells. It stands for them:
/// all of its 64 bits are compared.
template <bool by_cell>
class ShapeHash {
 public:
  /// It is a polynomial in the sizes, of which a step is two instructions. The dtype and the rank are
  /// multiplied on the side, to keep that chain short.
  void add(const TensorImpl& tensor) noexcept {
    const std::uint64_t kind = ((static_cast<std::uint64_t>(tensor.dtype) << 8U) + tensor.ndim) * kind_factor;
    sum_ = (sum_ * factor) + (kind + (OPYARD_UNLIKELY(tensor.ndim == 0) ? 0 : word_for(tensor.dims[0])));
    for (std::size_t dim = 1; dim < tensor.ndim; ++dim) sum_ = (sum_ * factor) + word_for(tensor.dims[dim]);
  }

  /// Its high bits are spread evenly, even for evenly spaced sizes.
  std::uint64_t value() const noexcept { return (sum_ ^ (sum_ >> 32U)) * factor; }

 private:
  static constexpr std::uint64_t factor = 0x9e3779b97f4a7c15;
  static constexpr std::uint64_t kind_factor = 0xc2b2ae3d27d4eb4f;

  static std::uint64_t word_for(std::int64_t size) noexcept {
    return by_cell ? std::bit_cast<std::uint64_t>(static_cast<double>(size)) >> (52 - cell_bits) : size;
  }

  std::uint64_t sum_ = 1;
};

/// Any thread may use it, with no lock. Its accesses are relaxed: an entry is whole in itself, and a lost one
/// is only worked out again.
class ShapeCache {
 public:
  static constexpr std::uint64_t max_answer = 0xff;
  /// With more entries than this, many sets overflow.
  static constexpr std::size_t comfortable_size = 1536;

  /// More than `max_answer` if there is none.
  std::uint64_t find(std::uint64_t hash) const noexcept {
    // Only the entry for this hash leaves a small number, and the least is found with no branch to
    // mispredict.
    std::uint64_t least = UINT64_MAX;
#pragma GCC unroll 4
    for (const auto& entry : sets_[hash >> (64 - set_bits)].entries)
      least = std::min(least, entry.load(std::memory_order_relaxed) ^ (hash << 8U));
    return least;
  }

  bool has_room_for(std::uint64_t hash) const noexcept {
    return sets_[hash >> (64 - set_bits)].entries[3].load(std::memory_order_relaxed) == 0;
  }

  /// Without room, it drops the oldest of its set.
  void add(std::uint64_t hash, std::uint64_t answer) noexcept {
    std::uint64_t moved = (hash << 8U) | answer;
    for (auto& entry : sets_[hash >> (64 - set_bits)].entries)
      moved = entry.exchange(moved, std::memory_order_relaxed);
  }

 private:
  /// Each entry is a hash without its high byte, which the set's index implies, and then the answer.
  struct alignas(32) Set {
    std::atomic<std::uint64_t> entries[4];
  };
  static constexpr unsigned set_bits = 10;

  Set sets_[1U << set_bits] = {};
};

}  // namespace opyard::detail
