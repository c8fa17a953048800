// What a loop that reduces a row needs beyond VectorFunctions, for float and double. Included once for each
// Highway target, after vector_functions.inc. Rows of float may also be stored in a half dtype, if
// widened_loads.inc comes before it.

template <class T>
struct VectorRows : VectorFunctions<T> {
  using M = VectorFunctions<T>;
  using Value = typename M::Value;

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
  static T larger(T a, T b) { return a < b ? b : a; }
  static T largest(T value) { return value; }
  static T fused(T a, T b, T c) { return a * b + c; }
  template <class S>
  static T load_whole(const S* from) {
    return static_cast<T>(*from);
  }
  template <class S>
  static void store_whole(S* to, T value) {
    *to = S(value);
  }
  template <class S>
  static T load_part(const S* from, std::int64_t count, T filler) {
    return count > 0 ? load_whole(from) : filler;
  }
  template <class S>
  static void store_part(S* to, T value, std::int64_t count) {
    if (count > 0) store_whole(to, value);
  }
#else
  using Tag = typename M::Tag;
  using HalfBits = hn::Rebind<std::uint16_t, Tag>;

  /// Beside NaN, these two give any of the numbers.
  static Value larger(Value a, Value b) { return hn::Max(a, b); }
  /// That of the lanes, in every lane.
  static Value largest(Value value) { return hn::MaxOfLanes(Tag(), value); }
  /// `a * b + c`, rounded once if the CPU can.
  static Value fused(Value a, Value b, Value c) { return hn::MulAdd(a, b, c); }

  template <class S>
  static HWY_INLINE Value load_whole(const S* from) {
    if constexpr (Half<S>) {
      return widened<S>(Tag(), hn::LoadU(HalfBits(), reinterpret_cast<const std::uint16_t*>(from)));
    } else {
      return M::load(from);
    }
  }
  template <class S>
  static HWY_INLINE void store_whole(S* to, Value value) {
    if constexpr (Half<S>) {
      hn::StoreU(narrowed<S>(Tag(), value), HalfBits(), reinterpret_cast<std::uint16_t*>(to));
    } else {
      M::store(to, value);
    }
  }

  /// Fewer elements than a vector has, or none, and then the lanes of `filler`. No other memory is touched.
  template <class S>
  static HWY_INLINE Value load_part(const S* from, std::int64_t count, Value filler) {
    const auto present = hn::FirstN(Tag(), count);
    if constexpr (Half<S>) {
      const auto bits = load_first(HalfBits(), reinterpret_cast<const std::uint16_t*>(from), count);
      return M::select(present, widened<S>(Tag(), bits), filler);
    } else {
      return M::select(present, load_first(Tag(), from, count), filler);
    }
  }
  template <class S>
  static HWY_INLINE void store_part(S* to, Value value, std::int64_t count) {
    if constexpr (Half<S>) {
      store_first(HalfBits(), reinterpret_cast<std::uint16_t*>(to), narrowed<S>(Tag(), value), count);
    } else {
      store_first(Tag(), to, value, count);
    }
  }

  // Without masks, each bit of `count` is a piece of its own. A copy through the stack would stall the load.
  template <class D>
  static HWY_INLINE hn::Vec<D> load_first(D d, [[maybe_unused]] const hn::TFromD<D>* from,
                                          [[maybe_unused]] std::int64_t count) {
#if HWY_MEM_OPS_MIGHT_FAULT
    if constexpr (hn::MaxLanes(D()) == 1) {
      return hn::Zero(d);
    } else {
      const hn::Half<D> half;
      const std::int64_t low = count & static_cast<std::int64_t>(hn::MaxLanes(half));
      const auto rest = load_first(half, from + low, count - low);
      return low != 0 ? hn::Combine(d, rest, hn::LoadU(half, from)) : hn::Combine(d, hn::Zero(half), rest);
    }
#else
    return hn::MaskedLoad(hn::FirstN(d, count), d, from);
#endif
  }
  template <class D>
  static HWY_INLINE void store_first([[maybe_unused]] D d, [[maybe_unused]] hn::TFromD<D>* to,
                                     [[maybe_unused]] hn::Vec<D> value, [[maybe_unused]] std::int64_t count) {
#if HWY_MEM_OPS_MIGHT_FAULT
    if constexpr (hn::MaxLanes(D()) > 1) {
      const hn::Half<D> half;
      const std::int64_t low = count & static_cast<std::int64_t>(hn::MaxLanes(half));
      auto rest = hn::LowerHalf(half, value);
      if (low != 0) {
        hn::StoreU(rest, half, to);
        rest = hn::UpperHalf(half, value);
      }
      store_first(half, to + low, rest, count - low);
    }
#else
    hn::BlendedStore(value, hn::FirstN(d, count), d, to);
#endif
  }
#endif

