#include <bit>
#include <tuple>
#include <vector>

#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/overlap.h>
#include <opyard/tensor/memory.h>

#include "kernels/cuda/copies.h"
#include "kernels/cuda/cub_calls.h"
#include "kernels/cuda/device/launch.h"
#include "kernels/cuda/device/packs.h"
#include "kernels/cuda/indexing.h"
#include "kernels/cuda/plans/walk.h"
#include "kernels/plans/dtype_groups.h"
#include "kernels/plans/strides.h"

namespace opyard::kernels::cuda {
namespace {

using std::int64_t;

void raise_bad_index(const Fault& fault) {
  refuse_index(fault.argument, fault.value, fault.dim, fault.limit);
}

/// A selection in one table. The element at a place has the offset that `strides` gives, plus `step` times
/// the index that `index_strides` gives.
struct Picks {
  Dims sizes;
  Dims strides;
  Tensor index;  ///< Contiguous int64.
  Dims index_strides;
  int64_t step;
};

template <class T>
void take_packs(const Strided& out, const Strided& table, const Picks& picks) {
  const Dims strides[] = {out.strides, picks.strides, picks.index_strides};
  const LoopPlan plan(picks.sizes, strides);
  // A pack must share its index.
  const Walk walk(plan.loops(), plan.columns().strides[2] == 0 ? full_width<T> : 1);
  T* const to = static_cast<T*>(out.data);
  const T* const from = static_cast<const T*>(table.data);
  const auto* const index = device_data<int64_t>(picks.index);
  const int64_t step = picks.step;
  launch_each(walk.size(), [=] __device__(int64_t i) {
    const Place at = walk.at<3>(i);
    Pack<T>::load(from + at.offsets[1] + index[at.offsets[2]] * step, walk.step(1), at.count)
        .store(to + at.offsets[0], walk.step(0), at.count);
  });
}

/// A selection as two shapes. Along the dimensions of `spread` the index is the same and the element differs,
/// so only positions in `sorted` can meet.
struct Split {
  Dims sorted;
  Dims spread;

