#pragma once

#include <opyard/tensor/memory.h>

namespace opyard::kernels {

/// The allocator of a CPU tensor whose pages are locked for a device. `is_pinned` knows such a tensor by this
/// type, and so needs no library of that device.
class OPYARD_API PinnedMemory : public opyard::detail::Blob {};

}  // namespace opyard::kernels
