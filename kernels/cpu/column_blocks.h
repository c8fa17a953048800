#pragma once

#include <algorithm>
#include <cstdint>

namespace opyard::kernels::cpu {

/// A dense matrix whose columns each have sums and factors of their own, cut into blocks for the loops of the
/// norms. Narrow rows are read several at a time, as one wide row, so column `i` of a block stands for column
/// `i % columns`. The cut does not depend on the number of threads.
class ColumnBlocks {
 public:
  static constexpr std::int64_t max_rows = 128;  ///< The most whose sums stay accurate.
  static constexpr std::int64_t max_columns = 512;

  struct Block {
    std::int64_t band;    ///< Blocks of the same rows share this number.
    std::int64_t offset;  ///< Of its first element.
    std::int64_t first_column;
    std::int64_t rows;
    std::int64_t columns;
  };

  ColumnBlocks(std::int64_t rows, std::int64_t columns) : columns_(columns), width_(columns) {
    for (std::int64_t together = 2; together * 8 <= rows && 2 * width_ <= max_columns; together *= 2) {
      if (width_ >= 64 && width_ % 16 == 0) break;
      width_ *= 2;
    }
    wide_rows_ = rows * columns / width_;
    rest_ = rows * columns - wide_rows_ * width_;
    full_bands_ = (wide_rows_ - 1) / max_rows + 1;
    panels_ = (width_ - 1) / max_columns + 1;
  }

  /// That of a wide row, which is also the stride of a block.
  std::int64_t width() const { return width_; }
  /// The rows that do not make up a wide one are a band of their own.
  std::int64_t bands() const { return full_bands_ + (rest_ > 0 ? 1 : 0); }
  std::int64_t size() const { return bands() * panels_; }
  std::int64_t block_area() const { return std::min(wide_rows_, max_rows) * std::min(width_, max_columns); }

  Block operator[](std::int64_t index) const {
    const std::int64_t band = index / panels_;
    if (band == full_bands_) return {band, wide_rows_ * width_, 0, 1, rest_};
    const std::int64_t column = index % panels_ * max_columns;
    return {band, band * max_rows * width_ + column, column, rows_of(band),
            std::min(max_columns, width_ - column)};
  }

  /// Calls `visit(band, first_column, rows)` for each run of `columns` totals in the wide rows of the bands.
  template <class Visit>
  void for_each_run(const Visit& visit) const {
    for (std::int64_t band = 0; band < bands(); ++band) {
      const bool is_rest = band == full_bands_;
      for (std::int64_t column = 0; column < (is_rest ? rest_ : width_); column += columns_)
        visit(band, column, is_rest ? 1 : rows_of(band));
    }
  }

  /// Fills a wide row from one number for every `plane` columns, which are at its start.
  template <class T>
  void spread(T* row, std::int64_t plane) const {
    for (std::int64_t i = columns_ / plane; plane > 1 && i-- > 0;)
      std::fill_n(row + i * plane, plane, T{row[i]});
    for (std::int64_t done = columns_; done < width_; done *= 2) std::copy_n(row, done, row + done);
  }

 private:
  std::int64_t rows_of(std::int64_t band) const { return std::min(max_rows, wide_rows_ - band * max_rows); }

  std::int64_t columns_;
  std::int64_t width_;
  std::int64_t wide_rows_;
  std::int64_t rest_;
  std::int64_t full_bands_;
  std::int64_t panels_;
};

/// Whether the contiguous planes of a batch are so small that each of their positions is better a column.
constexpr bool has_tiny_planes(std::int64_t samples, std::int64_t plane) {
  return plane == 1 || (plane < 16 && samples >= 4);
}

}  // namespace opyard::kernels::cpu
