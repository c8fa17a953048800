// What the loops that end in an Epilogue share. Included once for each Highway target.

using FloatTag = hn::CappedTag<float, Epilogue::bias_padding>;
using Floats = hn::Vec<FloatTag>;
constexpr std::int64_t float_lanes = hn::MaxLanes(FloatTag());

/// Moves a whole vector.
struct AllLanes {
  static HWY_INLINE Floats load(const float* from) { return hn::LoadU(FloatTag(), from); }
  static HWY_INLINE void store(float* to, Floats values) { hn::StoreU(values, FloatTag(), to); }
};

/// Moves its first lanes, and touches no other memory. The rest are loaded as 0.
struct FirstLanes {
  std::int64_t count;

#if HWY_MEM_OPS_MIGHT_FAULT
  HWY_NOINLINE Floats load(const float* from) const {
    float all[float_lanes] = {};
    std::copy_n(from, count, all);
    return AllLanes::load(all);
  }
  HWY_NOINLINE void store(float* to, Floats values) const {
    float all[float_lanes];
    AllLanes::store(all, values);
    std::copy_n(all, count, to);
  }
#else
  HWY_INLINE Floats load(const float* from) const {
    return hn::MaskedLoad(hn::FirstN(FloatTag(), count), FloatTag(), from);
  }
  HWY_INLINE void store(float* to, Floats values) const {
    hn::BlendedStore(values, hn::FirstN(FloatTag(), count), FloatTag(), to);
  }
#endif
};

/// NaN stays NaN.
HWY_INLINE Floats clamped(Floats x, Floats min, Floats max) {
#if HWY_ARCH_X86 && HWY_TARGET < HWY_EMU128
  return hn::Min(max, hn::Max(min, x));  // Beside NaN, these instructions give their second operand.
#else
  x = hn::IfThenElse(hn::Lt(x, min), min, x);
  return hn::IfThenElse(hn::Lt(max, x), max, x);
#endif
}

HWY_INLINE Floats hardswish(Floats x) {
  const FloatTag tag;
  // Where the ramp loses a NaN, the other factor keeps it.
  const Floats ramp = hn::Min(hn::Max(x + hn::Set(tag, 3.0F), hn::Zero(tag)), hn::Set(tag, 6.0F));
  return x * (ramp * hn::Set(tag, 1.0F / 6));
}
