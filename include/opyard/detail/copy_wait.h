#pragma once

#include <opyard/base/export.h>
#include <opyard/tensor/tensor.h>

namespace opyard::detail {

/// Waits for the non-blocking copies that use this storage, for code that reads it without `raw_data`. A
/// failure is kept for the next `synchronize`. Thread-safe.
OPYARD_API void wait_for_copies(const StorageImpl& storage) noexcept;

}  // namespace opyard::detail
