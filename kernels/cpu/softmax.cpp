// The loops take whole lines, as dense rows or as adjacent columns. Lines that are neither, or are of a half
// dtype, go through a workspace, a group at a time.

#include "kernels/plans/softmax.h"

#include <algorithm>

#include "kernels/cpu/lines.h"
#include "kernels/cpu/shares.h"
#include "kernels/cpu/softmax_loops.h"
#include "kernels/cpu/staging.h"
#include "kernels/cpu/tiles.h"
#include "kernels/cpu/workspace.h"

namespace opyard::kernels::cpu {
namespace {

constexpr std::int64_t cache_line = 16;  // In floats.

/// How many of `columns` one group has: as many as it can, while each thread has a group. Columns are
/// independent, so this changes no result.
std::int64_t panel_width(std::int64_t matrices, std::int64_t columns) {
  const std::int64_t panels =
      std::max((get_num_threads() - 1) / matrices, (columns - 1) / SoftmaxLoops::max_columns) + 1;
  return ((columns - 1) / (panels * cache_line) + 1) * cache_line;
}

/// Some lines, in the computed dtype. `target` may be `source`.
struct Group {
  void* target;
  const void* source;
  std::int64_t length;
  std::int64_t count;
  std::int64_t stride;  ///< Along lines that are columns. For rows it is 0.
  std::int64_t offset;  ///< In `out`.
};

/// Fills `out`, which has elements, by calling `body` on threads.
template <class Body>
// NOLINTNEXTLINE(readability-function-cognitive-complexity): its inner loops are lambdas, to be inlined.
void map_lines(const Tensor& out, const Tensor& input, std::size_t dim, const Body& body) {
  const ScalarType dtype = computed_dtype(out.dtype());
  if (out.numel() <= TileBuffer::capacity && are_dense_rows(out, dim, dtype) &&
      are_dense_rows(input, dim, dtype)) {
    const std::int64_t length = out.sizes().back();
    body(Group{out.raw_data(), input.raw_data(), length, out.numel() / length, 0, 0});
    return;
  }

  const Lines lines(dim, {&out, &input});
  const bool as_columns = lines.are_columns(0);
  if (lines.are_columns(1) != as_columns && input.dtype() == out.dtype()) {
    // A group would be too narrow to transpose well.
    copy_converting(out, input);
    map_lines(out, out, dim, body);
    return;
  }

  const std::int64_t length = lines.length();
  const std::int64_t neighbours = lines.starts().columns().size;
  const Patch layout = lines.patch(0, {}, as_columns);
  bool is_direct = layout.dtype == dtype && layout.column_stride == 1;
  std::int64_t width = std::max<std::int64_t>(TileBuffer::capacity / length, 1);
  if (as_columns) {
    width = panel_width(out.numel() / (length * neighbours), neighbours);
    if (!is_direct) width = std::min(width, (8 * grain_size / (length * cache_line) + 1) * cache_line);
  } else if (std::min(width, neighbours) > 1 && layout.row_stride != length) {
    is_direct = false;
  }

  const Tiling groups(lines.starts(), 1, width);
  const Shares shares(groups.size(), groups.tile_area() * length);
  const std::int64_t room =
      is_direct ? 0 : whole_cache_lines(groups.tile_area() * length * element_size(dtype));
  Workspace memory(shares.size() * room);
  shares.run([&](std::int64_t share, std::int64_t first, std::int64_t end) {
    for (std::int64_t index = first; index < end; ++index) {
      const Tile group = groups[index];
      const std::int64_t rows = as_columns ? length : group.columns;
      const std::int64_t columns = as_columns ? group.columns : length;
      const Patch to = lines.patch(0, group, as_columns);
      const Patch from = lines.patch(1, group, as_columns);
      const Patch work = is_direct ? to : Patch{memory.data() + share * room, dtype, columns};
      const bool is_ready =
          from.dtype == dtype && from.column_stride == 1 && (rows == 1 || from.row_stride == work.row_stride);
      if (!is_ready) convert(work, from, rows, columns);
      body(Group{work.data, is_ready ? from.data : work.data, length, group.columns,
                 as_columns ? work.row_stride : 0, group.offsets[0]});
      if (!is_direct) convert(to, work, rows, columns);
    }
  });
}

}  // namespace

void run(const SoftmaxPlan& plan, const Tensor& self, const Tensor& out) {
  if (out.numel() == 0) return;
  const SoftmaxLoops& loops = softmax_loops(computed_dtype(out.dtype()), plan.kind == SoftmaxKind::Log);
  map_lines(out, self, plan.dim, [&](const Group& group) {
    if (group.stride == 0) {
      loops.rows(group.target, group.source, group.length, group.count);
    } else {
      loops.columns(group.target, group.source, group.length, group.count, group.stride);
    }
  });
}

void run(const SoftmaxPlan& plan, const Tensor& grad_output, const Tensor& output, const Tensor& out) {
  if (out.numel() == 0) return;
  // These two have the same strides, so a group has one offset in both.
  const Tensor result = staged_result(out, out.dtype(), MemoryFormat::Contiguous);
  const Tensor y = staged_input(output, computed_dtype(out.dtype()));
  const SoftmaxLoops& loops = softmax_loops(y.dtype(), plan.kind == SoftmaxKind::Log);
  std::int64_t y_stride = 1;
  for (std::size_t dim = plan.dim + 1; dim < y.sizes().size(); ++dim) y_stride *= y.sizes()[dim];
  map_lines(result, grad_output, plan.dim, [&](const Group& group) {
    const void* const own = element_at(y, group.offset);
    if (group.stride == 0) {
      loops.backward_rows(group.target, group.source, own, group.length, group.count);
    } else {
      loops.backward_columns(group.target, group.source, own, group.length, group.count, group.stride,
                             y_stride);
    }
  });
  unstage(out, result);
}

}  // namespace opyard::kernels::cpu
