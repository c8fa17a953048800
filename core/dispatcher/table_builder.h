#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include <absl/container/inlined_vector.h>

#include <opyard/dispatcher/table.h>

namespace opyard::detail {

using TablePointer = std::unique_ptr<void, void (*)(void*)>;

inline TablePointer own_table(const void* table) {
  return {const_cast<void*>(table), [](void* block) { operator delete(block); }};
}

/// Lays out one Table. At first every backend and layout leads to kernel 0, and every layer falls through.
class TableBuilder {
 public:
  explicit TableBuilder(BoxedFunction missing);

  /// Adds a kernel and returns its index. `next` is the index of the next one down.
  std::size_t add(KernelEntry kernel, std::size_t next);
  /// Likewise, for an entry whose state is a copy of `link` in the table.
  std::size_t add(UnboxedFunction unboxed, BoxedFunction boxed, const KernelLink& link, std::size_t next);
  /// Sends the runtime key with these bits to a kernel.
  void route(std::uint64_t key, std::size_t kernel);

  /// `writes` says that every call has versions to bump. `entries` is given the address of each kernel, by
  /// index.
  TablePointer finish(bool writes, TableFacts facts,
                      std::vector<const KernelEntry*>* entries = nullptr) const;

 private:
  friend const Table* make_constant_table(BoxedFunction kernel, void* state);

  struct Linked {
    KernelEntry kernel;
    std::size_t next = 0;
    std::size_t position = 0;  // Those that keys lead to come first, within the reach of a column's bytes.
  };

  absl::InlinedVector<Linked, 8> kernels_;
  std::vector<std::pair<std::size_t, KernelLink>> links_;  // Each with the index of its kernel.
  std::size_t routed_ = 1;
  Column unused_;  // For the backends that have no key of their own routed.
  absl::InlinedVector<Column, 4> columns_;
};

/// A table, never freed, that sends every call to `kernel`.
const Table* make_constant_table(BoxedFunction kernel, void* state);

}  // namespace opyard::detail
