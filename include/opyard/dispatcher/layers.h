#pragma once

#include <opyard/dispatcher/thread_state.h>

namespace opyard {

/// Every layer, present or future: `ExcludeKeys(all_layers())` leaves a thread's calls to the backends.
constexpr KeySet all_layers() noexcept { return detail::KeyAccess::set(detail::layer_bits); }

/// The layers that every call of this thread would carry now, whatever its tensors.
inline KeySet included_layers() noexcept {
  return detail::KeyAccess::set(detail::this_thread.apply(0) & detail::layer_bits);
}

}  // namespace opyard
