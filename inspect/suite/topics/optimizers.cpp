#include <cmath>
#include <limits>

#include "inspect/suite/comparison.h"
#include "inspect/suite/placed_call.h"
#include "inspect/suite/suite.h"

namespace opyard::suite::optimizers_topic {
namespace {

using enum ScalarType;
using Tensors = std::vector<Tensor>;

/// Checks what a call leaves in its first tensors.
void check_written(Suite& suite, const Call& call, const std::vector<Expected>& expected) {
  suite.attempt(describe(call), [&] {
    const PlacedCall placed(call, suite.device(), Placement::Dense);
    placed.run();
    compare({placed.tensors().begin(), placed.tensors().begin() + std::ssize(expected)}, expected, {});
  });
}

Call adam_call(const Tensor& param, const Tensor& grad, const Tensors& second_moments) {
  const Tensor zeros = tensor_of({0}, shape_of(param), param.dtype());
  return {
      "_fused_adam_",
      {Tensors{param}, Tensors{grad}, Tensors{zeros}, second_moments, Tensors{}, Tensors{tensor_of({1}, {})}},
      {{"lr", 1.0},
       {"beta1", 0.5},
       {"beta2", 0.75},
       {"weight_decay", 0.0},
       {"eps", 0.0},
       {"amsgrad", false},
       {"maximize", false}}};
}

/// The first step of Adam is the sign of the gradient.
void check_adam(Suite& suite, ScalarType dtype, std::int64_t count) {
  const auto of = [&](const Numbers& numbers) { return tensor_of(numbers, {count}, dtype); };
  check_written(
      suite, adam_call(of({5, 6, 7}), of({2, -4, 8}), {of({0})}),
      {same_as(of({4, 7, 6})), same_as(of({2, -4, 8})), same_as(of({1, -2, 4})), same_as(of({1, 4, 16}))});
}

void optimizer_cases(Suite& suite) {
  suite.on_every_target([&] {
    for (const ScalarType dtype : {Float16, BFloat16, Float32, Float64}) check_adam(suite, dtype, 1101);
  });
  check_adam(suite, Float32, 70001);
  const Tensor x = sample({3}, Float32);
  suite.refuses(adam_call(x, x, {}), "'exp_avg_sqs' needs 1 tensors");
  suite.refuses(adam_call(x, x, {sample({2}, Float32)}), "'exp_avg_sqs'");
  suite.refuses(adam_call(x, sample({3}, Float64), {x}), "'grads' is float64");

  const auto single = [](double number, ScalarType dtype = Float32) {
    return tensor_of({number}, {}, dtype);
  };
  constexpr double infinity = std::numeric_limits<double>::infinity();
  for (const double last : {6.0, infinity, -infinity, std::nan("")}) {
    check_written(suite,
                  {"_amp_foreach_non_finite_check_and_unscale_",
                   {Tensors{tensor_of({2, last}, {2}, Float16)}, single(0), single(0.5)}},
                  {{Float16, {2}, {1, last / 2}}, {Float32, {}, {last == 6 ? 0.0 : 1.0}}});
  }
  // A scale that would overflow stays as it is.
  check_written(suite, {"_amp_update_scale_", {single(0x1p127), single(1, Int32), single(0), 2.0, 0.5, 2}},
                {{Float32, {}, {0x1p127}}, {Int32, {}, {0}}});
}

const Topic optimizer_topic("optimizers", optimizer_cases);

}  // namespace
}  // namespace opyard::suite::optimizers_topic
