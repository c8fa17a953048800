#include "kernels/plans/copies.h"

#include <cstring>

#include <aten/kernels/copies.h>
#include <opyard/kernel/overlap.h>
#include <opyard/kernel/parallel.h>

#include "kernels/cpu/any_element.h"
#include "kernels/cpu/tiles.h"
#include "kernels/plans/strides.h"

namespace opyard::kernels::cpu {

const Tensor& assign(const Tensor& self, const Tensor& src, bool /*non_blocking*/) {
  check_copy(self, src);
  const std::int64_t numel = self.numel();
  if (numel == 0) return self;
  if (numel <= grain_size && src.numel() == numel && src.dtype() == self.dtype() && self.is_contiguous() &&
      src.is_contiguous()) {
    std::memmove(self.raw_data(), src.raw_data(), numel * element_size(self.dtype()));
  } else if (!may_overlap(self, src)) {
    copy_converting(self, src);
  } else if (!are_same_elements(self, src)) {
    const Tensor saved = TensorSpec(src).allocate();
    copy_converting(saved, src);
    copy_converting(self, saved);
  }
  return self;
}

void run(const ClonePlan& /*plan*/, const Tensor& self, const Tensor& out) { copy_converting(out, self); }

void run(const FillPlan& plan, const Tensor& self) {
  if (self.numel() == 0) return;
  const AnyElement element(plan.value, self.dtype());
  if (is_dense(self)) {
    parallel_for(0, self.numel(), grain_size, [&](std::int64_t first, std::int64_t end) {
      convert({element_at(self, first), self.dtype(), 0}, {element.data(), self.dtype(), 0, 0}, 1,
              end - first);
    });
    return;
  }
  const Dims sizes = unexpanded_sizes(self);
  copy_strided(sizes, Strided::of(self), {element.data(), self.dtype(), Dims(sizes.size(), 0)});
}

}  // namespace opyard::kernels::cpu
