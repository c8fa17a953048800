#include <cmath>
#include <limits>
#include <numbers>

#include "inspect/suite/suite.h"

namespace opyard::suite::elementwise_losses_topic {
namespace {

using enum ScalarType;

void check_huber(Suite& suite, ScalarType dtype) {
  const Tensor x = tensor_of({-4, -1, 0, 0.5, 3, 1}, {2, 3}, dtype);
  const Tensor zeros = tensor_of({0}, {3}, dtype);
  const Tensor six = tensor_of({6}, {}, dtype);
  const Options near{.epsilons = 2};
  suite.check({"huber_loss", {x, zeros, 0, 2.0}}, {{dtype, {2, 3}, {6, 0.5, 0, 0.125, 4, 0.5}}});
  suite.check({"smooth_l1_loss", {zeros, x, 2, 2.0}}, {{dtype, {}, {5.5625}}});
  suite.check({"smooth_l1_loss", {x, zeros, 0, 0.0}}, {{dtype, {2, 3}, {4, 1, 0, 0.5, 3, 1}}});
  suite.check({"huber_loss", {x, zeros, 2, 1e300}}, {{dtype, {}, {13.625}}});
  // A mean is over all six losses, whichever tensor was broadcast.
  suite.check({"huber_loss_backward", {six, zeros, x, 1, 2.0}}, {{dtype, {2, 3}, {2, 1, 0, -0.5, -2, -1}}},
              near);
  suite.check({"smooth_l1_loss_backward", {six, x, zeros, 2, 0.0}}, {{dtype, {2, 3}, {-6, -6, 0, 6, 6, 6}}});
}

void cases(Suite& suite) {
  suite.on_every_target([&] {
    for (const ScalarType dtype : {Float16, Float32, Float64}) check_huber(suite, dtype);
  });
  // The sum of these is far beyond float16.
  const Tensor many = tensor_of({3}, {70001}, Float16);
  suite.check({"smooth_l1_loss", {many, tensor_of({0}, {}, Float16)}}, {{Float16, {}, {2.5}}});

  const Value none;
  const Options near{.epsilons = 4};
  const Tensor ends = tensor_of({0, 1, 0, 1}, {4});
  const Tensor labels = tensor_of({0, 0, 1, 1}, {4});
  const Tensor huge = tensor_of({-1e4, 1e4, -1e4, 1e4}, {4});
  suite.check({"binary_cross_entropy", {ends, labels, none, 0}}, {{Float32, {4}, {0, 100, 100, 0}}});
  suite.check({"binary_cross_entropy_with_logits", {huge, labels, none, none, 0}},
              {{Float32, {4}, {0, 1e4, 1e4, 0}}});
  suite.check({"soft_margin_loss", {huge, labels, 0}},
              {{Float32, {4}, {std::numbers::ln2, std::numbers::ln2, 1e4, 0}}}, near);
  suite.check({"soft_margin_loss_backward", {tensor_of({1}, {}), huge, labels, 2}},
              {{Float32, {4}, {0, 0, -1, 0}}});
  suite.check({"kl_div", {huge, labels, 0}}, {{Float32, {4}, {0, 0, 1e4, -1e4}}});

  suite.refuses({"huber_loss", {ends, ends, 1, 0.0}}, "'delta'");
  suite.refuses({"smooth_l1_loss", {ends, ends, 1, -1.0}}, "'beta'");
  suite.refuses({"smooth_l1_loss", {ends, sample({3}, Float32)}}, "'target' has shape [3]");
  suite.refuses({"huber_loss_backward", {ends, ends, ends, 1, 1.0}}, "'grad_output'");
  suite.refuses({"binary_cross_entropy", {ends, ends, sample({2, 4}, Float32)}}, "'weight'");
  for (const double bad : {-0.5, 1.5, std::numeric_limits<double>::quiet_NaN()}) {
    suite.refuses_data({"binary_cross_entropy", {tensor_of({0, bad}, {4}), ends}},
                       "'self' must be from 0 to 1");
    suite.refuses_data({"binary_cross_entropy", {ends, tensor_of({0, bad}, {4})}},
                       "'target' must be from 0 to 1");
  }
}

const Topic topic("elementwise_losses", cases);

}  // namespace
}  // namespace opyard::suite::elementwise_losses_topic
