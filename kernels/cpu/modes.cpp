// `mode`, as one pass over each sorted line.

#include <algorithm>

#include <aten/kernels/order_statistics.h>
#include <opyard/aten/ops/movedim.h>
#include <opyard/aten/ops/sort.h>
#include <opyard/kernel/parallel.h>

#include "kernels/cpu/staging.h"
#include "kernels/plans/reductions.h"

namespace opyard::kernels::cpu {
namespace {

/// The last element of the first of the longest runs of equal ones.
template <class T>
std::int64_t end_of_longest_run(const T* line, std::int64_t length) {
  std::int64_t best = 0;
  std::int64_t longest = 0;
  for (std::int64_t i = 1, run = 0; i < length; ++i) {
    run = (run + 1) * static_cast<std::int64_t>(line[i] == line[i - 1]);
    best = run > longest ? i : best;
    longest = std::max(longest, run);
  }
  return best;
}

}  // namespace

std::tuple<Tensor, Tensor> most_frequent(const Tensor& self, std::int64_t dim, bool keepdim) {
  const Dims sizes = plan_indexed_extreme(Statistic::Max, self, dim, keepdim).results[0].sizes;
  const auto [sorted, order] = opyard::sort(staged_input(opyard::movedim(self, dim, -1), self.dtype()));
  const Tensor lines = staged_input(sorted, staging_dtype(self.dtype()));
  const Tensor values = make_tensor(sizes, lines.dtype());
  const Tensor indices = make_tensor(sizes, ScalarType::Int64);
  const std::int64_t length = self.dim() == 0 ? 1 : self.size(dim);
  const auto* const origins = order.data<std::int64_t>();
  visit_staging_dtype(lines.dtype(), [&]<class T>() {
    parallel_for_each(values.numel(), length,
                      [=, from = lines.data<T>(), to = values.data<T>(),
                       places = indices.data<std::int64_t>()](std::int64_t line) {
                        const std::int64_t found =
                            line * length + end_of_longest_run(from + line * length, length);
                        to[line] = from[found];
                        places[line] = origins[found];
                      });
  });
  return {staged_input(values, self.dtype()), indices};
}

}  // namespace opyard::kernels::cpu
