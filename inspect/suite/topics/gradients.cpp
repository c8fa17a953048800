#include <cmath>
#include <numbers>

#include "inspect/suite/elementwise_rows.h"
#include "inspect/suite/placed_call.h"

namespace opyard::suite::gradients_topic {
namespace {

using enum ScalarType;

constexpr ScalarType float_dtypes[] = {Float16, BFloat16, Float32, Float64};
const std::vector<bool> all_wanted = {true, true, true};

Tensor some(const Shape& shape, ScalarType dtype, unsigned seed = 1) {
  return uniform_tensor(shape, dtype, -2, 2, seed);
}

/// For sums whose terms come to about `scale`. Half dtypes are added in float32 and rounded once.
Options within(ScalarType dtype, double scale) {
  return element_size(dtype) == 2 ? Options{.epsilons = 1, .scale = scale / 100}
                                  : Options{.epsilons = 16, .scale = scale};
}

std::vector<Tensor> on_cpu(const Call& call) {
  return as_tensors(PlacedCall(call, Device(), Placement::Dense).run());
}

void check_activations(Suite& suite, ScalarType dtype) {
  const Tensor g = some({3, 23}, dtype);
  const Tensor x = uniform_tensor({3, 23}, dtype, -4, 4, 2);
  const auto check = [&](const Call& call, double (*slope)(double)) {
    Expected expected = same_as(g);
    const Numbers xs = elements(x);
    for (std::size_t i = 0; i < xs.size(); ++i) expected.numbers[i] *= slope(xs[i]);
    suite.check(call, {expected}, within(dtype, 2));
  };
  using std::numbers::pi;
  check({"sigmoid_backward", {g, x}}, [](double y) { return y * (1 - y); });
  check({"tanh_backward", {g, x}}, [](double y) { return 1 - y * y; });
  check({"gelu_backward", {g, x}}, [](double a) {
    return std::erfc(-a / std::numbers::sqrt2) / 2 + a * std::exp(-a * a / 2) / std::sqrt(2 * pi);
  });
  check({"gelu_backward", {g, x}, {{"approximate", "tanh"}}}, [](double a) {
    const double t = std::tanh(std::sqrt(2 / pi) * (a + 0.044715 * a * a * a));
    return (1 + t) / 2 + a / 2 * (1 - t * t) * std::sqrt(2 / pi) * (1 + 3 * 0.044715 * a * a);
  });
}

void check_softmax(Suite& suite, const Shape& shape, std::int64_t dim, ScalarType dtype,
                   ScalarType input_dtype) {
  const Tensor g = some(shape, dtype);
  const Tensor y = uniform_tensor(shape, dtype, -1, 0, 2);
  const Numbers gs = elements(g);
  const Numbers ys = elements(y);
  for (const bool logarithm : {false, true}) {
    const Expected expected = tabulated(input_dtype, shape, [&](const Shape& index) {
      double total = 0;
      Shape other = index;
      for (other[dim] = 0; other[dim] < shape[dim]; ++other[dim]) {
        total += gs[position_of(other, shape)] * (logarithm ? 1 : ys[position_of(other, shape)]);
      }
      const std::int64_t i = position_of(index, shape);
      return logarithm ? gs[i] - std::exp(ys[i]) * total : (gs[i] - total) * ys[i];
    });
    suite.check(
        {logarithm ? "_log_softmax_backward_data" : "_softmax_backward_data", {g, y, dim, input_dtype}},
        {expected}, within(input_dtype, 10));
  }
}

/// A norm of an input of shape [samples, channels, positions].
struct Norm {
  enum Kind : std::uint8_t { Layer, Batch, Running, Group };

  Kind kind;
  Shape shape;

  Shape statistics() const {
    return kind == Layer   ? Shape{shape[0], shape[1], 1}
           : kind == Group ? Shape{shape[0], 2}
                           : Shape{shape[1]};
  }
  std::int64_t set_of(const Shape& index) const {
    if (kind == Layer) return index[0] * shape[1] + index[1];
    return kind == Group ? index[0] * 2 + index[1] / (shape[1] / 2) : index[1];
  }
  std::int64_t parameter_dim() const { return kind == Layer ? 2 : 1; }

