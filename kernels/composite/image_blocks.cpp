// Shuffles, `im2col` and `col2im` for any backend, as copies between strided views.

#include "kernels/plans/image_blocks.h"

#include <algorithm>

#include <opyard/aten/ops/add.h>
#include <opyard/aten/ops/as_strided.h>
#include <opyard/aten/ops/copy.h>
#include <opyard/aten/ops/permute.h>
#include <opyard/aten/ops/zero.h>
#include <opyard/aten/ops/zeros.h>

#include "kernels/composite/image_maps.h"
#include "kernels/composite/precision.h"

namespace opyard::kernels::composite {
namespace {

using std::int64_t;

/// Whether one view of the image has all its blocks, and may be written if they are folded into it.
bool is_one_block_view(const BlocksPlan& plan) {
  return std::ranges::all_of(plan.axes, [&](const ConvolutionAxis& axis) {
    return axis.padding == 0 && axis.stride <= axis.input && axis.dilation <= axis.input &&
           (!plan.folds || axis.stride >= axis.reach());
  });
}

/// Calls `visit(pixels, entries)` with views of `image` and `columns` that correspond, until all have been
/// seen.
template <class Visit>
void for_each_block_view(const BlocksPlan& plan, const Tensor& image, const Tensor& columns,
                         const Visit& visit) {
  const bool has_batch = image.dim() == 4;
  const int64_t element_strides[] = {plan.axes[1].kernel * columns.stride(-2), columns.stride(-2)};
  const int64_t block_strides[] = {plan.axes[1].output * columns.stride(-1), columns.stride(-1)};
  if (is_one_block_view(plan)) {
    const auto& [y, x] = plan.axes;
    const Dims sizes(
        IntList{has_batch ? image.size(0) : 1, image.size(-3), y.kernel, x.kernel, y.output, x.output});
    visit(opyard::as_strided(
              image, sizes,
              {has_batch ? image.stride(0) : 0, image.stride(-3), y.dilation * image.stride(-2),
               x.dilation * image.stride(-1), y.stride * image.stride(-2), x.stride * image.stride(-1)}),
          opyard::view(columns, sizes));
    return;
  }
  const BlockRuns down(plan.axes[0]);
  const BlockRuns across(plan.axes[1]);
  const Dims of_image(IntList{has_batch ? image.stride(0) : 0, image.stride(-3), down.step * image.stride(-2),
                              across.step * image.stride(-1)});
  const Dims of_columns(IntList{has_batch ? columns.stride(0) : 0, plan.axes[0].kernel * element_strides[0],
                                down.follows_blocks ? block_strides[0] : element_strides[0],
                                across.follows_blocks ? block_strides[1] : element_strides[1]});
  for (const BlockRun& y : down.runs) {
    for (const BlockRun& x : across.runs) {
      const Dims sizes(IntList{has_batch ? image.size(0) : 1, image.size(-3), y.count, x.count});
      const int64_t pixel = y.pixel * image.stride(-2) + x.pixel * image.stride(-1);
      const int64_t entry = y.element * element_strides[0] + x.element * element_strides[1] +
                            y.block * block_strides[0] + x.block * block_strides[1];
      visit(opyard::as_strided(image, sizes, of_image, image.storage_offset() + pixel),
            opyard::as_strided(columns, sizes, of_columns, columns.storage_offset() + entry));
    }
  }
}

}  // namespace

void run(const ShufflePlan& plan, const Tensor& self, const Tensor& out) {
  if (has_no_elements(out)) return;
  const Tensor shuffled = opyard::permute(opyard::view(self, plan.input_view), plan.order);
  opyard::copy_(opyard::view(out, shuffled.sizes()), shuffled);
}

void run(const BlocksPlan& plan, const Tensor& self, const Tensor& out) {
  if (has_no_elements(out)) return;
  if (!plan.folds) {
    if (plan.axes[0].padding > 0 || plan.axes[1].padding > 0) opyard::zero_(out);
    for_each_block_view(plan, self, out,
                        [](const Tensor& pixels, const Tensor& entries) { opyard::copy_(entries, pixels); });
    return;
  }
  const ScalarType dtype = computed_dtype(out.dtype());
  const Tensor sums =
      dtype == out.dtype() ? opyard::zero_(out) : opyard::zeros(out.sizes(), {dtype, out.device()});
  for_each_block_view(plan, sums, self,
                      [](const Tensor& pixels, const Tensor& entries) { opyard::add_(pixels, entries); });
  if (dtype != out.dtype()) opyard::copy_(out, sums);
}

}  // namespace opyard::kernels::composite
