// The linear layers and convolutions that a graph packs once. A linear layer is a convolution of images that
// have one pixel.

#include <algorithm>
#include <memory>

#include <opyard/detail/packed_products.h>
#include <opyard/tensor/memory.h>

#include "kernels/cpu/convolution_packed.h"
#include "kernels/cpu/elementwise.h"
#include "kernels/cpu/staged_elements.h"
#include "kernels/plans/activations.h"
#include "kernels/plans/transcendental.h"

namespace opyard::kernels::cpu {
namespace {
namespace packed_layers {

using detail::FusedActivation;

/// Runs the operator's own loop.
template <class Functor>
void activate(float* values, std::int64_t count) {
  static const RowLoop loop = row_loop<Functor>(ScalarType::Float32);
  const Row row{values, -1, 0};
  loop.run(values, &row, count, 1, 0);
}

Epilogue epilogue_of(const FusedActivation& activation) {
  using enum FusedActivation::Kind;
  switch (activation.kind) {
    case None: break;
    case Clamp: return {.min = activation.min, .max = activation.max};
    case Hardswish: return {.hardswish = true};
    case Hardsigmoid: return {.activation = activate<functors::Hardsigmoid>};
    case Sigmoid: return {.activation = activate<functors::Sigmoid>};
    case Silu: return {.activation = activate<functors::Silu>};
    case Gelu: return {.activation = activate<functors::Gelu>};
    case GeluTanh: return {.activation = activate<functors::TanhGelu>};
    case Tanh: return {.activation = activate<functors::Tanh>};
  }
  return {};
}

float* floats_of(const Tensor& tensor) { return static_cast<float*>(tensor.raw_data()); }

/// The format in which images or kernels are read, which is their own if they are dense.
MemoryFormat format_to_read(const Tensor& tensor, bool is_linear) {
  return is_linear || (tensor.is_contiguous() && !is_packed(tensor, MemoryFormat::ChannelsLast))
             ? MemoryFormat::Contiguous
             : MemoryFormat::ChannelsLast;
}

class Layer final : public detail::PackedProduct {
 public:
  /// `sizes` has none of the images yet.
  Layer(const Convolution& sizes, const Tensor& weight, const std::optional<Tensor>& bias)
      : sizes_(sizes),
        is_linear_(weight.dim() == 2),
        method_(is_depthwise(sizes) ? depthwise_method : direct_method) {
    const MemoryFormat format = format_to_read(weight, is_linear_);
    const StagedElements kernels(weight, ScalarType::Float32, format);
    const DenseFloats dense{kernels.load<float>(), format == MemoryFormat::ChannelsLast};
    const auto packed = [&](const PackedMethod& method) {
      Tensor weights = make_tensor({method.size(loops_, sizes)});
      method.pack(loops_, sizes, floats_of(weights), dense);
      return weights;
    };
    weights_ = packed(method_);
    if (has_winograd_kernel(sizes)) transformed_ = packed(winograd_method);
    if (!bias) return;
    bias_ = make_tensor({bias->numel() + Epilogue::bias_padding});
    const StagedElements terms(*bias, ScalarType::Float32, MemoryFormat::Contiguous);
    std::fill_n(std::copy_n(terms.load<float>(), bias->numel(), floats_of(bias_)), Epilogue::bias_padding,
                0.0F);
  }

  void fill(const Tensor& result, const Tensor& input, const Tensor* residual,
            const FusedActivation& activation) const override {
    const MemoryFormat format = format_to_read(input, is_linear_);
    const StagedElements images(input, ScalarType::Float32, format);
    PackedConvolution call{loops_,
                           sizes_,
                           floats_of(result),
                           {images.load<float>(), format == MemoryFormat::ChannelsLast},
                           floats_of(weights_),
                           epilogue_of(activation)};
    call.sizes.batch = is_linear_ ? input.numel() / sizes_.inputs : input.size(0);
    for (int axis = 1; !is_linear_ && axis < 3; ++axis) {
      call.sizes.axes[axis].input = input.size(axis + 1);
      call.sizes.axes[axis].output = result.size(axis + 1);
    }
    if (bias_.defined()) call.epilogue.bias = floats_of(bias_);
    if (residual != nullptr) call.epilogue.residual = floats_of(*residual);
    Workspace kept;
    if (transformed_.defined() && has_winograd_images(call.sizes)) {
      if (call.epilogue.residual == call.out) {
        kept.reserve(result.numel(), sizeof(float));
        transpose_each(kept.data<float>(), call.out, 1, 1, result.numel());
        call.epilogue.residual = kept.data<float>();
      }
      PackedConvolution attempt = call;
      attempt.weights = floats_of(transformed_);
      if (winograd_method.run(attempt)) return;
    }
    method_.run(call);
  }

 private:
  const PackedLoops& loops_ = packed_loops();
  Convolution sizes_;
  bool is_linear_;
  const PackedMethod& method_;
  Tensor weights_;
  Tensor transformed_;  ///< For Winograd's method, if that suits the kernel.
  Tensor bias_;
};

bool can_pack(const Tensor& weight, std::int64_t dims, const std::optional<Tensor>& bias) {
  const auto holds_floats = [](const Tensor& tensor) {
    return tensor.defined() && tensor.device().is_cpu() && tensor.is_strided() &&
           tensor.dtype() == ScalarType::Float32 && tensor.numel() > 0;
  };
  return holds_floats(weight) && weight.dim() == dims &&
         (!bias || (holds_floats(*bias) && bias->dim() == 1 && bias->size(0) == weight.size(0)));
}

std::shared_ptr<const detail::PackedProduct> pack_linear(const Tensor& weight,
                                                         const std::optional<Tensor>& bias) {
  if (!can_pack(weight, 2, bias)) return nullptr;
  return std::make_shared<Layer>(Convolution{1, 1, weight.size(1), weight.size(0), false, {}}, weight, bias);
}

std::shared_ptr<const detail::PackedProduct> pack_convolution(const Tensor& weight,
                                                              const std::optional<Tensor>& bias,
                                                              const detail::ConvolutionOptions& options) {
  if (!can_pack(weight, 4, bias) || options.groups < 1 || weight.size(0) % options.groups != 0)
    return nullptr;
  Convolution sizes{1, options.groups, weight.size(1), weight.size(0) / options.groups, false, {}};
  for (int i = 0; i < 2; ++i) {
    if (options.stride[i] < 1 || options.padding[i] < 0 || options.dilation[i] < 1) return nullptr;
    sizes.axes[i + 1] = {.kernel = weight.size(i + 2),
                         .stride = options.stride[i],
                         .padding = options.padding[i],
                         .dilation = options.dilation[i]};
  }
  if (!has_modest_steps(sizes)) return nullptr;
  return std::make_shared<Layer>(sizes, weight, bias);
}

constexpr detail::ProductPackers packers{pack_linear, pack_convolution};

[[maybe_unused]] const bool is_registered = (detail::set_product_packers(&packers), true);

}  // namespace packed_layers
}  // namespace
}  // namespace opyard::kernels::cpu
