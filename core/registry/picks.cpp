#include "core/registry/picks.h"

#include <utility>

namespace opyard::detail {

[[gnu::tls_model("initial-exec")]] constinit thread_local Pick* innermost_pick = nullptr;

Pick* begin_pick(const OperatorEntry& op, std::span<const std::uint64_t> serials) {
  return innermost_pick = new Pick{&op, {serials.begin(), serials.end()}, innermost_pick};
}

void end_pick(Pick* pick) noexcept {
  // Python may end a scope out of order, in a generator, or on another thread, when it collects one. Release
  // and acquire: that thread has done with the pick before this one frees it.
  pick->has_ended.store(true, std::memory_order_release);
  for (Pick** link = &innermost_pick; *link != nullptr;) {
    if ((*link)->has_ended.load(std::memory_order_acquire)) {
      delete std::exchange(*link, (*link)->outer);
    } else {
      link = &(*link)->outer;
    }
  }
}

}  // namespace opyard::detail
