#pragma once

#include <stdexcept>

#include <dlfcn.h>

namespace bench {

/// For good.
inline void* open_library(const char* path) {
  void* library = dlopen(path, RTLD_NOW);
  if (library == nullptr) throw std::runtime_error(dlerror());
  return library;
}

/// This system's library of kernels.
inline void* open_kernels() { return open_library(KERNELS); }

/// A function or variable that it exports.
template <class T>
T* exported(const char* name) {
  void* symbol = dlsym(open_kernels(), name);
  if (symbol == nullptr) throw std::runtime_error(dlerror());
  return reinterpret_cast<T*>(symbol);
}

}  // namespace bench
