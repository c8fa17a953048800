// Folds of rows and of columns by an operation. Included once for each Highway target, inside its namespace,
// after widened_loads.inc.
//
// An operation has `combine(a, b)`, and `term(element, center)`, which is what an element counts as. If it
// `has_centers`, each total has one, and otherwise `centers` is not read. Elements of type `S` are widened to
// the type `T` of the totals as they are loaded. The folds read several far-apart runs of memory at once,
// which hides the latency of both the operation and the memory. Rectangles narrower than a vector get a plain
// loop, since the driver transposes all but the smallest.

template <class T>
using Wide = hn::CappedTag<T, max_vector_bytes / sizeof(T)>;
template <class T>
using Single = hn::CappedTag<T, 1>;

template <class D>
inline constexpr std::int64_t lanes = hn::MaxLanes(D());

template <class Op, class T>
HWY_INLINE T center_of(const T* centers, std::int64_t index) {
  return Op::has_centers ? centers[index] : T{};
}

template <class D, class S>
HWY_INLINE hn::Vec<D> load_as(D d, const S* data) {
  using T = hn::TFromD<D>;
  if constexpr (std::same_as<S, T>) {
    return hn::LoadU(d, data);
  } else if constexpr (lanes<D> == 1) {
    return hn::Set(d, static_cast<T>(load_element(data)));
  } else if constexpr (Half<S>) {
    return load_widened(data);
  } else if constexpr (std::same_as<S, bool>) {
    const hn::Rebind<std::uint8_t, D> bytes;
    const auto bits =
        hn::Min(hn::LoadU(bytes, reinterpret_cast<const std::uint8_t*>(data)), hn::Set(bytes, 1));
    return hn::PromoteTo(d, hn::PromoteTo(hn::Rebind<std::uint32_t, D>(), bits));
  } else {
    auto words = hn::Zero(hn::Rebind<std::int32_t, D>());
    if constexpr (sizeof(S) == 4) {
      words = hn::LoadU(hn::Rebind<S, D>(), data);
    } else {
      words = hn::PromoteTo(hn::Rebind<std::int32_t, D>(), hn::LoadU(hn::Rebind<S, D>(), data));
    }
    return hn::BitCast(d, hn::PromoteTo(hn::RebindToSigned<D>(), words));
  }
}

template <class Op, class D, class S>
HWY_INLINE hn::Vec<D> load_term(D d, const S* data, hn::Vec<D> center) {
  return Op::term(load_as(d, data), center);
}

/// Folds `count` vectors that lie `step` apart, in pairs.
template <class Op, int count, class D, class S>
HWY_INLINE hn::Vec<D> fold_tree(D d, const S* data, std::int64_t step, hn::Vec<D> center) {
  if constexpr (count == 1) {
    return load_term<Op>(d, data, center);
  } else {
    return Op::combine(fold_tree<Op, count / 2>(d, data, step, center),
                       fold_tree<Op, count / 2>(d, data + count / 2 * step, step, center));
  }
}

/// Likewise one after another, for a few.
template <class Op, class D, class S>
HWY_INLINE hn::Vec<D> fold_few(D d, const S* data, std::int64_t step, std::int64_t count, hn::Vec<D> center) {
  auto total = load_term<Op>(d, data, center);
  for (std::int64_t i = 1; i < count; ++i)
    total = Op::combine(total, load_term<Op>(d, data + i * step, center));
  return total;
}

/// Folds the lanes that lie `width` apart, and stores those totals.
template <class Op, class D, class T>
HWY_INLINE void fold_lanes(D d, T* totals, hn::Vec<D> vector, std::int64_t width) {
  if constexpr (lanes<D> > 1) {
    if (width < lanes<D>) [[likely]] {
      // Unqualified, since a target with no vectors does not declare these.
      const hn::Half<D> half;
      fold_lanes<Op>(half, totals, Op::combine(LowerHalf(half, vector), UpperHalf(half, vector)), width);
      return;
    }
  }
  hn::StoreU(vector, d, totals);
}

/// Finishes a row of `count` elements, given the total of its whole vectors.
template <class Op, class D, class T, class S>
HWY_INLINE void finish_row(D d, T* totals, hn::Vec<D> total, const S* data, std::int64_t count,
                           hn::Vec<D> center, std::int64_t width) {
  if (const std::int64_t rest = count & (lanes<D> - 1); rest != 0) {
    const auto with_last = Op::combine(total, load_term<Op>(d, data + count - lanes<D>, center));
    total = hn::IfThenElse(hn::FirstN(d, lanes<D> - rest), total, with_last);
  }
  fold_lanes<Op>(d, totals, total, width);
}

/// Sets the totals of each of `4 * quarter` rows, a row of each quarter at a time.
template <class Op, class T, class S>
HWY_NOINLINE void fold_quarters(T* totals, const T* centers, const S* data, std::int64_t step,
                                std::int64_t quarter, std::int64_t columns, std::int64_t width) {
  using D = Wide<T>;
  const D d;
  // Short running totals, which are then added up, keep a sum accurate.
  constexpr std::int64_t block = 32 * lanes<D>;
  const std::int64_t whole = columns & -lanes<D>;
  const std::int64_t gap = quarter * step;
  for (std::int64_t row = 0; row < quarter; ++row, data += step) {
    hn::Vec<D> center[4];
    hn::Vec<D> total[4];
    hn::Vec<D> part[4];
    HWY_UNROLL(4)
    for (int k = 0; k < 4; ++k) center[k] = hn::Set(d, center_of<Op>(centers, row + k * quarter));
    std::int64_t start = 0;
    do {
      const S* next = data + start;
      const S* const last = data + std::min(start + block, whole) - lanes<D>;
      HWY_UNROLL(4) for (int k = 0; k < 4; ++k) part[k] = load_term<Op>(d, next + k * gap, center[k]);
      for (next += lanes<D>; next < last; next += 2 * lanes<D>) {
        HWY_UNROLL(4) for (int k = 0; k < 4; ++k) {
          part[k] = Op::combine(part[k], fold_tree<Op, 2>(d, next + k * gap, lanes<D>, center[k]));
        }
      }
      HWY_UNROLL(4) for (int k = 0; k < 4; ++k) {
        if (next == last) part[k] = Op::combine(part[k], load_term<Op>(d, next + k * gap, center[k]));
        total[k] = start == 0 ? part[k] : Op::combine(total[k], part[k]);
      }
      start += block;
    } while (start < whole);
    for (int k = 0; k < 4; ++k) {
      const std::int64_t own = row + k * quarter;
      finish_row<Op>(d, totals + own * width, total[k], data + k * gap, columns,
                     hn::Set(d, center_of<Op>(centers, own)), width);
    }
  }
}