  explicit Split(const Picks& picks) : sorted(picks.sizes), spread(sorted.size(), 1) {
    for (std::size_t dim = 0; dim < sorted.size(); ++dim) {
      if (picks.index_strides[dim] == 0 && picks.strides[dim] != 0) std::swap(sorted[dim], spread[dim]);
    }
  }
};

/// The offsets in the table and in the values of each position, in the order of the former and then
/// row-major.
Pairs sorted_writes(int64_t table_span, const Picks& picks, const Dims& sizes, const Dims& value_strides) {
  const Pairs pairs{make_scratch(sizes, ScalarType::Int64), make_scratch(sizes, ScalarType::Int64)};
  const Walk walk(sizes, {Dims(pairs.keys.strides()), picks.strides, picks.index_strides, value_strides});
  auto* const targets = device_data<int64_t>(pairs.keys);
  auto* const sources = device_data<int64_t>(pairs.values);
  const auto* const index = device_data<int64_t>(picks.index);
  const int64_t step = picks.step;
  launch_each(walk.size(), [=] __device__(int64_t i) {
    const Place at = walk.at<4>(i);
    targets[at.offsets[0]] = at.offsets[1] + index[at.offsets[2]] * step;
    sources[at.offsets[0]] = at.offsets[3];
  });
  return sorted_pairs(pairs, static_cast<int>(std::bit_width(static_cast<std::uint64_t>(table_span))));
}

/// Elements wider than any standard dtype are only ever replaced.
template <class T>
__device__ T landed([[maybe_unused]] ScatterMode mode, [[maybe_unused]] T element, T value) {
  if constexpr (sizeof(T) <= sizeof(int64_t)) {
    if (mode != ScatterMode::Replace) return merged(mode, element, value);
  }
  return value;
}

/// The thread of the first write to an element makes them all, in order. So none needs an atomic, and the
/// result is the CPU's to the last bit.
template <class T>
void merge_writes(const Strided& table, const Strided& values, const Pairs& writes, const Walk& spread,
                  ScatterMode mode) {
  T* const to = static_cast<T*>(table.data);
  const T* const from = static_cast<const T*>(values.data);
  const auto* const targets = device_data<int64_t>(writes.keys);
  const auto* const sources = device_data<int64_t>(writes.values);
  const int64_t count = writes.keys.numel();
  const Divider width(spread.size());
  launch_each(count * spread.size(), [=] __device__(int64_t write) {
    const Place at = spread.at<2>(width.take_digit(write));
    const int64_t target = targets[write];
    if (write > 0 && targets[write - 1] == target) return;
    T element = load_element(to + target + at.offsets[0]);
    for (; write < count && targets[write] == target; ++write) {
      const T value = load_element(from + sources[write] + at.offsets[1]);
      element = landed(mode, element, value);
    }
    to[target + at.offsets[0]] = element;
  });
}

template <class T>
void divide_sums(const Strided& sums, const Strided& counts, int64_t size) {
  T* const numbers = static_cast<T*>(sums.data);
  const auto* const terms = static_cast<const int64_t*>(counts.data);
  launch_each(size, [=] __device__(int64_t i) { numbers[i] = mean_of(numbers[i], terms[i]); });
}

/// The positions as contiguous int64, each repeated one once, and none negative. One that is out of bounds is
/// reported as a fault, and then counts as 0.
Tensor checked_positions(const Selection& selection, const Subscript& subscript, int64_t size) {
  const Tensor distinct = unexpanded(*subscript.positions);
  Tensor checked = make_scratch(distinct.sizes(), ScalarType::Int64);
  if (checked.numel() == 0) return checked;
  const Tensor given = packed(distinct, distinct.dtype());
  const Elements from = Elements::of(given);
  auto* const to = device_data<int64_t>(checked);
  const int64_t lowest = selection.wraps ? -size : 0;
  const FaultReport stray =
      report_of({raise_bad_index, selection.name, static_cast<int64_t>(subscript.dim), size});
  launch_each(checked.numel(), [=] __device__(int64_t i) {
    const auto position = from.get<int64_t>(i);
    const bool is_within = position >= lowest && position < size;
    if (!is_within) report(stray, position);
    to[i] = !is_within ? 0 : position < 0 ? position + size : position;
  });
  // An empty dimension has not even an element 0, and the call is bound to fail.
  if (size == 0) {
    runtime::synchronize();
    refuse_index(selection.name, 0, subscript.dim, 0);
  }
  await_faults_if_blocking();
  return checked;
}

/// Adds `stride` times each of the positions, which broadcast, to `offsets`. With `is_first` it sets them.
void add_offsets(const Tensor& offsets, const Tensor& positions, int64_t stride, bool is_first) {
  const std::size_t ndim = offsets.sizes().size();
  const Walk walk(offsets.sizes(), {broadcast_strides(offsets, ndim), broadcast_strides(positions, ndim)});
  auto* const sums = device_data<int64_t>(offsets);
  const auto* const terms = device_data<int64_t>(positions);
  launch_each(walk.size(), [=] __device__(int64_t i) {
    const Place at = walk.at<2>(i);
    sums[at.offsets[0]] = (is_first ? 0 : sums[at.offsets[0]]) + terms[at.offsets[1]] * stride;
  });
}

Tensor filled_element(Scalar value, ScalarType dtype) {
  Tensor element = make_scratch({}, dtype);
  fill_with(element, value);
  return element;
}

class CudaPicker final : public Picker {
 public:
  CudaPicker(const Selection& selection, const Tensor& table)
      : selection_(selection), table_sizes_(table.sizes()) {
    for (const Subscript& subscript : selection.subscripts())
      positions_.push_back(checked_positions(selection, subscript, extent_of(table, subscript.dim)));
  }

  void take(const Strided& out, const Strided& table) const override {
    visit_opaque(out.dtype, [&]<class T>() { take_packs<T>(out, table, picks_in(table)); });
  }

