#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "inspect/suite/suite.h"

namespace opyard::suite::pooling_topic {
namespace {

using enum ScalarType;

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

/// Square windows.
struct Geometry {
  std::int64_t kernel;
  std::int64_t stride;
  std::int64_t padding = 0;
  std::int64_t dilation = 1;
  bool ceil_mode = false;
};

/// The positions that each window covers along one dimension, padding included.
using Windows = std::vector<Shape>;

Windows sliding(std::int64_t size, const Geometry& g) {
  Windows windows;
  const std::int64_t reach = (g.kernel - 1) * g.dilation + 1;
  const std::int64_t end = size + g.padding;
  for (std::int64_t start = -g.padding; start < size; start += g.stride) {
    if (start + reach > end + (g.ceil_mode ? g.stride - 1 : 0)) break;
    Shape& window = windows.emplace_back();
    for (std::int64_t at = start; at < std::min(start + reach, end); at += g.dilation) window.push_back(at);
  }
  return windows;
}

Windows adaptive(std::int64_t size, std::int64_t count) {
  Windows windows(count);
  for (std::int64_t i = 0; i < count; ++i) {
    for (std::int64_t at = 0; at < size; ++at) {
      if ((at + 1) * count > i * size && at * count < (i + 1) * size) windows[i].push_back(at);
    }
  }
  return windows;
}

struct Pooled {
  Expected maxima;
  Expected indices;
  Expected means;
  Expected padded_means;
};

Pooled pooled(const Tensor& x, const Windows& rows, const Windows& columns) {
  const Numbers input = elements(x);
  const std::int64_t height = x.size(-2);
  const std::int64_t width = x.size(-1);
  Shape shape = shape_of(x);
  shape.end()[-2] = std::ssize(rows);
  shape.back() = std::ssize(columns);
  Pooled all{{x.dtype(), shape}, {Int64, shape}, {x.dtype(), shape}, {x.dtype(), shape}};
  const auto add_window = [&](const double* plane, const Shape& ys, const Shape& xs) {
    std::int64_t best = -1;
    double sum = 0;
    double count = 0;
    for (const std::int64_t y : ys) {
      for (const std::int64_t column : xs) {
        if (y < 0 || y >= height || column < 0 || column >= width) continue;
        const std::int64_t at = y * width + column;
        if (best < 0 || plane[at] > plane[best] || std::isnan(plane[at])) best = at;
        sum += plane[at];
        ++count;
      }
    }
    all.maxima.numbers.push_back(plane[best]);
    all.indices.numbers.push_back(static_cast<double>(best));
    all.means.numbers.push_back(sum / count);
    all.padded_means.numbers.push_back(sum / static_cast<double>(ys.size() * xs.size()));
  };
  for (std::size_t plane = 0; plane < input.size(); plane += height * width) {
    for (const Shape& ys : rows) {
      for (const Shape& xs : columns) add_window(&input[plane], ys, xs);
    }
  }
  return all;
}

void check_sliding(Suite& suite, const Tensor& x, const Geometry& g, Options options = {}) {
  const Pooled wanted = pooled(x, sliding(x.size(-2), g), sliding(x.size(-1), g));
  std::vector<Value> args{x,          Shape{g.kernel}, Shape{g.stride}, Shape{g.padding}, Shape{g.dilation},
                          g.ceil_mode};
  suite.check({"max_pool2d", args}, {wanted.maxima}, options);
  suite.check({"max_pool2d_with_indices", args}, {wanted.maxima, wanted.indices}, options);
  if (g.dilation > 1 || (!is_floating_point(x.dtype()) && x.dtype() != Int64)) return;
  args.erase(args.begin() + 4);
  options.epsilons = 1;
  suite.check({"avg_pool2d", args, {{"count_include_pad", g.ceil_mode}}},
              {g.ceil_mode ? wanted.padded_means : wanted.means}, options);
}

void check_adaptive(Suite& suite, const char* name, const Tensor& x, const Shape& size) {
  suite.check({name, {x, size}},
              {pooled(x, adaptive(x.size(-2), size[0]), adaptive(x.size(-1), size[1])).means},
              {.epsilons = 1});
}

void windows(Suite& suite) {
  const Geometry resnet{3, 2, 1};
  const Geometry geometries[] = {resnet, {2, 2}, {3, 1, 1}, {3, 3, 1, 1, true}, {2, 2, 1, 2, true}};
  suite.on_every_target([&] {
    for (const Geometry& g : geometries) {
      check_sliding(suite, sample({1, 5, 86}, Float32), g, {.needs_strides = true});
      check_sliding(suite, channels_last(sample({1, 43, 4, 4}, Float32)), g, {.needs_strides = true});
    }
    check_sliding(suite, sample({2, 4, 12}, Float32), resnet);
    check_sliding(suite, sample({1, 4, 21}, Float64), resnet);
    const Tensor strange = tensor_of({1, nan, 2, -inf, -inf, -inf, -inf, 3, inf, nan, nan, 0, 4}, {1, 2, 39});
    check_sliding(suite, strange, {2, 2});
    check_sliding(suite, strange, {2, 1});
  });
  for (const ScalarType dtype : all_dtypes) {
    if (dtype != Bool) check_sliding(suite, sample({2, 3, 5, 6}, dtype), {3, 2, 1, 1, true});
    if (!is_floating_point(dtype)) continue;
    check_adaptive(suite, "_adaptive_avg_pool2d", channels_last(sample({2, 9, 5, 7}, dtype)), {3, 9});
    check_adaptive(suite, "adaptive_avg_pool2d", sample({2, 6, 22}, dtype), {4, 11});
    check_adaptive(suite, "adaptive_avg_pool2d", sample({2, 3, 7, 7}, dtype), {1, 1});
  }
  check_sliding(suite, sample({0, 1, 4, 4}, Float32), resnet);
  check_sliding(suite, sample({1, 5, 119, 117}, Float32), resnet, {.needs_strides = true});
}

void corners(Suite& suite) {
  const Tensor x = tensor_of({1, 2, 3, 4, 5, 6}, {1, 2, 3});
  suite.check({"max_pool2d", {x, Shape{2, 1}}}, {{Float32, {1, 1, 3}, {4, 5, 6}}});
  suite.check({"avg_pool2d", {x, Shape{1, 2}, Shape{1}}, {{"divisor_override", -1}}},
              {{Float32, {1, 2, 2}, {-3, -5, -9, -11}}});
  suite.check({"avg_pool1d", {x, Shape{2}, Shape{2}, Shape{1}}}, {{Float32, {1, 2, 2}, {0.5, 2.5, 2, 5.5}}});
  suite.check({"adaptive_avg_pool1d", {x, Shape{2}}}, {{Float32, {1, 2, 2}, {1.5, 2.5, 4.5, 5.5}}});
  suite.check({"adaptive_avg_pool2d", {x, Shape{0, 2}}}, {{Float32, {1, 0, 2}}});
  // The window steps over the only element.
  suite.check({"max_pool2d", {tensor_of({5}, {1, 1, 1}, Int8), Shape{2}, Shape{1}, Shape{1}, Shape{2}}},
              {{Int8, {1, 1, 1}, {-128}}});
  const Tensor image = channels_last(sample({1, 3, 4, 4}, Float32));
  suite.expect(suite.run({"max_pool2d", {image, Shape{2}}})[0].stride(1) == 1, "channels-last is kept");

  for (const char* name : {"max_pool2d", "max_pool2d_with_indices", "avg_pool2d", "avg_pool1d"}) {
    suite.refuses({name, {x, Shape{4}}}, "too small");
    suite.refuses({name, {x, Shape{0}}}, "'kernel_size'");
    suite.refuses({name, {x, Shape{1}, Shape{std::int64_t{1} << 62}}}, "'stride'");
    suite.refuses({name, {x, Shape{1}, Shape{1}, Shape{1}}}, "half");
    suite.refuses({name, {sample({3}, Float32), Shape{1}}}, "channels");
    suite.refuses({name, {sample({1, 0, 3}, Float32), Shape{1}}}, "may be empty");
    suite.refuses({name, {sample({1, 2, 3}, Bool), Shape{1}}}, "bool");
  }
  suite.refuses({"avg_pool2d", {x, Shape{1}}, {{"divisor_override", 0}}}, "'divisor_override'");
  suite.refuses({"adaptive_avg_pool2d", {x, Shape{-1, 1}}}, "negative");
  suite.refuses({"adaptive_avg_pool2d", {sample({1, 2, 3}, Int64), Shape{1, 2}}}, "floating point");
}

void maxima_of_rows(Suite& suite) {
  const Tensor row = tensor_of({3, 1, 2, 5, 4}, {1, 5});
  suite.check({"max_pool1d", {row, Shape{2}}}, {{Float32, {1, 2}, {3, 5}}});
  suite.check({"max_pool1d", {row, Shape{2}, Shape{1}, Shape{1}, Shape{2}}},
              {{Float32, {1, 5}, {1, 3, 5, 4, 5}}});
  suite.refuses({"max_pool1d", {row, Shape{6}}}, "aten::max_pool1d");
}

/// Checks the means of cubic windows, and the gradient that gives each element its shares of them.
void check_volume(Suite& suite, const Tensor& x, const Geometry& g, bool counts_padding,
                  std::optional<std::int64_t> divisor = {}) {
  const Shape extent{x.size(-3), x.size(-2), x.size(-1)};
  const Windows along[] = {sliding(extent[0], g), sliding(extent[1], g), sliding(extent[2], g)};
  Shape shape = shape_of(x);
  for (const int i : {0, 1, 2}) shape.end()[i - 3] = std::ssize(along[i]);
  const Tensor grad = uniform_tensor(shape, x.dtype(), 1, 9);
  const Numbers input = elements(x);
  const Numbers terms = elements(grad);
  Expected means{x.dtype(), shape};
  Expected gradient{x.dtype(), shape_of(x), Numbers(input.size())};
  for (std::int64_t window = 0; window < grad.numel(); ++window) {
    // The offsets of the window's elements, which grow by one dimension at a time.
    Shape places{0};
    std::int64_t rest = window;
    std::int64_t stride = 1;
    std::int64_t padded = 1;
    for (const int i : {2, 1, 0}) {
      const Shape& positions = along[i][rest % std::ssize(along[i])];
      for (const std::int64_t place : std::exchange(places, {})) {
        for (const std::int64_t at : positions) {
          if (at >= 0 && at < extent[i]) places.push_back(place + at * stride);
        }
      }
      rest /= std::ssize(along[i]);
      stride *= extent[i];
      padded *= std::ssize(positions);
    }
    const auto count = static_cast<double>(divisor.value_or(counts_padding ? padded : std::ssize(places)));
    double sum = 0;
    for (const std::int64_t place : places) {
      sum += input[rest * stride + place];
      gradient.numbers[rest * stride + place] += terms[window] / count;
    }
    means.numbers.push_back(sum / count);
  }
  std::vector<Value> args{x,
                          Shape{g.kernel},
                          Shape{g.stride},
                          Shape{g.padding},
                          g.ceil_mode,
                          counts_padding,
                          divisor ? Value(*divisor) : Value()};
  suite.check({"avg_pool3d", args}, {means}, {.epsilons = 1});
  if (x.dtype() == Int64) return;
  args.insert(args.begin(), grad);
  suite.check({"avg_pool3d_backward", args}, {gradient}, {.epsilons = 8});
}

void volumes(Suite& suite) {
  suite.on_every_target([&] {
    check_volume(suite, sample({2, 4, 3, 70}, Float32), {2, 2}, true);
    check_volume(suite, sample({2, 2, 4, 5, 21}, Float64), {3, 1, 1}, false);
  });
  for (const bool counts_padding : {false, true})
    check_volume(suite, sample({2, 3, 4, 6, 5}, Float32), {3, 2, 1, 1, true}, counts_padding);
  check_volume(suite, sample({1, 4, 4, 4}, Float16), {2, 2}, true, -4);
  check_volume(suite, sample({1, 3, 4, 5}, Int64), {2, 1}, true);
  check_volume(suite, sample({0, 1, 2, 2, 2}, Float32), {2, 2}, true);
  const Tensor x = sample({1, 2, 3, 3}, Float32);
  suite.refuses({"avg_pool3d", {x, Shape{3}, Shape{1}, Shape{1}}}, "too small");
  suite.refuses({"avg_pool3d", {sample({2, 3, 3}, Float32), Shape{1}}}, "depth, height, width");
}

void cases(Suite& suite) {
  volumes(suite);
  maxima_of_rows(suite);
  windows(suite);
  corners(suite);
}

const Topic topic("pooling", cases);

}  // namespace
}  // namespace opyard::suite::pooling_topic
