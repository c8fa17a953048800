#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "inspect/suite/suite.h"

namespace opyard::suite::interpolation_topic {
namespace {

using enum ScalarType;

/// The mean of each pair of neighbours along `dim`, rounded half up for bytes.
Tensor halved(const Tensor& x, std::size_t dim) {
  const Numbers values = elements(x);
  const Shape whole = shape_of(x);
  Shape shape = whole;
  shape[dim] /= 2;
  Numbers means;
  for_each_index(shape, [&](Shape at) {
    at[dim] *= 2;
    const double first = values[position_of(at, whole)];
    ++at[dim];
    const double mean = (first + values[position_of(at, whole)]) / 2;
    means.push_back(x.dtype() == UInt8 ? std::round(mean) : mean);
  });
  return tensor_of(means, shape, x.dtype());
}

void filters(Suite& suite) {
  const Tensor spike = tensor_of({0, 0, 64, 0, 0, 0, 0, 0}, {1, 1, 1, 8});
  suite.check({"upsample_bicubic2d", {spike, Shape{1, 4}, false}}, {{Float32, {1, 1, 1, 4}, {-6, 38, 0, 0}}});
  suite.check({"upsample_bicubic2d", {tensor_of(elements(spike), {1, 1, 1, 8}, UInt8), Shape{1, 4}, false}},
              {{UInt8, {1, 1, 1, 4}, {0, 38, 0, 0}}});
  // The triangle has the weights 1, 3, 3 and 1, of which the first pixel lacks one.
  suite.check({"_upsample_bilinear2d_aa", {spike, Shape{1, 4}, false}},
              {{Float32, {1, 1, 1, 4}, {64.0 / 7, 24, 0, 0}}}, {.epsilons = 2});
  const Tensor ramp = tensor_of({0, 10, 20, 30, 40}, {1, 1, 1, 5});
  suite.check({"_upsample_inter_area2d", {ramp, Shape{1, 3}}}, {{Float32, {1, 1, 1, 3}, {4, 20, 36}}},
              {.epsilons = 4});
  suite.check({"_upsample_inter_area2d", {ramp, Shape{2, 3}}},
              {{Float32, {1, 1, 2, 3}, {4, 18, 36, 4, 18, 36}}}, {.epsilons = 4});
  suite.refuses({"_upsample_inter_area2d", {ramp, Shape{1, 3}, 1.0, 0.5}}, "does not turn the size 5 into 3");

  // Scales that lead far from the input read nothing beyond it.
  for (const double scale : {1e-300, 1e300}) {
    for (const char* name : {"upsample_bicubic2d", "_upsample_bicubic2d_aa", "_upsample_lanczos2d_aa"}) {
      const Numbers values = elements(suite.run({name, {ramp, Shape{2, 7}, false, scale, scale}})[0]);
      suite.expect(std::ranges::all_of(values, [](double x) { return std::abs(x) < 50; }), name);
    }
  }
  const double infinity = std::numeric_limits<double>::infinity();
  suite.check({"upsample_linear1d", {tensor_of({1, infinity, 3}, {1, 1, 3}), Shape{5}, true}},
              {{Float32, {1, 1, 5}, {1, infinity, infinity, infinity, 3}}});
  suite.refuses({"upsample_trilinear3d", {ramp, Shape{2, 2, 2}, false}}, "depth, height, width");
  suite.refuses({"upsample_linear1d.vec", {sample({1, 1, 5}, Float32), std::nullopt, false, Numbers{2, 2}}},
                "length 1");
}

/// Sizes that fill vectors and tiles with some left over, take threads, and are listed in pieces.
void large_calls(Suite& suite) {
  const Tensor bytes = uniform_tensor({2, 3, 74, 150}, UInt8, 0, 255);
  suite.on_every_target([&] {
    for (const Tensor& x : {bytes, channels_last(bytes), sample({2, 3, 74, 150}, Float32)}) {
      suite.check({"_upsample_inter_area2d", {x, Shape{37, 75}}}, {same_as(halved(halved(x, 3), 2))},
                  {.needs_strides = true});
    }
  });
  const Tensor sequences = sample({1, 7, 9000}, Float32);
  const Tensor means = halved(sequences, 2);
  suite.check({"upsample_linear1d", {sequences, Shape{4500}, false}}, {same_as(means)});
  const Numbers gradient = elements(means);
  suite.check({"upsample_linear1d_backward", {means, Shape{4500}, Shape{1, 7, 9000}, false}},
              {tabulated(Float32, {1, 7, 9000},
                         [&](const Shape& at) { return gradient[at[1] * 4500 + at[2] / 2] / 2; })});
  const Tensor volumes = sample({2, 3, 20, 22, 38}, Float64);
  suite.check({"upsample_trilinear3d", {volumes, Shape{10, 11, 19}, false}},
              {same_as(halved(halved(halved(volumes, 4), 3), 2))});
}

void cases(Suite& suite) {
  filters(suite);
  large_calls(suite);
}

const Topic topic("interpolation", cases);

}  // namespace
}  // namespace opyard::suite::interpolation_topic
