#include "kernels/derivatives/convolution.h"

#include <opyard/aten/ops/convolution.h>
#include <opyard/aten/ops/convolution_backward.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/zeros_like.h>
#include <opyard/kernel/dims.h>
#include <opyard/ops/arithmetic.h>

namespace opyard::autograd {
namespace {

/// What a convolution and its backward operator share.
class Convolver {
 public:
  explicit Convolver(const RecordedCall& call)
      : stride_(call.arg<IntList>("stride")),
        padding_(call.arg<IntList>("padding")),
        dilation_(call.arg<IntList>("dilation")),
        output_padding_(call.arg<IntList>("output_padding")),
        groups_(call.arg<std::int64_t>("groups")),
        transposed_(call.arg<bool>("transposed")) {}

  Tensor forward(const Tensor& input, const Tensor& weight) const {
    return convolution(input, weight, {}, stride_, padding_, dilation_, transposed_, output_padding_,
                       groups_);
  }

  auto backward(const Tensor& grad, const Tensor& input, const Tensor& weight,
                const std::vector<bool>& wanted) const {
    return convolution_backward(grad, input, weight, {}, stride_, padding_, dilation_, transposed_,
                                output_padding_, groups_, wanted);
  }

 private:
  IntList stride_;
  IntList padding_;
  IntList dilation_;
  IntList output_padding_;
  std::int64_t groups_;
  bool transposed_;
};

}  // namespace

Gradients convolution_gradients(const RecordedCall& call, const Tensor& input, const Tensor& weight) {
  return Convolver(call).backward(call.grad(), input, weight,
                                  {call.needs("input"), call.needs("weight"), call.needs("bias")});
}

// A convolution is linear in its input and in its weight, so each gradient is one of these operators again.
Gradients convolution_backward_gradients(const RecordedCall& call, const Tensor& grad_output,
                                         const Tensor& input, const Tensor& weight) {
  const Convolver convolver(call);
  const auto computed = call.arg<std::vector<bool>>("output_mask");
  const auto came = [&](std::size_t result) { return call.has_grad(result) && computed[result]; };
  Tensor of_grad_output = zeros_like(grad_output);
  Tensor of_input;
  Tensor of_weight;
  if (came(0)) {
    if (call.needs("grad_output")) of_grad_output = convolver.forward(call.grad(0), weight);
    if (call.needs("weight"))
      of_weight = std::get<1>(convolver.backward(grad_output, call.grad(0), weight, {false, true, false}));
  }
  if (came(1)) {
    if (call.needs("grad_output")) of_grad_output = of_grad_output + convolver.forward(input, call.grad(1));
    if (call.needs("input"))
      of_input = std::get<0>(convolver.backward(grad_output, input, call.grad(1), {true, false, false}));
  }
  if (came(2)) {
    Dims channels(grad_output.sizes().size(), 1);
    channels[1] = grad_output.size(1);
    of_grad_output = of_grad_output + reshape(call.grad(2), channels);
  }
  return std::tuple(of_grad_output, of_input, of_weight);
}

}  // namespace opyard::autograd
