#include "kernels/cpu/layer_norm.h"

#include <limits>

#include <opyard/kernel/parallel.h>

#include "kernels/cpu/norm_loops.h"
#include "kernels/cpu/patch.h"
#include "kernels/cpu/staging.h"
#include "kernels/cpu/tiles.h"
#include "kernels/plans/norms.h"

namespace opyard::kernels::cpu {
namespace {

const void* data_or_null(const Tensor& tensor) { return tensor.defined() ? tensor.raw_data() : nullptr; }

/// Threads call `body(target, source, first_row, rows)` for the rows of the contiguous `out`.
template <class Body>
void share_rows(const Tensor& out, const Tensor& input, std::int64_t length, const Body& body) {
  const auto* const source = static_cast<const std::byte*>(in_layout_of(out, input));
  parallel_for(0, out.numel() / length, grain_size / (length + 32),
               [&](std::int64_t first, std::int64_t end) {
                 body(element_at(out, first * length), source + first * length * element_size(out.dtype()),
                      first, end - first);
               });
}

}  // namespace

const void* in_layout_of(const Tensor& out, const Tensor& input) {
  const bool has_same_strides =
      out.is_contiguous() ? input.is_contiguous() : input.strides() == out.strides();
  if (has_same_strides && input.dtype() == out.dtype()) return input.raw_data();
  copy_converting(out, input);
  return out.raw_data();
}

void normalize_layers(const Tensor& input, OptionalTensor weight, OptionalTensor bias, const Tensor& out,
                      const Tensor& means, const Tensor& inverse_deviations, double eps, std::int64_t groups,
                      std::int64_t plane) {
  const ScalarType wide = computed_dtype(out.dtype());
  const ScalarType dtype = plane == 1 && means.dtype() == out.dtype() ? out.dtype() : wide;
  const Tensor factors = weight ? staged_input(*weight, dtype) : Tensor();
  const Tensor terms = bias ? staged_input(*bias, dtype) : Tensor();
  const Tensor centres = staged_result(means, wide);
  const Tensor scales = staged_result(inverse_deviations, wide);
  const NormLoops& loops = norm_loops(out.dtype());
  const std::int64_t length = out.numel() / means.numel();
  share_rows(out, input, length,
             [&](void* target, const void* source, std::int64_t first, std::int64_t rows) {
               const LayerArrays arrays{data_or_null(factors),
                                        data_or_null(terms),
                                        dtype == wide,
                                        element_at(centres, first),
                                        element_at(scales, first),
                                        plane,
                                        groups,
                                        first % groups};
               loops.layer_norm(target, source, rows, length, arrays, eps);
             });
  unstage(means, centres);
  unstage(inverse_deviations, scales);
}

void run(const LayerNormPlan& plan, const Tensor& input, OptionalTensor weight, OptionalTensor bias,
         const Tensor& out, const Tensor& means, const Tensor& inverse_deviations) {
  if (out.numel() > 0) {
    normalize_layers(input, weight, bias, out, means, inverse_deviations, plan.eps);
    return;
  }
  // The statistics of an empty row are PyTorch's.
  set_all(means, 0);
  set_all(inverse_deviations, std::numeric_limits<double>::quiet_NaN());
}

void run(const RmsNormPlan& plan, const Tensor& input, OptionalTensor weight, const Tensor& out) {
  if (out.numel() == 0) return;
  const bool is_wide = weight && weight->dtype() != out.dtype();
  const Tensor factors =
      weight ? staged_input(*weight, is_wide ? computed_dtype(out.dtype()) : out.dtype()) : Tensor();
  const Tensor result = staged_result(out, out.dtype(), MemoryFormat::Contiguous);
  const NormLoops& loops = norm_loops(out.dtype());
  share_rows(result, input, plan.length,
             [&](void* target, const void* source, std::int64_t /*first*/, std::int64_t rows) {
               loops.rms_norm(target, source, rows, plan.length, {data_or_null(factors), nullptr, is_wide},
                              plan.eps);
             });
  unstage(out, result);
}

}  // namespace opyard::kernels::cpu
