#pragma once

// The CPU memory that non-blocking copies are still using. All of this is thread-safe.

#include <opyard/detail/copy_wait.h>
#include <opyard/tensor/streams.h>

namespace opyard::detail {

/// Keeps the storage of `host` alive until `done`. Until then `Tensor::raw_data` waits, for any tensor over
/// it, and so does a fork.
void hold_until(const Event& done, const Tensor& host);

/// Lets go of the memory of the copies that are done. Throws Error, once, for a failure that was kept.
void release_finished_copies();

}  // namespace opyard::detail