  void put(const Strided& table, const Strided& values, ScatterMode mode) const override {
    int64_t span = 1;
    for (std::size_t dim = 0; dim < table_sizes_.size(); ++dim)
      span += (table_sizes_[dim] - 1) * table.strides[dim];
    const Picks picks = picks_in(table);
    const Split split(picks);
    const Pairs writes = sorted_writes(span, picks, split.sorted, values.strides);
    const Walk spread(split.spread, {picks.strides, values.strides});
    const auto merge = [&]<class T>() { merge_writes<T>(table, values, writes, spread, mode); };
    if (mode != ScatterMode::Replace) {
      visit_dtype(table.dtype, merge);
    } else {
      // Integers of the same size move the same bits, with kernels that exist anyway.
      visit_opaque(table.dtype, [&]<class T>() { merge.template operator()<Mover<T>>(); });
    }
  }

  void copy(IntList sizes, const Strided& target, const Strided& source) const override {
    const auto wrapped = [&](const Strided& elements) {
      return from_blob(elements.data, sizes,
                       {elements.dtype, current_scope().device(), IntList(elements.strides)});
    };
    copy_converting(wrapped(target), wrapped(source));
  }

  void divide(const Strided& sums, const Strided& counts, int64_t size) const override {
    visit_dtype(sums.dtype, [&]<class T>() { divide_sums<T>(sums, counts, size); });
  }

  void* element(Scalar value, ScalarType dtype) override {
    return device_data(element_ = filled_element(value, dtype));
  }
  void* workspace(int64_t bytes, bool /*is_sparse*/) override {
    return device_data(workspace_ = make_scratch({bytes}, ScalarType::UInt8));
  }

 private:
  template <class T>
  using Mover = std::tuple_element_t<std::countr_zero(sizeof(T)),
                                     std::tuple<std::uint8_t, std::int16_t, std::int32_t, int64_t, T>>;

  Picks picks_in(const Strided& table) const {
    Tensor index = positions_[0];
    int64_t step = stride_along(table, selection_.list[0].dim);
    if (positions_.size() > 1) {
      Dims shape;
      for (const Tensor& positions : positions_) broadcast_with(shape, positions.sizes());
      index = make_scratch(shape, ScalarType::Int64);
      step = 1;
      for (std::size_t i = 0; i < positions_.size(); ++i)
        add_offsets(index, positions_[i], stride_along(table, selection_.list[i].dim), i == 0);
    }
    return {selection_.sizes, selection_.strides_of(table), index, selection_.strides_of_positions(index),
            step};
  }

  const Selection& selection_;
  IntList table_sizes_;
  std::vector<Tensor> positions_;
  Tensor element_;
  Tensor workspace_;
};

void take(const TakePlan& plan, const Tensor& table, const Tensor& out) {
  const CudaPicker picker(plan.selection, table);
  if (out.numel() > 0)
    picker.take({device_data(out), out.dtype(), Dims(out.strides())},
                {device_data(table), table.dtype(), Dims(table.strides())});
}

void put(const PutPlan& plan, const Tensor& self, const Tensor& out) {
  CudaPicker picker(plan.selection, self);
  if (!are_same_elements(out, self)) copy_converting(out, self);
  if (plan.selection.is_empty()) return;
  const auto& [tensor, strides, number] = plan.values;
  const Tensor values =
      tensor != nullptr ? converted(*tensor, out.dtype()) : filled_element(number, out.dtype());
  merge_values(picker, plan.selection, out, {device_data(values), out.dtype(), strides}, plan.mode,
               plan.include_self);
}

}  // namespace

void run(const TakePlan& plan, const Tensor& self, const Tensor& /*index*/, const Tensor& out) {
  take(plan, self, out);
}

void run(const TakePlan& plan, const Tensor& self, OptionalTensorList /*indices*/, const Tensor& out) {
  take(plan, self, out);
}

void run(const PutPlan& plan, const Tensor& self, const Tensor& /*index*/, const Tensor& out) {
  put(plan, self, out);
}

void run(const PutPlan& plan, const Tensor& self, const Tensor& /*index*/, const Tensor& /*src*/,
         const Tensor& out) {
  put(plan, self, out);
}

void run(const IndexPutPlan& plan, const Tensor& self, OptionalTensorList indices, const Tensor& /*values*/,
         const Tensor& out) {
  plan.has_masks ? put(without_masks(plan, self, indices, nonzero), self, out) : put(plan, self, out);
}

}  // namespace opyard::kernels::cuda
