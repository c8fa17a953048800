#include <atomic>

#include "kernels/cuda/runtime/runtime.h"

namespace opyard::cuda {
namespace {

/// Relaxed: it publishes nothing but itself.
constinit std::atomic<bool> tf32{false};

}  // namespace

bool allow_tf32(bool allowed) noexcept { return tf32.exchange(allowed, std::memory_order_relaxed); }

bool detail::is_tf32_allowed() noexcept { return tf32.load(std::memory_order_relaxed); }

}  // namespace opyard::cuda
