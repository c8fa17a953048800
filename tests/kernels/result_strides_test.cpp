// The strides that callers from PyTorch count on, where they do not follow from an operator's first input.

#include <opyard/opyard.h>

#include "harness/catch.h"
#include "kernels/samples.h"

namespace opyard {
namespace {

constexpr ScalarType dtype = ScalarType::Float32;

TEST_CASE("some element-wise results lie as PyTorch's do, against the rule") {
  const Tensor x = sample({2, 3}, dtype, Arrangement::ColumnMajor);
  CHECK(x.masked_fill(x > 0, 0).is_contiguous());
  CHECK(pow(2, x).is_contiguous());
  CHECK(threshold_backward(x.contiguous(), x, 0).strides() == x.strides());
  CHECK(hardtanh_backward(x, x.contiguous(), 0, 1).strides() == x.strides());
}

TEST_CASE("rows of one element are not taken for channels-last") {
  CHECK(replication_pad1d(sample({2, 1, 3}, dtype).transpose(1, 2), {1, 1}).is_contiguous());
}

TEST_CASE("the gradient of a channels-last image is channels-last") {
  for (const Device device : {Device(), Device("meta")}) {
    const Tensor x = channels_last(sample({2, 3, 4, 5}, dtype)).to(device);
    const auto check = [&](const auto& gradient_of) {
      const Tensor gradient = gradient_of(x);
      CHECK(gradient.strides() == x.strides());
      if (device.is_cpu()) check_elements(gradient, elements(gradient_of(x.contiguous())));
    };
    const Tensor each = ones({3}, {.device = device});
    check([](const Tensor& y) { return replication_pad2d_backward(y, y, {1, -1, 0, 0}); });
    check([](const Tensor& y) { return upsample_nearest2d_backward(y, {4, 5}, y.sizes()); });
    check([](const Tensor& y) {
      const Tensor indices = zeros_like(y, {.dtype = ScalarType::Int64});
      return max_pool2d_with_indices_backward(y, y, {1, 1}, {1, 1}, {0, 0}, {1, 1}, false, indices);
    });
    check([&](const Tensor& y) {
      return std::get<0>(
          native_batch_norm_backward(y, y, {}, each, each, {}, {}, false, 0, {true, false, false}));
    });
  }
}

TEST_CASE("attention leaves heads that were cut from one tensor ready to be joined") {
  for (const Device device : {Device(), Device("meta")}) {
    const Tensor heads = uniform_tensor({2, 5, 3, 4}, dtype, -1, 1).to(device).transpose(1, 2);
    const Tensor out = scaled_dot_product_attention(heads, heads, heads);
    CHECK(out.strides() == heads.strides());
    if (device.is_cpu()) CHECK(allclose(out, scaled_dot_product_attention(heads.contiguous(), heads, heads)));
  }
}

}  // namespace
}  // namespace opyard
