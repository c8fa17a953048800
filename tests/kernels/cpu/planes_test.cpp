// Norms and poolings of small planes, few channels and both formats, against formulas in float64 and against
// one plane at a time.

#include <cmath>

#include <opyard/opyard.h>

#include "harness/catch.h"
#include "kernels/samples.h"

namespace opyard::planes_test {
namespace {

using enum ScalarType;

void check_close_to(const Tensor& found, const Tensor& exact) {
  const double tolerance = found.dtype() == Float64 ? 1e-12 : found.dtype() == Float32 ? 2e-5 : 2e-2;
  const Tensor error = abs(found.to(Float64).reshape({-1}) - exact.reshape({-1}));
  CHECK(max(error).item().to_double() <= tolerance * (1 + max(abs(exact)).item().to_double()));
}

/// A norm over `dims` of `x` seen in the shape `sizes`, and its gradients, in float64.
struct ExactNorm {
  ExactNorm(const Tensor& x, const Tensor& g, const Tensor& weight, IntList sizes, IntList dims) {
    const auto seen = [&](const Tensor& y) { return y.to(Float64).reshape(sizes); };
    const Tensor factors = weight.to(Float64).view({-1, 1, 1});
    const Tensor distances = seen(x) - mean(seen(x), dims, true);
    const Tensor rstd = rsqrt(mean(distances * distances, dims, true) + 0.25);
    const Tensor normalized = distances * rstd;
    const Tensor h = seen(g * factors);
    out = (normalized.view(x.sizes()) + 1) * factors;
    of_input = (h - mean(h, dims, true) - normalized * mean(h * normalized, dims, true)) * rstd;
    of_weight = sum(normalized.view(x.sizes()) * g, {0, 2, 3});
    of_bias = sum(g.to(Float64), {0, 2, 3});
  }

  void check_gradients(const std::tuple<Tensor, Tensor, Tensor>& found) const {
    check_close_to(std::get<0>(found), of_input);
    check_close_to(std::get<1>(found), of_weight);
    check_close_to(std::get<2>(found), of_bias);
  }

