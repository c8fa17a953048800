// Loading floating-point elements as vectors of their computed type. Included once for each Highway target,
// inside its namespace, where `hn` names Highway's own.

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
