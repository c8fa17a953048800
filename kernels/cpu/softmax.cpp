#include "kernels/cpu/softmax.h"

#include <algorithm>

#include <opyard/tensor/memory.h>

#include "kernels/composite/gradients.h"
#include "kernels/cpu/map_rows.h"
#include "kernels/cpu/softmax_loops.h"
#include "kernels/plans/softmax.h"

namespace opyard::kernels::cpu {
namespace {

/// How many of `stride` columns one call takes: as many as it can, while each thread has a call to make.
/// Columns are independent, so this changes no result.
std::int64_t panel_width(std::int64_t matrices, std::int64_t stride) {
  constexpr std::int64_t cache_line = 16;
  const std::int64_t panels =
      std::max((get_num_threads() - 1) / matrices, (stride - 1) / SoftmaxLoops::max_columns) + 1;
  return ((stride - 1) / (panels * cache_line) + 1) * cache_line;
}

void normalize_columns(const SoftmaxLoops& loops, const Tensor& out, const Tensor& self, std::int64_t length,
                       std::int64_t stride) {
  const StagedPair staging(out, self);
  const std::int64_t matrices = out.numel() / (length * stride);
  const std::int64_t width = std::min(panel_width(matrices, stride), stride);
  const std::int64_t panels = (stride - 1) / width + 1;
  parallel_for_each(matrices * panels, length * width, [&](std::int64_t index) {
    const std::int64_t column = index % panels * width;
    const std::int64_t offset = index / panels * length * stride + column;
    loops.columns(staging.target(offset), staging.source(offset), length, std::min(width, stride - column),
                  stride);
  });
  staging.finish();
}

Tensor normalized(Tensor out, const Tensor& self, std::int64_t dim, bool logarithm) {
  if (out.numel() == 0) return out;
  const SoftmaxLoops& loops = softmax_loops(computed_dtype(out.dtype()), logarithm);
  const std::int64_t length = out.dim() == 0 ? 1 : out.size(dim);
  const std::int64_t stride = out.dim() == 0 ? 1 : out.stride(dim);
  if (stride > 1) {
    normalize_columns(loops, out, self, length, stride);
  } else {
    map_rows(out, self, length, [&](void* target, const void* source, std::int64_t, std::int64_t rows) {
      loops.rows(target, source, length, rows);
    });
  }
  return out;
}

Tensor gradient(const Tensor& grad_output, const Tensor& output, std::int64_t dim, ScalarType input_dtype,
                bool logarithm) {
  const bool has_rows = output.numel() > 0 && output.dim() > 0 && (dim == -1 || dim == output.dim() - 1);
  if (!has_rows) {
    return (logarithm ? composite::log_softmax_backward : composite::softmax_backward)(grad_output, output,
                                                                                       dim, input_dtype);
  }
  check_softmax_backward(grad_output, output, dim, input_dtype);
  Tensor out = make_tensor(output.sizes(), input_dtype);
  const Tensor y = staged_input(output, computed_dtype(input_dtype));
  const SoftmaxLoops& loops = softmax_loops(y.dtype(), logarithm);
  const std::int64_t length = out.size(-1);
  map_rows(out, grad_output, length,
           [&](void* target, const void* source, std::int64_t first, std::int64_t rows) {
             loops.backward(target, source, element_at(y, first * length), length, rows);
           });
  return out;
}

}  // namespace

Tensor softmax(const Tensor& self, std::int64_t dim, bool half_to_float) {
  return normalized(meta::softmax(self, dim, half_to_float), self, dim, /*logarithm=*/false);
}

Tensor log_softmax(const Tensor& self, std::int64_t dim, bool half_to_float) {
  return normalized(meta::log_softmax(self, dim, half_to_float), self, dim, /*logarithm=*/true);
}

Tensor softmax_backward(const Tensor& grad_output, const Tensor& output, std::int64_t dim,
                        ScalarType input_dtype) {
  return gradient(grad_output, output, dim, input_dtype, /*logarithm=*/false);
}

Tensor log_softmax_backward(const Tensor& grad_output, const Tensor& output, std::int64_t dim,
                            ScalarType input_dtype) {
  return gradient(grad_output, output, dim, input_dtype, /*logarithm=*/true);
}

}  // namespace opyard::kernels::cpu
