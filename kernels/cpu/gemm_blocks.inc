// A large product. A block of `b` is packed as panels of a tile's columns, and stays in the second-level
// cache. A strip of a tile's rows of `a` stays in the first, while it meets each panel in turn. Included once
// for each Highway target, after gemm_packing.inc.

constexpr std::int64_t max_block_depth = 256;
/// With up to this many rows, packing counts for more than reading `a` again, and is quicker in half a block.
constexpr std::int64_t few_rows = 256;
/// So many rows of `a` are packed at a time, if they are not dense.
constexpr std::int64_t packed_rows = 8 * tile_rows;

/// The elements in a block of `b`, which takes half of the cache.
template <class T>
std::int64_t block_size() {
  static const std::int64_t cache = sysconf(_SC_LEVEL2_CACHE_SIZE);
  return std::clamp<std::int64_t>(cache > 0 ? cache / 2 : 256 << 10, 128 << 10, 512 << 10) / sizeof(T);
}

/// Room for a block, a last panel beside it, and the packed rows of `a`.
template <class T>
std::int64_t scratch_size() {
  return block_size<T>() + (panel_columns<T> + packed_rows) * max_block_depth;
}

/// Brings the next block of `b` from memory, a share of it with each tile of this one.
template <class T>
class NextBlock {
 public:
  NextBlock() = default;
  NextBlock(const Matrix<T>& block, std::int64_t tiles)
      : runs_(block.column_stride == 1 ? block : block.transposed()) {
    if (runs_.column_stride == 1) share_ = (runs_.rows - 1) / tiles + 1;
  }

  HWY_INLINE void fetch_share() {
    for (const std::int64_t end = std::min(fetched_ + share_, runs_.rows); fetched_ < end; ++fetched_) {
      const T* const run = runs_.data + fetched_ * runs_.row_stride;
      for (std::int64_t i = 0; i < runs_.columns; i += line<T>)
        __builtin_prefetch(run + i, /*rw=*/0, second_level);
    }
  }

 private:
  static constexpr int second_level = 2;

  Matrix<T> runs_{};  ///< The block, turned so that its rows are dense.
  std::int64_t share_ = 0;
  std::int64_t fetched_ = 0;
};

/// A strip of `Rows` rows times all the `panels`. It prefetches the strip that lies `ahead` elements on.
template <int Rows, int Vectors, class T>
void multiply_panels(const Matrix<T>& out, const Matrix<T>& a, const T* panels, Write write,
                     std::int64_t ahead, NextBlock<T>& next) {
  constexpr std::int64_t width = Vectors * lanes<T>;
  const std::int64_t step = rounded_up((a.columns - 1) / (out.columns / width) + 1, line<T>);
  for (std::int64_t column = 0, fetched = 0; column < out.columns; column += width) {
    for (const std::int64_t end = ahead == 0 ? 0 : std::min(fetched + step, a.columns); fetched < end;
         fetched += line<T>) {
#pragma GCC unroll 6
      for (int i = 0; i < Rows; ++i) hwy::Prefetch(a.data + ahead + i * a.row_stride + fetched);
    }
#pragma GCC unroll 6
    for (int i = 0; i < Rows; ++i) {
#pragma GCC unroll 4
      for (std::int64_t j = width - 1; j >= 0; j -= line<T>)
        hwy::Prefetch(out.data + i * out.row_stride + column + j);
    }
    next.fetch_share();
    multiply_tile<Rows, Vectors>(out.data + column, out.row_stride, a, panels + column * a.columns, width,
                                 write);
  }
}

/// The loop for a tile of that many rows and columns.
template <class T>
auto panel_loop(std::int64_t rows, std::int64_t columns) {
  static constexpr auto loops = []<int... Shapes>(std::integer_sequence<int, Shapes...> /*shapes*/) {
    return std::array{&multiply_panels<Shapes % tile_rows + 1, Shapes / tile_rows + 1, T>...};
  }(std::make_integer_sequence<int, tile_rows * panel_vectors>());
  return loops[(columns / lanes<T> - 1) * tile_rows + rows - 1];
}

