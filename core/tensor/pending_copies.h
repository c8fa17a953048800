#pragma once

// The CPU memory that non-blocking copies are still using. All of this is thread-safe.

#include <opyard/tensor/streams.h>

namespace opyard::detail {

/// Keeps the storage of `host` alive until `done`. Until then `Tensor::raw_data` waits, for any tensor over
/// it.
void hold_until(const Event& done, const Tensor& host);

/// Waits for the copies that use this storage. A failure is kept for `release_finished_copies`.
void wait_for_copies(const StorageImpl& storage) noexcept;

/// Lets go of the memory of the copies that are done. Throws Error, once, for a failure that was kept.
void release_finished_copies();

}  // namespace opyard::detail
