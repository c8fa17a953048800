#include <opyard/kernel/broadcast.h>

#include "kernels/cuda/copies.h"
#include "kernels/cuda/device/launch.h"
#include "kernels/cuda/plans/walk.h"
#include "kernels/plans/dtype_groups.h"
#include "kernels/plans/joins.h"

namespace opyard::kernels::cuda {
namespace {

template <class T>
void keep_triangle(const Tensor& out, const Tensor& self, std::int64_t diagonal, bool keeps_lower) {
  const std::size_t ndim = out.sizes().size();
  // As an operand, these give the diagonal that an element is on.
  Dims diagonals(ndim - 2, 0);
  diagonals.push_back(-1);
  diagonals.push_back(1);
  const Walk walk(out.sizes(), {broadcast_strides(out, ndim), broadcast_strides(self, ndim), diagonals});
  T* const to = device_data<T>(out);
  const T* const from = device_data<T>(self);
  launch_each(walk.size(), [=] __device__(std::int64_t i) {
    const Place at = walk.at<3>(i);
    if (keeps_lower ? at.offsets[2] > diagonal : at.offsets[2] < diagonal) {
      to[at.offsets[0]] = T{};
    } else if (to != from) {
      to[at.offsets[0]] = from[at.offsets[1]];
    }
  });
}

}  // namespace

void run(const JoinPlan& plan, TensorList tensors, const Tensor& out) {
  std::int64_t start = 0;
  for (const Tensor& tensor : tensors) {
    if (tensor.numel() == 0) continue;
    copy_converting(plan.part(out, tensor, start), tensor);
    start += plan.length_of(tensor);
  }
}

void run(const FlipPlan& plan, const Tensor& self, const Tensor& out) {
  if (out.numel() > 0) copy_strided(out, self, plan.strides, plan.offset);
}

void run(const TrianglePlan& plan, const Tensor& self, const Tensor& out) {
  if (out.numel() == 0) return;
  visit_opaque(out.dtype(), [&]<class T>() { keep_triangle<T>(out, self, plan.diagonal, plan.keeps_lower); });
}

}  // namespace opyard::kernels::cuda
