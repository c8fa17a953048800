#include "kernels/plans/histograms.h"

#include <algorithm>
#include <span>

#include <aten/kernels/histograms.h>
#include <opyard/aten/ops/zeros.h>
#include <opyard/kernel/check.h>
#include <opyard/kernel/element.h>

#include "kernels/cpu/staging.h"

namespace opyard::kernels::cpu {

Tensor bincount(const Tensor& self, OptionalTensor weights, std::int64_t minlength) {
  check_bincount(self, weights, minlength);
  if (self.numel() == 0) return opyard::zeros({minlength}, {ScalarType::Int64});
  const Tensor staged = staged_input(self, self.dtype());
  return visit_dtype<dtypes::integral>(self.dtype(), [&]<class T>() {
    const std::span<const T> bins(staged.data<T>(), staged.numel());
    T least = bins[0];
    T most = bins[0];
    const T* const elements = bins.data();
#pragma omp simd reduction(min : least) reduction(max : most)
    for (std::size_t i = 0; i < bins.size(); ++i) {
      least = elements[i] < least ? elements[i] : least;
      most = elements[i] > most ? elements[i] : most;
    }
    const std::int64_t count = counted_bins(least, most, minlength);
    Tensor totals = opyard::zeros({count}, {weights ? ScalarType::Float64 : ScalarType::Int64});
    if (!weights) {
      auto* const counts = totals.data<std::int64_t>();
      for (const T bin : bins) ++counts[bin];
      return totals;
    }
    const Tensor terms = staged_input(*weights, ScalarType::Float64);
    const double* term = terms.data<double>();
    auto* const sums = totals.data<double>();
    for (const T bin : bins) sums[bin] += *term++;
    return weights->dtype() == ScalarType::Float32 ? staged_input(totals, ScalarType::Float32) : totals;
  });
}

}  // namespace opyard::kernels::cpu
