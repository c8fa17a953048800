// The CPU reads large images in several layouts as they lie. Each must give what a contiguous copy does.

#include <functional>

#include <opyard/opyard.h>

#include "harness/catch.h"

namespace opyard {
namespace {

void check_layouts(const Tensor& x, const std::function<Tensor(const Tensor&)>& op) {
  const Tensor expected = op(x);
  const Tensor channels_last = movedim(movedim(x, 1, -1).contiguous(), -1, 1);
  const Tensor transposed = transpose(transpose(x, -1, -2).contiguous(), -1, -2);
  const Tensor sliced = select(stack({x, x}, -1), -1, 1);
  for (const Tensor& other : {channels_last, transposed, sliced})
    CHECK(allclose(op(other), expected, 1e-5, 1e-5));
}

TEST_CASE("resizing and padding give the same in every layout") {
  const std::int64_t size = GENERATE(2, 9, 31);
  check_layouts(randn({2, 19, 23}), [&](const Tensor& x) { return upsample_linear1d(x, {size}, false); });
  check_layouts(randn({2, 19, 23}), [&](const Tensor& x) { return upsample_nearest1d(x, {size}); });
  check_layouts(randn({2, 9, 5, 23}), [&](const Tensor& x) { return upsample_nearest2d(x, {4, size}); });
  check_layouts(randn({2, 9, 4, 5, 23}),
                [&](const Tensor& x) { return upsample_nearest3d(x, {2, 7, size}); });
  check_layouts(randn({2, 9, 8, 23}), [](const Tensor& x) { return reflection_pad2d(x, {2, -9, -5, 1}); });
}

TEST_CASE("the gradients of resizing give the same in every layout") {
  const std::int64_t size = GENERATE(2, 9, 131);
  check_layouts(randn({2, 9, 7, 140}), [&](const Tensor& x) {
    return upsample_bicubic2d_backward(x, {7, 140}, {2, 9, 5, size}, false);
  });
  check_layouts(randn({2, 9, 3, 7, 140}), [&](const Tensor& x) {
    return upsample_trilinear3d_backward(x, {3, 7, 140}, {2, 9, 5, 4, size}, true);
  });
}

TEST_CASE("embedding bags are the same from a table of any strides and size") {
  const std::int64_t rows = GENERATE(7, 2000);
  const Tensor table = randint(-9, 9, {rows, 83}).to(ScalarType::Float32);
  const Tensor indices = randint(0, rows, {60});
  const Tensor expected = sum(index_select(table, 0, indices).view({3, 20, 83}), {1});
  for (const Tensor& weight : {table, table.t().contiguous().t()})
    CHECK(equal(std::get<0>(embedding_bag(weight, indices, arange(0, 60, 20))), expected));
}

}  // namespace
}  // namespace opyard
