// Copies of parts of a factor, in the order in which tiles read them. Included once for each Highway target,
// after gemm_tiles.inc.

#if HWY_TARGET != HWY_SCALAR
/// A vector whose 16-byte blocks come from `step` elements apart.
template <class D, class T>
HWY_INLINE hn::Vec<D> load_blocks(D tag, const T* from, std::int64_t step) {
  constexpr std::int64_t blocks = hn::MaxLanes(D()) * sizeof(T) / 16;
  if constexpr (blocks == 1) {
    return hn::LoadU(tag, from);
  } else {
    const hn::Half<D> half;
    return hn::Combine(tag, load_blocks(half, from + blocks / 2 * step, step), load_blocks(half, from, step));
  }
}
#endif

/// Copies a vector's worth of dense columns into the rows of `to`.
template <class T>
void transpose_columns(const Matrix<T> to, const Matrix<T> from) {
  std::int64_t k = 0;
#if HWY_TARGET != HWY_SCALAR
  // Each block of the vectors holds a square, which interleaving transposes.
  constexpr int side = 16 / sizeof(T);
  const Tag<T> tag;
  for (; k + side <= from.rows; k += side) {
    // The columns that follow are too short a run each for the hardware to prefetch.
#pragma GCC unroll 4
    for (int i = 0; i < lanes<T> / side; ++i)
      hwy::Prefetch(from.data + k + (lanes<T> + k / side % side + i * side) * from.column_stride);
    Vector<T> rows[side];
#pragma GCC unroll 4
    for (int i = 0; i < side; ++i)
      rows[i] = load_blocks(tag, from.data + k + i * from.column_stride, side * from.column_stride);
#pragma GCC unroll 2
    for (int round = 1; round < side; round *= 2) {
      Vector<T> mixed[side];
#pragma GCC unroll 2
      for (int i = 0; i < side / 2; ++i) {
        mixed[2 * i] = hn::InterleaveLower(tag, rows[i], rows[i + side / 2]);
        mixed[2 * i + 1] = hn::InterleaveUpper(tag, rows[i], rows[i + side / 2]);
      }
#pragma GCC unroll 4
      for (int i = 0; i < side; ++i) rows[i] = mixed[i];
    }
#pragma GCC unroll 4
    for (int i = 0; i < side; ++i) hn::StoreU(rows[i], tag, to.data + (k + i) * to.row_stride);
  }
#endif
  for (; k < from.rows; ++k) {
    for (std::int64_t j = 0; j < lanes<T>; ++j) to.at(k, j) = from.at(k, j);
  }
}

/// Copies a few columns into `panel`, as dense rows that zeros pad to whole vectors.
template <class T>
Matrix<T> packed_panel(const Matrix<T> b, T* panel) {
  const Tag<T> tag;
  const Matrix<T> to{panel, b.rows, rounded_up(b.columns, lanes<T>)};
  const std::int64_t whole = b.column_stride == 1 || b.row_stride == 1 ? b.columns - b.columns % lanes<T> : 0;
  for (std::int64_t j = 0; j < whole; j += lanes<T>) {
    if (b.column_stride == 1) {
      for (std::int64_t k = 0; k < b.rows; ++k) hn::Store(hn::LoadU(tag, &b.at(k, j)), tag, &to.at(k, j));
    } else {
      transpose_columns(to.some_columns(j, lanes<T>), b.some_columns(j, lanes<T>));
    }
  }
  for (std::int64_t k = 0; whole < b.columns && k < b.rows; ++k) {
    hn::Store(hn::Zero(tag), tag, &to.at(k, to.columns - lanes<T>));
    for (std::int64_t j = whole; j < b.columns; ++j) to.at(k, j) = b.at(k, j);
  }
  return to;
}

/// Copies a whole number of panels of `Width` columns, one after another.
template <std::int64_t Width, class T>
void pack_panels(const Matrix<T> b, T* panels) {
  if (b.column_stride != 1) {
    for (std::int64_t j = 0; j < b.columns; j += Width)
      packed_panel(b.some_columns(j, Width), panels + j * b.rows);
    return;
  }
  // Several rows at a time, so that both sides are read and written in long runs.
  constexpr std::int64_t band = 8;
  const Tag<T> tag;
  for (std::int64_t first = 0; first < b.rows; first += band) {
    const std::int64_t end = std::min(first + band, b.rows);
    for (std::int64_t j = 0; j < b.columns; j += Width) {
      for (std::int64_t k = first; k < end; ++k) {
        const T* const from = b.data + k * b.row_stride + j;
#pragma GCC unroll 4
        for (std::int64_t i = 0; i < Width; i += lanes<T>) {
          if (i % line<T> == 0) hwy::Prefetch(from + band * b.row_stride + i);
          hn::Store(hn::LoadU(tag, from + i), tag, panels + j * b.rows + k * Width + i);
        }
      }
    }
  }
}

/// Copies a few columns into `room`, as dense columns.
template <class T>
Matrix<T> packed_sliver(const Matrix<T> b, T* room) {
  const Matrix<T> to{room, b.rows, b.columns, 1, b.rows};
  for (std::int64_t j = 0; j < b.columns; ++j) {
    for (std::int64_t k = 0; k < b.rows; ++k) to.at(k, j) = b.at(k, j);
  }
  return to;
}

/// Copies `a` as strips of `tile_rows` rows, one after another, each with dense columns.
template <class T>
void pack_strips(const Matrix<T> a, T* strips) {
  const std::int64_t whole = a.row_stride == 1 ? a.rows - a.rows % tile_rows : 0;
  for (std::int64_t k = 0; k < a.columns; ++k) {
    const T* const from = &a.at(0, k);
    T* const to = strips + k * tile_rows;
    for (std::int64_t i = 0; i < whole; i += tile_rows) {
      hwy::Prefetch(from + 8 * a.column_stride + i);
      std::memcpy(to + i * a.columns, from + i, tile_rows * sizeof(T));
    }
    for (std::int64_t i = whole; i < a.rows; ++i)
      to[(i - i % tile_rows) * a.columns + i % tile_rows] = from[i * a.row_stride];
  }
}
