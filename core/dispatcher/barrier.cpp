#include "core/dispatcher/barrier.h"

#include <linux/membarrier.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

#include <opyard/base/mutex.h>

// Present only in a process that runs under ThreadSanitizer, which cannot see a membarrier.
extern "C" [[gnu::weak]] OPYARD_API void __tsan_init();  // NOLINT(*-reserved-identifier,*-identifier-naming)

namespace opyard::detail {
namespace {

bool membarrier(int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; }

/// On x86 the kernel takes a page away from the process by interrupting each processor that runs it.
bool interrupt_by_protecting_a_page() {
#ifdef __x86_64__
  constexpr std::size_t page_bytes = 4096;
  alignas(page_bytes) static constinit std::atomic<char> page[page_bytes];
  static constinit Mutex mutex;
  const std::lock_guard lock(mutex);
  if (mprotect(page, page_bytes, PROT_READ | PROT_WRITE) != 0) return false;
  ++page[0];  // A page that is not in memory would need no interrupt.
  return mprotect(page, page_bytes, PROT_READ) == 0;
#else
  return false;
#endif
}

// Registering takes milliseconds once a second thread exists, so it is done at load.
[[maybe_unused]] const bool registered_at_load = has_process_barrier();

}  // namespace

bool has_process_barrier() noexcept {
  static const bool registered =
      __tsan_init == nullptr && membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
  return registered;
}

void process_barrier() noexcept {
  if (!has_process_barrier() || membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) return;
  // gVisor forgets the registration in a fork.
  if (membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) && membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED))
    return;
  // A seccomp filter has come since. It is too late for calls to fence: some are under way.
  if (interrupt_by_protecting_a_page()) return;
  // A running thread's stores drain within microseconds, and one that stops running is fenced by the kernel.
  std::this_thread::sleep_for(std::chrono::milliseconds(10));
}

}  // namespace opyard::detail
