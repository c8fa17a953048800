#pragma once

#include <pthread.h>

namespace opyard::torch_abi {

/// The calling thread's `T`. A `thread_local` would be destroyed at exit before the static destructors of
/// hosted libraries, which still call shims. This one lasts through them, and goes only when its thread ends.
template <class T>
T& per_thread() {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, [](void* value) { delete static_cast<T*>(value); });
    return made;
  }();
  auto* value = static_cast<T*>(pthread_getspecific(key));
  if (value == nullptr) pthread_setspecific(key, value = new T);
  return *value;
}

}  // namespace opyard::torch_abi
