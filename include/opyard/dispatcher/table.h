#pragma once

// What a call reads: an operator's slot, and the immutable table that the slot points to.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include <opyard/keys/key.h>
#include <opyard/value/value.h>

namespace opyard {

class BoxedCall;

namespace detail {

using UnboxedFunction = void (*)();  // Cast back to its wire type before the call: see wire.h.
using BoxedFunction = void (*)(void* state, BoxedCall& call);

/// A kernel, ready to run.
struct KernelEntry {
  UnboxedFunction unboxed = nullptr;  ///< Null when it takes boxed calls only.
  void* state = nullptr;
  BoxedFunction boxed = nullptr;
  const KernelEntry* next = nullptr;  ///< The next one down, for a kernel that may pass its call on.
};

/// One back end's part of a table, in one cache line.
struct Column {
  static constexpr unsigned first_bit = 8;

  std::uint64_t keep;                  ///< Every bit but those of the keys that fall through.
  std::uint8_t entry[64 - first_bit];  ///< For each functionality bit, its index among the kernels.
};

/// The header of one allocation, in which the kernels and then the columns follow. Kernel 0 throws.
struct Table {
  std::uint16_t column_offset[max_backends];  ///< From `this`. Back ends that resolve alike share a column.

  const KernelEntry* kernels() const noexcept {
    return reinterpret_cast<const KernelEntry*>(reinterpret_cast<const std::byte*>(this) + 64);
  }

  /// The kernel for `keys`, from which it drops those that fall through.
  const KernelEntry& find(std::uint64_t& keys) const noexcept {
    const unsigned backend = highest_bit((keys & backend_bits) | 1);
    const auto& column =
        *reinterpret_cast<const Column*>(reinterpret_cast<const std::byte*>(this) + column_offset[backend]);
    keys &= column.keep;
    return kernels()[column.entry[highest_bit(keys | (1U << Column::first_bit)) - Column::first_bit]];
  }
};

/// One name with one schema. It is never freed, so a handle is just a pointer to it. While that schema is
/// not defined, every kernel in its table throws.
struct OperatorSlot {
  std::atomic<const Table*> table{nullptr};
  bool writes = false;                     ///< The schema has a `!`.
  const std::int16_t* returned = nullptr;  ///< For each result, the written argument that it is, or -1.
};

}  // namespace detail
}  // namespace opyard
