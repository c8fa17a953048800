#include <cmath>
#include <limits>

#include "inspect/suite/comparison.h"
#include "inspect/suite/suite.h"

namespace opyard::suite::norms_topic {
namespace {

using enum ScalarType;

constexpr double eps = 1e-3;

/// Which of some sets or parameters the element at a row-major position belongs to.
using Owner = std::function<std::int64_t(std::int64_t)>;

struct Statistics {
  Numbers means;
  Numbers variances;
};

Statistics statistics_of(const Tensor& input, std::int64_t sets, const Owner& set_of) {
  const Numbers x = elements(input);
  const std::int64_t count = input.numel() / sets;
  std::vector<long double> means(sets);
  std::vector<long double> variances(sets);
  for (std::int64_t i = 0; i < input.numel(); ++i) means[set_of(i)] += x[i];
  for (long double& mean : means) mean /= count;
  for (std::int64_t i = 0; i < input.numel(); ++i) {
    const long double distance = x[i] - means[set_of(i)];
    variances[set_of(i)] += distance * distance / count;
  }
  return {Numbers(means.begin(), means.end()), Numbers(variances.begin(), variances.end())};
}

/// A weight and a bias, either of which may be undefined.
struct Affine {
  Tensor weight;
  Tensor bias;
};

Affine affine(const Shape& shape, ScalarType dtype) {
  return {uniform_tensor(shape, dtype, -2, 2, 2), uniform_tensor(shape, dtype, -2, 2, 3)};
}

/// The three results of a norm. The last two have `shape`.
std::vector<Expected> reference(const Tensor& input, const Affine& with, const Statistics& by,
                                const Shape& shape, const Owner& set_of, const Owner& parameter_of) {
  Numbers scales;
  for (const double variance : by.variances) scales.push_back(1 / std::sqrt(variance + eps));
  const Numbers weights = with.weight.defined() ? elements(with.weight) : Numbers();
  const Numbers biases = with.bias.defined() ? elements(with.bias) : Numbers();
  Numbers y = elements(input);
  for (std::int64_t i = 0; i < input.numel(); ++i) {
    y[i] = (y[i] - by.means[set_of(i)]) * scales[set_of(i)];
    if (!weights.empty()) y[i] *= weights[parameter_of(i)];
    if (!biases.empty()) y[i] += biases[parameter_of(i)];
  }
  const ScalarType dtype = (with.weight.defined() ? with.weight : input).dtype();
  return {{input.dtype(), shape_of(input), y}, {dtype, shape, by.means}, {dtype, shape, scales}};
}

Options options_for(const Tensor& x) {
  return {.epsilons = element_size(x.dtype()) == 2 ? 1.0 : 16.0,
          .scale = 4,
          .needs_strides = x.numel() > 10000 || !x.is_contiguous()};
}

std::vector<Expected> layer_reference(const Tensor& x, std::size_t dims, const Affine& with) {
  Shape shape = shape_of(x);
  std::fill(shape.end() - dims, shape.end(), 1);
  const std::int64_t length = x.numel() / count_of(shape);
  const Owner row_of = [=](std::int64_t i) { return i / length; };
  return reference(x, with, statistics_of(x, count_of(shape), row_of), shape, row_of,
                   [=](std::int64_t i) { return i % length; });
}

void check_layer(Suite& suite, const Tensor& x, const Shape& last, const Affine& with) {
  suite.check({"native_layer_norm", {x, last, with.weight, with.bias, eps}},
              layer_reference(x, last.size(), with), options_for(x));
}

Owner channel_in(const Tensor& x) {
  return [channels = x.size(1), positions = x.numel() / x.size(0) / x.size(1)](std::int64_t i) {
    return i / positions % channels;
  };
}

void check_group(Suite& suite, const Tensor& x, std::int64_t groups, const Affine& with) {
  const std::int64_t samples = x.size(0);
  const Owner group_of = [length = x.numel() / samples / groups](std::int64_t i) { return i / length; };
  const std::vector<Expected> expected = reference(x, with, statistics_of(x, samples * groups, group_of),
                                                   {samples, groups}, group_of, channel_in(x));
  suite.check({"native_group_norm",
               {x, with.weight, with.bias, samples, x.size(1), x.numel() / samples / x.size(1), groups, eps}},
              expected, options_for(x));
  if (x.numel() < 100)
    suite.check({"group_norm", {x, groups, with.weight, with.bias, eps}}, {expected[0]}, options_for(x));
}

std::vector<Expected> batch_reference(const Tensor& x, const Affine& with) {
  return reference(x, with, statistics_of(x, x.size(1), channel_in(x)), {x.size(1)}, channel_in(x),
                   channel_in(x));
}

void check_batch(Suite& suite, const Tensor& x, const Affine& with) {
  suite.check({"_native_batch_norm_legit.no_stats", {x, with.weight, with.bias, true, 0.1, eps}},
              batch_reference(x, with), options_for(x));
}

Tensor channels_last(const Shape& shape, ScalarType dtype) {
  const Tensor x = uniform_tensor({shape[0], shape[2], shape[3], shape[1]}, dtype, -3, 5);
  return make_view(x, shape, {x.stride(0), 1, x.stride(1), x.stride(2)}, x.storage_offset());
}

void check_loops(Suite& suite, ScalarType dtype) {
  for (const std::int64_t length : {1, 5, 16, 77}) {
    check_layer(suite, uniform_tensor({3, length}, dtype, -3, 5), {length}, affine({length}, dtype));
    check_group(suite, uniform_tensor({2, 6, length}, dtype, -3, 5), 2, affine({6}, dtype));
    check_batch(suite, uniform_tensor({9, 3, length}, dtype, -3, 5), affine({3}, dtype));
    check_batch(suite, channels_last({2, length, 2, 3}, dtype), affine({length}, dtype));
  }
  check_group(suite, channels_last({2, 18, 3, 2}, dtype), 3, {});
}

void check_running_statistics(Suite& suite, ScalarType dtype, ScalarType of_parameters) {
  const Tensor x = uniform_tensor({4, 3, 5}, dtype, -3, 5);
  const Affine with = affine({3}, of_parameters);
  const Tensor mean = uniform_tensor({3}, of_parameters, -1, 1, 4);
  const Tensor var = uniform_tensor({3}, of_parameters, 1, 2, 5);
  const Options options = options_for(x);
  const std::vector<Expected> inferred = {
      reference(x, with, {elements(mean), elements(var)}, {3}, channel_in(x), channel_in(x))[0],
      {of_parameters, {0}},
      {of_parameters, {0}}};
  const Expected trained = batch_reference(x, with)[0];
  const auto& [w, b] = with;
  suite.check({"_native_batch_norm_legit_no_training", {x, w, b, mean, var, 0.1, eps}}, inferred, options);
  suite.check({"_native_batch_norm_legit", {x, w, b, mean, var, false, 0.1, eps}}, inferred, options);
  suite.check({"native_batch_norm", {x, w, b, mean, var, false, 0.1, eps}}, inferred, options);
  suite.check({"native_batch_norm", {x, w, b, Value(), Value(), true, 0.1, eps}}, batch_reference(x, with),
              options);
  suite.check({"batch_norm", {x, w, b, mean, var, false, 0.1, eps, true}}, {inferred[0]}, options);
  suite.check({"batch_norm", {x, w, b, Value(), Value(), true, 0.1, eps, true}}, {trained}, options);

  // In training batch_norm writes to arguments that its schema does not mark, so it is called directly.
  Statistics moved = statistics_of(x, 3, channel_in(x));
  for (std::size_t i = 0; i < 3; ++i) {
    moved.means[i] = 0.75 * elements(mean)[i] + 0.25 * moved.means[i];
    moved.variances[i] = 0.75 * elements(var)[i] + 0.25 * moved.variances[i] * 20 / 19;
  }
  const auto placed = [&](const Tensor& tensor) {
    Tensor copy = arranged(shape_of(tensor), tensor.dtype(), Arrangement::WithGaps, suite.device());
    copy_into(copy, tensor);
    return copy;
  };
  const Tensor running[] = {placed(mean), placed(var)};
  const Value y = call("aten::batch_norm",
                       {placed(x), placed(w), placed(b), running[0], running[1], true, 0.25, eps, true});
  in_context("batch_norm in training", [&] {
    compare({y.tensor(), running[0], running[1]},
            {trained, {of_parameters, {3}, moved.means}, {of_parameters, {3}, moved.variances}}, options);
  });
}

void check_hard_numbers(Suite& suite) {
  // The mean of equal numbers is exact, and an offset of a thousand deviations leaves the variance alone.
  const Tensor level = tensor_of({1000.1}, {3, 2, 37});
  check_layer(suite, level, {37}, {});
  check_batch(suite, level, {});
  const Tensor offset = uniform_tensor({2, 3000}, Float32, 999, 1001);
  std::vector<Expected> expected = layer_reference(offset, 1, {});
  expected[0].numbers.clear();
  suite.check({"native_layer_norm", {offset, Shape{3000}, Value(), Value(), eps}}, expected,
              {.epsilons = 100});

  for (const double special : {std::numeric_limits<double>::infinity(), std::nan("")}) {
    const Tensor x = tensor_of({1, 2, special, 3, 4, 6}, {2, 3});
    suite.check({"layer_norm", {x, Shape{3}, Value(), Value(), eps}}, {layer_reference(x, 1, {})[0]},
                options_for(x));
  }
}

void check_refusals(Suite& suite) {
  const Tensor x = uniform_tensor({2, 4, 3}, Float32, -1, 1);
  const Tensor three = uniform_tensor({3}, Float32, 1, 2);
  const Tensor four = uniform_tensor({4}, Float32, 1, 2);
  const Value none;
  suite.refuses({"layer_norm", {x, Shape{4}}}, "'normalized_shape' is [4]");
  suite.refuses({"layer_norm", {x, Shape{}}}, "'normalized_shape' is []");
  suite.refuses({"layer_norm", {x, Shape{3}, four}}, "'weight' must have shape [3]");
  suite.refuses({"layer_norm", {x, Shape{3}, none, sample({3}, Float64)}}, "'bias' is float64");
  suite.refuses({"layer_norm", {sample({3}, Float16), Shape{3}, three, sample({3}, Float16)}}, "one dtype");
  suite.refuses({"layer_norm", {sample({3}, Int64), Shape{3}}}, "but it is int64");
  suite.refuses({"native_group_norm", {x, none, none, 2, 4, 4, 2, eps}}, "'HxW'");
  suite.refuses({"native_group_norm", {x, none, none, 2, 4, 3, 3, eps}}, "'group' is 3");
  suite.refuses({"native_group_norm", {x, none, none, 2, 4, 3, 0, eps}}, "'group' is 0");
  suite.refuses({"native_group_norm", {x, three, none, 2, 4, 3, 2, eps}}, "'weight'");
  suite.refuses({"batch_norm", {x, none, none, none, none, false, 0.1, eps, true}}, "'running_mean'");
  suite.refuses({"batch_norm", {x, none, none, four, none, true, 0.1, eps, true}}, "'running_var'");
  suite.refuses({"batch_norm", {x, none, none, four, three, true, 0.1, eps, true}}, "each of 4 channels");
  suite.refuses({"batch_norm", {four, none, none, none, none, true, 0.1, eps, true}},
                "[batch, channels, ...]");
  const std::string no_stats = "_native_batch_norm_legit.no_stats";
  suite.refuses({no_stats, {x, none, none, false, 0.1, eps}}, "'training'");
  suite.refuses({no_stats, {sample({0, 3}, Float32), none, none, true, 0.1, eps}}, "no element");
}

void check_rms(Suite& suite) {
  for (const ScalarType dtype : {BFloat16, Float32}) {
    const Tensor x = tensor_of({1, -7, 0, 0}, {2, 2}, dtype);
    suite.check({"rms_norm", {x, Shape{2}, tensor_of({10, 5}, {2}, dtype)}}, {{dtype, {2, 2}, {2, -7, 0, 0}}},
                options_for(x));
    suite.check({"rms_norm", {x, Shape{2, 2}, Value(), 3.5}}, {{dtype, {2, 2}, {0.25, -1.75, 0, 0}}},
                options_for(x));
    const double peak = dtype == Float16 ? 6e4 : dtype == Float64 ? 1e200 : 3e38;
    const Tensor huge = tensor_of({peak, -peak}, {2}, dtype);
    for (const char* const name : {"rms_norm", "layer_norm"})
      suite.check({name, {huge, Shape{2}}}, {{dtype, {2}, {1, -1}}}, {.epsilons = 4});
    suite.refuses({"rms_norm", {x, Shape{3}}}, "'normalized_shape' is [3]");
    suite.refuses({"rms_norm", {x, Shape{2}, x}}, "'weight'");
  }
  suite.refuses({"group_norm", {sample({4}, Float32), 2}}, "[batch, channels, ...]");
}

void cases(Suite& suite) {
  check_rms(suite);
  suite.on_every_target([&] {
    for (const ScalarType dtype : {Float32, Float64}) check_loops(suite, dtype);
  });
  for (const ScalarType dtype : {Float16, BFloat16}) check_loops(suite, dtype);
  for (const ScalarType dtype : {Float16, BFloat16, Float32, Float64})
    check_running_statistics(suite, dtype, dtype);
  check_running_statistics(suite, BFloat16, Float32);

  const Tensor x = uniform_tensor({2, 3, 7}, Float32, -3, 5);
  const Affine with = affine({3, 7}, Float32);
  check_layer(suite, x, {3, 7}, {with.weight, {}});
  check_layer(suite, x, {3, 7}, {{}, with.bias});
  check_layer(suite, uniform_tensor({2, 3, 7}, Float16, -3, 5), {3, 7}, with);
  check_hard_numbers(suite);

  const Value none;
  const Tensor empty = sample({0, 4}, Float32);
  suite.check({"layer_norm", {empty, Shape{4}}}, {same_as(empty)});
  suite.check({"batch_norm", {empty, none, none, none, none, true, 0.1, eps, true}}, {same_as(empty)});
  suite.check({"native_group_norm", {empty, none, none, 0, 4, 1, 2, eps}},
              {same_as(empty), {Float32, {0, 2}}, {Float32, {0, 2}}});
  suite.check({"native_layer_norm", {sample({2, 0}, Float32), Shape{0}, none, none, eps}},
              {{Float32, {2, 0}}, {Float32, {2, 1}, {0, 0}}, {Float32, {2, 1}, Numbers(2, std::nan(""))}});

  const Tensor image = channels_last({2, 6, 3, 2}, Float32);
  const Tensor y = suite.run({"batch_norm", {image, none, none, none, none, true, 0.1, eps, true}})[0];
  suite.expect(strides_of(y) == strides_of(image), "a channels-last input gives a channels-last result");

  // Threads share blocks of rows, and the moments of blocks are merged.
  check_layer(suite, uniform_tensor({15, 4501}, Float32, -3, 5), {4501}, affine({4501}, Float32));
  check_group(suite, uniform_tensor({2, 66, 601}, Float32, -3, 5), 6, affine({66}, Float32));
  check_group(suite, channels_last({2, 260, 9, 19}, Float32), 13, affine({260}, Float32));
  check_batch(suite, channels_last({3, 19, 31, 43}, Float32), affine({19}, Float32));
  check_refusals(suite);
}

const Topic topic("norms", cases);

}  // namespace
}  // namespace opyard::suite::norms_topic
