#pragma once

// For CPU kernels that use OpenMP, or a library that does not survive a shortage of memory. OpenMP's runtime
// ends the process if it cannot create a thread, so a kernel asks first:
//
//     #pragma omp parallel for if (count > 65536 && start_threads())
//
// All of this is thread-safe.

#include <cstddef>

#include <opyard/base/export.h>

namespace opyard {

/// Starts the calling thread's OpenMP team, unless it is running. Returns false if the caller must work
/// alone: the team would have one thread, this is a parallel region, or the system is short of threads or
/// memory.
OPYARD_API bool start_threads() noexcept;

/// For a call into a library that opens parallel regions itself. While this lives, those of the calling
/// thread have one thread, unless `wants_threads` and `start_threads()`. It does not affect `parallel_for`.
class OPYARD_API OpenMpScope {
 public:
  [[nodiscard]] explicit OpenMpScope(bool wants_threads = true) noexcept;
  OpenMpScope(const OpenMpScope&) = delete;
  OpenMpScope& operator=(const OpenMpScope&) = delete;
  ~OpenMpScope();

 private:
  int threads_to_restore_ = 1;
};

/// Whether the process can have that much more memory, if need be after cached blocks are given back.
OPYARD_API bool has_room_for(std::size_t bytes) noexcept;

}  // namespace opyard
