#include "kernels/composite/pooling.h"

#include <opyard/aten/ops/_adaptive_avg_pool2d.h>
#include <opyard/aten/ops/adaptive_avg_pool2d.h>
#include <opyard/aten/ops/avg_pool2d.h>
#include <opyard/aten/ops/contiguous.h>
#include <opyard/aten/ops/max_pool2d.h>
#include <opyard/aten/ops/max_pool2d_with_indices.h>
#include <opyard/aten/ops/mean.h>
#include <opyard/aten/ops/squeeze.h>
#include <opyard/aten/ops/unsqueeze.h>
#include <opyard/library.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/plans/pooling.h"

namespace opyard::kernels::composite {

Tensor max_pool2d(const Tensor& self, IntList kernel_size, IntList stride, IntList padding, IntList dilation,
                  bool ceil_mode) {
  return std::get<0>(
      opyard::max_pool2d_with_indices(self, kernel_size, stride, padding, dilation, ceil_mode));
}

Tensor max_pool1d(const Tensor& self, IntList kernel_size, IntList stride, IntList padding, IntList dilation,
                  bool ceil_mode) {
  const PoolAxis axis =
      mean_pooling(self, 1, {kernel_size, stride, padding, dilation, ceil_mode}, {}).columns;
  const Tensor rows = opyard::max_pool2d(opyard::unsqueeze(self, -2), {1, axis.kernel}, {1, axis.stride},
                                         {0, axis.padding}, {1, axis.dilation}, ceil_mode);
  return opyard::contiguous(opyard::squeeze(rows, -2));
}

Tensor avg_pool1d(const Tensor& self, IntList kernel_size, IntList stride, IntList padding, bool ceil_mode,
                  bool count_include_pad) {
  const PoolAxis axis = mean_pooling(self, 1, {kernel_size, stride, padding, {1}, ceil_mode}, {}).columns;
  const Tensor rows = opyard::avg_pool2d(opyard::unsqueeze(self, -2), {1, axis.kernel}, {1, axis.stride},
                                         {0, axis.padding}, ceil_mode, count_include_pad);
  return opyard::squeeze(rows, -2);
}

Tensor adaptive_avg_pool2d(const Tensor& self, IntList output_size) {
  if (output_size == IntList{1, 1} && self.dim() >= 2) {
    return opyard::mean(self, {-2, -1}, /*keepdim=*/true);
  }
  return opyard::_adaptive_avg_pool2d(self, output_size);
}

Tensor adaptive_avg_pool1d(const Tensor& self, IntList output_size) {
  const PoolAxis axis = adaptive_pooling(self, 1, output_size).columns;
  return opyard::squeeze(opyard::adaptive_avg_pool2d(opyard::unsqueeze(self, -2), {1, axis.output}), -2);
}

}  // namespace opyard::kernels::composite
