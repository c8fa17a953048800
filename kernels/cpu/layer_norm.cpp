#include <limits>

#include "kernels/cpu/map_rows.h"
#include "kernels/cpu/norm_loops.h"
#include "kernels/plans/norms.h"

namespace opyard::kernels::cpu {
namespace {

const void* data_or_null(const Tensor& tensor) { return tensor.defined() ? tensor.raw_data() : nullptr; }

}  // namespace

void run(const LayerNormPlan& plan, const Tensor& input, OptionalTensor weight, OptionalTensor bias,
         const Tensor& out, const Tensor& means, const Tensor& inverse_deviations) {
  if (out.numel() == 0) {
    // The statistics of an empty row are PyTorch's.
    set_all(means, 0);
    set_all(inverse_deviations, std::numeric_limits<double>::quiet_NaN());
    return;
  }

  const ScalarType dtype = computed_dtype(out.dtype());
  const Tensor factors = weight ? staged_input(*weight, dtype) : Tensor();
  const Tensor terms = bias ? staged_input(*bias, dtype) : Tensor();
  const Tensor centres = staged_result(means, dtype);
  const Tensor scales = staged_result(inverse_deviations, dtype);
  const NormLoops& loops = norm_loops(dtype);
  const std::int64_t length = out.numel() / means.numel();
  map_rows(out, input, length, [&](void* target, const void* source, std::int64_t first, std::int64_t rows) {
    const LayerArrays arrays{data_or_null(factors), data_or_null(terms), element_at(centres, first),
                             element_at(scales, first)};
    loops.layer_norm(target, source, rows, length, arrays, plan.eps);
  });
  unstage(means, centres);
  unstage(inverse_deviations, scales);
}

void run(const RmsNormPlan& plan, const Tensor& input, OptionalTensor weight, const Tensor& out) {
  if (out.numel() == 0) return;
  const ScalarType dtype = computed_dtype(out.dtype());
  const Tensor factors = weight ? staged_input(*weight, dtype) : Tensor();
  const Tensor result = staged_result(out, out.dtype(), MemoryFormat::Contiguous);
  const NormLoops& loops = norm_loops(dtype);
  map_rows(result, input, plan.length,
           [&](void* target, const void* source, std::int64_t /*first*/, std::int64_t rows) {
             loops.rms_norm(target, source, rows, plan.length, data_or_null(factors), plan.eps);
           });
  unstage(out, result);
}

}  // namespace opyard::kernels::cpu
