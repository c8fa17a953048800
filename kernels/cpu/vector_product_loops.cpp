#include "kernels/cpu/vector_product_loops.h"

#include <opyard/kernel/element.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/vector_product_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opyard::kernels::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#include "kernels/cpu/widened_loads.inc"

template <class T>
void add_float_dot(void* sum, const void* left, const void* right, std::int64_t count) {
  using Sum = Computed<T>;
  const SumTag<T> tag;
  const auto lanes = static_cast<std::int64_t>(hn::Lanes(tag));
  const T* const a = static_cast<const T*>(left);
  const T* const b = static_cast<const T*>(right);
  // Four totals take turns, so that no step waits for the one before.
  auto first = hn::Zero(tag);
  auto second = first;
  auto third = first;
  auto fourth = first;
  std::int64_t i = 0;
  for (; loads_vectors<T> && i + 4 * lanes <= count; i += 4 * lanes) {
    first = hn::MulAdd(load_widened(a + i), load_widened(b + i), first);
    second = hn::MulAdd(load_widened(a + i + lanes), load_widened(b + i + lanes), second);
    third = hn::MulAdd(load_widened(a + i + 2 * lanes), load_widened(b + i + 2 * lanes), third);
    fourth = hn::MulAdd(load_widened(a + i + 3 * lanes), load_widened(b + i + 3 * lanes), fourth);
  }
  for (; loads_vectors<T> && i + lanes <= count; i += lanes)
    first = hn::MulAdd(load_widened(a + i), load_widened(b + i), first);
  Sum total = hn::GetLane(hn::SumOfLanes(tag, hn::Add(hn::Add(first, second), hn::Add(third, fourth))));
  for (; i < count; ++i) total += static_cast<Sum>(a[i]) * static_cast<Sum>(b[i]);
  *static_cast<Sum*>(sum) += total;
}

template <class T>
void add_float_multiple(void* totals, const void* elements, const void* factor, std::int64_t count) {
  using Sum = Computed<T>;
  const SumTag<T> tag;
  const auto lanes = static_cast<std::int64_t>(hn::Lanes(tag));
  Sum* const sums = static_cast<Sum*>(totals);
  const T* const a = static_cast<const T*>(elements);
  const auto times = static_cast<Sum>(*static_cast<const T*>(factor));
  std::int64_t i = 0;
  for (; loads_vectors<T> && i + lanes <= count; i += lanes)
    hn::StoreU(hn::MulAdd(load_widened(a + i), hn::Set(tag, times), hn::LoadU(tag, sums + i)), tag, sums + i);
  for (; i < count; ++i) sums[i] += static_cast<Sum>(a[i]) * times;
}

// Only the low bits of a sum of integers are kept, and those are the same whatever the sign. Shorter vectors
// take what is left after the last 64.

template <class Bits>
void add_integer_dot(void* sum, const void* left, const void* right, std::int64_t count) {
  using Product = std::common_type_t<Bits, unsigned>;
  const Bits* const a = static_cast<const Bits*>(left);
  const Bits* const b = static_cast<const Bits*>(right);
  Bits total = 0;
  const std::int64_t whole = count - count % 64;
#pragma omp simd reduction(+ : total)
  for (std::int64_t i = 0; i < whole; ++i) total += static_cast<Bits>(Product{a[i]} * b[i]);
#pragma omp simd reduction(+ : total) simdlen(16)
  for (std::int64_t i = whole; i < count; ++i) total += static_cast<Bits>(Product{a[i]} * b[i]);
  *static_cast<Bits*>(sum) += total;
}

template <class Bits>
void add_integer_multiple(void* totals, const void* elements, const void* factor, std::int64_t count) {
  using Product = std::common_type_t<Bits, unsigned>;
  Bits* const sums = static_cast<Bits*>(totals);
  const Bits* const a = static_cast<const Bits*>(elements);
  const Product times = *static_cast<const Bits*>(factor);
  const std::int64_t whole = count - count % 64;
#pragma omp simd
  for (std::int64_t i = 0; i < whole; ++i) sums[i] += static_cast<Bits>(a[i] * times);
#pragma omp simd simdlen(16)
  for (std::int64_t i = whole; i < count; ++i) sums[i] += static_cast<Bits>(a[i] * times);
}

