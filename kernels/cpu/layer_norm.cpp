#include <limits>

#include <opyard/kernel/element.h>
#include <opyard/kernel/parallel.h>
#include <opyard/tensor/memory.h>

#include "kernels/cpu/map_rows.h"
#include "kernels/cpu/norm_loops.h"
#include "kernels/cpu/norms.h"
#include "kernels/cpu/tiles.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::cpu {
namespace {

const void* data_or_null(const Tensor& tensor) { return tensor.defined() ? tensor.raw_data() : nullptr; }

void fill_with(const Tensor& out, double value) {
  copy_converting(out, from_blob(&value, {}, {.dtype = ScalarType::Float64}));
}

}  // namespace

Normalized layer_norm(const Tensor& input, IntList normalized_shape, OptionalTensor weight,
                      OptionalTensor bias, double eps) {
  Normalized results = meta::layer_norm(input, normalized_shape, weight, bias, eps);
  const auto& [out, means, inverse_deviations] = results;
  if (out.numel() == 0) {
    // The statistics of an empty row are PyTorch's.
    fill_with(means, 0);
    fill_with(inverse_deviations, std::numeric_limits<double>::quiet_NaN());
    return results;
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
    loops.layer_norm(target, source, rows, length, arrays, eps);
  });
  unstage(means, centres);
  unstage(inverse_deviations, scales);
  return results;
}

Tensor rms_norm(const Tensor& input, IntList normalized_shape, OptionalTensor weight,
                std::optional<double> eps) {
  const double epsilon = checked_rms_norm(input, normalized_shape, weight, eps);
  const Tensor out = make_tensor(input.sizes(), input.dtype());
  if (out.numel() > 0) {
    const ScalarType dtype = computed_dtype(out.dtype());
    const Tensor factors = weight ? staged_input(*weight, dtype) : Tensor();
    const NormLoops& loops = norm_loops(dtype);
    const std::int64_t length = count_of(normalized_shape);
    map_rows(out, input, length,
             [&](void* target, const void* source, std::int64_t /*first*/, std::int64_t rows) {
               loops.rms_norm(target, source, rows, length, data_or_null(factors), epsilon);
             });
  }
  return staged_input(out, out.dtype(), apparent_format(input));
}

}  // namespace opyard::kernels::cpu
