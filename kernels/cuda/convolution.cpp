#include "kernels/cuda/convolution.h"

#include <opyard/tensor/memory.h>

#include "kernels/cuda/copies.h"
#include "kernels/cuda/cudnn_graph.h"
#include "kernels/cuda/elementwise.h"
#include "kernels/cuda/reductions.h"
#include "kernels/plans/arithmetic.h"
#include "kernels/plans/dtype_groups.h"
#include "kernels/plans/shapes.h"
#include "kernels/plans/strides.h"

namespace opyard::kernels::cuda {
namespace {

/// By Role.
using Tensors = std::array<Tensor, 3>;

/// Gives `solver` the tensors in the problem's dtype and format, and completes the result if it succeeds.
template <class Solver>
bool solve_staged(const ConvolutionProblem& problem, const Tensors& tensors, const Solver& solver) {
  const auto result = static_cast<std::size_t>(problem.result);
  const Tensor& out = tensors[result];
  const MemoryFormat format = problem.channels_last ? apparent_format(out) : MemoryFormat::Contiguous;
  const auto is_aligned = [](const Tensor& tensor) {
    return reinterpret_cast<std::uintptr_t>(tensor.raw_data()) % cudnn_alignment == 0;
  };
  Tensors staged;
  ConvolutionData data{};
  for (std::size_t role = 0; role < tensors.size(); ++role) {
    if (role != result) {
      staged[role] = packed(tensors[role], problem.dtype, format);
      if (!is_aligned(staged[role])) staged[role] = duplicate(staged[role]);
    } else if (out.dtype() == problem.dtype && is_packed(out, format) && is_aligned(out)) {
      staged[role] = out;
    } else {
      staged[role] = TensorSpec(out.sizes(), problem.dtype, out.device(), format).allocate();
    }
    data[role] = device_data(staged[role]);
  }
  if (!solver(problem, data)) return false;
  if (!staged[result].is_same(out)) copy_converting(out, staged[result]);
  return true;
}

/// Sets one of the tensors of a call from the other two.
void solve(Convolution sizes, Role result, const Tensor& input, const Tensor& weight, const Tensor& output) {
  const Tensors tensors = sizes.transposed ? Tensors{output, weight, input} : Tensors{input, weight, output};
  if (sizes.transposed && result != Role::W) result = result == Role::X ? Role::Y : Role::X;
  const Tensor& out = tensors[static_cast<std::size_t>(result)];
  if (input.numel() == 0 || output.numel() == 0) {
    fill_with(out, 0);
    return;
  }
  ConvolutionProblem problem{
      .sizes = untransposed(sizes),
      .result = result,
      .dtype = out.dtype(),
      .spatial_dims = out.dim() == 5 ? 3U : 2U,
      .channels_last = !out.is_contiguous() && apparent_format(out) != MemoryFormat::Contiguous,
      .tf32 = runtime::is_tf32_allowed()};
  if (problem.suits_cudnn() && solve_staged(problem, tensors, convolve_with_cudnn)) return;
  problem.dtype = staging_dtype(problem.dtype);
  problem.channels_last = false;
  solve_staged(problem, tensors, [](const auto&... call) { return convolve_directly(call...), true; });
}

}  // namespace

void run(const ConvolutionPlan& plan, const Tensor& input, const Tensor& weight, OptionalTensor bias,
         const Tensor& out) {
  if (out.numel() == 0) return;
  // A bias on another device must be refused before `out` is written.
  if (bias) device_data(*bias);
  solve(plan.sizes, Role::Y, input, weight, out);
  if (bias) {
    Dims shape(out.sizes().size() - 1, 1);
    shape[0] = bias->numel();
    const Tensor terms = make_view(*bias, shape, Dims(shape.size(), bias->stride(0)), bias->storage_offset());
    run(plan_pointwise<functors::Add>({{"input", out}, {"bias", terms}}), out);
  }
}

void run(const ConvolutionBackwardPlan& plan, const Tensor& grad_output, const Tensor& input,
         const Tensor& weight, const Tensor& of_input, const Tensor& of_weight, const Tensor& of_bias) {
  if (of_input.numel() > 0) solve(plan.sizes, Role::X, of_input, weight, grad_output);
  if (of_weight.numel() > 0) solve(plan.sizes, Role::W, input, of_weight, grad_output);
  if (of_bias.numel() > 0) reduce({Statistic::Sum, ~DimSet(0b10)}, grad_output, of_bias);
}

}  // namespace opyard::kernels::cuda
