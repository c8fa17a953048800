#include "kernels/cpu/elementwise.h"

#include <algorithm>
#include <cstring>

#include <opyard/kernel/broadcast.h>

#include "kernels/cpu/any_element.h"
#include "kernels/cpu/boxes.h"
#include "kernels/plans/scalar_cast.h"

namespace opyard::kernels::cpu {
namespace {

/// A loop with what it writes and reads. The tensors are operands 1 and up of a LoopPlan.
struct Map {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): only the operands that there are get set.
  Map(RowLoop its_loop, const Tensor& result, const ElementwisePlan& plan)
      : loop(its_loop),
        out(result),
        promoted(plan.promoted),
        answers(answer_dtype(plan.traits, loop.dtype)),
        arity(plan.count) {}

  RowLoop loop;
  const Tensor& out;
  ScalarType promoted;
  ScalarType answers;  ///< The dtype that the loop writes.
  std::size_t arity;
  Row rows[max_arity];  ///< Only those of constants are set.
  const Tensor* tensors[max_operands - 1];
  std::size_t row_of_tensor[max_operands - 1];
  std::size_t tensor_count = 0;
};

std::int64_t bytes_of(ScalarType dtype) { return static_cast<std::int64_t>(element_size(dtype)); }

/// Puts `value` at `place`, converted first to `via` and then to `dtype`.
Row constant_row(void* place, Scalar value, ScalarType via, ScalarType dtype) {
  if (via != dtype) value = rounded_to(via, value);
  visit_dtype<dtypes::standard | dtypes::complex>(dtype,
                                                  [&]<class T>() { new (place) T(scalar_cast<T>(value)); });
  return {place, 0, 0};
}

/// How the loop reaches one operand of a plan.
struct Access {
  /// The sides along which it is the same are left out of a buffer.
  PerSide kept(const PerSide& sizes) const {
    PerSide own = sizes;
    for (std::size_t i = first_skipped; i < own.size(); ++i) own[i] = strides[i] == 0 ? 1 : own[i];
    return own;
  }

  const Tensor* tensor;
  PerSide strides;
  ScalarType dtype;           ///< In which the loop takes it.
  bool is_constant;           ///< Along each row of the loop.
  bool is_direct;             ///< It needs no buffer.
  std::size_t first_skipped;  ///< The first side that `kept` may leave out.
};

/// Runs a loop over boxes. The first `row_sides_` sides of each are one row for the loop.
class BoxMap {
 public:
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): only the operands that there are get set.
  BoxMap(const Map& map, const LoopPlan& plan) : map_(map), boxes_(plan, capacity_for(map, plan)) {
    // Short rows cost less when gathered into longer ones than one by one.
    const std::size_t most = std::min(boxes_.whole_sides() + 1, boxes_.sides().size());
    for (std::int64_t length = boxes_.sides()[0]; row_sides_ < most && !is_long(length, map.loop);)
      length *= boxes_.sides()[row_sides_++];
    for (std::size_t i = 0; i <= map.tensor_count; ++i) operands_[i] = access_to(i);
  }

  void run() const {
    parallel_for(0, boxes_.size(), grain_size / boxes_.volume(), [&](std::int64_t first, std::int64_t end) {
      Buffer buffers[max_operands];
      for (std::int64_t index = first; index < end; ++index) run_box(boxes_[index], buffers);
    });
  }

 private:
  /// It keeps a broadcast operand from one box to the next.
  struct Buffer {
    TileBuffer room;
    const void* source = nullptr;
    PerSide sizes;
  };

  static bool is_long(std::int64_t length, RowLoop loop) {
    return length * bytes_of(loop.dtype) >= std::int64_t{2 * max_vector_bytes};
  }

