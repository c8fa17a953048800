#pragma once

// Freeing what running calls may still be using. The calls' side is CallScope, in thread_state.h.

#include <memory>

namespace opyard::detail {

struct Garbage {
  std::unique_ptr<void, void (*)(void*)> object;
  /// Freeing it runs a user's destructor or lets a plugin go, so it is not left to wait for a batch.
  bool urgent = false;
};

/// Takes something that no new call can reach. It frees nothing, so it is safe under any lock.
void retire(Garbage garbage);

/// Frees what no call can be using any more, if there is enough of it or any is urgent. It never waits for
/// a call. It runs destructors that may use the registry, so hold no lock.
void collect_garbage() noexcept;

}  // namespace opyard::detail
