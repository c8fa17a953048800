#pragma once

// What the emulator's parts share.

#include <cstddef>
#include <mutex>

#include "tests/cuda/emulator/emulator.h"

namespace emulator {

/// Ends the process, for what would crash, hang or corrupt memory on a GPU.
[[noreturn]] void crash(const char* cause);

/// Notes a call. Returns false if it is to fail.
bool accepts(const char* function, const void* stream = nullptr);

/// Null if the device is full.
void* allocate(int device, std::size_t bytes);
void deallocate(void* block);
std::size_t free_bytes(int device);
/// -1 for the host's memory.
int device_of(const void* address);

/// Device memory is open while one of these exists and otherwise closed, so host code that reads it crashes.
class Working {
 public:
  /// With `on_every_device`, more than the current one's memory is open.
  explicit Working(bool on_every_device = false);
  Working(const Working&) = delete;
  Working& operator=(const Working&) = delete;
  ~Working();

 private:
  std::unique_lock<std::mutex> lock_;
};

/// Runs a kernel whose one parameter `body` points to.
void run_grid(const void* kernel, const void* body, unsigned blocks, unsigned threads);

}  // namespace emulator
