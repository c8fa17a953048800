#pragma once

#include <stdexcept>

#include <dlfcn.h>

namespace bench {

/// Opens this system's library of kernels for good.
inline void* open_kernels() {
  void* library = dlopen(KERNELS, RTLD_NOW);
  if (library == nullptr) throw std::runtime_error(dlerror());
  return library;
}

/// A function or variable that it exports.
template <class T>
T* exported(const char* name) {
  void* symbol = dlsym(open_kernels(), name);
  if (symbol == nullptr) throw std::runtime_error(dlerror());
  return reinterpret_cast<T*>(symbol);
}

}  // namespace bench
