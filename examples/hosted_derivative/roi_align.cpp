// A Meta kernel and a derivative for torchvision::roi_align. torchvision has both only in Python, though the
// kernel of the backward pass is in its binary. Load this plugin before or after that library.

#include <opyard/kernel.h>
#include <opyard/layers/derivative.h>
#include <opyard/library.h>

using opyard::Tensor;

namespace {

Tensor roi_align_meta(const Tensor& input, const Tensor& rois, double /*spatial_scale*/, std::int64_t height,
                      std::int64_t width, std::int64_t /*sampling_ratio*/, bool /*aligned*/) {
  OPYARD_CHECK(input.dim() == 4, "'input' must be a batch of images, but has shape {}", input.sizes());
  OPYARD_CHECK(rois.dim() == 2 && rois.size(1) == 5, "'rois' must have shape [K, 5], but has {}",
               rois.sizes());
  opyard::check_same_dtype("rois", rois, "input", input);
  return opyard::make_tensor({rois.size(0), input.size(1), height, width}, input.dtype(), input.device());
}

Tensor gradient(const opyard::RecordedCall& call) {
  const Tensor input = call.meta("input");
  const auto number = [&](const char* name) { return call.arg<std::int64_t>(name); };
  return opyard::call("torchvision::_roi_align_backward",
                      {call.grad(), call.arg("rois"), call.arg<double>("spatial_scale"),
                       number("pooled_height"), number("pooled_width"), input.size(0), input.size(1),
                       input.size(2), input.size(3), number("sampling_ratio"), call.arg<bool>("aligned")})
      .to<Tensor>();
}

}  // namespace

OPYARD_LIBRARY_IMPL(torchvision, Meta, m) { m.impl("roi_align", roi_align_meta); }
OPYARD_LIBRARY_IMPL(torchvision, Autograd, m) {
  m.impl("roi_align", opyard::derivative({{.of = "input", .reads = "rois", .compute = gradient}}));
}
