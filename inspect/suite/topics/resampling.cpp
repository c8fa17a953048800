#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "inspect/suite/suite.h"

namespace opyard::suite::resampling_topic {
namespace {

using enum ScalarType;

/// Where in the input a row or a column of the result lies. Between two, it is a blend of both.
using Source = std::function<double(double index, double input, double output)>;

Expected resampled(const Tensor& x, const Shape& size, const Source& row, const Source& column) {
  const Numbers input = elements(x);
  const auto height = static_cast<double>(x.size(-2));
  const auto width = static_cast<double>(x.size(-1));
  Expected result{x.dtype(), shape_of(x)};
  std::ranges::copy(size, result.shape.end() - 2);
  for (std::size_t plane = 0; plane < input.size(); plane += x.size(-2) * x.size(-1)) {
    for (std::int64_t i = 0; i < size[0] * size[1]; ++i) {
      const std::int64_t line = i / size[1];
      const double y = row(static_cast<double>(line), height, static_cast<double>(size[0]));
      const double at = column(static_cast<double>(i % size[1]), width, static_cast<double>(size[1]));
      const auto in_row = [&](double whole) {
        const double* const start = &input[plane + static_cast<std::size_t>(whole * width)];
        return std::lerp(start[static_cast<int>(at)], start[static_cast<int>(std::ceil(at))],
                         at - std::floor(at));
      };
      result.numbers.push_back(std::lerp(in_row(std::floor(y)), in_row(std::ceil(y)), y - std::floor(y)));
    }
  }
  return result;
}

Source mirrored(std::int64_t before) {
  return [=](double i, double input, double /*output*/) {
    return input - 1 - std::abs(input - 1 - std::abs(i - static_cast<double>(before)));
  };
}

Source repeated(std::int64_t before) {
  return [=](double i, double input, double /*output*/) {
    return std::clamp(i - static_cast<double>(before), 0.0, input - 1);
  };
}

double nearest(double i, double input, double output) { return std::floor(i * input / output); }
double by_corners(double i, double input, double output) { return i * (input - 1) / (output - 1); }
double by_centres(double i, double input, double output) {
  return std::clamp((i + 0.5) * input / output - 0.5, 0.0, input - 1);
}

void check_pads(Suite& suite, const Tensor& x, const Shape& pad, const Options& options = {}) {
  const Shape size{x.size(-2) + pad[2] + pad[3], x.size(-1) + pad[0] + pad[1]};
  suite.check({"reflection_pad2d", {x, pad}}, {resampled(x, size, mirrored(pad[2]), mirrored(pad[0]))},
              options);
  suite.check({"replication_pad2d", {x, pad}}, {resampled(x, size, repeated(pad[2]), repeated(pad[0]))},
              options);
}

void check_resizing(Suite& suite, const Tensor& x, const Shape& size) {
  suite.check({"upsample_nearest2d.vec", {x, size, std::nullopt}}, {resampled(x, size, nearest, nearest)});
  if (x.dtype() == UInt8) return;
  for (const bool corners : {false, true}) {
    const Source source = corners ? by_corners : by_centres;
    // A position is rounded too, by more the larger it is.
    suite.check(
        {"upsample_bilinear2d.vec", {x, size, corners, std::nullopt}}, {resampled(x, size, source, source)},
        {.epsilons = 2, .scale = element_size(x.dtype()) == 2 ? 1 : 200 * static_cast<double>(x.size(3))});
  }
}

void paddings(Suite& suite) {
  for (const ScalarType dtype : all_dtypes) {
    if (dtype == Bool) continue;
    check_pads(suite, sample({2, 4, 5}, dtype), {4, 2, 1, 3});
    check_pads(suite, channels_last(sample({2, 3, 4, 5}, dtype)), {-4, 3, 2, -1});
  }
  check_pads(suite, sample({0, 1, 2, 2}, Float32), {1, 1, 1, 1});
  check_pads(suite, sample({3, 150, 149}, Int16), {1, 2, 2, 1}, {.needs_strides = true});

  const Tensor x = tensor_of({1, 2, 3}, {1, 1, 3});
  suite.check({"reflection_pad1d", {x, Shape{2, 1}}}, {{Float32, {1, 1, 6}, {3, 2, 1, 2, 3, 2}}});
  suite.check({"replication_pad1d", {x, Shape{-4, 3}}}, {{Float32, {1, 1, 2}, {3, 3}}});
  suite.check({"_pad_circular", {x, Shape{3, 1}}}, {{Float32, {1, 1, 7}, {1, 2, 3, 1, 2, 3, 1}}});
  suite.check({"_pad_circular", {x, Shape{2, -1}}}, {{Float32, {1, 1, 4}, {1, 2, 1, 2}}});
  suite.refuses({"_pad_circular", {x, Shape{3, -1}}}, "more than once");
  // The gradient of a long sequence is summed in pieces, which the mirrored edge reaches across.
  suite.check(
      {"reflection_pad1d_backward", {tensor_of({1}, {1, 4500}), tensor_of({1}, {1, 3000}), Shape{1500, 0}}},
      {tabulated(Float32, {1, 3000}, [](const Shape& at) { return at[1] > 0 && at[1] <= 1500 ? 2 : 1; })});
  suite.refuses({"reflection_pad1d", {x, Shape{3, 0}}}, "less than the size");
  suite.refuses({"reflection_pad2d", {x, Shape{-3, -3, 0, 0}}}, "more than there is");
  suite.refuses({"replication_pad1d", {x, Shape{-1, -2}}}, "leaves nothing");
  suite.refuses({"replication_pad1d", {x, Shape{std::numeric_limits<std::int64_t>::max(), 0}}}, "overflows");
  suite.refuses({"replication_pad2d", {sample({3, 3}, Float32), Shape{0, 0, 0, 0}}}, "channels");
  suite.refuses({"replication_pad2d", {sample({1, 3, 3}, Bool), Shape{0, 0, 0, 0}}}, "bool");
}

void resizings(Suite& suite) {
  for (const ScalarType dtype : {UInt8, Float16, BFloat16, Float32, Float64}) {
    check_resizing(suite, sample({2, 2, 3, 5}, dtype), {6, 13});
    check_resizing(suite, channels_last(sample({2, 5, 7, 4}, dtype)), {3, 4});
  }
  check_resizing(suite, sample({0, 1, 2, 2}, Float32), {3, 3});
  const Tensor large = sample({1, 3, 50, 75}, Float32);
  suite.check({"upsample_bilinear2d", {large, Shape{200, 150}, false}},
              {resampled(large, {200, 150}, by_centres, by_centres)}, {.needs_strides = true});

  // A factor takes the place of the ratio of the sizes, which is 5 / 3 here.
  const Tensor x = tensor_of({0, 19, 38}, {1, 1, 1, 3});
  suite.check({"upsample_nearest2d.vec", {x, std::nullopt, Numbers{1, 1.2}}}, {same_as(x)});
  suite.check({"upsample_nearest2d", {x, Shape{1, 5}, std::nullopt, 2.0}},
              {{Float32, {1, 1, 1, 5}, {0, 0, 19, 19, 38}}});
  suite.check({"upsample_bilinear2d.vec", {x, std::nullopt, false, Numbers{1, 1.9}}},
              {{Float32, {1, 1, 1, 5}, {0, 5.5, 15.5, 25.5, 35.5}}}, {.epsilons = 4});
  // Bytes are rounded half up, after each dimension.
  suite.check({"upsample_bilinear2d", {tensor_of({0, 1, 254, 255}, {1, 1, 2, 2}, UInt8), Shape{3, 3}, true}},
              {{UInt8, {1, 1, 3, 3}, {0, 1, 1, 127, 128, 128, 254, 255, 255}}});
  const Tensor image = channels_last(sample({1, 3, 2, 2}, Float32));
  suite.expect(suite.run({"upsample_nearest2d", {image, Shape{4, 4}}})[0].stride(1) == 1,
               "channels-last is kept");

  const char* const name = "upsample_nearest2d.vec";
  suite.refuses({name, {x, std::nullopt, std::nullopt}}, "exactly one");
  suite.refuses({name, {x, Shape{2, 2}, Numbers{2, 2}}}, "exactly one");
  suite.refuses({name, {x, Shape{2}, std::nullopt}}, "length 2");
  suite.refuses({name, {x, Shape{2, 0}, std::nullopt}}, "positive");
  for (const double factor : {0.1, -1.0, 1e300, std::nan("")}) {
    suite.refuses({name, {x, std::nullopt, Numbers{1, factor}}}, "'scale_factors'");
  }
  suite.refuses({name, {sample({1, 2, 2}, Float32), Shape{2, 2}, std::nullopt}}, "batch");
  suite.refuses({name, {sample({1, 1, 2, 2}, Int32), Shape{2, 2}, std::nullopt}}, "int32");
}

void cases(Suite& suite) {
  paddings(suite);
  resizings(suite);
}

const Topic topic("resampling", cases);

}  // namespace
}  // namespace opyard::suite::resampling_topic
