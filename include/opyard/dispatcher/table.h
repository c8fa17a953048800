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

/// One backend's part of a table, in one cache line.
struct Column {
  static constexpr unsigned first_bit = 8;

  std::uint64_t keep;                  ///< Every bit but those of the keys that fall through.
  std::uint8_t entry[64 - first_bit];  ///< For each functionality bit, its index among the kernels.
};

struct OperatorSlot;

/// What a running kernel may ask of a table. Dispatch reads none of it.
struct TableFacts {
  const OperatorSlot* slot = nullptr;  ///< Null for a table that several operators share.
  /// The backends that have more than one kernel, and the layers and layouts that have any but a fallback.
  std::uint64_t overridden_keys = ~std::uint64_t{0};
};

/// The first cache line of one allocation, in which the kernels, columns and facts follow. Kernel 0 throws.
struct Table {
  static constexpr std::size_t header_bytes = 64;
  static constexpr std::size_t column_unit = 32;

  /// The fast path, for the call where overhead matters most: dense CPU tensors and no layer. A call with
  /// exactly these keys can run `fast_kernel` unboxed, with nothing else to do. Otherwise no call has them.
  std::uint64_t fast_keys;
  KernelEntry fast_kernel;  ///< The kernel for dense CPU tensors, even if it is boxed or the operator writes.
  /// For each backend, from `this`, in column units. Backends that resolve alike share a column.
  std::uint8_t column_offset[max_backends];
  std::uint8_t facts_offset;  ///< Likewise.

  const TableFacts& facts() const noexcept {
    const auto* start = reinterpret_cast<const std::byte*>(this);
    return *reinterpret_cast<const TableFacts*>(start + (facts_offset * column_unit));
  }

  /// The kernel for `keys`, from which it drops those that fall through.
  const KernelEntry& find(std::uint64_t& keys) const noexcept {
    const auto* start = reinterpret_cast<const std::byte*>(this);
    const unsigned backend = (keys & backend_bits) > 1 ? highest_bit(keys & backend_bits) : 0;
    const auto& column = *reinterpret_cast<const Column*>(start + (column_offset[backend] * column_unit));
    keys &= column.keep;
    const std::size_t index =
        column.entry[highest_bit(keys | (1U << Column::first_bit)) - std::size_t{Column::first_bit}];
    return reinterpret_cast<const KernelEntry*>(start + header_bytes)[index];
  }
};

/// One name with one schema. It is never freed, so a handle is just a pointer to it. While that schema is
/// not defined, every kernel in its table throws.
struct OperatorSlot {
  std::atomic<const Table*> table{nullptr};
  const std::uint32_t* tags = nullptr;  ///< For each argument, then each result, the tags that plainly fit.
  std::uint16_t argument_count = 0;
  std::uint16_t result_count = 0;
  bool writes = false;                     ///< The schema has a `!`.
  const std::int16_t* returned = nullptr;  ///< For each result, the written argument that it is, or -1.
};

}  // namespace detail
}  // namespace opyard
