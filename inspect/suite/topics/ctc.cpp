#include <cmath>
#include <limits>

#include "inspect/suite/suite.h"

namespace opyard::suite::ctc_topic {
namespace {

using enum ScalarType;

/// Sums every path through the frames of one sample that spells `wanted`. The blank is class 1 of 3.
double loss_by_paths(const Numbers& scores, std::int64_t batch, std::int64_t sample, std::int64_t frames,
                     const Shape& wanted) {
  double total = 0;
  for_each_index(Shape(frames, 3), [&](const Shape& path) {
    Shape spelt;
    double score = 0;
    for (std::int64_t t = 0; t < frames; ++t) {
      score += scores[(t * batch + sample) * 3 + path[t]];
      if (path[t] != 1 && (t == 0 || path[t] != path[t - 1])) spelt.push_back(path[t]);
    }
    if (spelt == wanted) total += std::exp(score);
  });
  return -std::log(total);
}

void cases(Suite& suite) {
  const Tensor x = uniform_tensor({5, 6, 3}, Float64, -3, 0);
  // A repeat, no targets, too few frames, and no frames.
  const std::vector<Shape> words{{0, 0, 2}, {2, 0}, {}, {2, 2}, {}, {0}};
  const Shape frames{5, 3, 4, 2, 0, 0};
  const Shape lengths{3, 2, 0, 2, 0, 1};
  const Tensor targets = tensor_of({0, 0, 2, 2, 0, 2, 2, 0}, {8}, Int32);
  Numbers losses;
  for (std::int64_t i = 0; i < 6; ++i)
    losses.push_back(loss_by_paths(elements(x), 6, i, frames[i], words[i]));
  const Options near{.epsilons = 32, .scale = 1};
  suite.check({"ctc_loss.IntList", {x, targets, frames, lengths, 1, 0}}, {{Float64, {6}, losses}}, near);
  suite.check({"ctc_loss.IntList", {x, targets, frames, lengths, 1, 1, true}},
              {{Float64, {}, {(losses[0] / 3 + losses[1] / 2 + losses[2]) / 6}}}, near);

  // One sample with no batch, whose only path has the probability 1.
  constexpr double never = -std::numeric_limits<double>::infinity();
  const Tensor sure = tensor_of({never, 0}, {3, 2});
  const Tensor one = tensor_of({1}, {1}, Int64);
  suite.check({"ctc_loss.IntList", {sure, one, Shape{3}, Shape{1}, 0, 0}}, {{Float32, {}, {0}}});

  suite.refuses({"ctc_loss.IntList", {sure, one, Shape{4}, Shape{1}}}, "'input_lengths'");
  suite.refuses({"ctc_loss.IntList", {sure, one, Shape{3}, Shape{2}}}, "'target_lengths'");
  suite.refuses({"ctc_loss.IntList", {sure, one, Shape{3}, Shape{-1}}}, "'target_lengths'");
  suite.refuses({"ctc_loss.IntList", {sure, one, Shape{3, 3}, Shape{1}}}, "each hold 1");
  suite.refuses({"ctc_loss.IntList", {sure, one, Shape{3}, Shape{1}, 2}}, "'blank'");
  suite.refuses_data({"ctc_loss.IntList", {sure, tensor_of({2}, {1}, Int64), Shape{3}, Shape{1}}},
                     "one of the 2 classes");
}

const Topic topic("ctc", cases);

}  // namespace
}  // namespace opyard::suite::ctc_topic
