#pragma once

namespace opyard::detail {

/// Marks the calling thread as running parts of a loop. `get_num_threads` then gives the number that the
/// loop's caller had, so that a part computes the same on any thread.
class InParallelLoop {
 public:
  [[nodiscard]] explicit InParallelLoop(int threads) noexcept;
  InParallelLoop(const InParallelLoop&) = delete;
  InParallelLoop& operator=(const InParallelLoop&) = delete;
  ~InParallelLoop();
};

}  // namespace opyard::detail
