#pragma once

// The cases that take gradients, for every system. Before it includes them, a system's program names its
// namespace `ops` and its guard `NoGrad`, and defines `clear_grad(tensor)` and `squareplus(tensor)`.

#include <cmath>
#include <vector>

#include "benchmarks/timing.h"

namespace bench {

/// 100 operators on four elements, a sum, and the way back.
inline void chain(benchmark::State& state) {
  const ops::Tensor x = ops::ones({4}).requires_grad_();
  const ops::Tensor weight = ops::full({4}, 0.5).requires_grad_();
  const ops::Tensor bias = ops::full({4}, 0.25).requires_grad_();
  for ([[maybe_unused]] auto iteration : state) {
    for (const ops::Tensor* leaf : {&x, &weight, &bias}) clear_grad(*leaf);
    ops::Tensor y = x;
    for (int i = 0; i < 25; ++i) y = ops::relu(ops::tanh(y * weight + bias));
    y.sum().backward();
  }
  // The chain has converged on y = tanh(y / 2 + 1 / 4), whose slope by the bias is this.
  require(state, std::abs(bias.grad()[0].item<double>() - 1.3587) < 0.01, "the gradient is wrong");
}
BENCHMARK(chain);

/// Each of the case's threads runs a chain of its own, in a process that has a plugin's operator.
inline void chain_throughput(benchmark::State& state) {
  squareplus(ops::ones({1}));
  count_iterations(state, [&] { chain(state); });
}
BENCHMARK(chain_throughput)->Name("chain_one_thread")->UseRealTime();
BENCHMARK(chain_throughput)->Name("chain_two_threads")->UseRealTime()->Threads(2);

/// The network of examples/training/, on one batch: forward, backward and the update.
inline void training(benchmark::State& state) {
  const ops::Tensor images = ops::randn({32, 1, 16, 16});
  const ops::Tensor classes = ops::arange(32).remainder(4);
  const ops::Tensor mean = ops::zeros({8});
  const ops::Tensor variance = ops::ones({8});
  const std::vector<ops::Tensor> p = {ops::randn({8, 1, 3, 3}) / 3,
                                      ops::ones({8}),
                                      ops::zeros({8}),
                                      ops::randn({16, 8, 3, 3}) / 8,
                                      ops::zeros({16}),
                                      ops::randn({4, 256}) / 16,
                                      ops::zeros({4})};
  for (const ops::Tensor& parameter : p) parameter.requires_grad_();
  const auto step = [&] {
    ops::Tensor x = ops::conv2d(images, p[0], {}, {1, 1}, {1, 1});
    x = ops::max_pool2d(ops::relu(ops::batch_norm(x, p[1], p[2], mean, variance, true, 0.1, 1e-5, false)),
                        {2, 2});
    x = squareplus(ops::conv2d(x, p[3], p[4], {1, 1}, {1, 1}));
    ops::Tensor loss =
        ops::cross_entropy_loss(ops::linear(ops::avg_pool2d(x, {2, 2}).flatten(1), p[5], p[6]), classes);
    loss.backward();
    const NoGrad no_grad;
    for (const ops::Tensor& parameter : p) {
      parameter.sub_(parameter.grad(), 0.002);
      clear_grad(parameter);
    }
    return loss;
  };
  const auto first = step().item<double>();
  time_results(state, step);
  require(state, step().item<double>() < first, "the loss did not fall");
}
BENCHMARK(training)->UseRealTime();

}  // namespace bench
