#pragma once

// The process's worker threads. Unlike an OpenMP team they have no barrier: work is only offered to them, and
// an offer that a worker has not taken up, because it is not running, is withdrawn.

namespace opyard::detail {

inline constexpr int max_workers = 1023;

struct Worker;

/// Offers work to idle workers for as long as it lives.
class Offer {
 public:
  /// Must leave no work undone when the offering thread's own call returns. Workers are numbered from 1.
  using Work = void (*)(void* context, int worker) noexcept;

  /// Reaches up to `wanted` of them: fewer if other threads' loops occupy the cores, or threads cannot be
  /// had.
  Offer(int wanted, Work work, void* context) noexcept;
  Offer(const Offer&) = delete;
  Offer& operator=(const Offer&) = delete;
  /// Waits for the workers that have begun.
  ~Offer();

 private:
  Worker* first_ = nullptr;
  int threads_ = 1;
};

}  // namespace opyard::detail
