#include "kernels/cpu/indexing.h"

#include <opyard/kernel/overlap.h>

#include "kernels/cpu/selection.h"
#include "kernels/cpu/tiles.h"

namespace opyard::kernels::cpu {
namespace {

void take(const TakePlan& plan, const Tensor& table, const Tensor& out) {
  const CpuPicker picker(plan.selection, table);
  if (out.numel() > 0) picker.take(Strided::of(out), Strided::of(table));
}

void put(const PutPlan& plan, const Tensor& self, const Tensor& out) {
  CpuPicker picker(plan.selection, self);
  if (!are_same_elements(out, self)) copy_converting(out, self);
  if (plan.selection.is_empty()) return;
  const auto& [tensor, strides, number] = plan.values;
  const bool is_ready = tensor != nullptr && tensor->dtype() == out.dtype();
  const AnyElement one = is_ready            ? AnyElement()
                         : tensor != nullptr ? AnyElement(*tensor, out.dtype())
                                             : AnyElement(number, out.dtype());
  merge_values(picker, plan.selection, out,
               {is_ready ? tensor->raw_data() : one.data(), out.dtype(), strides}, plan.mode,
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

void run(const IndexPutPlan& plan, const Tensor& self, OptionalTensorList indices, const Tensor& values,
         const Tensor& out) {
  if (!plan.has_masks) {
    put(plan, self, out);
  } else if (plan.is_masked_fill && indices[0] && indices[0]->dim() == self.dim()) {
    if (!are_same_elements(out, self)) copy_converting(out, self);
    fill_masked(out, *indices[0], values);
  } else {
    put(without_masks(plan, self, indices, nonzero), self, out);
  }
}

}  // namespace opyard::kernels::cpu
