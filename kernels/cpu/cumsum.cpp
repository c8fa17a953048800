// Each line is added in order, by one thread, in double or in 64 bits. What the loops cannot take as it is
// goes through a buffer, a tile at a time.

#include <algorithm>

#include <opyard/kernel/parallel.h>

#include "kernels/cpu/lines.h"
#include "kernels/cpu/tiles.h"
#include "kernels/plans/dtype_groups.h"
#include "kernels/plans/scans_and_sorts.h"

namespace opyard::kernels::cpu {
namespace {

/// The most neighbouring lines that advance together.
constexpr std::int64_t max_width = 1024;

/// Scans adjacent elements on from `total`, and returns the last sum. `out` may be `terms`.
template <class Total, class T>
Total scan_row(T* out, const T* terms, std::int64_t length, Total total) {
  std::int64_t i = 0;
  // With bits to spare, two terms can be added first, so that only every other addition waits for the total.
  for (; sizeof(Total) > sizeof(T) && i + 1 < length; i += 2) {
    const Total first = terms[i];
    const Total both = first + terms[i + 1];
    out[i] = static_cast<T>(total + first);
    out[i + 1] = static_cast<T>(total += both);
  }
  for (; i < length; ++i) out[i] = static_cast<T>(total += terms[i]);
  return total;
}

/// Scans the rows or the columns of a rectangle whose columns are adjacent, on from a total for each.
template <class Total, class T>
void scan_patch(const Patch& to, const Patch& from, std::int64_t rows, std::int64_t columns, bool as_columns,
                Total* __restrict totals) {
  for (std::int64_t row = 0; row < rows; ++row) {
    T* const out = static_cast<T*>(to.data) + row * to.row_stride;
    const T* const terms = static_cast<const T*>(from.data) + row * from.row_stride;
    if (as_columns) {
      for (std::int64_t i = 0; i < columns; ++i) out[i] = static_cast<T>(totals[i] += terms[i]);
    } else {
      totals[row] = scan_row(out, terms, columns, totals[row]);
    }
  }
}

/// How the lines of a call are cut. Operand 0 is the result.
struct Scan {
  const Lines& lines;
  ScalarType dtype;  ///< That of the loops.
  bool as_columns;
  bool buffers_out;
  bool buffers_terms;
  std::int64_t depth;  ///< How many elements of each line a tile has.
};

template <class Total, class T>
void scan_group(const Scan& scan, const Tile& group) {
  Total totals[max_width];
  std::fill_n(totals, group.columns, 0);
  TileBuffer buffer;
  for (std::int64_t start = 0; start < scan.lines.length(); start += scan.depth) {
    const std::int64_t depth = std::min(scan.depth, scan.lines.length() - start);
    const std::int64_t rows = scan.as_columns ? depth : group.columns;
    const std::int64_t columns = scan.as_columns ? group.columns : depth;
    const Patch out = scan.lines.patch(0, group, scan.as_columns, start);
    Patch terms = scan.lines.patch(1, group, scan.as_columns, start);
    if (scan.buffers_terms) terms = buffer.load(terms, out.dtype, scan.dtype, rows, columns);
    const Patch sums = scan.buffers_out ? buffer.patch(scan.dtype, columns) : out;
    scan_patch<Total, T>(sums, terms, rows, columns, scan.as_columns, totals);
    if (scan.buffers_out) convert(out, sums, rows, columns);
  }
}

template <class Total, class T>
void scan_lines(const Tensor& out, const Tensor& self, std::size_t dim, ScalarType dtype) {
  if (are_dense_rows(out, dim, dtype) && are_dense_rows(self, dim, dtype)) {
    const std::int64_t length = out.sizes().back();
    T* const sums = static_cast<T*>(out.raw_data());
    const T* const terms = static_cast<const T*>(self.raw_data());
    parallel_for_each(out.numel() / length, length, [=](std::int64_t i) {
      scan_row(sums + i * length, terms + i * length, length, Total{0});
    });
    return;
  }
  const Lines lines(dim, {&out, &self});
  const bool as_columns = lines.are_columns(0);
  const auto is_direct = [&](std::size_t operand) {
    const Patch patch = lines.patch(operand, {}, as_columns);
    return patch.dtype == dtype && out.dtype() == dtype && patch.column_stride == 1;
  };
  Scan scan{lines, dtype, as_columns, !is_direct(0), !is_direct(1), lines.length()};
  std::int64_t width =
      as_columns ? max_width : std::clamp<std::int64_t>(grain_size / 4 / scan.depth, 1, max_width);
  if (scan.buffers_out || scan.buffers_terms) {
    // Terms that lie across the result's grain need a tile that is long both ways.
    const std::int64_t most = lines.are_columns(1) != as_columns ? 32 : as_columns ? max_width : 1;
    width = std::min(std::clamp(TileBuffer::capacity / scan.depth, most, max_width),
                     lines.starts().columns().size);
    scan.depth = std::min(scan.depth, TileBuffer::capacity / width);
  }
  const Tiling groups(lines.starts(), 1, width);
  parallel_for_each(groups.size(), groups.tile_area() * lines.length(),
                    [&](std::int64_t index) { scan_group<Total, T>(scan, groups[index]); });
}

}  // namespace

void run(const CumsumPlan& plan, const Tensor& self, const Tensor& out) {
  if (out.numel() == 0) return;
  const ScalarType dtype = staging_dtype(out.dtype());
  if (self.dim() == 0) {
    if (out.raw_data() != self.raw_data()) copy_converting(out, self);
  } else if (dtype == ScalarType::Float32) {
    scan_lines<double, float>(out, self, plan.dim, dtype);
  } else if (dtype == ScalarType::Float64) {
    scan_lines<double, double>(out, self, plan.dim, dtype);
  } else {
    scan_lines<std::uint64_t, std::uint64_t>(out, self, plan.dim, dtype);  // Unsigned, so that it wraps.
  }
}

}  // namespace opyard::kernels::cpu
