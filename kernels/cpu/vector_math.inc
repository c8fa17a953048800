// ScalarMath's vocabulary for whole vectors. Included once for each Highway target, inside its namespace,
// where `hn` names Highway's own.

#if HWY_TARGET == HWY_SCALAR
// Highway's stand-in for a CPU with no vectors cannot split a lane, and its integer overflow is undefined.
template <class T>
struct VectorMath : ScalarMath<T> {
  static std::int64_t lanes() { return 1; }
  static T splat(T value) { return value; }
  static T load(const T* from) { return *from; }
  static void store(T* to, T value) { *to = value; }
  static T load_widened(const float* from) { return *from; }
  static T total(T value) { return value; }
};
#else
template <class T>
struct VectorMath {
  static constexpr bool is_bool = std::same_as<T, bool>;
  using Lane = std::conditional_t<is_bool, std::uint8_t, T>;
  using Tag = hn::ScalableTag<Lane>;
  using Value = hn::Vec<Tag>;
  using Mask = hn::Mask<Tag>;

  static std::int64_t lanes() { return hn::Lanes(Tag()); }
  static Value splat(T value) { return hn::Set(Tag(), value); }
  static Value load(const T* from) { return hn::LoadU(Tag(), reinterpret_cast<const Lane*>(from)); }
  static void store(T* to, Value value) { hn::StoreU(value, Tag(), reinterpret_cast<Lane*>(to)); }
  /// For double: as many floats as there are lanes.
  static Value load_widened(const float* from) {
    return hn::PromoteTo(Tag(), hn::LoadU(hn::Rebind<float, Tag>(), from));
  }
  /// The sum of the lanes.
  static T total(Value value) { return hn::GetLane(hn::SumOfLanes(Tag(), value)); }

  static Value zero() { return hn::Zero(Tag()); }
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
  static Mask less(Value a, Value b) { return hn::Lt(a, b); }
  static Value select(Mask condition, Value yes, Value no) { return hn::IfThenElse(condition, yes, no); }
};
#endif
