#include "kernels/plans/histograms.h"

#include <span>

#include <aten/kernels/histograms.h>
#include <opyard/aten/ops/zeros.h>
#include <opyard/kernel/check.h>
#include <opyard/kernel/element.h>

#include "kernels/cpu/reductions.h"
#include "kernels/cpu/staging.h"

namespace opyard::kernels::cpu {

Tensor bincount(const Tensor& self, OptionalTensor weights, std::int64_t minlength) {
  check_bincount(self, weights, minlength);
  if (self.numel() == 0) return opyard::zeros({minlength}, {ScalarType::Int64});
  const Tensor staged = staged_input(self, self.dtype());
  return visit_dtype<dtypes::integral>(self.dtype(), [&]<class T>() {
    const std::span<const T> bins(staged.data<T>(), staged.numel());
    const T least = *reduced_terms(plan_extreme(Statistic::Min, staged, {}, false), Term::Element, staged)
                         .template data<T>();
    const T most = *reduced_terms(plan_extreme(Statistic::Max, staged, {}, false), Term::Element, staged)
                        .template data<T>();
    const std::int64_t count = counted_bins(least, most, minlength);
    Tensor totals = opyard::zeros({count}, {weights ? ScalarType::Float64 : ScalarType::Int64});
    if (!weights) {
      auto* const counts = totals.data<std::int64_t>();
      for (const T bin : bins) ++counts[bin];
      return totals;
    }
    const auto add = [&, sums = totals.data<double>()](const auto* term) {
      for (const T bin : bins) sums[bin] += *term++;
    };
    if (weights->dtype() != ScalarType::Float32) {
      add(staged_input(*weights, ScalarType::Float64).template data<double>());
      return totals;
    }
    add(staged_input(*weights, ScalarType::Float32).template data<float>());
    return staged_input(totals, ScalarType::Float32);
  });
}

}  // namespace opyard::kernels::cpu
