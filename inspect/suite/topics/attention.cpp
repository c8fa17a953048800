#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "inspect/suite/suite.h"

namespace opyard::suite::attention_topic {
namespace {

using enum ScalarType;

constexpr const char* attention = "scaled_dot_product_attention";
constexpr const char* fused = "_scaled_dot_product_flash_attention_for_cpu";
constexpr double infinity = std::numeric_limits<double>::infinity();

struct Problem {
  std::int64_t queries;
  std::int64_t keys;
  ScalarType dtype = Float32;
  std::int64_t batch = 2;
  std::int64_t heads = 2;
  std::int64_t key_batch = batch;
  std::int64_t key_heads = heads;
  std::int64_t features = 19;
  Tensor mask = {};
  bool is_causal = false;
  double scale = 0;  ///< 0 for the default.
};

struct Inputs {
  Tensor query;
  Tensor key;
  Tensor value;
};

constexpr std::int64_t value_features = 5;

/// What the mask and causality add to each score.
Numbers biases_of(const Problem& p) {
  const Shape shape{p.batch, p.heads, p.queries, p.keys};
  Numbers biases = p.mask.defined() ? elements(p.mask, shape) : Numbers(count_of(shape));
  const bool is_bool = p.mask.defined() && p.mask.dtype() == Bool;
  for (std::int64_t i = 0; i < std::ssize(biases); ++i) {
    if (is_bool) biases[i] = biases[i] != 0 ? 0 : -infinity;
    if (p.is_causal && i % p.keys > i / p.keys % p.queries) biases[i] = -infinity;
  }
  return biases;
}

/// The output, and the logarithms of the denominators.
std::vector<Expected> reference(const Problem& p, const Inputs& inputs) {
  const Numbers query = elements(inputs.query);
  const Numbers key = elements(inputs.key);
  const Numbers value = elements(inputs.value);
  const Numbers biases = biases_of(p);
  const double scale = p.scale != 0 ? p.scale : 1 / std::sqrt(p.features);
  const std::int64_t rows = p.batch * p.heads * p.queries;
  Numbers out(rows * value_features);
  Numbers logarithms(rows);
  for (std::int64_t row = 0; row < rows; ++row) {
    const std::int64_t head = row / p.queries;
    const std::int64_t first =
        (head / p.heads % p.key_batch * p.key_heads + head % p.heads * p.key_heads / p.heads) * p.keys;
    Numbers weights(p.keys);
    double total = 0;
    for (std::int64_t j = 0; j < p.keys; ++j) {
      const double* const q = query.data() + row * p.features;
      const double score = std::inner_product(q, q + p.features, key.data() + (first + j) * p.features, 0.0);
      total += weights[j] = std::exp(scale * score + biases[row * p.keys + j]);
    }
    if (total == 0) continue;
    logarithms[row] = std::log(total);
    for (std::int64_t i = 0; i < p.keys * value_features; ++i) {
      out[row * value_features + i % value_features] +=
          weights[i / value_features] / total * value[first * value_features + i];
    }
  }
  return {{p.dtype, {p.batch, p.heads, p.queries, value_features}, out},
          {p.dtype == Float64 ? Float64 : Float32, {p.batch, p.heads, p.queries}, logarithms}};
}

void check_problem(Suite& suite, const Problem& p) {
  const Inputs inputs{uniform_tensor({p.batch, p.heads, p.queries, p.features}, p.dtype, -1, 1),
                      uniform_tensor({p.key_batch, p.key_heads, p.keys, p.features}, p.dtype, -1, 1, 2),
                      uniform_tensor({p.key_batch, p.key_heads, p.keys, value_features}, p.dtype, -1, 1, 3)};
  const std::vector<Expected> expected = reference(p, inputs);
  const Options options{.epsilons = p.dtype == Float32 || p.dtype == Float64 ? 16.0 : 4.0, .scale = 1};
  Call call{fused, {inputs.query, inputs.key, inputs.value}, {{"is_causal", p.is_causal}}};
  if (p.mask.defined()) call.keywords.emplace_back("attn_mask", p.mask);
  if (p.scale != 0) call.keywords.emplace_back("scale", p.scale);
  if (p.key_batch == p.batch && (!p.mask.defined() || p.mask.dtype() != Bool))
    suite.check(call, expected, options);

  call.overload = attention;
  call.keywords.emplace_back("enable_gqa", p.key_heads > 1 && p.key_heads < p.heads);
  suite.check(call, {expected[0]}, options);
}

/// Equal scores give the mean of the values, however large they are.
void check_extremes(Suite& suite) {
  const Tensor value = tensor_of({1, 3}, {40, 1});
  const auto check = [&](double query, double result) {
    suite.check({attention, {tensor_of({query}, {1, 1}), tensor_of({1}, {40, 1}), value}},
                {{Float32, {1, 1}, {result}}}, {.epsilons = 8});
  };
  check(1e30, 2);
  check(-1e30, 2);
  check(-infinity, 0);
  check(infinity, std::nan(""));
  check(std::nan(""), std::nan(""));
}

/// With one key, each query keeps all of its weight or none.
void check_dropout(Suite& suite) {
  const Tensor one = tensor_of({1}, {1, 1});
  const Numbers out =
      elements(suite.run({attention, {tensor_of({1}, {4000, 1}), one, one}, {{"dropout_p", 0.75}}})[0]);
  const auto kept = std::ranges::count(out, 4);
  suite.expect(kept + std::ranges::count(out, 0) == 4000, "dropout scales the weights that it keeps");
  suite.expect(kept > 800 && kept < 1200, "dropout keeps about a quarter of the weights");
}

void check_refusals(Suite& suite) {
  const auto of = [](const Shape& shape, ScalarType dtype = Float32) { return sample(shape, dtype); };
  const Tensor x = of({1, 4, 3, 2});
  const Tensor integers = of({3, 2}, Int64);
  const Tensor three_heads = of({1, 3, 3, 2});
  suite.refuses({attention, {x, x, of({3, 2}, Float64)}}, "'value' is float64");
  suite.refuses({attention, {integers, integers, integers}}, "must be float16");
  suite.refuses({attention, {of({2}), x, x}}, "at least 2 dimensions");
  suite.refuses({attention, {x, of({3, 3}), x}}, "the same last size");
  suite.refuses({attention, {x, x, of({2, 2})}}, "a row for each row of 'key'");
  suite.refuses({attention, {x, three_heads, x}}, "must broadcast");
  suite.refuses({attention, {x, three_heads, x}, {{"enable_gqa", true}}}, "must divide");
  suite.refuses({attention, {x, x, x, of({3, 2})}}, "'attn_mask' has shape [3, 2]");
  suite.refuses({attention, {x, x, x, of({3, 3}, Int64)}}, "'attn_mask' is int64");
  suite.refuses({attention, {x, x, x, of({3, 3})}, {{"is_causal", true}}}, "must not both be given");
  suite.refuses({attention, {x, x, x}, {{"dropout_p", 1.5}}}, "'dropout_p' is 1.5");
  suite.refuses({fused, {x, x, of({3, 2})}}, "need 4 dimensions");
  suite.refuses({fused, {x, x, x, 0.5}}, "'dropout_p' is 0.5");
  suite.refuses({fused, {x, x, x}, {{"attn_mask", of({3, 3}, Bool)}}}, "not bool");
}

void check_layers(Suite& suite) {
  // The results are PyTorch's, to six places.
  const Options close{.epsilons = 16, .scale = 4};
  const Tensor x = tensor_of({0.5, -1, 2, 0.25, 1}, {2, 2, 4});
  const Tensor weight = tensor_of({0.5, -0.25, 1, 0, -0.5, 0.75, 0.25}, {12, 4});
  const Tensor bias = tensor_of({0.1, -0.2, 0.3}, {12});
  const Tensor matrix = tensor_of({1, -0.5, 0.25}, {4, 4});
  const Tensor row = tensor_of({0.5, 1, -1, 2}, {4});
  const Tensor mask = tensor_of({0, 0, 0, 1}, {2, 2}, Bool);
  const auto with_heads = [&](std::int64_t heads, std::int64_t mask_type) -> Call {
    return {"_native_multi_head_attention",
            {x, x, x, 4, heads, weight, bias, matrix, row, mask, true, true, mask_type}};
  };
  suite.check(with_heads(2, 1),
              {{Float32,
                {2, 2, 4},
                {2.851091, 0.394021, -1.433242, 4.351091, 3.663525, -0.553120, -1.266120, 5.163525, 0.015625,
                 2.071875, 0.193750, 1.515625, 0.015625, 2.071875, 0.193750, 1.515625}},
               {Float32, {2, 2, 2}, {0.354441, 0.645559, 0.424389, 0.575611, 1, 0, 1, 0}}},
              close);
  suite.refuses(with_heads(3, 1), "'num_head' is 3");
  suite.refuses(with_heads(2, 2), "'mask' must have shape [2, 2, 2, 2]");
  suite.refuses(with_heads(2, 3), "'mask_type'");
  const auto check_layer = [&](bool is_gelu_with_norm_first, const Numbers& numbers) {
    suite.check({"_transformer_encoder_layer_fwd",
                 {x,
                  4,
                  2,
                  weight,
                  bias,
                  matrix,
                  row,
                  is_gelu_with_norm_first,
                  is_gelu_with_norm_first,
                  1e-5,
                  row,
                  row,
                  row,
                  row,
                  matrix,
                  row,
                  matrix,
                  row,
                  mask,
                  1}},
                {{Float32, {2, 2, 4}, numbers}}, close);
  };
  // NOLINTNEXTLINE(modernize-use-std-numbers): only by chance near 1 / pi.
  check_layer(false, {0.845416, -0.318141, -0.422448, 4.409720, 0.837975, -0.302172, -0.404441, 4.443563,
                      0.453004, 1.966573, 0.593053, 3.440943, 0.801064, 0.011458, -0.056201, 4.660426});
  check_layer(true, {17.857064, -8.829178, 3.509379, 20.607064, 21.915447, -8.882542, 0.993955, 25.915447,
                     2.293035, 5.124205, 0.265265, 4.043035, 11.816345, -1.680591, 3.971375, 13.316345});

  const Tensor query = tensor_of({0.5, -1, 2, 0.25, 1}, {1, 2, 2, 2});
  const Tensor key = tensor_of({1, -0.5, 0.25}, {1, 1, 2, 2});
  const Tensor value = tensor_of({0.5, 1, -1, 2}, {1, 1, 2, 2});
  const std::vector<Tensor> saved =
      suite.run({"_scaled_dot_product_flash_attention_for_cpu", {query, key, value, 0.0, true}});
  suite.check({"_scaled_dot_product_flash_attention_for_cpu_backward",
               {query, query, key, value, saved[0], saved[1], 0.0, true}},
              {{Float32, {1, 2, 2, 2}, {0, 0, 0.312501, -0.625001, 0, 0, -0.114239, 0.228479}},
               {Float32, {1, 1, 2, 2}, {0.985654, -0.200471, -0.985654, 0.200471}},
               {Float32, {1, 1, 2, 2}, {2.812133, -0.195973, -0.312133, 1.945973}}},
              close);
  suite.check({"_safe_softmax", {tensor_of({-infinity, 3}, {2, 2}), 0}},
              {{Float32, {2, 2}, {0, 0.5, 0, 0.5}}});
}

void cases(Suite& suite) {
  check_layers(suite);
  for (const ScalarType dtype : {Float16, BFloat16, Float32, Float64}) {
    check_problem(suite, {.queries = 3, .keys = 21, .dtype = dtype, .scale = -0.3});
    check_problem(
        suite,
        {.queries = 3, .keys = 21, .dtype = dtype, .mask = uniform_tensor({2, 1, 3, 21}, dtype, -2, 2)});
    check_problem(suite,
                  {.queries = 3, .keys = 21, .dtype = dtype, .mask = uniform_tensor({21}, Float32, -2, 2)});
  }
  suite.on_every_target([&] {
    check_problem(suite, {.queries = 7, .keys = 37, .batch = 1, .mask = tensor_of({1, 0, 0}, {7, 37}, Bool)});
    check_extremes(suite);
  });
  // The second query sees no key.
  check_problem(suite, {.queries = 2, .keys = 20, .mask = tensor_of({0, -infinity}, {2, 1})});
  check_problem(suite, {.queries = 5, .keys = 3, .is_causal = true});
  check_problem(suite, {.queries = 3, .keys = 5, .key_batch = 1, .key_heads = 1, .is_causal = true});
  check_problem(suite, {.queries = 3, .keys = 5, .heads = 6, .key_heads = 2});
  check_problem(suite, {.queries = 3, .keys = 5, .heads = 6, .key_batch = 1, .key_heads = 2});
  check_problem(suite, {.queries = 3, .keys = 0});
  check_problem(suite, {.queries = 0, .keys = 3});
  check_problem(suite, {.queries = 3, .keys = 5, .features = 0, .scale = 1});
  // Several blocks of queries, on threads.
  check_problem(
      suite, {.queries = 131, .keys = 259, .batch = 1, .mask = uniform_tensor({131, 259}, Float32, -2, 2)});
  check_problem(suite, {.queries = 131, .keys = 103, .batch = 1, .is_causal = true});
  check_dropout(suite);
  check_refusals(suite);
}

const Topic topic("attention", cases);

}  // namespace
}  // namespace opyard::suite::attention_topic
