// The one driver of reductions. No atomics take part, so a result is the same in every run.

#include <algorithm>

#include "kernels/cuda/contiguous_result.h"
#include "kernels/cuda/copies.h"
#include "kernels/cuda/device/folds.h"
#include "kernels/cuda/device/merge.h"
#include "kernels/cuda/plans/reduction_plan.h"
#include "kernels/cuda/reductions.h"
#include "kernels/plans/dtype_groups.h"

namespace opyard::kernels::cuda {
namespace {

/// The number that elements of `T` are compared as, and that they are added as.
template <class T>
using Compared = std::conditional_t<std::integral<T> && sizeof(T) <= 4, std::int32_t, Computed<T>>;
template <class T>
using Added = std::conditional_t<std::integral<T>, std::int64_t, Computed<T>>;

/// Folds a slice of the terms of each result. A thread keeps a state for each element of a pack.
template <class Fold, class T>
struct FoldSlices {
  using State = typename Fold::State;
  /// Sixteen states would not fit the registers.
  static constexpr int width = std::min(full_width<T>, 8);
  /// The packs that a thread asks for before it uses any. With one, the memory would idle between requests.
  static constexpr int batch = sizeof(State) <= 4 ? 4 : 2;

  Fold fold;
  const T* input;
  State* partial;  ///< For each result, the state of each slice. Null if there is one slice.
  ReductionPlan plan;

  __device__ void operator()() const {
    std::int64_t slice = block_in_grid();
    const std::int64_t task = plan.teams.task(plan.task_blocks.take_digit(slice), thread_in_block());
    const bool has_task = task < plan.tasks.size();
    const Place at = plan.tasks.at<2>(has_task ? task : 0);
    const int member = plan.teams.member(thread_in_block());

    State states[width];
    const auto firsts = Pack<T, width>::load(input + at.offsets[0], plan.tasks.step(0), at.count);
#pragma unroll
    for (int i = 0; i < width; ++i) states[i] = fold.start(convert<Computed<T>>(firsts[i]));
    if (has_task) add_terms(states, at, slice * plan.teams.size + member);
    if (!plan.packs_results) {
#pragma unroll
      for (int i = 1; i < width; ++i) states[0] = fold.merge(states[0], states[i]);
    }

#pragma unroll
    for (int i = 0; i < width; ++i) {
      if (i > 0 && !plan.packs_results) break;
      const State state =
          merge_in_team(plan.teams, states[i], [this](State a, State b) { return fold.merge(a, b); });
      if (!has_task || member != 0 || i >= at.count) continue;
      const std::int64_t result = at.offsets[1] + i * plan.tasks.step(1);
      if (partial == nullptr) {
        fold.finish(result, state);
      } else {
        partial[result * plan.slices + slice] = state;
      }
    }
  }

 private:
  __device__ void add_terms(State (&states)[width], const Place& task, std::int64_t first) const {
    const std::int64_t step = plan.packs_results ? plan.tasks.step(0) : plan.terms.step(0);
    const std::int64_t place_step = plan.packs_results ? 0 : plan.terms.step(1);
    const std::int64_t stride = plan.slices * plan.teams.size;
    for (std::int64_t index = first; index < plan.terms.size(); index += batch * stride) {
      Pack<T, width> terms[batch];
      Place places[batch];
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        const bool exists = index + b * stride < plan.terms.size();
        Place& at = places[b] = plan.terms.at<2>(exists ? index + b * stride : index);
        if (plan.packs_results) at.count = task.count;
        terms[b] = Pack<T, width>::load(input + task.offsets[0] + at.offsets[0], step, at.count);
        if (!exists) at.count = 0;
      }
#pragma unroll
      for (int b = 0; b < batch; ++b) {
#pragma unroll
        for (int i = 0; i < width; ++i) {
          const std::int64_t place = places[b].offsets[1] + i * place_step;
          if (i < places[b].count) states[i] = fold.add(states[i], convert<Computed<T>>(terms[b][i]), place);
        }
      }
    }
  }
};

template <class Fold>
struct MergeSlices {
  using State = typename Fold::State;

  Fold fold;
  const State* partial;
  std::int64_t results;
  std::int64_t slices;
  Teams teams;  ///< With no more members than there are slices.

