#include <bit>

#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/overlap.h>

#include "kernels/cuda/cub_calls.h"
#include "kernels/cuda/device/launch.h"
#include "kernels/cuda/device/packs.h"
#include "kernels/cuda/indexing.h"
#include "kernels/cuda/plans/walk.h"
#include "kernels/plans/dtype_groups.h"

namespace opyard::kernels::cuda {
namespace {

using std::int64_t;

void raise_bad_index(const Fault& fault) {
  refuse_index(fault.argument, fault.value, fault.dim, fault.limit);
}

template <class T>
void take_packs(const Tensor& out, const Tensor& table, const Selection& selection) {
  const Dims strides[] = {broadcast_strides(out, selection.sizes.size()), selection.strides,
                          selection.index_strides};
  const LoopPlan plan(selection.sizes, strides);
  // A pack must share its index.
  const Walk walk(plan.loops(), plan.columns().strides[2] == 0 ? full_width<T> : 1);
  T* const to = device_data<T>(out);
  const T* const from = device_data<T>(table);
  const auto* const index = device_data<int64_t>(selection.index);
  const int64_t step = selection.step;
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

  explicit Split(const Selection& selection) : sorted(selection.sizes), spread(sorted.size(), 1) {
    for (std::size_t dim = 0; dim < sorted.size(); ++dim) {
      if (selection.index_strides[dim] == 0 && selection.strides[dim] != 0)
        std::swap(sorted[dim], spread[dim]);
    }
  }
};

/// The offsets in the table and in the values of each position, in the order of the former and then
/// row-major.
Pairs sorted_writes(const Tensor& table, const Selection& selection, const Dims& sizes,
                    const Dims& value_strides) {
  const Pairs pairs{make_scratch(sizes, ScalarType::Int64), make_scratch(sizes, ScalarType::Int64)};
  const Walk walk(sizes,
                  {Dims(pairs.keys.strides()), selection.strides, selection.index_strides, value_strides});
  auto* const targets = device_data<int64_t>(pairs.keys);
  auto* const sources = device_data<int64_t>(pairs.values);
  const auto* const index = device_data<int64_t>(selection.index);
  const int64_t step = selection.step;
  launch_each(walk.size(), [=] __device__(int64_t i) {
    const Place at = walk.at<4>(i);
    targets[at.offsets[0]] = at.offsets[1] + index[at.offsets[2]] * step;
    sources[at.offsets[0]] = at.offsets[3];
  });
  return sorted_pairs(pairs, static_cast<int>(std::bit_width(static_cast<std::uint64_t>(span_of(table)))));
}

/// The thread of the first write to an element makes them all, in order. So none needs an atomic, and the
/// result is the CPU's to the last bit.
template <class T>
void merge_writes(const Tensor& table, const Tensor& values, const Pairs& writes, const Walk& spread,
                  ScatterMode mode) {
  T* const to = device_data<T>(table);
  const T* const from = device_data<T>(values);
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
      element = mode == ScatterMode::Replace ? value : merged(mode, element, value);
    }
    to[target + at.offsets[0]] = element;
  });
}

template <class T>
void divide_sums(const Tensor& sums, const Tensor& counts) {
  T* const numbers = device_data<T>(sums);
  const auto* const terms = device_data<int64_t>(counts);
  launch_each(sums.numel(), [=] __device__(int64_t i) { numbers[i] = mean_of(numbers[i], terms[i]); });
}

}  // namespace

Tensor IndexingSteps::checked_index(const Bounds& bounds, const Tensor& index) {
  Tensor checked = make_scratch(index.sizes(), ScalarType::Int64);
  if (index.numel() == 0) return checked;
  const Tensor given = packed(index, index.dtype());
  const Elements from = Elements::of(given);
  auto* const to = device_data<int64_t>(checked);
  const int64_t lowest = bounds.wraps ? -bounds.size : 0;
  const FaultReport stray =
      report_of({raise_bad_index, bounds.name, static_cast<int64_t>(bounds.dim), bounds.size});
  launch_each(index.numel(), [=] __device__(int64_t i) {
    const auto position = from.get<int64_t>(i);
    const bool is_within = position >= lowest && position < stray.fault.limit;
    if (!is_within) report(stray, position);
    to[i] = is_within ? position : 0;
  });
  // An empty dimension has not even an element 0, and the call is bound to fail.
  if (bounds.size == 0) {
    runtime::synchronize();
    refuse_index(bounds.name, 0, bounds.dim, 0);
  }
  await_faults_if_blocking();
  return checked;
}

void IndexingSteps::add_offsets(const Tensor& offsets, const Tensor& positions, int64_t size, int64_t stride,
                                bool is_first) {
  auto* const sums = device_data<int64_t>(offsets);
  const auto* const at = device_data<int64_t>(positions);
  launch_each(offsets.numel(), [=] __device__(int64_t i) {
    sums[i] = (is_first ? 0 : sums[i]) + (at[i] < 0 ? at[i] + size : at[i]) * stride;
  });
}

void IndexingSteps::divide(const Tensor& sums, const Tensor& counts) {
  visit_dtype(sums.dtype(), [&]<class T>() { divide_sums<T>(sums, counts); });
}

void IndexingSteps::take(const Tensor& out, const Tensor& table, const Selection& selection) {
  visit_opaque(out.dtype(), [&]<class T>() { take_packs<T>(out, table, selection); });
}

void IndexingSteps::put(const Tensor& table, const Selection& selection, const Tensor& values,
                        const Dims& value_strides, ScatterMode mode) {
  const Split split(selection);
  const Tensor placed = converted(values, values.dtype());
  const Pairs writes = sorted_writes(table, selection, split.sorted, value_strides);
  const Walk spread(split.spread, {selection.strides, value_strides});
  visit_dtype(table.dtype(), [&]<class T>() { merge_writes<T>(table, placed, writes, spread, mode); });
}

}  // namespace opyard::kernels::cuda
