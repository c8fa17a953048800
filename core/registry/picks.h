#pragma once

// The UseKernel scopes of the calling thread.

#include <atomic>
#include <cstdint>
#include <functional>
#include <span>

#include <absl/container/inlined_vector.h>

namespace opyard::detail {

struct OperatorEntry;

/// It is on the list of the thread that began it, and only that thread unlinks it.
struct Pick {
  const OperatorEntry* op;
  absl::InlinedVector<std::uint64_t, 4> serials;  ///< Of its kernels, which may have gone.
  Pick* outer;
  std::atomic<bool> has_ended{false};
};

[[gnu::tls_model("initial-exec")]] extern constinit thread_local Pick* innermost_pick;

Pick* begin_pick(const OperatorEntry& op, std::span<const std::uint64_t> serials);
void end_pick(Pick* pick) noexcept;

/// The first of `candidates` that the innermost scope with any of them has picked, or null.
template <class Candidate, class SerialOf>
const Candidate* find_picked(const OperatorEntry& op, std::span<const Candidate> candidates,
                             SerialOf serial_of) {
  for (const Pick* pick = innermost_pick; pick != nullptr; pick = pick->outer) {
    // Relaxed: a call that races with the end of a scope on another thread may as well have come before it.
    if (pick->op != &op || pick->has_ended.load(std::memory_order_relaxed)) continue;
    for (const Candidate& candidate : candidates) {
      for (const std::uint64_t serial : pick->serials) {
        if (serial == std::invoke(serial_of, candidate)) return &candidate;
      }
    }
  }
  return nullptr;
}

}  // namespace opyard::detail
