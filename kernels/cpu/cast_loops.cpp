#include "kernels/cpu/cast_loops.h"

#include <algorithm>
#include <bit>
#include <cmath>

// The compiler's baseline vectors are nearly as good as SSE4's.
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (OPYARD_SKIPPED_TARGETS | HWY_SSE4)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/cast_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opyard::kernels::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#include "kernels/cpu/widened_loads.inc"

/// A bool is loaded and stored as a byte, which may have any value.
template <class T>
using Stored = std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>;

/// As `element_cast`, which is what the instructions of x86 do.
template <int Count, class From>
HWY_INLINE void truncate(std::int32_t* HWY_RESTRICT to, const From* HWY_RESTRICT from) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
#pragma GCC unroll 4
  for (int i = 0; i < Count; i += 16) {
    // The forms with a mask, since GCC 12 warns of an unset value in the others.
    if constexpr (std::same_as<From, float>) {
      _mm512_storeu_si512(to + i, _mm512_maskz_cvttps_epi32(0xFFFF, _mm512_loadu_ps(from + i)));
    } else {
      const hn::Vec256<std::int32_t> lower{_mm512_maskz_cvttpd_epi32(0xFF, _mm512_loadu_pd(from + i))};
      const hn::Vec256<std::int32_t> upper{_mm512_maskz_cvttpd_epi32(0xFF, _mm512_loadu_pd(from + i + 8))};
      const hn::Full512<std::int32_t> tag;
      hn::StoreU(hn::Combine(tag, upper, lower), tag, to + i);
    }
  }
#elif HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
#pragma GCC unroll 8
  for (int i = 0; i < Count; i += 8) {
    __m256i wholes;
    if constexpr (std::same_as<From, float>) {
      wholes = _mm256_cvttps_epi32(_mm256_loadu_ps(from + i));
    } else {
      wholes = _mm256_set_m128i(_mm256_cvttpd_epi32(_mm256_loadu_pd(from + i + 4)),
                                _mm256_cvttpd_epi32(_mm256_loadu_pd(from + i)));
    }
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(to + i), wholes);
  }
#else
  for (int i = 0; i < Count; ++i) to[i] = element_cast<std::int32_t>(from[i]);
#endif
}

template <class To, class From, int Count>
HWY_INLINE void cast_block(Stored<To>* HWY_RESTRICT to, const Stored<From>* HWY_RESTRICT from);

template <class To, class Via, class From, int Count>
HWY_INLINE void cast_via(Stored<To>* HWY_RESTRICT to, const Stored<From>* HWY_RESTRICT from) {
  Stored<Via> between[Count];
  cast_block<Via, From, Count>(between, from);
  cast_block<To, Via, Count>(to, between);
}

/// From or to a complex dtype, part by part.
template <class To, class From, int Count>
HWY_INLINE void cast_parts(Stored<To>* HWY_RESTRICT to, const Stored<From>* HWY_RESTRICT from) {
  if constexpr (!detail::ComplexLike<From>) {
    using Part = typename To::value_type;
    Part reals[Count];
    cast_block<Part, From, Count>(reals, from);
    Part* const parts = reinterpret_cast<Part*>(to);
    const hn::CappedTag<Part, Count> tag;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < Count; i += hn::Lanes(tag))
      hn::StoreInterleaved2(hn::LoadU(tag, reals + i), hn::Zero(tag), tag, parts + 2 * i);
  } else {
    using Part = typename From::value_type;
    const Part* const parts = reinterpret_cast<const Part*>(from);
    if constexpr (detail::ComplexLike<To>) {
      using Other = typename To::value_type;
      cast_block<Other, Part, 2 * Count>(reinterpret_cast<Other*>(to), parts);
    } else {
      Part reals[Count];
      const hn::CappedTag<Part, Count> tag;
#pragma GCC unroll 4
      for (std::size_t i = 0; i < Count; i += hn::Lanes(tag)) {
        auto real = hn::Zero(tag);
        auto imag = real;
        hn::LoadInterleaved2(tag, parts + 2 * i, real, imag);
        hn::StoreU(std::same_as<To, bool> ? hn::Or(real, imag) : real, tag, reals + i);
      }
      cast_block<To, Part, Count>(to, reals);
    }
  }
}

