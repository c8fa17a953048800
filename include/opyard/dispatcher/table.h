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

struct OperatorSlot;

using UnboxedFunction = void (*)();  // Cast back to its wire type before the call: see wire.h.
using BoxedFunction = void (*)(void* state, BoxedCall& call);
using PredicateFunction = bool (*)(void* state, const OperatorSlot& slot, std::span<const ValueView> args);

/// A kernel, ready to run.
struct KernelEntry {
  UnboxedFunction unboxed = nullptr;  ///< Null when it takes boxed calls only.
  void* state = nullptr;
  BoxedFunction boxed = nullptr;
  const KernelEntry* next = nullptr;  ///< The next one down, for a kernel that may pass its call on.
};

struct KernelRecord;

/// The state of an entry whose kernel has a predicate or takes a `Next`. It lies in the entry's table.
struct KernelLink {
  PredicateFunction test = nullptr;  ///< Null when the kernel takes every call.
  void* test_state = nullptr;
  BoxedFunction boxed = nullptr;  ///< The kernel's own, like its state.
  void* state = nullptr;
  const OperatorSlot* slot = nullptr;
  const KernelRecord* record = nullptr;
  const KernelEntry* next = nullptr;

  bool accepts(std::span<const ValueView> args) const {
    return test == nullptr || test(test_state, *slot, args);
  }
};

/// One backend's part of a table, in one cache line.
struct Column {
  static constexpr unsigned first_bit = 8;

  std::uint64_t keep;  ///< Every bit but those of the keys that fall through.
  std::uint8_t
      entry[64 - first_bit];  ///< For each functionality bit, its place after the header, in entries.
};

/// What a running kernel may ask of a table. Dispatch reads none of it.
struct TableFacts {
  const OperatorSlot* slot = nullptr;  ///< Null for a table that several operators share.
  /// The backends that have more than one kernel, and the layers and layouts that have any but a fallback.
  std::uint64_t overridden_keys = ~std::uint64_t{0};
};

/// The start of one allocation, in which the columns, kernels and facts follow. The CPU's column
/// is the first.
struct Table {
  static constexpr std::size_t header_bytes = 96;
  static constexpr std::size_t column_unit = 32;
  static constexpr std::uint64_t other_backend_bits = backend_bits & ~dense_keys(0);  ///< All but the CPU's.

  /// The fast path, for the call where overhead matters most: dense CPU tensors and no layer. A call with
  /// exactly these keys can run `fast_kernel` unboxed, with nothing else to do. Otherwise no call has them.
  std::uint64_t fast_keys;
  KernelEntry fast_kernel;  ///< The kernel for dense CPU tensors, even if it is boxed or the operator writes.
  /// For each backend, from `this`, in column units. Backends that resolve alike share a column.
  std::uint8_t column_offset[max_backends];
  std::uint8_t facts_offset;  ///< Likewise.

  /// A second fast path, for dense CPU tensors and one layer: the highest that has a typed kernel here.
  std::uint64_t layer_keys;
  UnboxedFunction layer_unboxed;
  void* layer_state;

  const TableFacts& facts() const noexcept {
    const auto* start = reinterpret_cast<const std::byte*>(this);
    return *reinterpret_cast<const TableFacts*>(start + (facts_offset * column_unit));
  }

  /// The kernel for `keys`, from which it drops those that fall through.
  const KernelEntry& find(std::uint64_t& keys) const noexcept {
    const auto* start = reinterpret_cast<const std::byte*>(this);
    std::size_t offset = header_bytes;
    if (OPYARD_UNLIKELY((keys & other_backend_bits) != 0))
      offset = column_offset[highest_bit(keys & backend_bits)] * column_unit;
    const auto& column = *reinterpret_cast<const Column*>(start + offset);
    keys &= column.keep;
    return reinterpret_cast<const KernelEntry*>(
        start + header_bytes)[column.entry[functionality(keys) - Column::first_bit]];
  }

 private:
  /// The highest functionality bit, or with none a bit whose entry throws.
  static std::size_t functionality(std::uint64_t keys) noexcept {
    // One layer or none is usual, and then `highest_bit` is not needed.
    const std::uint64_t layers = keys & layer_bits;
    if (layers == 0) {
      if ((keys >> dense_bit) == 1) return dense_bit;
    } else if (!OPYARD_UNLIKELY((layers & (layers - 1)) != 0)) {
      return static_cast<unsigned>(__builtin_ctzll(layers));
    }
    return highest_bit(keys | (1U << Column::first_bit));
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
  std::uint32_t first_result_tags = 0;     ///< A copy, which takes one load.
  std::uint64_t wire_code = 0;             ///< See wire.h. It is 0 if the schema has none, or writes.
};

}  // namespace detail
}  // namespace opyard
