#pragma once

// Each thread keeps the memory of the last view, and of the last tensor, that it freed for the next one that
// it makes. Views and tiny tensors are often short-lived, and then the allocator would be a third of their
// cost.

#include <pthread.h>

#include <cstddef>
#include <new>
#include <utility>

#include <opyard/base/export.h>

// Present only in a process that runs under AddressSanitizer, from which reuse would hide a dangling tensor.
extern "C" [[gnu::weak]] OPYARD_API void __asan_init();  // NOLINT(*-identifier-naming)

namespace opyard::detail {

/// It takes any memory from `operator new` of at least this size.
template <std::size_t bytes>
class SpareMemory {
 public:
  static void* take() {
    void* memory = std::exchange(kept, nullptr);
    return memory != nullptr ? memory : operator new(bytes);
  }

  static void give(void* memory) noexcept {
    if (kept == nullptr && (freed_at_exit || arrange_freeing())) {
      kept = memory;
    } else {
      operator delete(memory);
    }
  }

 private:
  [[gnu::cold]] static bool arrange_freeing() noexcept {
    static pthread_key_t key;
    static const bool usable = __asan_init == nullptr && pthread_key_create(&key, [](void*) {
                                                           operator delete(std::exchange(kept, nullptr));
                                                           freed_at_exit = false;
                                                         }) == 0;
    freed_at_exit = usable && pthread_setspecific(key, &key) == 0;
    return freed_at_exit;
  }

  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local void* kept = nullptr;
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local bool freed_at_exit = false;
};

}  // namespace opyard::detail