/// From or to a half dtype.
template <class To, class From, int Count>
HWY_INLINE void cast_halves(Stored<To>* HWY_RESTRICT to, const Stored<From>* HWY_RESTRICT from) {
  if constexpr (std::same_as<From, float> || std::same_as<To, float>) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < Count; i += hn::Lanes(SumTag<float>()))
      store_narrowed(load_widened(from + i), to + i);
  } else if constexpr (std::same_as<From, bool>) {
    constexpr auto one = std::bit_cast<std::uint16_t>(To(1.0F));
    using Bits [[gnu::may_alias]] = std::uint16_t;
    for (int i = 0; i < Count; ++i) reinterpret_cast<Bits*>(to)[i] = from[i] != 0 ? one : 0;
  } else {
    cast_via<To, float, From, Count>(to, from);
  }
}

template <class To, class From, int Count>
HWY_INLINE void cast_to_integers(Stored<To>* HWY_RESTRICT to, const Stored<From>* HWY_RESTRICT from) {
  // Few CPUs convert vectors to 64 bits, which only huge numbers need. Those of a float have a low byte of
  // 0.
  std::int32_t wholes[Count];
  truncate<Count>(wholes, from);
  if constexpr (sizeof(To) == 8 || (std::is_unsigned_v<To> && sizeof(From) == 8)) {
    std::int32_t overflows = 0;
    for (const std::int32_t whole : wholes) overflows |= whole == INT32_MIN ? -1 : 0;
    if (HWY_UNLIKELY(overflows != 0)) {
      cast_singly<To, From>(to, from, Count);
      return;
    }
  }
  cast_block<To, std::int32_t, Count>(to, wholes);
}

// Compilers turn a loop of a fixed length into vector code.
template <class To, class From, int Count>
HWY_INLINE void cast_block(Stored<To>* HWY_RESTRICT to, const Stored<From>* HWY_RESTRICT from) {
  if constexpr (std::same_as<To, From>) {
    // A plain loop would become a `memcpy`, in narrow pieces.
    const hn::CappedTag<To, Count> tag;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < Count; i += hn::Lanes(tag)) hn::StoreU(hn::LoadU(tag, from + i), tag, to + i);
  } else if constexpr (detail::ComplexLike<To> || detail::ComplexLike<From>) {
    cast_parts<To, From, Count>(to, from);
  } else if constexpr (Half<To> || Half<From>) {
    cast_halves<To, From, Count>(to, from);
  } else if constexpr (std::same_as<To, bool> || (std::same_as<From, bool> && sizeof(To) == 1)) {
    for (int i = 0; i < Count; ++i) to[i] = from[i] != 0 ? 1 : 0;
  } else if constexpr (std::same_as<From, bool>) {
    cast_via<To, std::uint8_t, From, Count>(to, from);
  } else if constexpr (std::floating_point<From> && std::integral<To>) {
    cast_to_integers<To, From, Count>(to, from);
  } else {
    for (int i = 0; i < Count; ++i) to[i] = static_cast<To>(from[i]);  // NOLINT(bugprone-signed-char-misuse)
  }
}

template <class To, class From>
void cast_adjacent(void* to, const void* from, std::int64_t count) {
  constexpr int block = std::min(sizeof(To), sizeof(From)) == 1 ? 64 : 32;
  if (count < block) {
    cast_singly<To, From>(to, from, count);
    return;
  }
  for (std::int64_t next = 0; next < count; next += block) {
    const std::int64_t at = std::min(next, count - block);
    cast_block<To, From, block>(static_cast<Stored<To>*>(to) + at,
                                static_cast<const Stored<From>*>(from) + at);
  }
}

template <class To>
struct CastFrom {
  template <class From>
  CastLoop operator()() const {
    if constexpr (std::same_as<To, From>) {
      return nullptr;
    } else {
      return cast_adjacent<To, From>;
    }
  }
};

struct CastTo {
  template <class To>
  CastLoop operator()() const {
    return visit_dtype<cast_dtypes>(from, CastFrom<To>());
  }

  ScalarType from;
};

CastLoop find_cast(ScalarType to, ScalarType from) { return visit_dtype<cast_dtypes>(to, CastTo{from}); }

}  // namespace
}  // namespace opyard::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opyard::kernels::cpu {

HWY_EXPORT(find_cast);

CastLoop cast_loop(ScalarType to, ScalarType from) { return HWY_DYNAMIC_DISPATCH(find_cast)(to, from); }

}  // namespace opyard::kernels::cpu
#endif
