#include "kernels/plans/image_blocks.h"

#include <algorithm>

#include "kernels/plans/images.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels {
namespace {

using std::int64_t;

void check_pixel_shuffle(const Tensor& self, std::string_view name, int64_t factor) {
  OPYARD_CHECK(self.dim() >= 3, "'self' has shape {}, but must be [..., channels, height, width]",
               self.sizes());
  OPYARD_CHECK(factor > 0, "'{}' is {}, but must be positive", name, factor);
}

/// `split` and `order` are for the last three dimensions of `self`, and `sizes` replace those.
ShufflePlan shuffled_pixels(const Tensor& self, IntList split, IntList order, IntList sizes) {
  const int64_t others = self.dim() - 3;
  ShufflePlan plan{Dims(self.sizes().first(others)), {}, {}};
  Dims all = plan.input_view;
  for (int64_t dim = 0; dim < others; ++dim) plan.order.push_back(dim);
  for (const int64_t size : split) plan.input_view.push_back(size);
  for (const int64_t dim : order) plan.order.push_back(others + dim);
  for (const int64_t size : sizes) all.push_back(size);
  plan.result = {all, self.dtype(), self.device(), image_format(self, 2)};
  return plan;
}

std::array<ConvolutionAxis, 2> block_axes(IntList image, IntList kernel_size, IntList dilation,
                                          IntList padding, IntList stride) {
  const auto check = [](std::string_view name, IntList values, int64_t lowest) {
    check_count(name, values, 2);
    OPYARD_CHECK(std::ranges::min(values) >= lowest, "'{}' is {}, but must be at least {}", name, values,
                 lowest);
  };
  check("kernel_size", kernel_size, 1);
  check("dilation", dilation, 1);
  check("padding", padding, 0);
  check("stride", stride, 1);
  std::array<ConvolutionAxis, 2> axes;
  for (const std::size_t i : {0, 1}) {
    const int64_t reach = checked_sum(1, kernel_size[i] - 1, dilation[i]);
    const int64_t room = checked_sum(image[i], padding[i], 2) - reach;
    OPYARD_CHECK(room >= 0,
                 "the image has the size {}, which with 'padding' {} is too small for a block that spans {}",
                 image, padding, reach);
    axes[i] = {image[i], kernel_size[i], room / stride[i] + 1, stride[i], padding[i], dilation[i]};
  }
  return axes;
}

}  // namespace

ShufflePlan plan_pixel_shuffle(const Tensor& self, int64_t upscale_factor) {
  const int64_t n = upscale_factor;
  check_pixel_shuffle(self, "upscale_factor", n);
  OPYARD_CHECK(self.size(-3) % checked_sum(0, n, n) == 0,
               "'self' has {} channels, but must have a multiple of the square of 'upscale_factor', {}",
               self.size(-3), n);
  const int64_t channels = self.size(-3) / (n * n);
  return shuffled_pixels(self, {channels, n, n, self.size(-2), self.size(-1)}, {0, 3, 1, 4, 2},
                         {channels, checked_sum(0, self.size(-2), n), checked_sum(0, self.size(-1), n)});
}

ShufflePlan plan_pixel_unshuffle(const Tensor& self, int64_t downscale_factor) {
  const int64_t n = downscale_factor;
  check_pixel_shuffle(self, "downscale_factor", n);
  OPYARD_CHECK(self.size(-2) % n == 0 && self.size(-1) % n == 0,
               "'self' has shape {}, but its height and width must be multiples of 'downscale_factor', {}",
               self.sizes(), n);
  const int64_t height = self.size(-2) / n;
  const int64_t width = self.size(-1) / n;
  return shuffled_pixels(self, {self.size(-3), height, n, width, n}, {0, 2, 4, 1, 3},
                         {checked_sum(0, self.size(-3), checked_sum(0, n, n)), height, width});
}

ShufflePlan plan_channel_shuffle(const Tensor& self, int64_t groups) {
  OPYARD_CHECK(self.dim() >= 3, "'self' has shape {}, but must be [batch, channels, size, ...]",
               self.sizes());
  OPYARD_CHECK(groups > 0 && self.size(1) % groups == 0,
               "'groups' is {}, but must be positive and divide the {} channels", groups, self.size(1));
  ShufflePlan plan{Dims(IntList{self.size(0), groups, self.size(1) / groups}),
                   Dims(IntList{0, 2, 1}),
                   {self.sizes(), self.dtype(), self.device(), apparent_format(self)}};
  for (int64_t dim = 2; dim < self.dim(); ++dim) {
    plan.input_view.push_back(self.size(dim));
    plan.order.push_back(dim + 1);
  }
  return plan;
}

BlockRuns::BlockRuns(const ConvolutionAxis& axis)
    : follows_blocks(axis.kernel <= axis.output), step(follows_blocks ? axis.stride : axis.dilation) {
  const int64_t length = follows_blocks ? axis.output : axis.kernel;
  const auto steps_to = [&](int64_t distance) {
    return distance <= 0 ? 0 : std::min((distance - 1) / step + 1, length);
  };
  for (int64_t i = 0; i < std::min(axis.kernel, axis.output); ++i) {
    const int64_t start = i * (follows_blocks ? axis.dilation : axis.stride) - axis.padding;
    const int64_t first = steps_to(-start);
    const int64_t count = steps_to(axis.input - start) - first;
    if (count > 0)
      runs.push_back({start + first * step, follows_blocks ? i : first, follows_blocks ? first : i, count});
  }
  // A step beyond the image is never taken, and could overflow a stride.
  step = std::min(step, axis.input);
}

BlocksPlan plan_im2col(const Tensor& self, IntList kernel_size, IntList dilation, IntList padding,
                       IntList stride) {
  check_images(self, 2);
  const auto axes = block_axes(self.sizes().last(2), kernel_size, dilation, padding, stride);
  Dims sizes(self.sizes().first(self.dim() - 3));
  sizes.push_back(count_of({self.size(-3), kernel_size[0], kernel_size[1]}));
  sizes.push_back(count_of({axes[0].output, axes[1].output}));
  return {false, axes, {sizes, self.dtype(), self.device()}};
}

BlocksPlan plan_col2im(const Tensor& self, IntList output_size, IntList kernel_size, IntList dilation,
                       IntList padding, IntList stride) {
  check_count("output_size", output_size, 2);
  OPYARD_CHECK(std::ranges::min(output_size) >= 0, "'output_size' is {}, but must not be negative",
               output_size);
  const auto axes = block_axes(output_size, kernel_size, dilation, padding, stride);
  const int64_t area = count_of(kernel_size);
  const int64_t blocks = count_of({axes[0].output, axes[1].output});
  OPYARD_CHECK((self.dim() == 2 || self.dim() == 3) && self.size(-2) > 0 && self.size(-2) % area == 0 &&
                   self.size(-1) == blocks,
               "'self' has shape {}, but must be [channels * {}, {}], or a batch of such", self.sizes(), area,
               blocks);
  Dims sizes(self.sizes().first(self.dim() - 2));
  for (const int64_t size : {self.size(-2) / area, output_size[0], output_size[1]}) sizes.push_back(size);
  return {true, axes, {sizes, self.dtype(), self.device()}};
}

}  // namespace opyard::kernels
