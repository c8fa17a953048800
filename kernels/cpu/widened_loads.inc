// Loading and storing floating-point elements as vectors of their computed type. Included once for each
// Highway target, inside its namespace, where `hn` names Highway's own.

template <class T>
using SumTag = hn::ScalableTag<Computed<T>>;

/// Whether the CPU converts whole vectors of `T`. Where Highway emulates float16, it gets infinities, NaN and
/// rounding wrong, so there each lane is converted by itself.
template <class T>
constexpr bool loads_vectors = !std::same_as<T, Float16> || (HWY_ARCH_X86 != 0 && HWY_TARGET <= HWY_AVX2);

/// The floats of the halves `H` that have these bits.
template <class H, class D>
HWY_INLINE hn::Vec<D> widened(D tag, hn::Vec<hn::Rebind<std::uint16_t, D>> bits) {
  if constexpr (std::same_as<H, BFloat16>) {
    return hn::BitCast(tag, hn::ShiftLeft<16>(hn::PromoteTo(hn::RebindToUnsigned<D>(), bits)));
  } else if constexpr (loads_vectors<H>) {
    return hn::PromoteTo(tag, hn::BitCast(hn::Rebind<hwy::float16_t, D>(), bits));
  } else {
    std::uint16_t halves[hn::MaxLanes(D())];
    float floats[hn::MaxLanes(D())];
    hn::StoreU(bits, hn::Rebind<std::uint16_t, D>(), halves);
    for (std::size_t i = 0; i < hn::Lanes(tag); ++i) floats[i] = __builtin_bit_cast(H, halves[i]);
    return hn::LoadU(tag, floats);
  }
}

/// The bits of the nearest halves `H`, with ties to even. NaN becomes quiet.
template <class H, class D>
HWY_INLINE hn::Vec<hn::Rebind<std::uint16_t, D>> narrowed(D tag, hn::Vec<D> floats) {
  const hn::Rebind<std::uint16_t, D> half_words;
  if constexpr (std::same_as<H, BFloat16>) {
    // Highway's own conversion truncates.
    const hn::RebindToUnsigned<D> words;
    const auto bits = hn::BitCast(words, floats);
    const auto is_odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(words, 1));
    const auto rounded = hn::Add(hn::Add(bits, is_odd), hn::Set(words, 0x7FFF));
    const auto quiet = hn::Or(bits, hn::Set(words, 0x400000));
    const auto chosen = hn::IfThenElse(hn::RebindMask(words, hn::IsNaN(floats)), quiet, rounded);
    return hn::TruncateTo(half_words, hn::ShiftRight<16>(chosen));
  } else if constexpr (loads_vectors<H>) {
    return hn::BitCast(half_words, hn::DemoteTo(hn::Rebind<hwy::float16_t, D>(), floats));
  } else {
    float wide[hn::MaxLanes(D())];
    std::uint16_t halves[hn::MaxLanes(D())];
    hn::StoreU(floats, tag, wide);
    for (std::size_t i = 0; i < hn::Lanes(tag); ++i)
      halves[i] = __builtin_bit_cast(std::uint16_t, H(wide[i]));
    return hn::LoadU(half_words, halves);
  }
}

template <class T>
HWY_INLINE hn::Vec<SumTag<T>> load_widened(const T* from) {
  if constexpr (Half<T>) {
    const hn::Rebind<std::uint16_t, SumTag<T>> half_words;
    return widened<T>(SumTag<T>(), hn::LoadU(half_words, reinterpret_cast<const std::uint16_t*>(from)));
  } else {
    return hn::LoadU(SumTag<T>(), from);
  }
}

template <class T>
HWY_INLINE void store_narrowed(hn::Vec<SumTag<T>> x, T* to) {
  if constexpr (Half<T>) {
    const hn::Rebind<std::uint16_t, SumTag<T>> half_words;
    hn::StoreU(narrowed<T>(SumTag<T>(), x), half_words, reinterpret_cast<std::uint16_t*>(to));
  } else {
    hn::StoreU(x, SumTag<T>(), to);
  }
}
