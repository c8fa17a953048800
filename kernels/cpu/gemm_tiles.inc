// The innermost loops of a matrix product, whose sums stay in registers. Included once for each Highway
// target.

template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
using Vector = hn::Vec<Tag<T>>;
template <class T>
constexpr std::int64_t lanes = hn::MaxLanes(Tag<T>());
/// The elements in a cache line.
template <class T>
constexpr std::int64_t line = 64 / sizeof(T);

/// With two vectors of columns, twelve sums and their operands fill the sixteen registers of AVX2.
constexpr std::int64_t tile_rows = 6;
/// AVX-512 and NEON have 32 registers, of which 24 then hold sums.
constexpr int panel_vectors = HWY_ARCH_ARM_A64 || HWY_MAX_BYTES == 64 ? 4 : 2;
template <class T>
constexpr std::int64_t panel_columns = panel_vectors * lanes<T>;
constexpr std::int64_t dot_rows = 3;
constexpr std::int64_t dot_columns = 4;

constexpr std::int64_t rounded_up(std::int64_t size, std::int64_t unit) {
  return (size + unit - 1) / unit * unit;
}

/// The size of the fewest equal parts of `size` that are at most `most`, which is a multiple of `unit`.
constexpr std::int64_t even_part(std::int64_t size, std::int64_t most, std::int64_t unit) {
  return rounded_up((size - 1) / ((size - 1) / most + 1) + 1, unit);
}

/// How many of the rows that are left the next tile takes. Two tiles of middling height are quicker than a
/// full one and a sliver.
constexpr std::int64_t next_height(std::int64_t left, std::int64_t most) {
  return left <= most ? left : std::min(most, left / 2 + 1);
}

/// `Rows` rows and `Vectors` vectors of columns of the product. The rows of `out` and `b` are dense.
template <int Rows, int Vectors, class T>
HWY_INLINE void multiply_tile(T* out, std::int64_t out_pitch, const Matrix<T>& a, const T* b,
                              std::int64_t b_pitch, Write write) {
  const Tag<T> tag;
  const std::int64_t a_pitch = a.row_stride;
  const std::int64_t a_step = a.column_stride;
  // From two pointers, x86 reaches six rows with one register for the pitch.
  const T* upper = a.data;
  const T* lower = Rows > 3 ? a.data + 3 * a_pitch : a.data;
  Vector<T> sums[Rows][Vectors];
#pragma GCC unroll 24
  for (int i = 0; i < Vectors * Rows; ++i) sums[i / Vectors][i % Vectors] = hn::Zero(tag);
#pragma GCC unroll 4
  for (std::int64_t left = a.columns; left > 0; --left, upper += a_step, lower += a_step, b += b_pitch) {
    Vector<T> row[Vectors];
#pragma GCC unroll 4
    for (int j = 0; j < Vectors; ++j) row[j] = hn::LoadU(tag, b + j * lanes<T>);
#pragma GCC unroll 8
    for (int i = 0; i < Rows; ++i) {
      const Vector<T> factor = hn::Set(tag, i < 3 ? upper[i * a_pitch] : lower[(i - 3) * a_pitch]);
#pragma GCC unroll 4
      for (int j = 0; j < Vectors; ++j) sums[i][j] = hn::MulAdd(factor, row[j], sums[i][j]);
    }
  }
#pragma GCC unroll 24
  for (int i = 0; i < Vectors * Rows; ++i) {
    T* const target = out + i / Vectors * out_pitch + i % Vectors * lanes<T>;
    const Vector<T> sum = sums[i / Vectors][i % Vectors];
    hn::StoreU(write == Write::Add ? hn::Add(sum, hn::LoadU(tag, target)) : sum, tag, target);
  }
}

/// Writes to `out` those columns of a tile's `sums` that are not padding.
template <class T>
void write_unpadded(const Matrix<T>& out, const Matrix<T>& sums, Write write) {
  for (std::int64_t i = 0; i < out.rows; ++i) {
    T* const target = &out.at(i, 0);
    const T* const source = &sums.at(i, 0);
    for (std::int64_t j = 0; j < out.columns; ++j)
      target[j] = write == Write::Add ? target[j] + source[j] : source[j];
  }
}

/// `Rows` rows and up to `dot_columns` columns of the product. It prefetches as much from `ahead` as it reads
/// of one column.
template <int Rows, class T>
void multiply_dots(const Matrix<T>& out, const Matrix<T>& a, const Matrix<T>& b, Write write,
                   const T* ahead) {
  const Tag<T> tag;
  // A column past the last repeats it, and is not stored.
  const T* columns[dot_columns];
  Vector<T> sums[dot_columns][Rows];
#pragma GCC unroll 4
  for (int j = 0; j < dot_columns; ++j) {
    columns[j] = &b.at(0, std::min<std::int64_t>(j, b.columns - 1));
#pragma GCC unroll 3
    for (int i = 0; i < Rows; ++i) sums[j][i] = hn::Zero(tag);
  }
  const std::int64_t whole = b.rows - b.rows % lanes<T>;
  for (std::int64_t k = 0; k < whole; k += lanes<T>) {
    hwy::Prefetch(ahead + k);
    Vector<T> rows[Rows];
#pragma GCC unroll 3
    for (int i = 0; i < Rows; ++i) rows[i] = hn::LoadU(tag, a.data + i * a.row_stride + k);
#pragma GCC unroll 4
    for (int j = 0; j < dot_columns; ++j) {
      const Vector<T> column = hn::LoadU(tag, columns[j] + k);
#pragma GCC unroll 3
      for (int i = 0; i < Rows; ++i) sums[j][i] = hn::MulAdd(rows[i], column, sums[j][i]);
    }
  }
  T totals[Rows][dot_columns];
#pragma GCC unroll 12
  for (int i = 0; i < Rows * dot_columns; ++i) {
    totals[i % Rows][i / Rows] = hn::GetLane(hn::SumOfLanes(tag, sums[i / Rows][i % Rows]));
  }
  for (int i = 0; i < Rows; ++i) {
    T* const target = &out.at(i, 0);
    for (std::int64_t j = 0; j < b.columns; ++j) {
      T total = totals[i][j];
      for (std::int64_t k = whole; k < b.rows; ++k) total += a.at(i, k) * b.at(k, j);
      target[j] = write == Write::Add ? target[j] + total : total;
    }
  }
}

template <class T>
void by_dots(const Matrix<T>& out, const Matrix<T>& a, const Matrix<T>& b, Write write) {
  static constexpr decltype(&multiply_dots<1, T>) loops[] = {multiply_dots<1, T>, multiply_dots<2, T>,
                                                             multiply_dots<3, T>};
  for (std::int64_t column = 0; column < b.columns; column += dot_columns) {
    const std::int64_t columns = std::min(dot_columns, b.columns - column);
    for (std::int64_t row = 0; row < a.rows; row += dot_rows) {
      const std::int64_t rows = std::min(dot_rows, a.rows - row);
      // While these columns are used again, the next ones arrive from memory.
      const std::int64_t next = std::min(column + dot_columns + row / dot_rows % dot_columns, b.columns - 1);
      loops[rows - 1](out.some_rows(row, rows).some_columns(column, columns), a.some_rows(row, rows),
                      b.some_columns(column, columns), write, &b.at(0, next));
    }
  }
}

/// Whether so few columns of a product with `a` are quicker as dot products than as a tile of mostly padding.
template <class T>
bool is_sliver(const Matrix<T>& a, std::int64_t columns) {
  return columns <= std::min(dot_columns, lanes<T> - 1) && a.column_stride == 1 && a.columns >= 4 * lanes<T>;
}
