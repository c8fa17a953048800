#include <cmath>
#include <limits>

#include "inspect/suite/suite.h"

namespace opyard::suite::grid_sampling_topic {
namespace {

using enum ScalarType;

constexpr std::int64_t linear = 0;
constexpr std::int64_t nearest = 1;
constexpr std::int64_t cubic = 2;

void edges(Suite& suite) {
  const double infinity = std::numeric_limits<double>::infinity();
  const Tensor row = tensor_of({1, 2, 3, 4, 5}, {1, 1, 1, 5});
  const Tensor far = tensor_of({1.25, 0, -1.5, 0, 5.5, 0, std::nan(""), 0, infinity, 0}, {1, 1, 5, 2});
  const auto check = [&](std::int64_t mode, std::int64_t padding, const Numbers& values) {
    suite.check({"grid_sampler_2d", {row, far, mode, padding, true}}, {{Float32, {1, 1, 1, 5}, values}});
  };
  check(linear, 0, {2.5, 0, 0, 0, 0});
  check(linear, 1, {5, 1, 5, 1, 5});
  check(linear, 2, {4.5, 2, 4, 1, 1});
  check(nearest, 2, {5, 2, 4, 1, 1});
  check(cubic, 1, {5.09375, 1, 5, 1, 5});
  // An infinite pixel does not reach into a padding of zeros.
  suite.check({"grid_sampler_2d",
               {tensor_of({infinity, 1}, {1, 1, 1, 2}), tensor_of({-9, 0}, {1, 1, 1, 2}), linear, 0, true}},
              {{Float32, {1, 1, 1, 1}, {0}}});

  suite.refuses({"grid_sampler_2d", {row, far, 3, 0, true}}, "'interpolation_mode'");
  suite.refuses({"grid_sampler_2d", {row, far, 0, -1, true}}, "'padding_mode'");
  suite.refuses({"grid_sampler_2d", {row, sample({1, 1, 1, 2}, Float64), 0, 0, true}}, "'grid'");
  suite.refuses({"grid_sampler_2d", {row, sample({2, 1, 1, 2}, Float32), 0, 0, true}}, "'grid'");
  suite.refuses({"grid_sampler", {sample({1, 1, 0, 2}, Float32), far, 0, 0, true}}, "not empty");
  suite.refuses({"affine_grid_generator", {sample({1, 2, 2}, Float32), Shape{1, 1, 2, 2}, true}}, "'theta'");
}

/// A grid that turns the images over, in many blocks of points with some left over.
void large_calls(Suite& suite) {
  for (const ScalarType dtype : {Float32, Float64}) {
    const Tensor x = sample({2, 7, 33, 65}, dtype);
    const Tensor theta = tensor_of({-1, 0, 0, 0, 1, 0}, {2, 2, 3}, dtype);
    const Expected flipped = picked(x, shape_of(x), [](Shape at) {
      at[3] = 64 - at[3];
      return at;
    });
    const Tensor grid = suite.run({"affine_grid_generator", {theta, shape_of(x), true}})[0];
    for (const std::int64_t mode : {linear, nearest, cubic}) {
      suite.check({"grid_sampler_2d", {x, grid, mode, 0, true}}, {flipped}, {.needs_strides = true});
      suite.check({"grid_sampler_2d_backward", {x, x, grid, mode, 0, true, std::vector<bool>{true, true}}},
                  {flipped, {dtype, shape_of(grid)}}, {.needs_strides = true});
    }
  }
}

void cases(Suite& suite) {
  suite.on_every_target([&] {
    edges(suite);
    large_calls(suite);
  });
}

const Topic topic("grid_sampling", cases);

}  // namespace
}  // namespace opyard::suite::grid_sampling_topic
