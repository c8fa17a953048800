#pragma once

#include <cstdint>

#include <opyard/kernel/element.h>

namespace opyard::kernels::cpu {

/// Converts adjacent elements as `element_cast` does, to where they do not overlap.
using CastLoop = void (*)(void* to, const void* from, std::int64_t count);

inline constexpr DtypeSet cast_dtypes = dtypes::standard | dtypes::complex;

/// The loop between two different ones of those, on vectors.
CastLoop cast_loop(ScalarType to, ScalarType from);

/// The loop between any two, an element at a time.
template <class To, class From>
[[gnu::noinline]] void cast_singly(void* to, const void* from, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i)
    static_cast<To*>(to)[i] = element_cast<To>(load_element(static_cast<const From*>(from) + i));
}

}  // namespace opyard::kernels::cpu