  __device__ void operator()() const {
    const std::int64_t result = teams.task(block_in_grid(), thread_in_block());
    const State* const own = partial + (result < results ? result : 0) * slices;
    const int member = teams.member(thread_in_block());
    State state = own[member];
    for (std::int64_t i = member + teams.size; i < slices; i += teams.size) state = fold.merge(state, own[i]);
    state = merge_in_team(teams, state, [this](State a, State b) { return fold.merge(a, b); });
    if (result < results && member == 0) fold.finish(result, state);
  }
};

template <class T, class Fold>
void run_fold(const Fold& fold, const Tensor& self, const DimSet& dims) {
  using State = typename Fold::State;
  const ReductionPlan plan = ReductionPlan::of(self, dims, FoldSlices<Fold, T>::width);
  const Tensor scratch = plan.slices > 1
                             ? make_scratch({plan.results, plan.slices, sizeof(State)}, ScalarType::UInt8)
                             : Tensor();
  State* const partial = scratch.defined() ? device_data<State>(scratch) : nullptr;
  launch(plan.blocks(), FoldSlices<Fold, T>{fold, device_data<T>(self), partial, plan});
  if (partial == nullptr) return;
  const Teams teams =
      Teams::along(static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(plan.slices))));
  launch(teams.blocks_for(plan.results), MergeSlices<Fold>{fold, partial, plan.results, plan.slices, teams});
}

void fold_spread(const folds::Spread& fold, const Tensor& self, const DimSet& dims) {
  visit_dtype<dtypes::floating>(self.dtype(), [&]<class T>() { run_fold<T>(fold, self, dims); });
}

template <class T>
void fold_extreme(const Reduction& reduction, const Tensor& self, Elements values, const Tensor& indices) {
  const bool is_max = reduction.statistic == Statistic::Max || reduction.statistic == Statistic::Any;
  if (indices.defined()) {
    const folds::PlacedExtreme<Compared<T>> fold{values, device_data<std::int64_t>(indices), is_max};
    run_fold<T>(fold, self, reduction.dims);
  } else {
    run_fold<T>(folds::Extreme<Compared<T>>{values, is_max}, self, reduction.dims);
  }
}

/// Whether the sum that a kernel takes of elements of `dtype` is that of their conversions to `terms`.
bool adds_as(ScalarType dtype, ScalarType terms) { return dtype == terms || terms == staging_dtype(dtype); }

/// The results are contiguous, and each has `count` terms.
void fold_statistic(const Reduction& reduction, const Tensor& self, Elements values, const Tensor& indices,
                    std::int64_t count) {
  const ScalarType dtype = term_dtype(reduction.statistic, self.dtype(), values.dtype);
  switch (reduction.statistic) {
    case Statistic::Sum:
    case Statistic::Mean: {
      const Tensor terms = adds_as(self.dtype(), dtype) ? self : converted(self, dtype);
      const std::int64_t divisor = reduction.statistic == Statistic::Mean ? count : 1;
      visit_dtype(terms.dtype(), [&]<class T>() {
        run_fold<T>(folds::Total<Added<T>, false>{values, static_cast<Added<T>>(divisor)}, terms,
                    reduction.dims);
      });
      break;
    }
    case Statistic::Product:
      visit_staging_dtype(dtype, [&]<class T>() {
        run_fold<T>(folds::Total<T, true>{values, 1}, converted(converted(self, dtype), dtype_of<T>),
                    reduction.dims);
      });
      break;
    case Statistic::Variance: {
      const auto terms = static_cast<double>(count);
      fold_spread({{}, values, terms, std::max(0.0, terms - reduction.correction)}, self, reduction.dims);
      break;
    }
    default:
      visit_dtype(dtype,
                  [&]<class T>() { fold_extreme<T>(reduction, converted(self, dtype), values, indices); });
  }
}

}  // namespace

void reduce(const Reduction& reduction, const Tensor& self, const Tensor& values, const Tensor& indices) {
  if (self.numel() == 0) {
    if (values.defined()) fill_with(values, of_no_terms(reduction.statistic));
    return;
  }
  const ContiguousResult staged_values(values);
  const ContiguousResult staged_indices(indices);
  fold_statistic(reduction, self, Elements::of(staged_values.get()), staged_indices.get(),
                 self.numel() / (values.defined() ? values : indices).numel());
  staged_values.finish();
  staged_indices.finish();
}

void run(const ReducePlan& plan, const Tensor& self, const Tensor& out) { reduce(plan.reduction, self, out); }

void run(const ArgReducePlan& plan, const Tensor& self, const Tensor& out) {
  reduce(plan.reduction, self, {}, out);
}

void run(const IndexedReducePlan& plan, const Tensor& self, const Tensor& values, const Tensor& indices) {
  reduce(plan.reduction, self, values, indices);
}

Moments moments_of(const Tensor& self, const DimSet& dims) {
  std::int64_t results = 1;
  for (std::size_t dim = 0; dim < self.sizes().size(); ++dim) results *= dims[dim] ? 1 : self.sizes()[dim];
  Moments moments{make_scratch({results}, ScalarType::Float64), make_scratch({results}, ScalarType::Float64)};
  const std::int64_t terms = self.numel() / results;
  const auto count = static_cast<double>(terms);
  fold_spread({Elements::of(moments.means), Elements::of(moments.variances), count, count}, self, dims);
  return moments;
}

}  // namespace opyard::kernels::cuda