  Tensor out;
  Tensor of_input;
  Tensor of_weight;
  Tensor of_bias;
};

void check_norms(const Tensor& x, std::int64_t groups) {
  const Tensor g = empty_like(x).copy_(uniform_tensor(shape_of(x), Float64, -1, 1, 2));
  const std::int64_t samples = x.size(0);
  const std::int64_t channels = x.size(1);
  const std::int64_t plane = x.size(2) * x.size(3);
  const Tensor w = uniform_tensor({channels}, x.dtype() == Float16 ? Float32 : x.dtype(), -2, 2, 3);
  const ExactNorm batch(x, g, w, {samples, channels, plane}, {0, 2});
  const ExactNorm group(x, g, w, {samples, groups, -1}, {2});
  const std::vector<bool> all(3, true);
  on_every_target([&] {
    const auto [y, mean, rstd] = native_batch_norm(x, w, w, {}, {}, true, 0.1, 0.25);
    check_close_to(y, batch.out);
    batch.check_gradients(native_batch_norm_backward(g, x, w, {}, {}, mean, rstd, true, 0.25, all));
    const auto [z, means, rstds] = native_group_norm(x, w, w, samples, channels, plane, groups, 0.25);
    check_close_to(z, group.out);
    group.check_gradients(
        native_group_norm_backward(g, x, means, rstds, w, samples, channels, plane, groups, all));
  });
}

TEST_CASE("batch norms and group norms hold for small planes and few channels, in both formats") {
  for (const Shape& shape :
       {Shape{37, 6, 1, 1}, {5, 150, 2, 2}, {2, 9, 1, 3}, {2, 6, 7, 7}, {2, 3, 23, 9}, {1, 66, 13, 11}}) {
    for (const ScalarType dtype : {BFloat16, Float16, Float32, Float64}) {
      CAPTURE(shape, dtype);
      const Tensor x = uniform_tensor(shape, dtype, -1, 3);
      check_norms(x, 3);
      check_norms(channels_last(x), 3);
    }
  }
}

TEST_CASE("a norm keeps NaN within its set, and mends sets that overflow") {
  const Tensor plain = uniform_tensor({5, 6, 2, 2}, BFloat16, -1, 1);
  const Tensor odd = plain.clone();
  odd.narrow(1, 0, 2).mul_(0x1p100);
  odd.select(1, 5).select(1, 1).fill_(NAN);
  for (const Tensor& x : {odd, channels_last(odd)}) {
    const auto check = [&](const auto& normalize) {
      const Tensor y = normalize(x);
      check_close_to(y.narrow(1, 0, 4), normalize(plain.to(Float64)).narrow(1, 0, 4));
      CHECK(all(isnan(y.select(1, 5))).item().to_bool());
    };
    check([](const Tensor& input) {
      return std::get<0>(native_batch_norm(input, {}, {}, {}, {}, true, 0.1, 0));
    });
    check([](const Tensor& input) { return std::get<0>(native_group_norm(input, {}, {}, 5, 6, 4, 3, 0)); });
  }
}

TEST_CASE("pooling many small planes, in either format, is pooling each alone") {
  const auto maxima = [](const Tensor& x) { return max_pool2d_with_indices(x, {3, 2}, {2, 3}, {1, 1}); };
  const auto means = [](const Tensor& x) { return avg_pool2d(x, {2, 2}, {2, 3}, {1, 1}); };
  for (const ScalarType dtype : {BFloat16, Float32, Float64, Int8, Int64}) {
    CAPTURE(dtype);
    const Tensor images = floor(uniform_tensor({1, 83, 5, 7}, Float64, -9, 9)).to(dtype);
    if (is_floating_point(dtype)) images.select(1, 70).select(1, 2).fill_(NAN);
    std::vector<Tensor> alone[3];
    for (const Tensor& plane : split(images, 1, 1)) {
      alone[0].push_back(std::get<0>(maxima(plane)));
      alone[1].push_back(std::get<1>(maxima(plane)));
      if (dtype != Int8) alone[2].push_back(means(plane));
    }
    for (const Tensor& x : {images, channels_last(images)}) {
      on_every_target([&] {
        check_elements(max_pool2d(x, {3, 2}, {2, 3}, {1, 1}), elements(cat(alone[0], 1)));
        check_elements(std::get<1>(maxima(x)), elements(cat(alone[1], 1)));
        if (dtype != Int8) check_elements(means(x), elements(cat(alone[2], 1)));
      });
    }
  }
}

TEST_CASE("large windows of few channels find their first maximum or their last NaN") {
  const Tensor images = floor(uniform_tensor({2, 3, 13, 11}, Float32, -9, 9));
  images.select(0, 1).select(0, 1).select(1, 4).fill_(NAN);
  Numbers expected = elements(argmax(images.flatten(2), 2));
  expected[4] = 12 * 11 + 4;
  on_every_target(
      [&] { check_elements(std::get<1>(adaptive_max_pool2d(channels_last(images), {1, 1})), expected); });
}

TEST_CASE("the gradient of a max pooling goes to its indices, in either format, however few they are") {
  for (const std::int64_t side : {2, 9}) {
    const Tensor images = uniform_tensor({2, 70, 17, 17}, BFloat16, -1, 1);
    for (const Tensor& x : {images, channels_last(images)}) {
      const Tensor indices = std::get<1>(adaptive_max_pool2d(x, {side, side}));
      const Tensor g = floor(uniform_tensor(shape_of(indices), BFloat16, -9, 9));
      const Tensor exact = scatter_add(zeros_like(images).flatten(2), 2, indices.flatten(2), g.flatten(2));
      CHECK(equal(adaptive_max_pool2d_backward(g, x, indices).flatten(2), exact));
      indices.select(1, 69).fill_(17 * 17);
      CHECK_THROWS_AS(adaptive_max_pool2d_backward(g, x, indices), ArgumentError);
    }
  }
}

}  // namespace
}  // namespace opyard::planes_test
