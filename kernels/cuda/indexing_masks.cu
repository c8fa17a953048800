// `nonzero` and `masked_scatter`. A scan of the mask tells each true element how many come before it.

#include <algorithm>
#include <array>

#include <aten/kernels/indexing.h>
#include <opyard/kernel/overlap.h>

#include "kernels/cuda/copies.h"
#include "kernels/cuda/cub_calls.h"
#include "kernels/cuda/device/launch.h"
#include "kernels/cuda/indexing.h"
#include "kernels/cuda/plans/walk.h"
#include "kernels/plans/dtype_groups.h"

namespace opyard::kernels::cuda {
namespace {

using std::int64_t;

/// For each element of `mask`, spread over `sizes`, how many are true up to it and with it.
Tensor running_counts(const Tensor& mask, IntList sizes) {
  Tensor counts = make_scratch(sizes, ScalarType::Int64);
  copy_converting(counts, converted(mask, ScalarType::Bool));
  scan_lines(counts, counts, counts.numel());
  return counts;
}

/// The rank of element `i` among the true ones, or -1.
__device__ int64_t rank_of(const int64_t* counts, int64_t i) {
  return counts[i] > (i == 0 ? 0 : counts[i - 1]) ? counts[i] - 1 : -1;
}

void raise_short_source(const Fault& fault) { refuse_short_source(fault.value, fault.limit); }

void check_source(const Tensor& running, const Tensor& source) {
  const int64_t* const picked = device_data<int64_t>(running) + running.numel() - 1;
  const FaultReport shortage =
      report_of({.raise = raise_short_source, .argument = {}, .limit = source.numel()});
  launch_each(1, [=] __device__(int64_t /*i*/) {
    if (*picked > shortage.fault.limit) report(shortage, *picked);
  });
  await_faults_if_blocking();
}

template <class T>
void scatter_source(const Tensor& out, const Tensor& running, const Tensor& source) {
  T* const to = device_data<T>(out);
  const T* const from = device_data<T>(source);
  const auto* const counts = device_data<int64_t>(running);
  const int64_t available = source.numel();
  const Walk walk(out.sizes(), {Dims(running.strides()), Dims(out.strides())});
  launch_each(walk.size(), [=] __device__(int64_t i) {
    const Place at = walk.at<2>(i);
    const int64_t rank = rank_of(counts, at.offsets[0]);
    if (rank >= 0 && rank < available) to[at.offsets[1]] = from[rank];
  });
}

}  // namespace

void run(const MaskedScatterPlan& /*plan*/, const Tensor& self, const Tensor& mask, const Tensor& source,
         const Tensor& out) {
  if (out.numel() == 0) return;
  const Tensor counts = running_counts(mask, out.sizes());
  check_source(counts, source);
  if (!are_same_elements(out, self)) copy_converting(out, self);
  visit_opaque(out.dtype(),
               [&]<class T>() { scatter_source<T>(out, counts, packed(source, source.dtype())); });
}

Tensor nonzero(const Tensor& self) {
  if (self.numel() == 0) return make_positions(self, 0);
  const Tensor running = running_counts(self, self.sizes());
  const auto* const counts = device_data<int64_t>(running);
  int64_t found = 0;
  runtime::copy_bytes(&found, Device(), counts + self.numel() - 1, running.device(), sizeof found,
                      /*non_blocking=*/false);
  Tensor out = make_positions(self, found);
  if (out.numel() == 0) return out;
  auto* const to = device_data<int64_t>(out);
  const std::size_t ndim = self.sizes().size();
  std::array<int64_t, max_dims> sizes = {};
  std::copy_n(self.sizes().begin(), ndim, sizes.begin());
  launch_each(self.numel(), [=] __device__(int64_t i) {
    const int64_t rank = rank_of(counts, i);
    for (std::size_t dim = ndim; rank >= 0 && dim-- > 0; i /= sizes[dim]) {
      to[static_cast<int64_t>(dim) * found + rank] = i % sizes[dim];
    }
  });
  return out;
}

}  // namespace opyard::kernels::cuda
