// Lets call_op take a gradient.

#include <opyard/layers/autograd.h>
#include <opyard/library.h>

namespace {

using opyard::Tensor;

Tensor roi_align_gradient(const Tensor& weights, const Tensor& input, const Tensor& rois, double scale,
                          std::int64_t height, std::int64_t width, std::int64_t ratio, bool is_aligned) {
  const Tensor leaf = opyard::make_alias(input).requires_grad_();
  const auto result =
      opyard::call("torchvision::roi_align", {leaf, rois, scale, height, width, ratio, is_aligned})
          .to<Tensor>();
  return opyard::grad({result}, {leaf}, {weights})[0];
}

}  // namespace

OPYARD_LIBRARY(probe, m) { m.def("roi_align_gradient", roi_align_gradient); }
