// The loops take whole lines, as dense rows or as adjacent columns. Lines that are neither, or would not fill
// a vector that way, go through a workspace, a group at a time.

#include "kernels/plans/softmax.h"

#include <algorithm>

#include "kernels/cpu/short_lines.h"
#include "kernels/cpu/softmax_loops.h"

namespace opyard::kernels::cpu {
namespace {

/// Shorter rows would spend their time combining lanes.
constexpr std::int64_t min_softmax_row = 24;
constexpr std::int64_t cache_line = 16;  // In floats.

/// One call with elements. Operand 0 is the result.
class SoftmaxCall {
 public:
  SoftmaxCall(const SoftmaxPlan& plan, std::initializer_list<const Tensor*> operands)
      : plan_(plan), operands_(operands), dtype_(out().dtype()) {
    for (const Tensor* tensor : operands) {
      if (tensor->dtype() != out().dtype()) dtype_ = computed_dtype(out().dtype());
    }
    const bool backward = operands.size() == 3;
    loops_ = softmax_loops(dtype_, plan.kind == SoftmaxKind::Log, backward);
    keeps_powers_ = dtype_ != computed_dtype(dtype_) && !backward && plan.kind != SoftmaxKind::Log;
  }

  void run() const {
    if (run_small()) return;
    const Lines lines(plan_.dim, operands_);
    const std::int64_t length = lines.length();
    const auto run_short = [&](const SideBySide& matrices, std::int64_t count) {
      const Workspace powers(keeps_powers_ ? length * count : 0, sizeof(float));
      loops_.columns(
          {length, count, {matrices[0], matrices[1], matrices[2]}, {count, count, count}, powers.data()});
    };
    const bool has_one_dtype =
        std::ranges::all_of(operands_, [&](const Tensor* x) { return x->dtype() == dtype_; });
    if (length >= min_softmax_row || !has_one_dtype || !map_short_lines(lines, 1, run_short))
      run_in_groups(lines);
  }

 private:
  const Tensor& out() const { return **operands_.begin(); }

  /// A few dense rows need no plan.
  bool run_small() const {
    const auto is_ready = [&](const Tensor* x) { return are_dense_rows(*x, plan_.dim, dtype_); };
    if (out().numel() > TileBuffer::capacity || !std::ranges::all_of(operands_, is_ready)) return false;
    const std::int64_t length = out().sizes().back();
    if (length < min_softmax_row && out().numel() >= cache_line * length) return false;
    alignas(64) float powers[TileBuffer::capacity];
    SoftmaxGroup group{length, out().numel() / length, {}, {length, length, length}, powers};
    std::ranges::transform(operands_, group.data, [](const Tensor* x) { return x->raw_data(); });
    loops_.rows(group);
    return true;
  }

  /// How many neighbouring lines a group has. Lines are independent, so this changes no result.
  std::int64_t group_width(const Lines& lines, bool as_columns, bool is_copied) const {
    const std::int64_t length = lines.length();
    const std::int64_t neighbours = lines.starts().columns().size;
    if (!as_columns) {
      bool transposes = false;
      for (std::size_t i = 0; i < operands_.size(); ++i) transposes |= lines.are_columns(i);
      return std::max<std::int64_t>(TileBuffer::capacity / length, transposes ? 2 * cache_line : 1);
    }
    // As many as there can be, while each thread has a group.
    const std::int64_t matrices = out().numel() / (length * neighbours);
    const std::int64_t panels =
        std::max((get_num_threads() - 1) / matrices, (neighbours - 1) / SoftmaxLoops::max_columns) + 1;
    const std::int64_t width = ((neighbours - 1) / (panels * cache_line) + 1) * cache_line;
    if (!is_copied && !keeps_powers_) return width;
    return std::min(width, (2 * grain_size / (length * cache_line) + 2) * cache_line);
  }

  void run_in_groups(const Lines& lines) const {
    const std::int64_t length = lines.length();
    const bool is_long = length >= min_softmax_row;
    const bool as_columns = lines.starts().columns().size >= cache_line ? lines.are_columns(0) || !is_long
                                                                        : lines.are_columns(0) && !is_long;
    bool is_copied[3] = {};
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      const Patch layout = lines.patch(i, {}, as_columns);
      is_copied[i] = layout.dtype != dtype_ || layout.column_stride != 1;
    }
    const Tiling groups(lines.starts(), 1,
                        group_width(lines, as_columns, is_copied[0] || is_copied[1] || is_copied[2]));
    const std::int64_t area = groups.tile_area() * length;
    const Shares shares(groups.size(), area);
    // The input can be copied to where the result will be.
    const std::int64_t copy_bytes = whole_cache_lines(area * element_size(dtype_));
    const std::int64_t second_at = is_copied[0] ? copy_bytes : 0;
    const std::int64_t room = second_at + (keeps_powers_ ? 2 * copy_bytes : is_copied[2] ? copy_bytes : 0);
    const Workspace memory(shares.size() * room);
    shares.run([&](std::int64_t share, std::int64_t first, std::int64_t end) {
      std::byte* const own = memory.data() + share * room;
      for (std::int64_t index = first; index < end; ++index)
        run_group(lines, groups[index], as_columns, is_copied, own, own + second_at);
    });
  }

  /// `result` is room for that if it is copied, and `spare` for the powers or for a copy of the last operand.
  void run_group(const Lines& lines, const Tile& tile, bool as_columns, const bool* is_copied, void* result,
                 void* spare) const {
    const std::int64_t rows = as_columns ? lines.length() : tile.columns;
    const std::int64_t columns = as_columns ? tile.columns : lines.length();
    const Patch to = lines.patch(0, tile, as_columns);
    const Patch work = is_copied[0] ? Patch{result, dtype_, columns} : to;
    SoftmaxGroup group{lines.length(), tile.columns, {work.data}, {work.row_stride}, spare};
    for (std::size_t i = 1; i < operands_.size(); ++i) {
      Patch from = lines.patch(i, tile, as_columns);
      if (is_copied[i]) {
        const Patch copy = i == 1 ? work : Patch{spare, dtype_, columns};
        convert(copy, from, rows, columns);
        from = copy;
      }
      group.data[i] = from.data;
      group.strides[i] = from.row_stride;
    }
    (as_columns ? loops_.columns : loops_.rows)(group);
    if (is_copied[0]) convert(to, work, rows, columns);
  }

  const SoftmaxPlan& plan_;
  std::initializer_list<const Tensor*> operands_;
  ScalarType dtype_;  ///< That of the loops.
  SoftmaxLoops loops_;
  bool keeps_powers_;
};

}  // namespace

void run(const SoftmaxPlan& plan, const Tensor& self, const Tensor& out) {
  if (out.numel() > 0) SoftmaxCall(plan, {&out, &self}).run();
}

void run(const SoftmaxPlan& plan, const Tensor& grad_output, const Tensor& output, const Tensor& out) {
  if (out.numel() > 0) SoftmaxCall(plan, {&out, &grad_output, &output}).run();
}

}  // namespace opyard::kernels::cpu
