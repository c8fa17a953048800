#pragma once

#include <opyard/base/export.h>

namespace opyard::detail {

/// Whether the calling thread runs a part of a `parallel_for`, or is in a parallel region of OpenMP's.
OPYARD_API bool is_in_parallel_loop() noexcept;

}  // namespace opyard::detail