  /// Setting up a box costs as much as 400 additions, so those that fill no buffer are larger.
  static std::int64_t capacity_for(const Map& map, const LoopPlan& plan) {
    const LoopPlan::Loop& columns = plan.columns();
    bool is_direct =
        map.out.dtype() == map.answers && columns.strides[0] == 1 && is_long(columns.size, map.loop);
    for (std::size_t i = 0; i < map.tensor_count; ++i) {
      const ScalarType dtype = map.tensors[i]->dtype();
      const std::int64_t stride = columns.strides[i + 1];
      is_direct = is_direct && dtype == map.promoted &&
                  (stride == 0 ? dtype == computed_dtype(dtype) : stride == 1 && dtype == map.loop.dtype);
    }
    if (is_direct) return grain_size / 4;
    const bool fits = TileBuffer::holds(map.promoted) && TileBuffer::holds(map.answers);
    return fits ? TileBuffer::capacity : TileBuffer::capacity / 2;
  }

  Access access_to(std::size_t operand) const {
    const Tensor& tensor = operand == 0 ? map_.out : *map_.tensors[operand - 1];
    const PerSide strides = boxes_.strides_of(operand);
    const PerSide dense = dense_strides(boxes_.sides());
    bool is_adjacent = true;
    bool is_constant = operand > 0;
    for (std::size_t i = 0; i < row_sides_; ++i) {
      if (boxes_.sides()[i] == 1) continue;
      is_adjacent = is_adjacent && strides[i] == dense[i];
      is_constant = is_constant && strides[i] == 0;
    }
    const ScalarType dtype = operand == 0  ? map_.answers
                             : is_constant ? computed_dtype(map_.promoted)
                                           : map_.loop.dtype;
    const bool has_dtype = tensor.dtype() == dtype && (operand == 0 || dtype == map_.promoted);
    const std::size_t first_skipped = operand == 0 ? strides.size() : is_constant ? 0 : row_sides_;
    return {&tensor, strides, dtype, is_constant, has_dtype && (is_adjacent || is_constant), first_skipped};
  }

  BoxPatch own_patch(std::size_t operand, const Box& box) const {
    const Access& access = operands_[operand];
    return {element_at(*access.tensor, box.offsets[operand]), access.tensor->dtype(), access.strides};
  }

  /// Where the loop finds an operand, once that is loaded if it is an input.
  BoxPatch loop_patch(std::size_t operand, const Box& box, Buffer* buffers) const {
    const Access& access = operands_[operand];
    const BoxPatch own = own_patch(operand, box);
    if (access.is_direct) return own;
    Buffer& buffer = buffers[operand];
    const PerSide sizes = access.kept(box.sizes);
    BoxPatch patch{buffer.room.patch(access.dtype, 0).data, access.dtype, dense_strides(sizes)};
    if (operand > 0 && (own.data != buffer.source || sizes != buffer.sizes)) {
      load(patch, own, sizes);
      buffer.source = own.data;
      buffer.sizes = sizes;
    }
    for (std::size_t i = access.first_skipped; i < sizes.size(); ++i) {
      if (access.strides[i] == 0) patch.strides[i] = 0;
    }
    return patch;
  }

  /// An input of another dtype is first rounded to the promoted one.
  void load(const BoxPatch& to, const BoxPatch& from, const PerSide& sizes) const {
    if (from.dtype == map_.promoted || to.dtype == map_.promoted || from.dtype == ScalarType::Bool) {
      convert_box(to, from, sizes);
      return;
    }
    TileBuffer room;
    const BoxPatch rounded{room.patch(map_.promoted, 0).data, map_.promoted, to.strides};
    convert_box(rounded, from, sizes);
    convert_box(to, rounded, sizes);
  }

