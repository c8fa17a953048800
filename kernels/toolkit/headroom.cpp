#include "kernels/toolkit/headroom.h"

#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <chrono>
#include <csignal>
#include <cstddef>
#include <cstdlib>
#include <span>
#include <string_view>
#include <thread>

#include <opyard/detail/heap.h>
#include <opyard/ops/resources.h>

namespace opyard {
namespace detail {
namespace {

// Other threads go on taking both between the trial and its use. One thread's malloc arena takes 128 MiB.
constexpr int spare_threads = 4;
constexpr std::size_t spare_bytes = 256 << 20;
constexpr std::size_t trial_stack_bytes = 2 << 20;

/// Memory that counts against the process's limits, but takes no pages until it is touched.
class Mapping {
 public:
  explicit Mapping(std::size_t bytes)
      : data_(mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0)),
        bytes_(bytes) {}
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() {
    if (*this) munmap(data_, bytes_);
  }

  explicit operator bool() const { return data_ != MAP_FAILED; }
  std::byte* data() const { return static_cast<std::byte*>(data_); }

 private:
  void* data_;
  std::size_t bytes_;
};

/// At least the size of the stack that OpenMP gives a thread.
std::size_t stack_bytes() {
  std::size_t bytes = 0;
  pthread_attr_t defaults;
  pthread_attr_init(&defaults);
  pthread_attr_getstacksize(&defaults, &bytes);
  pthread_attr_destroy(&defaults);
  for (const char* const name : {"OMP_STACKSIZE", "GOMP_STACKSIZE"}) {
    const char* const text = std::getenv(name);
    if (text == nullptr) continue;
    char* unit = nullptr;
    const std::size_t number = std::strtoul(text, &unit, 10);
    while (*unit == ' ') ++unit;
    const std::size_t power = std::string_view("bkmg").find(static_cast<char>(std::tolower(*unit)));
    bytes = std::max(bytes, number << 10 * (power == std::string_view::npos ? 1 : power));
  }
  return std::max(bytes, trial_stack_bytes);
}

/// A thread that only waits to be dismissed.
struct Trial {
  sem_t* dismissal;
  pthread_t handle;
  pid_t id;

  bool start(std::byte* stack) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, trial_stack_bytes);
    const auto wait = [](void* self) -> void* {
      auto& trial = *static_cast<Trial*>(self);
      trial.id = gettid();
      while (sem_wait(trial.dismissal) != 0) continue;  // A signal interrupted it.
      return nullptr;
    };
    const bool has_started = pthread_create(&handle, &attributes, wait, this) == 0;
    pthread_attr_destroy(&attributes);
    return has_started;
  }

  void join() const {
    pthread_join(handle, nullptr);
    // The system counts a thread for a moment longer than it takes to join it.
    for (int tries = 0; tries < 1000 && tgkill(getpid(), id, 0) == 0; ++tries)
      std::this_thread::sleep_for(std::chrono::microseconds(10));
  }
};

}  // namespace

bool has_room_for_threads(int count) noexcept {
  const Mapping memory(count * stack_bytes() + spare_bytes);
  if (!memory) return false;
  // The stacks come first in that memory, and then the records.
  const std::size_t total = count + spare_threads;
  const std::span trials(reinterpret_cast<Trial*>(memory.data() + total * trial_stack_bytes), total);
  sem_t dismissal;
  sem_init(&dismissal, 0, 0);
  std::size_t started = 0;
  for (; started < total; ++started) {
    trials[started].dismissal = &dismissal;
    if (!trials[started].start(memory.data() + started * trial_stack_bytes)) break;
  }
  for (std::size_t i = 0; i < started; ++i) sem_post(&dismissal);
  for (const Trial& trial : trials.first(started)) trial.join();
  sem_destroy(&dismissal);
  return started == total;
}

}  // namespace detail

bool has_room_for(std::size_t bytes) noexcept {
  if (bytes == 0 || detail::Mapping(bytes)) return true;
  detail::free_spare_blocks();
  return static_cast<bool>(detail::Mapping(bytes));
}

}  // namespace opyard
