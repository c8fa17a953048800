#pragma once

// Two CUDA devices on the host, for running the backend's own code where there is no GPU. It does each piece
// of work at once, so it shows wrong indices, misplaced barriers and needless waits, but no race and no
// speed.

#include <cstddef>
#include <string>
#include <vector>

#include <opyard/base/export.h>

namespace emulator {

inline constexpr int device_count = 2;
inline constexpr std::size_t device_bytes = std::size_t{1} << 30;

/// A call that queues work or waits for it.
struct Call {
  std::string function;
  int device;
  const void* stream;
};

/// The calls since it was last asked. None are noted before the first time.
OPYARD_API std::vector<Call> take_calls();

/// Makes the next call of this function of CUDA, cuBLAS or cuDNN fail.
OPYARD_API void fail_next(std::string function);

}  // namespace emulator
