// Folds of rows and of columns by an operation. Included once for each Highway target, inside its namespace,
// where `hn` names Highway's own.
//
// An operation has `combine(a, b)`, and `term(element, center)`, which is what an element counts as. If it
// `has_centers`, each total has one, and otherwise `centers` is not read. The folds read several far-apart
// runs of memory at once, which hides the latency of both the operation and the memory.

template <class T>
using Wide = hn::CappedTag<T, max_vector_bytes / sizeof(T)>;
/// For rectangles that are narrower than a vector.
template <class T>
using Single = hn::CappedTag<T, 1>;

template <class D>
inline constexpr std::int64_t lanes = hn::MaxLanes(D());

template <class Op, class T>
HWY_INLINE T center_of(const T* centers, std::int64_t index) {
  return Op::has_centers ? centers[index] : T{};
}

template <class Op, class D, class T>
HWY_INLINE hn::Vec<D> load_term(D d, const T* data, hn::Vec<D> center) {
  return Op::term(hn::LoadU(d, data), center);
}

/// Folds `count` vectors that lie `step` apart, in pairs.
template <class Op, int count, class D, class T>
HWY_INLINE hn::Vec<D> fold_tree(D d, const T* data, std::int64_t step, hn::Vec<D> center) {
  if constexpr (count == 1) {
    return load_term<Op>(d, data, center);
  } else {
    return Op::combine(fold_tree<Op, count / 2>(d, data, step, center),
                       fold_tree<Op, count / 2>(d, data + count / 2 * step, step, center));
  }
}

/// Likewise one after another, for a few.
template <class Op, class D, class T>
HWY_INLINE hn::Vec<D> fold_few(D d, const T* data, std::int64_t step, std::int64_t count, hn::Vec<D> center) {
  auto total = load_term<Op>(d, data, center);
  for (std::int64_t i = 1; i < count; ++i)
    total = Op::combine(total, load_term<Op>(d, data + i * step, center));
  return total;
}

template <class Op, class D>
HWY_INLINE hn::TFromD<D> fold_lanes(D /*d*/, hn::Vec<D> vector) {
  if constexpr (lanes<D> == 1) {
    return hn::GetLane(vector);
  } else {
    // Unqualified, since a target with no vectors does not declare these.
    const hn::Half<D> half;
    return fold_lanes<Op>(half, Op::combine(LowerHalf(half, vector), UpperHalf(half, vector)));
  }
}

/// Finishes a row of `count` elements, given the total of its whole vectors.
template <class Op, class D, class T>
HWY_INLINE T finish_row(D d, hn::Vec<D> total, const T* data, std::int64_t count, hn::Vec<D> center) {
  if (const std::int64_t rest = count & (lanes<D> - 1); rest != 0) {
    const auto with_last = Op::combine(total, load_term<Op>(d, data + count - lanes<D>, center));
    total = hn::IfThenElse(hn::FirstN(d, lanes<D> - rest), total, with_last);
  }
  return fold_lanes<Op>(d, total);
}

/// Sets a total for each of `4 * quarter` rows, a row of each quarter at a time.
template <class Op, class D, class T>
HWY_NOINLINE void fold_quarters(D d, T* totals, const T* centers, const T* data, std::int64_t step,
                                std::int64_t quarter, std::int64_t columns) {
  // Short running totals, which are then added up, keep a sum accurate.
  constexpr std::int64_t block = 32 * lanes<D>;
  const std::int64_t whole = columns & -lanes<D>;
  const std::int64_t gap = quarter * step;
  for (std::int64_t row = 0; row < quarter; ++row, data += step) {
    hn::Vec<D> center[4];
    hn::Vec<D> total[4] = {};
    hn::Vec<D> part[4];
    HWY_UNROLL(4)
    for (int k = 0; k < 4; ++k) center[k] = hn::Set(d, center_of<Op>(centers, row + k * quarter));
    for (std::int64_t start = 0; start < whole; start += block) {
      const T* next = data + start;
      const T* const last = data + std::min(start + block, whole) - lanes<D>;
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
    }
    HWY_UNROLL(4) for (int k = 0; k < 4; ++k) {
      totals[row + k * quarter] = finish_row<Op>(d, total[k], data + k * gap, columns, center[k]);
    }
  }
}

