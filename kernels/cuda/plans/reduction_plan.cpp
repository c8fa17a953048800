#include "kernels/cuda/plans/reduction_plan.h"

namespace opyard::kernels::cuda {

ReductionPlan ReductionPlan::of(const Tensor& self, const DimSet& dims, int width) {
  const LoopPlan kept = kept_loops(self, dims);
  const LoopPlan reduced = reduced_loops(self, dims, /*counts_terms=*/true);
  const bool packs_results = has_closer_results(kept, reduced) || reduced.columns().size == 1;
  const Walk tasks(kept.loops(), packs_results ? width : 1);
  const Walk terms(reduced.loops(), packs_results ? 1 : width);
  const Teams teams = packs_results ? Teams::across(parts_for(kept.columns().size, width), terms.size())
                                    : Teams::along(terms.size());
  std::int64_t results = 1;
  for (const LoopPlan::Loop& loop : kept.loops()) results *= loop.size;
  return {packs_results,
          tasks,
          terms,
          teams,
          Divider(teams.blocks_for(tasks.size())),
          slices_for(teams, tasks.size(), terms.size()),
          results};
}

}  // namespace opyard::kernels::cuda
