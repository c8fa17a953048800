// Attention and its gradients over several blocks of queries and keys, beside the same formula in float64.

#include <cmath>

#include <opyard/kernel/parallel.h>
#include <opyard/opyard.h>

#include "harness/catch.h"
#include "kernels/samples.h"

namespace opyard::attention_test {
namespace {

using enum ScalarType;

struct AttentionCase {
  std::int64_t queries;
  std::int64_t keys;
  std::int64_t heads = 1;
  std::int64_t key_heads = heads;
  std::int64_t value_heads = key_heads;
  bool is_causal = false;
  Tensor mask = {};
};

/// The result, and the gradients of the query, the key and the value.
std::vector<Tensor> plain_attention(const AttentionCase& problem, const std::vector<Tensor>& inputs,
                                    const Tensor& of_out) {
  std::vector<Tensor> leaves;
  leaves.reserve(inputs.size());
  for (const Tensor& input : inputs) leaves.push_back(input.detach().to(Float64).clone().requires_grad_());
  const auto shared = [&](const Tensor& x) { return repeat_interleave(x, problem.heads / x.size(1), 1); };
  Tensor scores = matmul(leaves[0], shared(leaves[1]).transpose(2, 3)) / std::sqrt(inputs[0].size(3));
  if (problem.mask.defined()) scores = scores + problem.mask;
  if (problem.is_causal) scores = scores + triu(full({problem.queries, problem.keys}, -INFINITY), 1);
  const Tensor out = matmul(_safe_softmax(scores, -1), shared(leaves[2]));
  std::vector<Tensor> results = grad({out}, leaves, {of_out.to(Float64)});
  results.insert(results.begin(), out.detach());
  return results;
}

void check_attention(const AttentionCase& problem, ScalarType dtype, double tolerance) {
  CAPTURE(problem.queries, problem.keys, problem.heads, problem.is_causal, dtype);
  const auto drawn = [&](std::int64_t heads, std::int64_t length, std::int64_t features) {
    return randn({1, length, heads, features}).to(dtype).transpose(1, 2).requires_grad_();
  };
  const std::vector<Tensor> inputs{drawn(problem.heads, problem.queries, 35),
                                   drawn(problem.key_heads, problem.keys, 35),
                                   drawn(problem.value_heads, problem.keys, 33)};
  const Tensor of_out = drawn(problem.heads, problem.queries, 33).detach();
  const std::vector<Tensor> expected = plain_attention(problem, inputs, of_out);
  on_every_target([&] {
    const Tensor out = scaled_dot_product_attention(inputs[0], inputs[1], inputs[2], problem.mask, 0,
                                                    problem.is_causal, {}, true);
    std::vector<Tensor> found = grad({out}, inputs, {of_out});
    found.insert(found.begin(), out.detach());
    for (std::size_t i = 0; i < found.size(); ++i) {
      CAPTURE(i);
      CHECK(allclose(found[i].to(Float64), expected[i], tolerance, tolerance));
    }
  });
}

TEST_CASE("attention and its gradients follow the formula across blocks") {
  manual_seed(1);
  // Some queries see no key, some none in the first block, and in some blocks nothing is hidden.
  const Tensor ragged = zeros({70, 140});
  ragged[3].fill_(-INFINITY);
  slice(ragged[5], 0, 0, 100).fill_(-INFINITY);
  ragged[6].normal_();
  const AttentionCase problems[] = {
      {.queries = 70, .keys = 140, .mask = ragged},
      {.queries = 19, .keys = 270, .mask = arange(270).to(Float32) / 16},
      {.queries = 17, .keys = 9, .heads = 2, .mask = randn({2, 17, 1})},
      {.queries = 150, .keys = 131, .is_causal = true},
      {.queries = 9, .keys = 20, .heads = 6, .key_heads = 2, .value_heads = 3, .is_causal = true},
      {.queries = 1, .keys = 75, .heads = 6, .key_heads = 2, .mask = randn({6, 1, 75})},
      {.queries = 1, .keys = 5, .heads = 4, .key_heads = 1, .is_causal = true},
      {.queries = 5, .keys = 41, .heads = 2, .key_heads = 1}};
  for (const AttentionCase& problem : problems) {
    check_attention(problem, Float64, 1e-12);
    check_attention(problem, Float32, 2e-5);
    check_attention(problem, Float16, 1e-3);
    check_attention(problem, BFloat16, 8e-3);
  }
  set_num_threads(1);
  check_attention({.queries = 270, .keys = 20, .heads = 4}, Float32, 2e-5);
}

TEST_CASE("attention has gradients of its mask, through its logarithms, and of its gradients") {
  manual_seed(2);
  std::vector<Tensor> leaves;
  for (const Shape& shape : {Shape{1, 2, 9, 4}, Shape{1, 1, 5, 4}, Shape{1, 1, 5, 4}, Shape{9, 5}})
    leaves.push_back(randn(shape, {.dtype = Float64}).requires_grad_());
  const std::vector<Tensor> inputs(leaves.begin(), leaves.end() - 1);
  const auto [out, logarithms] =
      _scaled_dot_product_flash_attention_for_cpu(leaves[0], leaves[1], leaves[2], 0, false, leaves[3]);
  const Tensor scores = matmul(leaves[0], leaves[1].transpose(2, 3)) / 2 + leaves[3];
  const auto gradients = [&](const Tensor& result, const Tensor& logs) {
    const Tensor loss = (result * result).sum();
    std::vector<Tensor> all = grad({loss + (logs * logs).sum()}, leaves, {}, {.retain_graph = true});
    const Tensor slope = grad({loss}, inputs, {}, {.create_graph = true})[0];
    for (const Tensor& second : grad({(slope * slope).sum()}, leaves)) all.push_back(second);
    return all;
  };
  const std::vector<Tensor> found = gradients(out, logarithms);
  const std::vector<Tensor> expected =
      gradients(matmul(softmax(scores, -1), leaves[2]), logsumexp(scores, {-1}));
  for (std::size_t i = 0; i < found.size(); ++i) CHECK(allclose(found[i], expected[i], 1e-10, 1e-10));
}

TEST_CASE("in a block of queries, NaN stays with the queries that see it") {
  on_every_target([] {
    const Tensor query = ones({20, 4});
    const Tensor key = ones({150, 4});
    const Tensor value = ones({150, 1});
    const auto spoiled = [&](bool is_causal) {
      return isnan(scaled_dot_product_attention(query, key, value, {}, 0, is_causal))
          .sum()
          .item<std::int64_t>();
    };
    query[2].fill_(NAN);
    query[3].fill_(INFINITY);
    CHECK(spoiled(false) == 2);
    key[15].fill_(NAN);
    CHECK(spoiled(true) == 7);
    CHECK(spoiled(false) == 20);
  });
}

}  // namespace
}  // namespace opyard::attention_test