template <class Op, class D, class T>
HWY_INLINE T fold_short_row(D d, const T* data, std::int64_t count, T center) {
  const auto centers = hn::Set(d, center);
  return finish_row<Op>(d, fold_few<Op>(d, data, lanes<D>, count / lanes<D>, centers), data, count, centers);
}

template <class Op, class T>
HWY_NOINLINE T fold_row(const T* data, std::int64_t count, T center) {
  const Wide<T> d;
  const Single<T> one;
  constexpr std::int64_t width = lanes<Wide<T>>;
  if (count < width) return fold_short_row<Op>(one, data, count, center);
  if (count < 8 * width) return fold_short_row<Op>(d, data, count, center);
  // A long row is read as four, and the few elements that those leave.
  const std::int64_t length = count / (4 * width) * width;
  const T centers[] = {center, center, center, center};
  T parts[4];
  fold_quarters<Op>(d, parts, centers, data, length, 1, length);
  const auto part = [&](int k) HWY_ATTR { return hn::Set(one, parts[k]); };
  auto total = Op::combine(Op::combine(part(0), part(1)), Op::combine(part(2), part(3)));
  if (count > 4 * length) {
    total = Op::combine(total, hn::Set(one, fold_row<Op>(data + 4 * length, count - 4 * length, center)));
  }
  return hn::GetLane(total);
}

/// Sets a total for each row.
template <class Op, class T>
void fold_rows(T* totals, const T* centers, const T* data, std::int64_t step, std::int64_t rows,
               std::int64_t columns) {
  if (rows >= 4 && columns < lanes<Wide<T>>) {
    fold_quarters<Op>(Single<T>(), totals, centers, data, step, rows / 4, columns);
  } else if (rows >= 4) {
    fold_quarters<Op>(Wide<T>(), totals, centers, data, step, rows / 4, columns);
  }
  for (std::int64_t row = rows / 4 * 4; row < rows; ++row) {
    totals[row] = fold_row<Op>(data + row * step, columns, center_of<Op>(centers, row));
  }
}

/// Folds `count` rows, which are eight if `is_full`, into the totals of the columns, or sets those from them.
template <class Op, bool is_full, class D, class T>
HWY_INLINE void fold_band(D d, T* totals, bool sets, const T* centers, const T* data, std::int64_t step,
                          std::int64_t count, std::int64_t columns) {
  const auto total_at = [&](std::int64_t i) HWY_ATTR {
    const auto center = Op::has_centers ? hn::LoadU(d, centers + i) : hn::Zero(d);
    const auto band = is_full ? fold_tree<Op, 8>(d, data + i, step, center)
                              : fold_few<Op>(d, data + i, step, count, center);
    return sets ? band : Op::combine(hn::LoadU(d, totals + i), band);
  };
  // The last vector may overlap the one before it, so it is read before anything is written.
  const std::int64_t last = columns - lanes<D>;
  const bool overlaps = columns % lanes<D> != 0;
  const auto tail = overlaps ? total_at(last) : hn::Zero(d);
  for (std::int64_t i = 0; i <= last; i += lanes<D>) hn::StoreU(total_at(i), d, totals + i);
  if (overlaps) hn::StoreU(tail, d, totals + last);
}

template <class Op, class D, class T>
HWY_NOINLINE HWY_FLATTEN void fold_bands(D d, T* totals, bool sets, const T* centers, const T* data,
                                         std::int64_t step, std::int64_t rows, std::int64_t columns) {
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

/// Folds each column into its total, or if `sets` sets that.
template <class Op, class T>
void fold_columns(T* totals, bool sets, const T* centers, const T* data, std::int64_t step, std::int64_t rows,
                  std::int64_t columns) {
  if (columns < lanes<Wide<T>>) {
    fold_bands<Op>(Single<T>(), totals, sets, centers, data, step, rows, columns);
  } else {
    fold_bands<Op>(Wide<T>(), totals, sets, centers, data, step, rows, columns);
  }
}