template <class Op, class T, class S>
HWY_NOINLINE void fold_row(T* totals, const S* data, std::int64_t count, T center, std::int64_t width) {
  const Wide<T> d;
  const Single<T> one;
  constexpr std::int64_t whole = lanes<Wide<T>>;
  if (count < whole) {
    for (std::int64_t i = 0; i < width; ++i)
      totals[i] = hn::GetLane(fold_few<Op>(one, data + i, width, count / width, hn::Set(one, center)));
  } else if (count < 8 * whole) {
    const auto centers = hn::Set(d, center);
    const auto total = fold_few<Op>(d, data, whole, count / whole, centers);
    finish_row<Op>(d, totals, total, data, count, centers, width);
  } else {
    // A long row is read as four, and the few elements that those leave.
    const std::int64_t length = count / (4 * whole) * whole;
    const T centers[] = {center, center, center, center};
    T parts[5 * whole];
    fold_quarters<Op>(parts, centers, data, length, 1, length, width);
    if (count > 4 * length)
      fold_row<Op>(parts + 4 * width, data + 4 * length, count - 4 * length, center, width);
    for (std::int64_t i = 0; i < width; ++i) {
      const auto part = [&](int k) HWY_ATTR { return hn::Set(one, parts[k * width + i]); };
      const auto total = Op::combine(Op::combine(part(0), part(1)), Op::combine(part(2), part(3)));
      totals[i] = hn::GetLane(count > 4 * length ? Op::combine(total, part(4)) : total);
    }
  }
}

/// Sets `width` totals for each row, whose elements belong to those in turn. It is a power of two that
/// divides both the row and a vector.
template <class Op, class T, class S>
void fold_rows(T* totals, const T* centers, const S* data, std::int64_t step, std::int64_t rows,
               std::int64_t columns, std::int64_t width = 1) {
  const std::int64_t quarter = columns < lanes<Wide<T>> ? 0 : rows / 4;
  if (quarter > 0) fold_quarters<Op>(totals, centers, data, step, quarter, columns, width);
  for (std::int64_t row = 4 * quarter; row < rows; ++row)
    fold_row<Op>(totals + row * width, data + row * step, columns, center_of<Op>(centers, row), width);
}

/// Folds `count` rows, which are eight if `is_full`, into the totals of the columns, or sets those from them.
template <class Op, bool is_full, class D, class T, class S>
HWY_INLINE void fold_band(D d, T* totals, bool sets, const T* centers, const S* data, std::int64_t step,
                          std::int64_t count, std::int64_t columns) {
  // The last vector may overlap the one before it, so its totals are read before anything is written.
  const std::int64_t last = columns - lanes<D>;
  const auto tail = sets ? hn::Zero(d) : hn::LoadU(d, totals + last);
  const auto fold_at = [&](std::int64_t i, hn::Vec<D> earlier) HWY_ATTR {
    const auto center = Op::has_centers ? hn::LoadU(d, centers + i) : hn::Zero(d);
    const auto band = is_full ? fold_tree<Op, 8>(d, data + i, step, center)
                              : fold_few<Op>(d, data + i, step, count, center);
    hn::StoreU(sets ? band : Op::combine(earlier, band), d, totals + i);
  };
  for (std::int64_t i = 0; i < last; i += lanes<D>) fold_at(i, sets ? tail : hn::LoadU(d, totals + i));
  fold_at(last, tail);
}

/// Folds each column into its total, or if `sets` sets that.
template <class Op, class T, class S>
HWY_NOINLINE HWY_FLATTEN void fold_columns(T* totals, bool sets, const T* centers, const S* data,
                                           std::int64_t step, std::int64_t rows, std::int64_t columns) {
  const Wide<T> d;
  if (rows > 0 && columns < lanes<Wide<T>>) {
    const Single<T> one;
    for (std::int64_t i = 0; i < columns; ++i) {
      const auto total = fold_few<Op>(one, data + i, step, rows, hn::Set(one, center_of<Op>(centers, i)));
      totals[i] = hn::GetLane(sets ? total : Op::combine(hn::Set(one, totals[i]), total));
    }
    return;
  }
  while (rows >= 8) {
    // An odd distance between the rows of a band spreads them over the cache.
    const std::int64_t distance = (rows / 8 - 1) | 1;
    for (std::int64_t row = 0; row < distance; ++row, sets = false) {
      fold_band<Op, true>(d, totals, sets, centers, data + row * step, distance * step, 8, columns);
    }
    data += 8 * distance * step;
    rows -= 8 * distance;
  }
  if (rows > 0) fold_band<Op, false>(d, totals, sets, centers, data, step, rows, columns);
}
