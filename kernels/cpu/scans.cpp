// The one driver of scans. Each line belongs to one thread. The loops take any strides, and elements of
// another dtype go through a buffer, a tile at a time.

#include "kernels/plans/scans.h"

#include <algorithm>

#include <opyard/kernel/parallel.h>

#include "kernels/cpu/lines.h"
#include "kernels/cpu/scan_loops.h"
#include "kernels/cpu/tiles.h"
#include "kernels/plans/dtype_groups.h"
#include "kernels/plans/scans_and_sorts.h"

namespace opyard::kernels::cpu {
namespace {

/// One call with elements. Its operands are the result, the terms, and the indices or again the result.
class ScanCall {
 public:
  ScanCall(ScanKind kind, std::size_t dim, const Tensor& out, const Tensor& self, const Tensor& indices)
      : lines_(dim, {&out, &self, &indices}),
        dtype_(is_complex(out.dtype()) ? out.dtype() : staging_dtype(out.dtype())),
        loop_(scan_loop(kind, dtype_)),
        room_(TileBuffer::holds(dtype_) ? TileBuffer::capacity : TileBuffer::capacity / 2),
        buffers_out_(out.dtype() != dtype_),
        buffers_terms_(buffers_out_ || self.dtype() != dtype_) {}

  void run() const {
    const std::int64_t width = lines_.matrix_width();
    if (width > 0 && width * lines_.length() <= room_ / 4) {
      scan_matrices(width);
    } else {
      scan_groups();
    }
  }

 private:
  using States = std::byte[ScanBlock::max_count * ScanBlock::state_bytes];

  /// Runs a block whose first two operands are these rectangles, through a buffer if need be.
  void scan_patches(ScanBlock& block, const Patch& out, const Patch& terms, std::int64_t rows,
                    std::int64_t columns) const {
    TileBuffer buffer;
    block.terms.data =
        buffers_terms_ ? buffer.load(terms, out.dtype, dtype_, rows, columns).data : terms.data;
    block.out.data = buffers_out_ ? block.terms.data : out.data;
    loop_(block);
    if (buffers_out_) convert(out, buffer.patch(dtype_, columns), rows, columns);
  }

  /// Small dense matrices are taken many at a time.
  void scan_matrices(std::int64_t width) const {
    const std::int64_t length = lines_.length();
    const std::int64_t area = length * width;
    const std::int64_t count = lines_.operand(0).numel() / area;
    const std::int64_t most = std::min(room_ / area, ScanBlock::max_count);
    parallel_for_each((count - 1) / most + 1, most * area, [&](std::int64_t index) {
      const std::int64_t size = std::min(most, count - index * most);
      const auto flat = [&](std::size_t i) {
        return Patch{element_at(lines_.operand(i), index * most * area), lines_.operand(i).dtype(),
                     size * area};
      };
      alignas(64) States states;
      const ScanLayout layout{flat(2).data, width, width == 1 ? length : 1, area};
      ScanBlock block{layout, layout, layout, width == 1 ? 1 : size, width == 1 ? size : width,
                      0,      length, states};
      scan_patches(block, flat(0), flat(1), 1, size * area);
    });
  }

  void scan_groups() const {
    const std::int64_t length = lines_.length();
    const bool as_columns = lines_.are_columns(0);
    // Terms that lie across the result's grain need a tile that is long both ways.
    const std::int64_t least = lines_.are_columns(1) != as_columns ? 16
                               : as_columns                        ? ScanBlock::max_count
                                                                   : 2;
    const std::int64_t width =
        std::min(std::clamp(room_ / length, least, ScanBlock::max_count), lines_.starts().columns().size);
    const std::int64_t depth = buffers_terms_ ? room_ / width : std::max<std::int64_t>(2 * room_ / width, 16);
    const Tiling groups(lines_.starts(), 1, width);
    parallel_for_each(groups.size(), width * length, [&](std::int64_t index) {
      const Tile group = groups[index];
      alignas(64) States states;
      for (std::int64_t start = 0; start < length; start += depth)
        scan_tile(group, as_columns, start, std::min(depth, length - start), states);
    });
  }

  void scan_tile(const Tile& group, bool as_columns, std::int64_t start, std::int64_t length,
                 void* states) const {
    const std::int64_t columns = as_columns ? group.columns : length;
    const auto patch = [&](std::size_t i) { return lines_.patch(i, group, as_columns, start); };
    const auto layout = [&](std::size_t i, bool is_buffered) -> ScanLayout {
      if (is_buffered) return {nullptr, as_columns ? columns : 1, as_columns ? 1 : columns};
      return {patch(i).data, lines_.step(i), lines_.starts().columns().strides[i]};
    };
    ScanBlock block{layout(0, buffers_out_),
                    layout(1, buffers_terms_),
                    layout(2, false),
                    1,
                    group.columns,
                    start,
                    length,
                    states};
    scan_patches(block, patch(0), patch(1), as_columns ? length : group.columns, columns);
  }

  Lines lines_;
  ScalarType dtype_;  ///< That of the loop.
  ScanLoop loop_;
  std::int64_t room_;  ///< In a TileBuffer.
  bool buffers_out_;
  bool buffers_terms_;
};

void scan_into(const Tensor& out, ScanKind kind, const Tensor& self, std::size_t dim) {
  if (out.numel() == 0) return;
  if (self.dim() > 0) {
    ScanCall(kind, dim, out, self, out).run();
  } else if (out.raw_data() != self.raw_data()) {
    copy_converting(out, self);
  }
}

}  // namespace

void run(const CumsumPlan& plan, const Tensor& self, const Tensor& out) {
  scan_into(out, ScanKind::Sum, self, plan.dim);
}

void run(const CumprodPlan& plan, const Tensor& self, const Tensor& out) {
  scan_into(out, ScanKind::Product, self, plan.dim);
}

void run(const LogcumsumexpPlan& plan, const Tensor& self, const Tensor& out) {
  scan_into(out, ScanKind::LogOfSum, self, plan.dim);
}

void run(const RunningExtremePlan& plan, const Tensor& self, const Tensor& values, const Tensor& indices) {
  if (values.numel() > 0)
    ScanCall(plan.largest ? ScanKind::Max : ScanKind::Min, plan.dim, values, self, indices).run();
}

}  // namespace opyard::kernels::cpu