  void run_box(const Box& box, Buffer* buffers) const {
    BoxPatch patches[max_operands];
    for (std::size_t i = 0; i <= map_.tensor_count; ++i) {
      const bool repeats = i > 1 && operands_[i].tensor->is_same(*operands_[i - 1].tensor);
      patches[i] = repeats ? patches[i - 1] : loop_patch(i, box, buffers);
    }
    // The loop takes the next side too, and any others are stepped through here.
    PerSide outer{1, 1, 1, 1};
    std::int64_t length = 1;
    for (std::size_t i = 0; i < outer.size(); ++i) {
      if (i < row_sides_) length *= box.sizes[i];
      if (i > row_sides_) outer[i] = box.sizes[i];
    }
    const bool has_rows = row_sides_ < outer.size();
    const auto row_at = [&](std::size_t operand, std::int64_t i, std::int64_t j) {
      const BoxPatch& patch = patches[operand];
      const std::int64_t size = bytes_of(patch.dtype);
      return Row{static_cast<std::byte*>(patch.data) + (i * patch.strides[2] + j * patch.strides[3]) * size,
                 operands_[operand].is_constant ? 0 : -1, has_rows ? patch.strides[row_sides_] * size : 0};
    };
    Row rows[max_arity];
    std::copy_n(map_.rows, map_.arity, rows);
    for (std::int64_t j = 0; j < outer[3]; ++j) {
      for (std::int64_t i = 0; i < outer[2]; ++i) {
        for (std::size_t k = 0; k < map_.tensor_count; ++k) rows[map_.row_of_tensor[k]] = row_at(k + 1, i, j);
        const Row results = row_at(0, i, j);
        map_.loop.run(const_cast<void*>(results.data), rows, length, has_rows ? box.sizes[row_sides_] : 1,
                      results.step);
      }
    }
    if (!operands_[0].is_direct) convert_box(own_patch(0, box), patches[0], box.sizes);
  }

  const Map& map_;
  Boxes boxes_;
  std::size_t row_sides_ = 1;
  Access operands_[max_operands];
};

/// The result is operand 0, so the columns are its closest elements.
LoopPlan loops_over(const Tensor& out, std::span<const Tensor* const> inputs) {
  Dims strides[max_operands];
  strides[0] = broadcast_strides(out, out.sizes().size());
  for (std::size_t i = 0; i < inputs.size(); ++i)
    strides[i + 1] = broadcast_strides(*inputs[i], out.sizes().size());
  return {out.sizes(), std::span(strides, inputs.size() + 1)};
}

[[gnu::noinline]] void map_boxes(const Map& map) {
  const LoopPlan plan = loops_over(map.out, std::span(map.tensors, map.tensor_count));
  BoxMap(map, plan).run();
}

/// For a result whose inputs are all constants or rows of it.
void map_one_row(const Map& map) {
  parallel_for(0, map.out.numel(), grain_size, [&](std::int64_t first, std::int64_t end) {
    Row rows[max_arity];
    for (std::size_t i = 0; i < map.arity; ++i) rows[i] = {map.rows[i].data, 0, 0};
    for (std::size_t i = 0; i < map.tensor_count; ++i)
      rows[map.row_of_tensor[i]] = {element_at(*map.tensors[i], first), -1, 0};
    map.loop.run(element_at(map.out, first), rows, end - first, 1, 0);
  });
}

/// Integers cannot be divided by 0, and a refused call must not have written.
[[gnu::noinline]] void check_divisor(const Operand& divisor, ScalarType dtype) {
  if (divisor.tensor == nullptr) {
    const auto is_zero = [&]<class T>() { return scalar_cast<T>(divisor.scalar) == 0; };
    if (visit_dtype<dtypes::integral>(dtype, is_zero)) refuse_zero_divisor(divisor.name, dtype);
    return;
  }
  const Tensor& tensor = *divisor.tensor;
  const LoopPlan plan = loops_over(tensor, {});
  const Boxes boxes(plan, TileBuffer::capacity);
  parallel_for_each(boxes.size(), boxes.volume(), [&](std::int64_t index) {
    const Box box = boxes[index];
    TileBuffer room;
    const BoxPatch values{room.patch(dtype, 0).data, dtype, dense_strides(box.sizes)};
    convert_box(values, {element_at(tensor, box.offsets[0]), tensor.dtype(), boxes.strides_of(0)}, box.sizes);
    bool is_nonzero[TileBuffer::capacity];
    convert({is_nonzero, ScalarType::Bool, 0}, {values.data, dtype, 0}, 1, box.volume());
    if (std::memchr(is_nonzero, 0, box.volume()) != nullptr) refuse_zero_divisor(divisor.name, dtype);
  });
}

}  // namespace

