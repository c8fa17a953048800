// ScalarMath's conditions and simple arithmetic for whole vectors. Included once for each Highway target,
// inside its namespace, where `hn` names Highway's own.

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
// Highway's stand-ins for a CPU with no vectors cannot split a lane, or leave integer overflow undefined.
template <class T>
struct VectorMath : ScalarMath<T> {
  static std::int64_t lanes() { return 1; }
  static T load(const T* from) { return load_element(from); }
  static void store(T* to, T value) { *to = value; }
  static void store_conditions(bool* to, bool condition) { *to = condition; }
  static T first(T value) { return value; }
  static bool any(bool condition) { return condition; }
  static T total(T value) { return value; }
};
#else
template <class T>
struct VectorMath {
  static constexpr bool is_bool = std::same_as<T, bool>;
  static constexpr bool is_float = std::floating_point<T>;
  using Lane = std::conditional_t<is_bool, std::uint8_t, T>;
  using Tag = hn::CappedTag<Lane, max_vector_bytes / sizeof(Lane)>;
  using Value = hn::Vec<Tag>;
  using Mask = hn::Mask<Tag>;

  static std::int64_t lanes() { return hn::Lanes(Tag()); }
  static Value load(const T* from) {
    const Value stored = hn::LoadU(Tag(), reinterpret_cast<const Lane*>(from));
    if constexpr (is_bool) return hn::Min(stored, splat(1));  // Any byte but 0 is true.
    return stored;
  }
  static void store(T* to, Value value) { hn::StoreU(value, Tag(), reinterpret_cast<Lane*>(to)); }
  static void store_conditions(bool* to, Mask condition) {
    const hn::RebindToUnsigned<Tag> words;
    const hn::Rebind<std::uint8_t, Tag> bytes;
    const auto ones = hn::IfThenElseZero(hn::RebindMask(words, condition), hn::Set(words, 1));
    if constexpr (sizeof(T) == 1) {
      hn::StoreU(ones, bytes, reinterpret_cast<std::uint8_t*>(to));
    } else {
      hn::StoreU(hn::TruncateTo(bytes, ones), bytes, reinterpret_cast<std::uint8_t*>(to));
    }
  }
  static T first(Value value) { return static_cast<T>(hn::GetLane(value)); }
  static bool any(Mask condition) { return !hn::AllFalse(Tag(), condition); }
  /// The sum of the lanes.
  static T total(Value value) { return hn::GetLane(hn::SumOfLanes(Tag(), value)); }

  static Value zero() { return hn::Zero(Tag()); }
  template <class Number>
  static Value splat(Number value) {
    return hn::Set(Tag(), static_cast<T>(value));
  }

  static Mask less(Value a, Value b) { return hn::Lt(a, b); }
  static Mask equal(Value a, Value b) { return hn::Eq(a, b); }
  static Mask nonzero(Value x) { return hn::Not(hn::Eq(x, zero())); }
  static Mask is_nan(Value x) { return hn::Not(hn::Eq(x, x)); }
  static Mask is_inf(Value x) {
    if constexpr (is_float) {
      return hn::IsInf(x);
    } else {
      return hn::MaskFromVec(zero());
    }
  }
  static Mask both(Mask a, Mask b) { return hn::And(a, b); }
  static Mask either(Mask a, Mask b) { return hn::Or(a, b); }
  static Mask differ(Mask a, Mask b) { return hn::Xor(a, b); }
  static Mask invert(Mask condition) { return hn::Not(condition); }
  static Value select(Mask condition, Value yes, Value no) { return hn::IfThenElse(condition, yes, no); }

  static Value bit_and(Value a, Value b) { return hn::And(a, b); }
  static Value bit_or(Value a, Value b) { return hn::Or(a, b); }
  static Value bit_xor(Value a, Value b) { return hn::Xor(a, b); }

  static Value shift_left(Value x, Value count) { return shifted<true>(x, count); }
  static Value shift_right(Value x, Value count) { return shifted<false>(x, count); }
  /// Few CPUs shift narrow lanes each by its own count, so bytes move by one bit of the count at a time.
  template <bool Left, int Step = 4 * sizeof(T)>
  static Value shifted(Value x, [[maybe_unused]] Value count) {
    if constexpr (sizeof(T) >= 4) {
      return Left ? hn::Shl(x, count) : hn::Shr(x, count);
    } else if constexpr (sizeof(T) == 2) {
      // Each half of a wider lane is shifted where it is the upper one.
      const hn::Repartition<hwy::MakeWide<T>, Tag> pairs;
      const auto both = hn::BitCast(pairs, x);
      const auto counts = hn::BitCast(pairs, count);
      const auto lower = hn::Set(pairs, 0xFFFF);
      const auto by = [](auto lanes, auto bits)
                          HWY_ATTR { return Left ? hn::Shl(lanes, bits) : hn::Shr(lanes, bits); };
      const auto even = hn::ShiftRight<16>(by(hn::ShiftLeft<16>(both), hn::And(counts, lower)));
      const auto odd = by(hn::AndNot(lower, both), hn::ShiftRight<16>(counts));
      return hn::OddEven(hn::BitCast(Tag(), odd), hn::BitCast(Tag(), even));
    } else if constexpr (!Left && std::is_signed_v<T>) {
      // The bits that differ from the sign move as those of an unsigned byte do, in fewer instructions.
      using Bytes = VectorMath<std::make_unsigned_t<T> >;
      const Value sign = hn::VecFromMask(Tag(), less(x, zero()));
      const typename Bytes::Tag bytes;
      const auto moved = Bytes::shift_right(hn::BitCast(bytes, hn::Xor(x, sign)), hn::BitCast(bytes, count));
      return hn::Xor(hn::BitCast(Tag(), moved), sign);
    } else if constexpr (Step == 0) {
      return x;
    } else {
      const Value moved = Left ? hn::ShiftLeft<Step>(x) : hn::ShiftRight<Step>(x);
      return shifted<Left, Step / 2>(select(hn::TestBit(count, splat(Step)), moved, x), count);
    }
  }

  static Value neg(Value x) { return is_float ? hn::Xor(x, splat(-0.0)) : sub(zero(), x); }
  static Value abs(Value x) {
    return is_float ? hn::AndNot(splat(-0.0), x) : select(less(x, zero()), neg(x), x);
  }
  static Value sub(Value a, Value b) { return is_bool ? hn::Xor(a, b) : hn::Sub(a, b); }
  static Value add(Value a, Value b) { return is_bool ? hn::Or(a, b) : hn::Add(a, b); }
  static Value mul(Value a, Value b) {
    if constexpr (is_bool) {
      return hn::And(a, b);
    } else if constexpr (sizeof(T) == 1) {
      // No instruction multiplies bytes, so the low and high bytes of 16-bit lanes are multiplied apart.
      const hn::Repartition<std::uint16_t, Tag> pairs;
      const auto x = hn::BitCast(pairs, a);
      const auto y = hn::BitCast(pairs, b);
      const auto low = hn::And(hn::Mul(x, y), hn::Set(pairs, 0x00FF));
      const auto high = hn::Mul(hn::ShiftRight<8>(x), hn::And(y, hn::Set(pairs, 0xFF00)));
      return hn::BitCast(Tag(), hn::Or(low, high));
    } else {
      return hn::Mul(a, b);
    }
  }
};
#endif
