#pragma once

// Locks that the child of a fork can use. A std::mutex that another thread held at the fork stays locked
// there.

#include <atomic>
#include <cstdint>

#include <opyard/base/export.h>

namespace opyard {

/// While one of these lives, a `fork` on another thread waits, so its child never sees this work half done.
/// Keep the scope short, and wait in it for nothing that the forking thread may hold, such as Python's GIL:
/// after ten seconds the fork goes ahead.
class OPYARD_API DeferFork {
 public:
  [[nodiscard]] DeferFork() noexcept;
  DeferFork(const DeferFork&) = delete;
  DeferFork& operator=(const DeferFork&) = delete;
  ~DeferFork();
};

/// A mutex for short work, which defers forks while it is held. Run no kernel and no user's destructor under
/// it.
class OPYARD_API Mutex {
 public:
  void lock() noexcept;
  bool try_lock() noexcept;
  void unlock() noexcept;

 private:
  std::atomic<std::uint32_t> owner_{0};
};

/// A mutex that may be held around any code. Forks do not wait for it. If another thread held it, the child
/// finds it free, and what it guards as that thread left it: change that in steps, each under a DeferFork.
class OPYARD_API RecursiveMutex {
 public:
  void lock() noexcept;
  void unlock() noexcept;

 private:
  std::atomic<std::uint32_t> owner_{0};
  std::uint32_t count_ = 0;
};

}  // namespace opyard