void run_padded(const VectorLoop& loop, void* out, const Row* operands, std::int64_t count, std::int64_t rows,
                std::int64_t out_step) {
  alignas(max_vector_bytes) std::byte padded[max_arity + 1][max_vector_bytes];
  for (std::int64_t row = 0; row < rows; ++row) {
    Row whole[max_arity];
    for (std::size_t i = 0; i < loop.arity; ++i) {
      whole[i] = {operands[i].at_row(row), operands[i].index_mask, 0};
      if (whole[i].index_mask == 0) continue;
      std::memset(padded[i], 0, max_vector_bytes);
      whole[i].data = std::memcpy(padded[i], whole[i].data, count * loop.operand_bytes);
    }
    loop.run(padded[max_arity], whole, loop.lanes, 1, 0);
    std::memcpy(static_cast<std::byte*>(out) + row * out_step, padded[max_arity], count * loop.result_bytes);
  }
}

[[gnu::noinline]] void map_slow_path(RowLoop loop, const ElementwisePlan& plan, const Tensor& out) {
  if (out.numel() == 0) return;
  if (plan.traits.has(traits::divides) && !is_floating_point(plan.promoted))
    check_divisor(plan.operands[1], plan.promoted);
  const ScalarType computed = computed_dtype(plan.promoted);
  Map map(loop, out, plan);
  bool is_one_row = out.is_contiguous() && out.dtype() == map.answers;
  AnyElement constants[max_arity];
  for (std::size_t i = 0; i < plan.count; ++i) {
    const Tensor* const tensor = plan.operands[i].tensor;
    if (tensor == nullptr || tensor->numel() == 1) {
      const Scalar value = tensor == nullptr ? plan.operands[i].scalar : only_element(*tensor);
      const bool is_exact = i > 0 && plan.traits.has(traits::exact_scalars);
      map.rows[i] = constant_row(constants[i].data(), value, is_exact ? computed : plan.promoted, computed);
    } else {
      is_one_row = is_one_row && tensor->dtype() == plan.promoted && loop.dtype == plan.promoted &&
                   tensor->numel() == out.numel() && tensor->is_contiguous();
      map.rows[i] = {};
      map.tensors[map.tensor_count] = tensor;
      map.row_of_tensor[map.tensor_count++] = i;
    }
  }
  if (is_one_row) {
    map_one_row(map);
  } else {
    map_boxes(map);
  }
}

void map(RowLoop loop, const ElementwisePlan& plan, const Tensor& out) {
  const detail::TensorImpl& result = *detail::TensorAccess::get(out);
  if (!plan.is_flat || result.numel == 0 || result.numel > grain_size || !result.contiguous ||
      loop.dtype != plan.promoted || (plan.traits.has(traits::divides) && !is_floating_point(plan.promoted)))
      [[unlikely]] {
    map_slow_path(loop, plan, out);
    return;
  }
  // What `raw_data` asks of each tensor is asked once, so that this function saves no registers. Relaxed, as
  // there.
  auto watchers = result.storage->watchers.load(std::memory_order_relaxed);
  Row rows[max_arity];
#pragma GCC unroll 3
  for (std::size_t i = 0; i < max_operands - 1; ++i) {
    const detail::TensorImpl& input = *detail::TensorAccess::get(*plan.operands[i].tensor);
    watchers |= input.storage->watchers.load(std::memory_order_relaxed);
    rows[i] = {input.first_element(), -1, 0};
    if (i + 1 == plan.count) break;
  }
  if (watchers != 0 || detail::thread_data_watcher != nullptr) [[unlikely]] {
    map_slow_path(loop, plan, out);
    return;
  }
  loop.run(result.first_element(), rows, result.numel, 1, 0);
}

}  // namespace opyard::kernels::cpu
