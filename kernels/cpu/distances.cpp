// Distances between rows, and their gradients, on contiguous matrices of the computed dtype.

#include "kernels/plans/distances.h"

#include <algorithm>
#include <cmath>

#include <aten/kernels/distances.h>
#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/parallel.h>

#include "kernels/cpu/distance_loops.h"
#include "kernels/cpu/patch.h"
#include "kernels/cpu/staging.h"

namespace opyard::kernels::cpu {
namespace {

/// The matrices of `x`, broadcast to the leading dimensions of `out`, one after another in the computed
/// dtype.
Tensor staged_matrices(const Tensor& x, const Tensor& out) {
  const std::size_t ndim = std::max<std::size_t>(out.sizes().size(), 2);
  Dims sizes(out.sizes());
  sizes.resize(ndim);
  sizes[ndim - 2] = x.size(-2);
  sizes[ndim - 1] = x.size(-1);
  return staged_input(make_view(x, sizes, broadcast_strides(x, ndim), x.storage_offset()),
                      computed_dtype(out.dtype()));
}

/// Each row of `x1` with each of its matrix in `x2`. With no `x2`, each row with each later one. All have
/// elements.
class Pairings {
 public:
  Pairings(const Tensor& x1, const Tensor& x2, const Tensor& out, double p)
      : x1_(staged_matrices(x1, out)),
        x2_(x2.defined() ? staged_matrices(x2, out) : x1_),
        only_later_(!x2.defined()),
        rows_(x1_.size(-2)),
        others_(x2_.size(-2)),
        columns_(x1_.size(-1)),
        p_(p),
        loops_(distance_loops(x1_.dtype(), p)) {}

  void measure(const Tensor& distances) const {
    parallel_for_each(x1_.numel() / columns_, others_ * columns_, [&](std::int64_t task) {
      // Long and short tasks alternate, so that each thread gets both.
      const std::int64_t row = !only_later_ ? task : task % 2 == 0 ? task / 2 : rows_ - 1 - task / 2;
      loops_.measure(element_at(distances, first_pair(row)), pairs_of(row, 0, columns_));
    });
  }

  void add_gradients(const Tensor& sums, const Tensor& grad, const Tensor& distances) const {
    const auto add = [&](std::int64_t row, std::int64_t first, std::int64_t end) {
      loops_.add_gradients(element_at(sums, row * columns_ + first),
                           only_later_ ? element_at(sums, (row + 1) * columns_ + first) : nullptr,
                           pairs_of(row, first, end), element_at(grad, first_pair(row)),
                           element_at(distances, first_pair(row)));
    };
    if (!only_later_) {
      parallel_for_each(x1_.numel() / columns_, others_ * columns_,
                        [&](std::int64_t row) { add(row, 0, columns_); });
      return;
    }
    // A pair adds to both of its rows, so threads share the columns.
    constexpr std::int64_t band = 16;
    parallel_for(0, (columns_ - 1) / band + 1, grain_size / (band * grad.numel()),
                 [&](std::int64_t first, std::int64_t end) {
                   for (std::int64_t row = 0; row + 1 < rows_; ++row)
                     add(row, first * band, std::min(end * band, columns_));
                 });
  }

 private:
  std::int64_t first_pair(std::int64_t row) const {
    return only_later_ ? row * (2 * rows_ - row - 1) / 2 : row * others_;
  }

  /// In the columns from `first` to `end`.
  RowPairs pairs_of(std::int64_t row, std::int64_t first, std::int64_t end) const {
    const std::int64_t other = only_later_ ? row + 1 : row / rows_ * others_;
    return {.row = element_at(x1_, row * columns_ + first),
            .others = element_at(x2_, other * columns_ + first),
            .count = only_later_ ? rows_ - other : others_,
            .stride = columns_,
            .columns = end - first,
            .p = p_};
  }

  Tensor x1_;
  Tensor x2_;
  bool only_later_;
  std::int64_t rows_;
  std::int64_t others_;
  std::int64_t columns_;
  double p_;
  DistanceLoops loops_;
};

void fill_distances(const Tensor& out, const Tensor& x1, const Tensor& x2, double p) {
  if (out.numel() == 0 || x1.numel() == 0) {
    set_all(out, 0);
    return;
  }
  const Tensor distances = staged_result(out, computed_dtype(out.dtype()), MemoryFormat::Contiguous);
  Pairings(x1, x2, out, p).measure(distances);
  unstage(out, distances);
}

void fill_distance_gradient(const Tensor& out, const Tensor& grad, const Tensor& x1, const Tensor& x2,
                            double p, const Tensor& distances) {
  const ScalarType dtype = computed_dtype(out.dtype());
  const Tensor sums = staged_result(out, dtype, MemoryFormat::Contiguous);
  set_all(sums, 0);
  if (out.numel() > 0 && grad.numel() > 0 && p != 0) {
    const Pairings pairings(x1, x2, out, p);
    // A rounded distance would equal none of the differences.
    const bool measures = std::isinf(p) && distances.dtype() != dtype;
    const Tensor lengths = measures ? make_tensor(distances.sizes(), dtype) : staged_input(distances, dtype);
    if (measures) pairings.measure(lengths);
    pairings.add_gradients(sums, staged_input(grad, dtype), lengths);
  }
  unstage(out, sums);
}

}  // namespace

Tensor cdist_forward(const Tensor& x1, const Tensor& x2, double p, std::optional<std::int64_t> compute_mode) {
  const CdistPlan plan = plan_cdist(x1, x2, p, compute_mode);
  if (plan.multiplies) return composite::euclidean_dist(x1, x2);
  Tensor out = plan.result.allocate();
  fill_distances(out, x1, x2, p);
  return out;
}

void run(const CdistPlan& plan, const Tensor& grad_output, const Tensor& x1, const Tensor& x2,
         const Tensor& cdist, const Tensor& out) {
  fill_distance_gradient(out, grad_output, x1, x2, plan.p, cdist);
}

void run(const PdistPlan& plan, const Tensor& self, const Tensor& out) {
  fill_distances(out, self, {}, plan.p);
}

void run(const PdistPlan& plan, const Tensor& grad_output, const Tensor& self, const Tensor& pdist,
         const Tensor& out) {
  fill_distance_gradient(out, grad_output, self, {}, plan.p, pdist);
}

}  // namespace opyard::kernels::cpu