/// A packed block of `b`.
template <class T>
class Block {
 public:
  Block(const Matrix<T>& a, const Matrix<T>& b, T* room, const NextBlock<T>& next)
      : panels_(room), next_(next) {
    const std::int64_t odd = b.columns % lanes<T>;
    const std::int64_t tiled = b.columns - (is_sliver(a, odd) ? odd : 0);
    whole_ = tiled - tiled % panel_columns<T>;
    rest_ = tiled - whole_;
    pack_panels<panel_columns<T>>(b.some_columns(0, whole_), room);
    last_ = packed_panel(b.some_columns(whole_, rest_), room + whole_ * b.rows);
    sliver_ = packed_sliver(b.some_columns(tiled, b.columns - tiled), last_.data + last_.columns * b.rows);
  }

  void multiply(const Matrix<T>& out, const Matrix<T>& strip, Write write, std::int64_t ahead) {
    if (whole_ > 0)
      panel_loop<T>(out.rows, panel_columns<T>)(out.some_columns(0, whole_), strip, panels_, write, ahead,
                                                next_);
    if (rest_ > 0) multiply_last(out.some_columns(whole_, rest_), strip, write);
    if (sliver_.columns > 0)
      by_dots(out.some_columns(whole_ + rest_, sliver_.columns), strip, sliver_, write);
  }

 private:
  void multiply_last(const Matrix<T>& out, const Matrix<T>& strip, Write write) {
    const auto loop = panel_loop<T>(out.rows, last_.columns);
    if (out.columns == last_.columns) {
      loop(out, strip, last_.data, write, 0, next_);
      return;
    }
    HWY_ALIGN T tile[tile_rows * panel_columns<T>];
    const Matrix<T> sums{tile, out.rows, last_.columns};
    loop(sums, strip, last_.data, Write::Replace, 0, next_);
    write_unpadded(out, sums, write);
  }

  const T* panels_;
  NextBlock<T> next_;
  std::int64_t whole_;  ///< The columns in whole panels.
  std::int64_t rest_;   ///< Those in `last_`, without its padding.
  Matrix<T> last_{};
  Matrix<T> sliver_{};
};

template <class T>
void multiply_block(const Matrix<T>& out, const Matrix<T>& a, Block<T>& block, Write write, T* strips) {
  for (std::int64_t row = 0, rows = 0; row < a.rows; row += rows) {
    if (a.column_stride == 1) {
      rows = next_height(a.rows - row, tile_rows);
      block.multiply(out.some_rows(row, rows), a.some_rows(row, rows), write,
                     row + rows < a.rows ? rows * a.row_stride : 0);
    } else {
      rows = std::min(a.rows - row, tile_rows);
      if (row % packed_rows == 0) pack_strips(a.some_rows(row, std::min(a.rows - row, packed_rows)), strips);
      const Matrix<T> strip{strips + row % packed_rows * a.columns, rows, a.columns, 1, tile_rows};
      block.multiply(out.some_rows(row, rows), strip, write, 0);
    }
  }
}

template <class T>
void by_blocks(const Matrix<T>& out, const Matrix<T>& a, const Matrix<T>& b, Write write, T* scratch) {
  constexpr std::int64_t unit = panel_columns<T>;
  const std::int64_t depth = std::min(b.rows, even_part(b.rows, max_block_depth, line<T>));
  const std::int64_t size = block_size<T>() / (a.rows <= few_rows ? 2 : 1);
  const std::int64_t width = even_part(b.columns, size / depth / unit * unit, unit);
  T* const strips = scratch + scratch_size<T>() - packed_rows * max_block_depth;
  const auto block_at = [&](std::int64_t k, std::int64_t column) {
    return b.some_rows(k, std::min(depth, b.rows - k))
        .some_columns(column, std::min(width, b.columns - column));
  };
  for (std::int64_t column = 0; column < b.columns; column += width) {
    const std::int64_t columns = std::min(width, b.columns - column);
    for (std::int64_t k = 0; k < b.rows; k += depth) {
      const Matrix<T> left = a.some_columns(k, std::min(depth, b.rows - k));
      const bool wraps = k + depth >= b.rows;
      NextBlock<T> next;
      if (a.rows <= few_rows && (!wraps || column + width < b.columns)) {
        const std::int64_t tiles = ((a.rows - 1) / tile_rows + 1) * ((columns - 1) / unit + 1);
        next = {wraps ? block_at(0, column + width) : block_at(k + depth, column), tiles};
      }
      Block<T> block(left, block_at(k, column), scratch, next);
      multiply_block(out.some_columns(column, columns), left, block, k == 0 ? write : Write::Add, strips);
    }
  }
}
