// Folds of rows and of columns by an operation. Included once for each Highway target, inside its namespace,
// where `hn` names Highway's own.
//
// An operation has `combine(earlier, later)`, and `term(element, center)`, which is what an element counts
// as.

template <class T>
using Wide = hn::CappedTag<T, max_vector_bytes / sizeof(T)>;
/// For rectangles that are narrower than a vector.
template <class T>
using Single = hn::CappedTag<T, 1>;

template <class D>
HWY_INLINE std::int64_t lanes_of(D d) {
  return static_cast<std::int64_t>(hn::Lanes(d));
}

/// The most vectors that go into one running total. Longer runs are halved, which keeps sums accurate.
inline constexpr std::int64_t max_run = 64;

template <class Op, class D, class T>
HWY_INLINE hn::Vec<D> fold_two(D d, const T* data, std::int64_t step, hn::Vec<D> center) {
  return Op::combine(Op::term(hn::LoadU(d, data), center), Op::term(hn::LoadU(d, data + step), center));
}

/// Folds `count` vectors, at least one, that lie `step` apart. One operation in four waits for the total.
template <class Op, class D, class T>
HWY_INLINE hn::Vec<D> fold_run(D d, const T* data, std::int64_t step, std::int64_t count, hn::Vec<D> center) {
  auto total = Op::term(hn::LoadU(d, data), center);
  data += step;
  for (--count; count >= 4; count -= 4, data += 4 * step) {
    total = Op::combine(total, Op::combine(fold_two<Op>(d, data, step, center),
                                           fold_two<Op>(d, data + 2 * step, step, center)));
  }
  for (; count > 0; --count, data += step) total = Op::combine(total, Op::term(hn::LoadU(d, data), center));
  return total;
}

template <class Op, class D, class T>
HWY_NOINLINE hn::Vec<D> fold_halves(D d, const T* data, std::int64_t count, hn::Vec<D> center) {
  if (count <= max_run) return fold_run<Op>(d, data, lanes_of(d), count, center);
  const std::int64_t half = count / 2;
  const auto earlier = fold_halves<Op>(d, data, half, center);
  return Op::combine(earlier, fold_halves<Op>(d, data + half * lanes_of(d), count - half, center));
}

template <class Op, class D>
HWY_INLINE hn::TFromD<D> fold_lanes([[maybe_unused]] D d, hn::Vec<D> vector) {
  if constexpr (hn::MaxLanes(D()) == 1) {
    return hn::GetLane(vector);
  } else {
    // Unqualified, since a target with no vectors does not declare these.
    const hn::Half<D> half;
    return fold_lanes<Op>(half, Op::combine(LowerHalf(half, vector), UpperHalf(half, vector)));
  }
}

template <class Op, class T>
HWY_INLINE T fold_row(const T* data, std::int64_t count, T center = {}) {
  const Wide<T> d;
  const std::int64_t lanes = lanes_of(d);
  if (count < lanes) {
    const Single<T> one;
    return hn::GetLane(fold_run<Op>(one, data, 1, count, hn::Set(one, center)));
  }
  const auto centers = hn::Set(d, center);
  const std::int64_t vectors = count / lanes;
  auto total = vectors <= max_run ? fold_run<Op>(d, data, lanes, vectors, centers)
                                  : fold_halves<Op>(d, data, vectors, centers);
  if (const std::int64_t rest = count % lanes; rest != 0) {
    // The first lanes of the last vector have been counted.
    const auto last = Op::term(hn::LoadU(d, data + count - lanes), centers);
    total = hn::IfThenElse(hn::FirstN(d, lanes - rest), total, Op::combine(total, last));
  }
  return fold_lanes<Op>(d, total);
}

/// Sets a total for each column. There is a center for each too, which most operations ignore.
template <class Op, class D, class T>
HWY_INLINE void fold_columns_by(D d, T* totals, const T* centers, const Patch& patch, std::int64_t rows,
                                std::int64_t columns) {
  const std::int64_t step = patch.row_stride;
  const std::int64_t last = columns - lanes_of(d);
  // Rows that lie far apart may all want the same few places in the cache.
  const std::int64_t band = step * sizeof(T) > 256 ? 8 : max_run;
  for (std::int64_t row = 0; row < rows; row += band) {
    const T* const data = static_cast<const T*>(patch.data) + row * step;
    const std::int64_t count = std::min(band, rows - row);
    // The last vector may overlap the one before it, so it is read before anything is written.
    const auto tail = row == 0 ? hn::Zero(d) : hn::LoadU(d, totals + last);
    for (std::int64_t next = 0; next < columns; next += lanes_of(d)) {
      const std::int64_t i = std::min(next, last);
      auto total = fold_run<Op>(d, data + i, step, count, hn::LoadU(d, centers + i));
      if (row > 0) total = Op::combine(i == last ? tail : hn::LoadU(d, totals + i), total);
      hn::StoreU(total, d, totals + i);
    }
  }
}

template <class Op, class T>
void fold_columns(T* totals, const T* centers, const Patch& patch, std::int64_t rows, std::int64_t columns) {
  if (columns < lanes_of(Wide<T>())) {
    fold_columns_by<Op>(Single<T>(), totals, centers, patch, rows, columns);
  } else {
    fold_columns_by<Op>(Wide<T>(), totals, centers, patch, rows, columns);
  }
}
