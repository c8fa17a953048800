#pragma once

// Freeing what running calls may still be using.

#include <cstdint>
#include <limits>
#include <memory>

#include <absl/container/inlined_vector.h>

#include "core/dispatcher/table_builder.h"

namespace opyard::detail {

/// All that one change took out of service. Changes are numbered in their order.
struct Garbage {
  virtual ~Garbage() = default;

  absl::InlinedVector<TablePointer, 2> tables;
  std::uint64_t change = 0;
  /// The change that added the oldest of its kernels and keys. A table that was replaced after that one, and
  /// no later than this one, may lead to them.
  std::uint64_t oldest_record = std::numeric_limits<std::uint64_t>::max();
  /// Freeing it runs a user's destructor or lets a plugin go, so it is not left to wait for a batch.
  bool urgent = false;

  // The reclaimer's own.
  Garbage* next = nullptr;
  bool has_held_table = false;
};

/// Takes what no new call can reach, in the order of the changes. It neither allocates nor frees, so it is
/// safe under any lock.
void retire(std::unique_ptr<Garbage> garbage) noexcept;

/// Frees what no call can be using any more, if there is enough of it or any is urgent. It never waits for
/// a call. It runs destructors that may use the registry, so hold no lock.
void collect_garbage() noexcept;

}  // namespace opyard::detail
