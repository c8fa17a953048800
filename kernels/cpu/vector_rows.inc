// What a loop that reduces a row needs beyond VectorFunctions, for float and double. Included once for each
// Highway target, after vector_functions.inc.

template <class T>
struct VectorRows : VectorFunctions<T> {
  using M = VectorFunctions<T>;
  using Value = typename M::Value;

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
  static T larger(T a, T b) { return a < b ? b : a; }
  static T largest(T value) { return value; }
  static T fused(T a, T b, T c) { return a * b + c; }
  static T load_part(const T* from, std::int64_t count, T filler) { return count > 0 ? *from : filler; }
  static void store_part(T* to, T value, std::int64_t count) { std::fill_n(to, count, value); }
#else
  using Tag = typename M::Tag;

  /// Beside NaN, these two give any of the numbers.
  static Value larger(Value a, Value b) { return hn::Max(a, b); }
  /// That of the lanes, in every lane.
  static Value largest(Value value) { return hn::MaxOfLanes(Tag(), value); }
  /// `a * b + c`, rounded once if the CPU can.
  static Value fused(Value a, Value b, Value c) { return hn::MulAdd(a, b, c); }

  /// `count` elements, which may be none, and then the lanes of `filler`. No other memory is touched.
  static Value load_part(const T* from, std::int64_t count, Value filler) {
#if HWY_MEM_OPS_MIGHT_FAULT
    T lanes[max_vector_bytes / sizeof(T)];
    M::store(lanes, filler);
    std::copy_n(from, count, lanes);
    return M::load(lanes);
#else
    const auto present = hn::FirstN(Tag(), count);
    return M::select(present, hn::MaskedLoad(present, Tag(), from), filler);
#endif
  }
  static void store_part(T* to, Value value, std::int64_t count) {
#if HWY_MEM_OPS_MIGHT_FAULT
    T lanes[max_vector_bytes / sizeof(T)];
    M::store(lanes, value);
    std::copy_n(lanes, count, to);
#else
    hn::BlendedStore(value, hn::FirstN(Tag(), count), Tag(), to);
#endif
  }
#endif

  /// The place in a row of a whole vector.
  struct Whole {
    std::int64_t index;

    Value load(const T* row, Value /*filler*/ = M::zero()) const { return M::load(row + index); }
    void store(T* row, Value value) const { M::store(row + index, value); }
  };

  /// That of the elements after the last whole vector.
  struct Rest {
    std::int64_t index;
    std::int64_t count;

    Value load(const T* row, Value filler = M::zero()) const { return load_part(row + index, count, filler); }
    void store(T* row, Value value) const { store_part(row + index, value, count); }
  };

  /// Calls `body` with each Whole of a row of `length`, and with its Rest if it has one.
  template <class Body>
  static HWY_INLINE void for_each(std::int64_t length, const Body& body) {
    std::int64_t i = 0;
    for (; i + M::lanes() <= length; i += M::lanes()) body(Whole{i});
    if (i < length) body(Rest{i, length - i});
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
