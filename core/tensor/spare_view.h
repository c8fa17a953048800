#pragma once

// Each thread keeps the memory of the last view that it freed for the next one that it makes. Views are often
// short-lived, and then the allocator would be a third of their cost.

#include <pthread.h>

#include <new>
#include <utility>

#include <opyard/tensor/tensor_impl.h>

// Present only in a process that runs under AddressSanitizer, from which reuse would hide a dangling view.
extern "C" [[gnu::weak]] OPYARD_API void __asan_init();  // NOLINT(*-identifier-naming)

namespace opyard::detail {

class SpareView {
 public:
  static void* take() {
    void* memory = std::exchange(kept, nullptr);
    return memory != nullptr ? memory : operator new(sizeof(TensorImpl));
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