  Call call(const Tensor& g, const Tensor& x, const Tensor& mean, const Tensor& spread, const Value& weight,
            const std::vector<bool>& mask) const {
    const Value none;
    if (kind == Layer)
      return {"native_layer_norm_backward", {g, x, Shape{shape[2]}, mean, spread, weight, none, mask}};
    if (kind == Group)
      return {"native_group_norm_backward",
              {g, x, mean, spread, weight, shape[0], shape[1], shape[2], 2, mask}};
    if (kind == Batch)
      return {"native_batch_norm_backward", {g, x, weight, none, none, mean, spread, true, 0.5, mask}};
    return {"native_batch_norm_backward", {g, x, weight, mean, spread, none, none, false, 0.5, mask}};
  }
};

void check_norm(Suite& suite, const Norm& norm, ScalarType dtype, bool has_weight = true) {
  const ScalarType wide = dtype == BFloat16 ? Float32 : dtype;
  const Shape parameters{norm.shape[norm.parameter_dim()]};
  const Tensor g = some(norm.shape, dtype);
  const Tensor x = some(norm.shape, dtype, 2);
  const Tensor mean = some(norm.statistics(), wide, 3);
  const Tensor spread = uniform_tensor(norm.statistics(), wide, 0.5, 1, 4);
  const Tensor weight = has_weight ? some(parameters, wide, 5) : tensor_of({1}, parameters);
  const Numbers gs = elements(g);
  const Numbers means = elements(mean);
  const Numbers weights = elements(weight);
  Numbers rstds = elements(spread);
  for (double& number : rstds) number = norm.kind == Norm::Running ? 1 / std::sqrt(number + 0.5) : number;

  Numbers normalized = elements(x);
  Numbers shifts(means.size());
  Numbers slopes(means.size());
  Numbers of_weight(weights.size());
  Numbers of_bias(weights.size());
  const double share =
      norm.kind == Norm::Running ? 0 : static_cast<double>(means.size()) / static_cast<double>(gs.size());
  for_each_index(norm.shape, [&](const Shape& index) {
    const std::int64_t i = position_of(index, norm.shape);
    const std::int64_t set = norm.set_of(index);
    const std::int64_t parameter = index[norm.parameter_dim()];
    normalized[i] = (normalized[i] - means[set]) * rstds[set];
    shifts[set] += share * gs[i] * weights[parameter];
    slopes[set] += share * gs[i] * weights[parameter] * normalized[i];
    of_weight[parameter] += gs[i] * normalized[i];
    of_bias[parameter] += gs[i];
  });
  const Expected of_input = tabulated(dtype, norm.shape, [&](const Shape& index) {
    const std::int64_t i = position_of(index, norm.shape);
    const std::int64_t set = norm.set_of(index);
    return (gs[i] * weights[index[norm.parameter_dim()]] - shifts[set] - normalized[i] * slopes[set]) *
           rstds[set];
  });
  const auto check = [&](bool input, bool others) {
    suite.check(norm.call(g, x, mean, spread, has_weight ? Value(weight) : Value(), {input, others, others}),
                {input ? of_input : Expected{dtype, {0}},
                 others ? Expected{wide, parameters, of_weight} : Expected{wide, {0}},
                 others ? Expected{wide, parameters, of_bias} : Expected{wide, {0}}},
                within(input ? dtype : wide, 10 + std::sqrt(gs.size())));
  };
  check(true, wide == dtype);
  if (wide != dtype) check(false, true);
}

/// The gradient of a linear operator at a pixel is what its result gains from a lone 1 there.
void check_adjoint(Suite& suite, const Shape& shape, ScalarType dtype, const std::string& op,
                   std::vector<Value> settings) {
  const Shape pixels(shape.end() - 2, shape.end());
  const std::int64_t area = count_of(pixels);
  Numbers lone(area + 1);
  lone[0] = 1;
  Call forward{op, settings};
  forward.args.emplace(forward.args.begin(),
                       tensor_of(lone, {area, 1, pixels[0], pixels[1]}, dtype == Float64 ? dtype : Float32));
  const Tensor responses = on_cpu(forward)[0];
  const Numbers gains = elements(responses);
  Shape result(shape.begin(), shape.end() - 2);
  result.insert(result.end(), {responses.size(2), responses.size(3)});
  const std::int64_t outputs = responses.size(2) * responses.size(3);

  const Tensor g = some(result, dtype);
  const Numbers gs = elements(g);
  Numbers sums(count_of(shape));
  for (std::int64_t i = 0; i < std::ssize(sums); ++i) {
    for (std::int64_t j = 0; j < outputs; ++j)
      sums[i] += gs[i / area * outputs + j] * gains[i % area * outputs + j];
  }
  if (op.starts_with("upsample")) {
    settings.emplace(settings.begin() + 1, shape);
  } else {
    if (op.starts_with("_adaptive")) settings.clear();
    settings.emplace(settings.begin(), some(shape, dtype));
  }
  settings.emplace(settings.begin(), g);
  suite.check({op + "_backward", settings}, {{dtype, shape, sums}}, within(dtype, 4));
}

void check_adjoints(Suite& suite, const Shape& shape, ScalarType dtype) {
  const auto check = [&](const std::string& op, const std::vector<Value>& settings) {
    check_adjoint(suite, shape, dtype, op, settings);
  };
  check("avg_pool2d", {Shape{3, 2}, Shape{2, 3}, Shape{1, 1}, true, false, Value()});
  check("avg_pool2d", {Shape{3, 3}, Shape{1, 2}, Shape{1, 0}, true, true, Value()});
  check("avg_pool2d", {Shape{2, 2}, Shape(), Shape{0, 0}, false, true, -3});
  check("_adaptive_avg_pool2d", {Shape{3, 9}});
  check("reflection_pad2d", {Shape{3, -1, 2, 4}});
  check("replication_pad2d", {Shape{-2, 9, 1, -1}});
  if (shape.size() < 4) return;
  check("upsample_nearest2d", {Shape{12, 4}});
  check("upsample_nearest2d", {Shape{3, 11}, 0.7, 1.6});
  check("upsample_bilinear2d", {Shape{12, 4}, true});
  check("upsample_bilinear2d", {Shape{3, 11}, false, 0.7, 1.6});
}

void check_max_pool(Suite& suite, const Shape& shape, ScalarType dtype) {
  const Tensor x = some(shape, dtype);
  const Shape two{2, 2};
  const Shape ones{1, 1};
  const Tensor indices = on_cpu({"max_pool2d_with_indices", {x, two, ones, ones, two, false}})[1];
  const Tensor g = some(shape_of(indices), dtype, 2);
  const Numbers at = elements(indices);
  const Numbers gs = elements(g);
  Numbers sums(x.numel());
  for (std::int64_t i = 0; i < g.numel(); ++i) {
    sums[i / (g.size(-2) * g.size(-1)) * x.size(-2) * x.size(-1) + static_cast<std::int64_t>(at[i])] += gs[i];
  }
  suite.check({"max_pool2d_with_indices_backward", {g, x, two, ones, ones, two, false, indices}},
              {{dtype, shape, sums}}, within(dtype, 2));
}

void check_scatters(Suite& suite) {
  const Tensor g = tensor_of({1, 2, 3, 4, 5, 6, 7, 8}, {2, 2, 2}, BFloat16);
  const Tensor rows = tensor_of({2, 0, 2, 3}, {2, 2}, Int32);
  suite.check({"embedding_dense_backward", {g, rows, 4, -1, false}},
              {{BFloat16, {4, 2}, {3, 4, 0, 0, 6, 8, 7, 8}}});
  suite.check({"embedding_dense_backward", {g, rows, 4, 3, true}},
              {{BFloat16, {4, 2}, {3, 4, 0, 0, 3, 4, 0, 0}}});
  suite.check({"embedding_dense_backward", {some({0, 2}, Float32), sample({0}, Int64), 1, -1, true}},
              {{Float32, {1, 2}, {0, 0}}});
  suite.refuses_data({"embedding_dense_backward", {g, rows, 3, -1, false}}, "'indices' must be from 0 to 2");
  suite.refuses({"embedding_dense_backward", {g, sample({4}, Int64), 4, -1, false}},
                "'grad_output' has shape");
  suite.refuses({"embedding_dense_backward", {g, rows, -1, -1, false}}, "'num_weights' is -1");

  const Tensor part = tensor_of({1, 2}, {2}, Int32);
  suite.check({"select_backward", {part, Shape{2, 3}, 1, -1}}, {{Int32, {2, 3}, {0, 0, 1, 0, 0, 2}}});
  suite.check({"slice_backward", {part, Shape{5}, 0, 1, 99, 2}}, {{Int32, {5}, {0, 1, 0, 2, 0}}});
  suite.refuses({"select_backward", {part, Shape{2, 3}, 0, 0}}, "must have that of the result, [3]");
  suite.refuses({"select_backward", {part, Shape{2, 3}, 1, 3}}, "'index' is 3");
  suite.refuses({"slice_backward", {part, Shape{5}, 0, 0, 5, 2}}, "must have that of the result, [3]");
}

void check_refusals(Suite& suite) {
  const Tensor x = some({1, 2, 2, 2}, Float32);
  const Tensor wide = some({1, 2, 2, 2}, Float64);
  const Tensor pair = some({2}, Float32);
  const Tensor zeros = tensor_of({0}, {1, 2, 2, 2}, Int64);
  const Shape ones{1, 1};
  const Shape two{2, 2};
  const Value none;
  suite.refuses({"gelu_backward", {zeros, zeros}}, "int64");
  suite.refuses({"gelu_backward", {x, x}, {{"approximate", "erf"}}}, "'approximate'");
  suite.refuses({"_softmax_backward_data", {pair, x, -1, Float32}}, "'grad_output' has shape [2]");
  suite.refuses({"_softmax_backward_data", {x, x, 4, Float32}}, "'dim'");
  suite.refuses({"_log_softmax_backward_data", {x, x, -1, Int64}}, "'input_dtype' is int64");
  suite.refuses({"native_layer_norm_backward", {x, x, two, pair, pair, none, none, all_wanted}},
                "'mean' must have shape [1, 2, 1, 1]");
  suite.refuses({"native_batch_norm_backward", {x, x, none, pair, pair, none, none, true, 0.1, all_wanted}},
                "'save_mean' must be given");
  suite.refuses(
      {"native_batch_norm_backward", {wide, x, none, pair, pair, none, none, false, 0.1, all_wanted}},
      "'grad_out' is float64");
  suite.refuses({"native_batch_norm_backward", {x, x, x, pair, pair, none, none, false, 0.1, all_wanted}},
                "'weight' must have an element for each");
  suite.refuses({"native_group_norm_backward", {x, x, pair, pair, none, 1, 2, 4, 2, all_wanted}},
                "'mean' must have shape [1, 2]");
  suite.refuses({"avg_pool2d_backward", {x, x, two, two, Shape{0, 0}, false, true, none}},
                "that of the result, [1, 2, 1, 1]");
  suite.refuses({"_adaptive_avg_pool2d_backward", {pair, x}}, "'grad_output' must hold images");
  suite.refuses({"reflection_pad2d_backward", {wide, x, Shape{0, 0, 0, 0}}}, "'grad_output' is float64");
  suite.refuses({"upsample_nearest2d_backward", {x, two, Shape{1, 2, 0, 2}}}, "must be positive");
  suite.refuses({"upsample_bilinear2d_backward", {zeros, two, Shape{1, 2, 2, 2}, true}}, "int64");

  const auto unpool = [&](const Tensor& indices) {
    return Call{"max_pool2d_with_indices_backward", {x, x, ones, ones, Shape{0, 0}, ones, false, indices}};
  };
  suite.refuses(unpool(x), "'indices' must be int64");
  for (const double stray : {-1, 4})
    suite.refuses_data(unpool(tensor_of({0, stray}, {1, 2, 2, 2}, Int64)), "'indices' must be from 0 to 3");
  const Tensor pixel = some({1, 1, 1}, Float32);
  suite.refuses({"max_pool2d_with_indices_backward",
                 {pixel, pixel, two, ones, ones, two, false, tensor_of({0}, {1, 1, 1}, Int64)}},
                "a window holds no element");
}

void check_gates(Suite& suite) {
  for (const ScalarType dtype : float_dtypes) {
    const Tensor six = tensor_of({6}, {5}, dtype);
    const Tensor x = tensor_of({-3, -0.75, 0, 1.5, 3}, {5}, dtype);
    const auto check = [&](const Call& call, const Numbers& numbers) {
      suite.check(call, {{dtype, {5}, numbers}}, {.epsilons = 4, .scale = 1});
    };
    Numbers silu = elements(x);
    for (double& n : silu) n = 6 * (1 + n / (1 + std::exp(n))) / (1 + std::exp(-n));
    check({"silu_backward", {six, x}}, silu);
    check({"hardtanh_backward", {six, x, -1, 1.5}}, {0, 6, 6, 0, 0});
    check({"hardsigmoid_backward", {six, x}}, {0, 1, 1, 1, 0});
    check({"hardswish_backward", {six, x}}, {0, 1.5, 3, 6, 6});
  }
  suite.refuses({"hardswish_backward", {sample({2}, Float32), sample({3}, Float32)}},
                "'grad_output' has shape [2]");
}

void cases(Suite& suite) {
  check_gates(suite);
  check_rows(suite,
             {{"threshold_backward", "TTS", Takes::Floats, [](Elements x) { return x.b <= x.c ? 0 : x.a; }}});
  suite.check({"threshold_backward", {tensor_of({5}, {3}), tensor_of({-1, 0, 1}, {3}), 0}},
              {{Float32, {3}, {0, 0, 5}}});
  const Norm::Kind kinds[] = {Norm::Layer, Norm::Batch, Norm::Running, Norm::Group};
  suite.on_every_target([&] {
    for (const ScalarType dtype : float_dtypes) {
      check_activations(suite, dtype);
      check_softmax(suite, {3, 70}, 1, dtype, dtype);
      for (const Norm::Kind kind : kinds) {
        for (const Shape& shape : {Shape{2, 4, 19}, Shape{35, 18, 1}})
          check_norm(suite, {kind, shape}, dtype);
      }
    }
  });
  check_softmax(suite, {3, 5, 2}, 1, Float32, Float32);
  check_softmax(suite, {2, 5}, 1, Float32, Float16);
  check_softmax(suite, {2, 0}, 1, Float32, Float32);
  for (const Norm::Kind kind : kinds) {
    check_norm(suite, {kind, {3, 2, 5}}, Float32, false);
    check_norm(suite, {kind, {0, 2, 5}}, Float32);
    // Long sums, on threads.
    if (suite.device().is_cpu()) check_norm(suite, {kind, {9, 4, 2100}}, Float32);
  }
  for (const ScalarType dtype : {BFloat16, Float32, Float64}) {
    check_adjoints(suite, {2, 3, 5, 7}, dtype);
    check_max_pool(suite, {2, 3, 5, 7}, dtype);
  }
  for (const Shape& shape : {Shape{2, 6, 5}, Shape{0, 2, 6, 5}}) {
    check_adjoints(suite, shape, Float32);
    check_max_pool(suite, shape, Float32);
  }
  check_adjoint(suite, {1, 2, 2}, Float32, "_adaptive_avg_pool2d", {Shape{0, 1}});
  if (suite.device().is_cpu()) {
    check_adjoint(suite, {41, 30, 6, 7}, Float32, "reflection_pad2d", {Shape{1, 0, 0, 1}});
    check_max_pool(suite, {41, 30, 6, 7}, Float32);
  }
  check_scatters(suite);
  check_refusals(suite);
}

const Topic topic("gradients", cases);

}  // namespace
}  // namespace opyard::suite::gradients_topic
