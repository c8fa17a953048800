#include <cmath>
#include <limits>
#include <numeric>

#include "inspect/suite/suite.h"

namespace opyard::suite::losses_topic {
namespace {

using enum ScalarType;

constexpr std::int64_t unreduced = 0;
constexpr std::int64_t by_mean = 1;
constexpr std::int64_t by_sum = 2;

Options options_for(ScalarType dtype) {
  return {.epsilons = element_size(dtype) == 2 ? 1.0 : 16.0, .scale = 1};
}

/// A mean divides by `count`.
Expected reduced(ScalarType dtype, const Shape& shape, const Numbers& losses, double count,
                 std::int64_t reduction) {
  if (reduction == unreduced) return {dtype, shape, losses};
  const auto sum = static_cast<double>(std::accumulate(losses.begin(), losses.end(), 0.0L));
  return {dtype, {}, {reduction == by_sum ? sum : sum / count}};
}

void check_mse(Suite& suite, const Tensor& self, const Tensor& target, ScalarType dtype,
               std::int64_t reduction) {
  Numbers squares = elements(self);
  const Numbers wanted = elements(target, self.sizes());
  for (std::size_t i = 0; i < squares.size(); ++i) squares[i] = std::pow(squares[i] - wanted[i], 2);
  suite.check({"mse_loss", {self, target, reduction}},
              {reduced(dtype, shape_of(self), squares, static_cast<double>(squares.size()), reduction)},
              options_for(dtype));
}

/// The arguments of a loss over classes. `weight` may be undefined.
struct Classified {
  Tensor self;
  Tensor target;
  Tensor weight;
  std::int64_t reduction = by_mean;
  std::int64_t ignore_index = -100;
  double smoothing = 0;
};

Expected reference(const Classified& of, bool takes_logits) {
  Shape samples = shape_of(of.self);
  const std::size_t dim = samples.size() == 1 ? 0 : 1;
  const std::int64_t classes = samples[dim];
  const std::int64_t step = count_of(Shape(samples.begin() + dim + 1, samples.end()));
  samples.erase(samples.begin() + dim);
  const Numbers x = elements(of.self);
  const Numbers targets = elements(of.target);
  const Numbers weights = of.weight.defined() ? elements(of.weight) : Numbers(classes, 1);
  const bool is_soft = is_floating_point(of.target.dtype());

  Numbers losses(count_of(samples));
  double count = 0;
  for (std::int64_t i = 0; i < count_of(samples); ++i) {
    if (!is_soft && targets[i] == static_cast<double>(of.ignore_index)) continue;
    const std::int64_t first = i / step * classes * step + i % step;
    double powers = 0;
    for (std::int64_t c = 0; c < classes; ++c) powers += std::exp(x[first + c * step]);
    for (std::int64_t c = 0; c < classes; ++c) {
      const double hard = !is_soft && targets[i] == static_cast<double>(c) ? 1 : 0;
      const double given = is_soft ? targets[first + c * step] : hard;
      const double share = given * (1 - of.smoothing) + of.smoothing / static_cast<double>(classes);
      losses[i] -= weights[c] * share * (x[first + c * step] - (takes_logits ? std::log(powers) : 0));
      count += hard * weights[c];
    }
    if (is_soft) ++count;
  }
  return reduced(of.self.dtype(), samples, losses, count, of.reduction);
}

void check_nll(Suite& suite, const Classified& of) {
  suite.check({"nll_loss", {of.self, of.target, of.weight, of.reduction, of.ignore_index}},
              {reference(of, false)}, options_for(of.self.dtype()));
}

void check_cross_entropy(Suite& suite, const Classified& of) {
  suite.check(
      {"cross_entropy_loss", {of.self, of.target, of.weight, of.reduction, of.ignore_index, of.smoothing}},
      {reference(of, true)}, options_for(of.self.dtype()));
}

void check_reduction(Suite& suite, ScalarType dtype, std::int64_t reduction) {
  const auto scores = [&](const Shape& shape) { return uniform_tensor(shape, dtype, -4, 0); };
  check_mse(suite, scores({5, 7}), uniform_tensor({7}, dtype, 0, 1, 2), dtype, reduction);
  check_mse(suite, scores({0, 3}), scores({3}), dtype, reduction);
  for (const Tensor& weight : {Tensor(), uniform_tensor({4}, dtype, 0.5, 2)}) {
    check_nll(suite, {scores({9, 4}), uniform_tensor({9}, Int64, 0, 3), weight, reduction, 2});
    check_nll(suite, {scores({4}), tensor_of({3}, {}, UInt8), weight, reduction});
    check_nll(suite, {scores({2, 4}), tensor_of({-100}, {2}, Int64), weight, reduction});
    check_nll(suite, {scores({0, 4}), sample({0}, Int64), weight, reduction});
    for (const double smoothing : {0.0, 0.25}) {
      check_cross_entropy(
          suite, {scores({2, 4, 5}), uniform_tensor({2, 5}, Int64, -1, 3), weight, reduction, -1, smoothing});
      check_cross_entropy(suite, {scores({4}), tensor_of({1}, {}, Int64), weight, reduction, -1, smoothing});
      check_cross_entropy(suite, {scores({2, 4, 5}), uniform_tensor({2, 4, 5}, dtype, 0, 1, 2), weight,
                                  reduction, -1, smoothing});
    }
  }
}

void check_refusals(Suite& suite) {
  const Tensor x = uniform_tensor({2, 3}, Float32, -4, 0);
  const Tensor classes = tensor_of({0, 2}, {2}, Int64);
  const Value none;
  suite.refuses({"mse_loss", {x, sample({2}, Float32)}}, "'target' has shape [2]");
  suite.refuses({"mse_loss", {classes, classes}}, "int64");
  suite.refuses({"mse_loss", {x, x, 3}}, "'reduction'");
  suite.refuses({"nll_loss", {sample({2, 3, 1}, Float32), classes}}, "[batch, classes]");
  for (const char* const name : {"nll_loss", "cross_entropy_loss"}) {
    suite.refuses({name, {sample({2, 3}, Int64), classes}}, "floating point");
    suite.refuses({name, {x, sample({3}, Int64)}}, "'target' must have shape [2]");
    suite.refuses({name, {x, sample({2}, Int32)}}, "int64 or uint8");
    suite.refuses({name, {x, classes, sample({2}, Float32)}}, "'weight' must have shape [3]");
    suite.refuses({name, {x, classes, sample({3}, Float64)}}, "one dtype");
    for (const double outside : {-1, 3}) {
      suite.refuses_data({name, {x, tensor_of({0, outside}, {2}, Int64)}}, "one of the 3 classes");
    }
  }
  suite.refuses({"cross_entropy_loss", {x, sample({2, 3}, Int64)}}, "probabilities");
  suite.refuses({"cross_entropy_loss", {x, x, none, by_mean, 1}}, "'ignore_index'");
  suite.refuses({"cross_entropy_loss", {x, classes, none, by_mean, -100, 1.5}}, "'label_smoothing'");
}

void check_forward_and_backward(Suite& suite) {
  const Tensor scores = tensor_of({-1, -2, -3, -4, -5, -6}, {3, 2});
  const Tensor target = tensor_of({1, -100, 0}, {3}, Int64);
  const Tensor weight = tensor_of({1, 3}, {2});
  const auto number = [](double value) { return tensor_of({value}, {}); };
  const Value none;
  suite.check({"nll_loss_forward", {scores, target, weight, by_mean, -100}},
              {{Float32, {}, {2.75}}, {Float32, {}, {4}}});
  suite.check({"nll_loss_forward", {scores, target, none, by_sum, -100}},
              {{Float32, {}, {7}}, {Float32, {}, {2}}});
  suite.check({"nll_loss_forward", {scores, target, none, unreduced, -100}},
              {{Float32, {3}, {2, 0, 5}}, {Float32, {}, {0}}});
  suite.check({"nll_loss_backward", {number(8), scores, target, weight, by_mean, -100, number(4)}},
              {{Float32, {3, 2}, {0, -6, 0, 0, -2, 0}}});
  suite.check(
      {"nll_loss_backward", {tensor_of({1, 2, 3}, {3}), scores, target, none, unreduced, -100, number(0)}},
      {{Float32, {3, 2}, {0, -1, 0, 0, -3, 0}}});
  const Tensor no_weight = tensor_of({0}, {2});
  suite.check({"nll_loss_backward", {number(8), scores, target, no_weight, by_mean, -100, number(0)}},
              {{Float32, {3, 2}, Numbers(6, 0)}});
  const Tensor image = tensor_of({-1, -2, -3, -4, -5, -6}, {1, 2, 1, 3});
  const Tensor pixels = tensor_of({1, -100, 0}, {1, 1, 3}, Int64);
  suite.check({"nll_loss2d_forward", {image, pixels, weight, by_mean, -100}},
              {{Float32, {}, {3.75}}, {Float32, {}, {4}}});
  suite.check({"nll_loss2d_backward", {number(8), image, pixels, weight, by_mean, -100, number(4)}},
              {{Float32, {1, 2, 1, 3}, {0, 0, -2, -6, 0, 0}}});
  suite.refuses({"nll_loss2d", {scores, target}}, "[batch, classes, height, width]");
  suite.refuses_data({"nll_loss2d", {image, tensor_of({2}, {1, 1, 3}, Int64)}}, "one of the 2 classes");
  suite.refuses({"nll_loss_backward", {weight, scores, target, none, by_sum, -100, number(0)}},
                "'grad_output'");
  suite.check({"mse_loss_backward", {number(3), weight, number(2), by_mean}}, {{Float32, {2}, {-3, 3}}});
  suite.check({"mse_loss_backward", {weight, weight, number(2), unreduced}}, {{Float32, {2}, {-2, 6}}});
}

void cases(Suite& suite) {
  check_forward_and_backward(suite);
  for (const ScalarType dtype : {Float16, BFloat16, Float32, Float64}) {
    for (const std::int64_t reduction : {unreduced, by_mean, by_sum})
      check_reduction(suite, dtype, reduction);
  }
  check_mse(suite, sample({2, 3}, Int32), uniform_tensor({}, Float64, 0, 1), Float64, by_mean);
  // The sum of these squares is far beyond float16.
  check_mse(suite, sample({70001}, Float16), sample({}, Bool), Float16, by_mean);
  check_cross_entropy(suite,
                      {uniform_tensor({701, 101}, Float32, -4, 4), uniform_tensor({701}, Int64, 0, 100), {}});

  // An ignored row may hold anything.
  const Tensor masked = tensor_of({-std::numeric_limits<double>::infinity(), 0, -1, -2}, {2, 2});
  suite.check({"nll_loss", {masked, tensor_of({-100, 1}, {2}, Int64)}}, {{Float32, {}, {2}}});
  check_refusals(suite);
}

const Topic topic("losses", cases);

}  // namespace
}  // namespace opyard::suite::losses_topic