// A complex number is two of `Part`.

template <class Part, bool Conjugates>
void add_complex_dot(void* sum, const void* left, const void* right, std::int64_t count) {
  const Part* const a = static_cast<const Part*>(left);
  const Part* const b = static_cast<const Part*>(right);
  Part real = 0;
  Part imag = 0;
  std::int64_t i = 0;
#if HWY_TARGET != HWY_SCALAR
  const hn::ScalableTag<Part> tag;
  const auto lanes = static_cast<std::int64_t>(hn::Lanes(tag));
  auto alike = hn::Zero(tag);
  auto crossed = alike;
  for (; 2 * i + lanes <= 2 * count; i += lanes / 2) {
    const auto x = hn::LoadU(tag, a + 2 * i);
    const auto y = hn::LoadU(tag, b + 2 * i);
    alike = hn::MulAdd(x, y, alike);
    crossed = hn::MulAdd(x, hn::Reverse2(tag, y), crossed);
  }
  // The odd lanes have the products of the imaginary parts of `a`.
  real = hn::GetLane(hn::SumOfLanes(tag, Conjugates ? alike : hn::OddEven(hn::Neg(alike), alike)));
  imag = hn::GetLane(hn::SumOfLanes(tag, Conjugates ? hn::OddEven(hn::Neg(crossed), crossed) : crossed));
#endif
  for (; i < count; ++i) {
    const Part own = Conjugates ? -a[2 * i + 1] : a[2 * i + 1];
    real += a[2 * i] * b[2 * i] - own * b[2 * i + 1];
    imag += a[2 * i] * b[2 * i + 1] + own * b[2 * i];
  }
  static_cast<Part*>(sum)[0] += real;
  static_cast<Part*>(sum)[1] += imag;
}

template <class Part>
void add_complex_multiple(void* totals, const void* elements, const void* factor, std::int64_t count) {
  Part* const sums = static_cast<Part*>(totals);
  const Part* const a = static_cast<const Part*>(elements);
  const Part real = static_cast<const Part*>(factor)[0];
  const Part imag = static_cast<const Part*>(factor)[1];
#pragma omp simd
  for (std::int64_t i = 0; i < count; ++i) {
    sums[2 * i] += a[2 * i] * real - a[2 * i + 1] * imag;
    sums[2 * i + 1] += a[2 * i + 1] * real + a[2 * i] * imag;
  }
}

template <class Part>
VectorProductLoops complex_product_loops(bool conjugates) {
  return {conjugates ? add_complex_dot<Part, true> : add_complex_dot<Part, false>,
          add_complex_multiple<Part>};
}

VectorProductLoops target_vector_product_loops(ScalarType dtype, bool conjugates) {
  if (dtype == ScalarType::Complex64) return complex_product_loops<float>(conjugates);
  if (dtype == ScalarType::Complex128) return complex_product_loops<double>(conjugates);
  if (is_floating_point(dtype)) {
    return visit_dtype<dtypes::floating>(
        dtype, []<class T>() { return VectorProductLoops{add_float_dot<T>, add_float_multiple<T>}; });
  }
  return visit_dtype<dtypes::integral>(dtype, []<class T>() {
    using Bits = std::make_unsigned_t<T>;
    return VectorProductLoops{add_integer_dot<Bits>, add_integer_multiple<Bits>};
  });
}

}  // namespace
}  // namespace opyard::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opyard::kernels::cpu {

HWY_EXPORT(target_vector_product_loops);

VectorProductLoops vector_product_loops(ScalarType dtype, bool conjugates) {
  return HWY_DYNAMIC_DISPATCH(target_vector_product_loops)(dtype, conjugates);
}

}  // namespace opyard::kernels::cpu
#endif
