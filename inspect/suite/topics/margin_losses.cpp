#include "inspect/suite/suite.h"

namespace opyard::suite::margin_losses_topic {
namespace {

using enum ScalarType;

void cases(Suite& suite) {
  const Tensor x = tensor_of({0.5, 1, 0, 3}, {4});
  const auto classes = [](const Numbers& numbers, const Shape& shape) {
    return tensor_of(numbers, shape, Int64);
  };
  suite.check({"multi_margin_loss", {x, classes({1}, {}), 2}}, {{Float32, {}, {2.3125}}});
  suite.check({"multi_margin_loss_backward", {tensor_of({4}, {}), x, classes({1}, {}), 1, 1}},
              {{Float32, {4}, {1, -2, 0, 1}}});
  // What follows the first -1 is no label.
  suite.check({"multilabel_margin_loss_forward", {x, classes({3, 0, -1, 1}, {4}), 1}},
              {{Float32, {}, {0.5}}, {Float32, {4}, {1, 0, 0, 1}}});
  suite.check({"multilabel_margin_loss",
               {tensor_of({0.5, 1, 0, 3}, {5000, 4}), classes({3, 0, -1, 1}, {5000, 4}), 2}},
              {{Float32, {}, {2500}}});

  suite.refuses({"multi_margin_loss", {x, classes({1}, {}), 3}}, "'p' must be 1 or 2");
  suite.refuses({"multi_margin_loss", {x, classes({1}, {2})}}, "'target' must have shape [1]");
  suite.refuses({"multi_margin_loss", {sample({2, 0}, Float32), classes({0}, {2})}}, "a class at least");
  suite.refuses({"multilabel_margin_loss", {x, classes({1}, {3})}}, "'target'");
  suite.refuses({"margin_ranking_loss", {x, x, sample({}, Float32)}}, "as many dimensions");
  suite.refuses({"cosine_embedding_loss", {x, x, x}}, "[batch, features]");
  for (const double outside : {-2, 4}) {
    suite.refuses_data({"multi_margin_loss", {x, classes({outside}, {})}}, "one of the 4 classes");
    suite.refuses_data({"multilabel_margin_loss", {x, classes({0, outside}, {4})}}, "one of the 4 classes");
  }
}

const Topic topic("margin_losses", cases);

}  // namespace
}  // namespace opyard::suite::margin_losses_topic
