#pragma once

// How a graph, in libopyard_layers, reaches the float32 CPU kernels of libopyard_ops that multiply by a
// weight which was packed once.

#include <array>
#include <cstdint>
#include <memory>
#include <optional>

#include <opyard/base/export.h>
#include <opyard/tensor/tensor.h>

namespace opyard::detail {

/// A function of each element, which treats NaN and infinities as the operator of the same name does.
struct FusedActivation {
  enum class Kind : std::uint8_t { None, Clamp, Hardswish, Hardsigmoid, Sigmoid, Silu, Gelu, GeluTanh, Tanh };

  Kind kind = Kind::None;
  /// The bounds of `Clamp`, which may be infinite but not NaN. `relu` has 0 and infinity.
  float min = 0;
  float max = 0;
};

/// A linear layer or a convolution, with its own copy of the weight and the bias. Any number of threads may
/// call it at once.
class PackedProduct {
 public:
  virtual ~PackedProduct() = default;

  /// Writes `activation(product(input) + bias + residual)` to `result`, and may use threads. It calls no
  /// operator, and throws only for lack of memory.
  ///
  /// The caller has checked that all are float32 CPU tensors of matching sizes, none of which is 0. `result`
  /// is contiguous for a linear layer, and channels-last [N, C, H, W] for a convolution. `input` has any
  /// strides, and is copied unless it has that layout too. `residual` is null, or has the sizes and layout of
  /// `result`. It may be `result` itself. Nothing else overlaps `result`.
  virtual void fill(const Tensor& result, const Tensor& input, const Tensor* residual,
                    const FusedActivation& activation) const = 0;
};

/// The arguments of `conv2d`, for height and then width.
struct ConvolutionOptions {
  std::array<std::int64_t, 2> stride{1, 1};
  std::array<std::int64_t, 2> padding{0, 0};
  std::array<std::int64_t, 2> dilation{1, 1};
  std::int64_t groups = 1;
};

/// Weights and biases have any strides. Each function returns null for what it does not support, such as
/// another dtype or device, an empty weight, or arguments that the operator would refuse.
struct ProductPackers {
  /// `weight` is [N, K] and `bias` [N]. The product turns [..., K] into [..., N].
  std::shared_ptr<const PackedProduct> (*linear)(const Tensor& weight, const std::optional<Tensor>& bias);
  /// `weight` is [C_out, C_in / groups, H, W] and `bias` [C_out].
  std::shared_ptr<const PackedProduct> (*convolution)(const Tensor& weight, const std::optional<Tensor>& bias,
                                                      const ConvolutionOptions& options);
};

/// The packers and their library must stay for good.
OPYARD_API void set_product_packers(const ProductPackers* packers) noexcept;

/// Null unless libopyard_ops is loaded and was built with these kernels.
OPYARD_API const ProductPackers* product_packers() noexcept;

}  // namespace opyard::detail