  /// The place in a row of a whole vector.
  struct Whole {
    std::int64_t index;

    template <class S>
    HWY_INLINE Value load(const S* row, Value /*filler*/ = M::zero()) const {
      return load_whole(row + index);
    }
    template <class S>
    HWY_INLINE void store(S* row, Value value) const {
      store_whole(row + index, value);
    }
  };

  /// That of the elements after the last whole vector.
  struct Rest {
    std::int64_t index;
    std::int64_t count;

    template <class S>
    HWY_INLINE Value load(const S* row, Value filler = M::zero()) const {
      return load_part(row + index, count, filler);
    }
    template <class S>
    HWY_INLINE void store(S* row, Value value) const {
      store_part(row + index, value, count);
    }
  };

  /// Calls `body` with each Whole of a row of `length`, and with its Rest if it has one.
  template <class Body>
  static HWY_INLINE void for_each(std::int64_t length, const Body& body) {
    std::int64_t i = 0;
    for (; i + M::lanes() <= length; i += M::lanes()) body(Whole{i});
    if (i < length) body(Rest{i, length - i});
  }

  /// Sets a row to `value(place)`, which may read it. The last vector overlaps any before it.
  template <class S, class Compute>
  static HWY_INLINE void fill(S* row, std::int64_t length, const Compute& value) {
    const std::int64_t last = length - M::lanes();
    if (last < 0) return Rest{0, length}.store(row, value(Rest{0, length}));
    const Value tail = value(Whole{last});
    for (std::int64_t i = 0; i < last; i += M::lanes()) store_whole(row + i, value(Whole{i}));
    store_whole(row + last, tail);
  }

  /// Calls `body(row, at, count)` for each place in `rows` rows of `length`, where `count` is a constant:
  /// four rows at a time, while there are so many. A column's total is then read and written less often.
  template <class Body>
  static HWY_INLINE void for_each_in_bands(std::int64_t rows, std::int64_t length, const Body& body) {
    std::int64_t row = 0;
    for (; row + 4 <= rows; row += 4)
      for_each(length, [&](auto at) HWY_ATTR { body(row, at, std::integral_constant<int, 4>()); });
    for (; row < rows; ++row)
      for_each(length, [&](auto at) HWY_ATTR { body(row, at, std::integral_constant<int, 1>()); });
  }

  /// Folds a row into one vector by `total = step(total, place)`. Four totals, which start as `initial` and
  /// are joined by `join`, take turns so that no step waits for the one before.
  template <Value (*join)(Value, Value), class Step>
  static HWY_INLINE Value fold(std::int64_t length, Value initial, const Step& step) {
    const std::int64_t lanes = M::lanes();
    Value a = initial;
    std::int64_t i = 0;
    if (length >= 4 * lanes) {
      Value b = initial;
      Value c = initial;
      Value d = initial;
      for (; i + 4 * lanes <= length; i += 4 * lanes) {
        a = step(a, Whole{i});
        b = step(b, Whole{i + lanes});
        c = step(c, Whole{i + 2 * lanes});
        d = step(d, Whole{i + 3 * lanes});
      }
      a = join(join(a, b), join(c, d));
    }
    for (; i + lanes <= length; i += lanes) a = step(a, Whole{i});
    return i < length ? step(a, Rest{i, length - i}) : a;
  }
};
