#pragma once

// The parts of the built-in derivatives that are too long for schemas/. All are made of dispatched operators,
// so they serve every backend, and have gradients themselves. A `model` or a `self` that is only measured
// may be on Meta.

#include <optional>
#include <string_view>
#include <vector>

#include <opyard/layers/derivative.h>
#include <opyard/ops/arithmetic.h>

namespace opyard::autograd {

using Indices = std::vector<std::optional<Tensor>>;

/// In float64, where a partial product of narrower factors stays in range far longer.
inline Tensor widened(const Tensor& factors) { return factors.to(ScalarType::Float64); }

// Element-wise operators.

/// `grad` itself if `factor` is 1.
Tensor scaled(const Tensor& grad, Scalar factor);
/// These choose, where a product with the mask would turn an infinite gradient into NaN.
Tensor only_where(const Tensor& mask, const Tensor& grad);
Tensor except_where(const Tensor& mask, const Tensor& grad);
/// The share of the operand that `loses` where it does. A tie is shared evenly.
Tensor extremum_gradient(const Tensor& grad, const Tensor& loses, const Tensor& ties);
Tensor base_gradient(const Tensor& grad, const Tensor& base, const Tensor& exponent);
Tensor base_gradient(const Tensor& grad, const Tensor& base, Scalar exponent);
Tensor exponent_gradient(const Tensor& grad, const Tensor& base, const Tensor& exponent, const Tensor& power);
Tensor exponent_gradient(const Tensor& grad, Scalar base, const Tensor& exponent, const Tensor& power);
Tensor clamp_gradient(const Tensor& grad, const Tensor& self, std::optional<Scalar> min,
                      std::optional<Scalar> max);
Gradients clamp_gradients(const Tensor& grad, const Tensor& self, OptionalTensor min, OptionalTensor max);
/// `x / (x * x + y * y)`, with no square that overflows or underflows. It is 0 at the origin.
Tensor angle_slope(const Tensor& x, const Tensor& y);
/// `rsqrt(x * x + 1)`, likewise.
Tensor asinh_slope(const Tensor& x);
Tensor elu_gradient(const Tensor& grad, const Tensor& self, Scalar alpha, Scalar scale, Scalar input_scale);

// Reductions. An absent or empty `dims` names them all.

/// A result of a reduction of `model`, repeated to its shape.
Tensor spread(const Tensor& reduced, const Tensor& model, OptionalIntList dims, bool keepdim);
Tensor mean_gradient(const Tensor& grad, const Tensor& model, OptionalIntList dims, bool keepdim);
Tensor var_gradient(const Tensor& grad, const Tensor& self, OptionalIntList dims,
                    std::optional<Scalar> correction, bool keepdim);
/// For amax and amin. The elements that tie share it evenly.
Tensor extreme_gradient(const Tensor& grad, const Tensor& self, const Tensor& result, IntList dims,
                        bool keepdim);
Tensor prod_gradient(const Tensor& grad, const Tensor& self, std::optional<std::int64_t> dim, bool keepdim);

// Shapes.

/// With the dtype and the device of `like`.
Tensor zeros_of(IntList sizes, const Tensor& like);
Tensor permute_gradient(const Tensor& grad, IntList dims);
Tensor diagonal_gradient(const Tensor& grad, const Tensor& model, std::int64_t offset, std::int64_t dim1,
                         std::int64_t dim2);
/// Throws GradientError if the view shows elements that `self` lacks.
Tensor as_strided_gradient(const Tensor& grad, const Tensor& self, IntList size, IntList stride,
                           std::optional<std::int64_t> storage_offset);
std::vector<Tensor> cat_gradients(const Tensor& grad, const std::vector<Tensor>& models, std::int64_t dim);
Tensor repeat_gradient(const Tensor& grad, const Tensor& model, IntList repeats);
Tensor pad_gradient(const Tensor& grad, IntList pad);

// Indexing. Of several values that are written to one element, only the one that stays has a gradient.

/// For the elements of `model` that were picked along `dim`, as by `gather`, `sort` or `max`.
Tensor picked_gradient(const Tensor& grad, const Tensor& model, std::int64_t dim, const Tensor& index,
                       bool keepdim = true);
Tensor put_gradient(const Tensor& grad, const Indices& indices, bool accumulate);
Tensor scattered_gradient(const Tensor& grad, const Tensor& model, std::int64_t dim, const Tensor& index,
                          bool accumulate);
Gradients scatter_reduce_gradients(const Tensor& grad, const Tensor& self, std::int64_t dim,
                                   const Tensor& index, const Tensor& src, std::string_view reduce,
                                   bool include_self, const Tensor& result);
Tensor masked_source_gradient(const Tensor& grad, const Tensor& model, const Tensor& mask);

// Products.

/// `mm(a, b)`, column-major if `model` is, so that the gradient of a weight lies as the weight does.
Tensor mm_like(const Tensor& model, const Tensor& a, const Tensor& b);
Gradients convolution_gradients(const RecordedCall& call, const Tensor& input, const Tensor& weight);
/// Those of `grad_output`, `input` and `weight`, for convolution_backward.
Gradients convolution_backward_gradients(const RecordedCall& call, const Tensor& grad_output,
                                         const Tensor& input, const Tensor& weight);

// Norms: the gradients of the input, the weight and the bias. The statistics that a norm returns pass theirs
// back too, which the gradient of a gradient needs.

Gradients layer_norm_gradients(const RecordedCall& call, const Tensor& input, OptionalTensor weight,
                               OptionalTensor bias, const Tensor& mean, const Tensor& rstd);
Gradients group_norm_gradients(const RecordedCall& call, const Tensor& input, OptionalTensor weight,
                               const Tensor& mean, const Tensor& rstd);
/// In training `mean` and `spread` are the call's results, and otherwise its running mean and variance.
Gradients batch_norm_gradients(const RecordedCall& call, const Tensor& input, OptionalTensor weight,
                               const Tensor& mean, const Tensor& spread, bool training);

}  // namespace opyard::autograd
