#pragma once

#include <map>
#include <mutex>
#include <utility>

#include <opyard/base/mutex.h>

#include "kernels/cuda/call.h"

namespace opyard::kernels::cuda {

/// Calls `use` with the one `T` of the call's stream, which is made at first need and never freed. A
/// library's handle owns memory that two streams must not share, and only one thread may use it at a time.
template <class T, class Use>
auto with_stream_own(const Use& use) {
  struct Entry {
    RecursiveMutex mutex;  ///< Held while a library plans, which is too long for a fork to wait.
    T own;
  };
  static Mutex entries_mutex;
  static auto* const entries = new std::map<std::pair<int, CUstream_st*>, Entry>;
  std::unique_lock finding(entries_mutex);
  Entry& entry = (*entries)[{current_scope().device().index(), current_scope().stream()}];
  finding.unlock();
  const std::lock_guard lock(entry.mutex);
  return use(entry.own);
}

}  // namespace opyard::kernels::cuda
