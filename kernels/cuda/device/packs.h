#pragma once

// Reading and writing elements: several in one access where they allow it, and in any dtype.

#include <bit>
#include <cstdint>

#include <opyard/kernel/element.h>

#include "kernels/cuda/call.h"

#ifdef __CUDACC__
#include <cuda_fp16.h>
#endif

namespace opyard::kernels::cuda {

/// `element_cast`, with the device's own instructions for float16.
template <class To, class From>
__device__ To convert(From value) {
#ifdef __CUDA_ARCH__
  if constexpr (std::same_as<From, Float16> && !std::same_as<To, Float16>) {
    return element_cast<To>(__half2float(__ushort_as_half(std::bit_cast<unsigned short>(value))));
  } else if constexpr (std::same_as<To, Float16> && !std::same_as<From, Float16>) {
    return std::bit_cast<Float16>(__half_as_ushort(__float2half_rn(element_cast<float>(value))));
  } else
#endif
    return element_cast<To>(value);
}

template <class T>
inline constexpr int full_width = pack_bytes / sizeof(T);

template <class T, int Width = full_width<T>>
struct alignas(sizeof(T) * Width < pack_bytes ? sizeof(T) * Width : pack_bytes) Pack {
  T elements[Width];

  __device__ T& operator[](int index) { return elements[index]; }
  __device__ const T& operator[](int index) const { return elements[index]; }

  __device__ static Pack all(T element) {
    Pack pack;
#pragma unroll
    for (T& each : pack.elements) each = element;
    return pack;
  }

  /// Reads `count` elements that lie `step` apart. The first also stands in for those that are missing.
  __device__ static Pack load(const T* first, std::int64_t step, int count) {
    if constexpr (std::same_as<T, bool>) {
      // Any byte but 0 is true.
      const auto* const bytes = reinterpret_cast<const std::uint8_t*>(first);
      return Pack<std::uint8_t, Width>::load(bytes, step, count).template as<bool>();
    } else {
      if (is_whole(first, step, count)) return *reinterpret_cast<const Pack*>(first);
      Pack pack;
      pack[0] = *first;
#pragma unroll
      for (int i = 1; i < Width; ++i) pack[i] = i < count && step != 0 ? first[i * step] : pack[0];
      return pack;
    }
  }

  __device__ void store(T* first, std::int64_t step, int count) const {
    if (is_whole(first, step, count)) {
#ifdef __CUDA_ARCH__
      // Left to itself, nvcc sometimes merges this with the stores below, and so splits it.
      if constexpr (sizeof(Pack) == sizeof(uint4)) {
        __stwb(reinterpret_cast<uint4*>(first), std::bit_cast<uint4>(*this));
      } else
#endif
        *reinterpret_cast<Pack*>(first) = *this;
      return;
    }
#pragma unroll
    for (int i = 0; i < Width; ++i) {
      if (i < count) first[i * step] = elements[i];
    }
  }

  template <class To>
  __device__ Pack<To, Width> as() const {
    Pack<To, Width> pack;
#pragma unroll
    for (int i = 0; i < Width; ++i) pack[i] = convert<To>(elements[i]);
    return pack;
  }

 private:
  __device__ static bool is_whole(const T* first, std::int64_t step, int count) {
    return step == 1 && count == Width && reinterpret_cast<std::uintptr_t>(first) % alignof(Pack) == 0;
  }
};

/// `visit_dtype` for a kernel, which cannot throw. The host has made sure that `dtype` is of `Set`.
template <DtypeSet Set, class Visitor>
__device__ auto on_dtype(ScalarType dtype, const Visitor& visitor) {
  switch (dtype) {
#define OPYARD_DTYPE(Name, code, name, Type, ...)                         \
  case ScalarType::Name:                                                  \
    if constexpr (Set.contains(ScalarType::Name)) return visitor(Type{}); \
    break;
    OPYARD_FOR_EACH_DTYPE(OPYARD_DTYPE)
#undef OPYARD_DTYPE
  }
  __builtin_unreachable();
}

/// Elements of any of several dtypes, for where a switch costs less than compiling the kernel for each.
struct Elements {
  void* data = nullptr;
  ScalarType dtype = {};

  /// With no data for an undefined or empty tensor. Throws ArgumentError unless its dtype is among `allowed`,
  /// which must be the `Set` of its loads and stores.
  static Elements of(const Tensor& tensor, DtypeSet allowed = dtypes::standard) {
    if (!tensor.defined() || tensor.numel() == 0) return {};
    if (!allowed.contains(tensor.dtype())) detail::throw_unsupported_dtype(tensor.dtype(), allowed);
    return {device_data(tensor), tensor.dtype()};
  }

  template <DtypeSet Set, class As, int Width>
  __device__ Pack<As, Width> load(std::int64_t offset, std::int64_t step, int count) const {
    return on_dtype<Set>(dtype, [&]<class T>(T) {
      return Pack<T, Width>::load(static_cast<const T*>(data) + offset, step, count).template as<As>();
    });
  }

  template <DtypeSet Set, class From, int Width>
  __device__ void store(const Pack<From, Width>& pack, std::int64_t offset, std::int64_t step,
                        int count) const {
    on_dtype<Set>(
        dtype, [&]<class T>(T) { pack.template as<T>().store(static_cast<T*>(data) + offset, step, count); });
  }

  // Overloads, since nvcc cannot pass on a default for `Set` to the host's compiler.

  template <class As, int Width>
  __device__ Pack<As, Width> load(std::int64_t offset, std::int64_t step, int count) const {
    return load<dtypes::standard, As, Width>(offset, step, count);
  }

  template <class From, int Width>
  __device__ void store(const Pack<From, Width>& pack, std::int64_t offset, std::int64_t step,
                        int count) const {
    store<dtypes::standard>(pack, offset, step, count);
  }

  template <class As>
  __device__ As get(std::int64_t offset) const {
    return load<As, 1>(offset, 1, 1)[0];
  }

  template <class From>
  [[gnu::noinline]] __device__ void set(std::int64_t offset, From value) const {
    store(Pack<From, 1>{{value}}, offset, 1, 1);
  }
};

}  // namespace opyard::kernels::cuda
