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

template <class T>
using SumTag = hn::ScalableTag<Computed<T>>;

// Where Highway emulates float16, it gets infinities and NaN wrong.
template <class T>
constexpr bool loads_vectors = !std::same_as<T, Float16> || (HWY_ARCH_X86 != 0 && HWY_TARGET <= HWY_AVX2);

template <class T>
HWY_INLINE hn::Vec<SumTag<T>> load_widened(const T* from) {
  using Tag = SumTag<T>;
  if constexpr (std::same_as<T, Float16>) {
    return hn::PromoteTo(
        Tag(), hn::LoadU(hn::Rebind<hwy::float16_t, Tag>(), reinterpret_cast<const hwy::float16_t*>(from)));
  } else if constexpr (std::same_as<T, BFloat16>) {
    const auto bits =
        hn::LoadU(hn::Rebind<std::uint16_t, Tag>(), reinterpret_cast<const std::uint16_t*>(from));
    return hn::BitCast(Tag(), hn::ShiftLeft<16>(hn::PromoteTo(hn::RebindToUnsigned<Tag>(), bits)));
  } else {
    return hn::LoadU(Tag(), from);
  }
}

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

// Only the low bits of a sum of integers are kept, and those are the same whatever the sign.

template <class Bits>
void add_integer_dot(void* sum, const void* left, const void* right, std::int64_t count) {
  using Product = std::common_type_t<Bits, unsigned>;
  const Bits* const a = static_cast<const Bits*>(left);
  const Bits* const b = static_cast<const Bits*>(right);
  Bits total = 0;
#pragma omp simd reduction(+ : total)
  for (std::int64_t i = 0; i < count; ++i) total += static_cast<Bits>(Product{a[i]} * b[i]);
  *static_cast<std::uint64_t*>(sum) += total;
}

template <class Bits>
void add_integer_multiple(void* totals, const void* elements, const void* factor, std::int64_t count) {
  using Product = std::common_type_t<Bits, unsigned>;
  auto* const sums = static_cast<std::uint64_t*>(totals);
  const Bits* const a = static_cast<const Bits*>(elements);
  const Product times = *static_cast<const Bits*>(factor);
#pragma omp simd
  for (std::int64_t i = 0; i < count; ++i) sums[i] += static_cast<Product>(a[i] * times);
}

VectorProductLoops target_vector_product_loops(ScalarType dtype) {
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

VectorProductLoops vector_product_loops(ScalarType dtype) {
  return HWY_DYNAMIC_DISPATCH(target_vector_product_loops)(dtype);
}

}  // namespace opyard::kernels::cpu
#endif
