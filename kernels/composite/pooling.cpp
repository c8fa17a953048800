// The poolings that are special cases of others, and the gradient of the maxima.

#include <aten/kernels/pooling.h>
#include <opyard/aten/ops/_adaptive_avg_pool2d.h>
#include <opyard/aten/ops/adaptive_avg_pool2d.h>
#include <opyard/aten/ops/avg_pool2d.h>
#include <opyard/aten/ops/contiguous.h>
#include <opyard/aten/ops/max_pool2d.h>
#include <opyard/aten/ops/max_pool2d_with_indices.h>
#include <opyard/aten/ops/mean.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/squeeze.h>
#include <opyard/aten/ops/unsqueeze.h>
#include <opyard/aten/ops/view.h>
#include <opyard/aten/ops/zeros.h>

#include "kernels/composite/indexing.h"
#include "kernels/composite/precision.h"
#include "kernels/plans/pooling.h"

namespace opyard::kernels::composite {

Tensor max_pool2d(const Tensor& self, IntList kernel_size, IntList stride, IntList padding, IntList dilation,
                  bool ceil_mode) {
  return std::get<0>(
      opyard::max_pool2d_with_indices(self, kernel_size, stride, padding, dilation, ceil_mode));
}

Tensor max_pool1d(const Tensor& self, IntList kernel_size, IntList stride, IntList padding, IntList dilation,
                  bool ceil_mode) {
  check_dtype("self", self.dtype(), dtypes::floating | ScalarType::Int64);
  const PoolAxis axis =
      plan_max_pool(1, self, {kernel_size, stride, padding, dilation, ceil_mode}).pooling.axes[2];
  const Tensor rows = opyard::max_pool2d(opyard::unsqueeze(self, -2), {1, axis.kernel}, {1, axis.stride},
                                         {0, axis.padding}, {1, axis.dilation}, ceil_mode);
  return opyard::contiguous(opyard::squeeze(rows, -2));
}

Tensor avg_pool1d(const Tensor& self, IntList kernel_size, IntList stride, IntList padding, bool ceil_mode,
                  bool count_include_pad) {
  const PoolAxis axis =
      plan_avg_pool<1>(self, kernel_size, stride, padding, ceil_mode, count_include_pad).pooling.axes[2];
  const Tensor rows = opyard::avg_pool2d(opyard::unsqueeze(self, -2), {1, axis.kernel}, {1, axis.stride},
                                         {0, axis.padding}, ceil_mode, count_include_pad);
  return opyard::squeeze(rows, -2);
}

Tensor adaptive_avg_pool2d(const Tensor& self, IntList output_size) {
  if (is_global_pool(self, output_size)) return opyard::mean(self, {-2, -1}, /*keepdim=*/true);
  return opyard::_adaptive_avg_pool2d(self, output_size);
}

Tensor adaptive_avg_pool1d(const Tensor& self, IntList output_size) {
  const PoolAxis axis = plan_adaptive_pool(1, self, output_size).pooling.axes[2];
  return opyard::squeeze(opyard::adaptive_avg_pool2d(opyard::unsqueeze(self, -2), {1, axis.output}), -2);
}

Tensor max_pool2d_backward(const Tensor& grad_output, const Tensor& self, IntList kernel_size, IntList stride,
                           IntList padding, IntList dilation, bool ceil_mode, const Tensor& indices) {
  plan_max_pool_backward(grad_output, self,
                         plan_max_pool(2, self, {kernel_size, stride, padding, dilation, ceil_mode}),
                         indices);
  const std::int64_t area = self.size(-2) * self.size(-1);
  const Dims windows(IntList{self.numel() / area, indices.size(-2) * indices.size(-1)});
  const Tensor terms = opyard::reshape(widened(grad_output), windows);
  const Tensor sums =
      scatter_sums("indices", opyard::zeros({windows[0], area}, {terms.dtype(), terms.device()}), 1,
                   opyard::reshape(indices, windows), terms);
  return opyard::contiguous(opyard::view(as(sums, self.dtype()), self.sizes()), image_format(self, 2));
}

}  // namespace opyard::kernels::composite
