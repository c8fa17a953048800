#include <opyard/opyard.h>

#include "harness/catch.h"
#include "kernels/samples.h"

namespace opyard {
namespace {

using enum ScalarType;

/// Each shape of up to `max_ndim` dimensions with `numel` elements.
std::vector<Shape> shapes_holding(std::int64_t numel, int max_ndim) {
  std::vector<Shape> shapes(numel == 1 ? 1 : 0);
  for (std::int64_t size = 1; size <= numel && max_ndim > 0; ++size) {
    if (numel % size != 0) continue;
    for (Shape& shape : shapes_holding(numel / size, max_ndim - 1)) {
      shape.push_back(size);
      shapes.push_back(shape);
    }
  }
  return shapes;
}

TEST_CASE("a view shares the storage and links to the base") {
  const Tensor base = tensor_of({0, 1, 2, 3, 4, 5}, {6});
  const Tensor matrix = view(base, {2, -1});
  const Tensor transposed = t(matrix);
  CHECK(shape_of(matrix) == Shape{2, 3});
  CHECK(strides_of(transposed) == Shape{1, 3});
  CHECK(transposed.base().is_same(base));
  base.data<float>()[1] = 9;
  check_elements(transposed, {0, 3, 9, 4, 2, 5});
  CHECK(t(base).shares_storage_with(base));
  CHECK(shape_of(t(ones({}))).empty());
}

TEST_CASE("view succeeds exactly when some strides fit, and reshape copies otherwise") {
  Numbers offsets(200);
  for (std::size_t i = 0; i < offsets.size(); ++i) offsets[i] = static_cast<double>(i);
  const Tensor storage = tensor_of(offsets, {200});
  const Shape layouts[] = {{12, 4, 1}, {24, 8, 2}, {1, 2, 6}, {20, 4, 1},
                           {15, 5, 1}, {0, 4, 1},  {3, 1, 0}, {0, 0, 0}};
  for (const Shape& strides : layouts) {
    const Tensor input = make_view(storage, {2, 3, 4}, strides, 5);
    const Numbers wanted = elements(input);
    for (const Shape& shape : shapes_holding(24, 4)) {
      CAPTURE(strides, shape);
      // The only strides that could fit are the steps from the first element along each dimension.
      Shape steps = strides_of(make_tensor(shape));
      for (std::int64_t& step : steps)
        step = step < 24 ? static_cast<std::int64_t>(wanted[step] - wanted[0]) : 0;
      const bool fits = elements(make_view(storage, shape, steps, 5)) == wanted;

      const Tensor reshaped = reshape(input, shape);
      REQUIRE(shape_of(reshaped) == shape);
      check_elements(reshaped, wanted);
      CHECK(reshaped.shares_storage_with(input) == fits);
      if (!fits) CHECK_ERROR(ArgumentError, view(input, shape), "aten::view", "aten::reshape");
    }
  }
}

TEST_CASE("view errors say what is wrong with the size") {
  const Tensor x = ones({2, 3});
  CHECK(shape_of(view(ones({0, 3}), {3, -1, 7})) == Shape{3, 0, 7});
  CHECK_ERROR(ArgumentError, view(x, {4, -1}), "aten::view", "'size' is [4, -1]", "6 elements");
  CHECK_ERROR(ArgumentError, view(x, {-1, -1}), "a single -1");
  CHECK_ERROR(ArgumentError, view(x, {-2, -3}), "negative");
  CHECK_ERROR(ArgumentError, view(x, {1LL << 62, 4}), "overflows");
  CHECK_ERROR(ArgumentError, view(ones({0}), {0, 1LL << 62, 4}), "overflows");
  CHECK_ERROR(ArgumentError, view(ones({1}), Shape(65, 1)), "65 dimensions", "64");
  CHECK_ERROR(ArgumentError, reshape(ones({0, 3}), {0, -1}), "aten::reshape", "'shape'", "undecided");
  CHECK_ERROR(ArgumentError, t(ones({1, 2, 3})), "aten::t", "'self'", "[1, 2, 3]");
}

TEST_CASE("clone copies into the memory format that is asked for") {
  for (const ScalarType dtype : all_dtypes) {
    const Tensor input = sample({2, 3, 4, 5}, dtype, Arrangement::ColumnMajor);
    const std::pair<MemoryFormat, Shape> formats[] = {{MemoryFormat::Preserve, {1, 2, 6, 24}},
                                                      {MemoryFormat::Contiguous, {60, 20, 5, 1}},
                                                      {MemoryFormat::ChannelsLast, {60, 1, 15, 3}}};
    for (const auto& format : formats) {
      const Tensor copy = clone(input, format.first);
      CHECK(strides_of(copy) == format.second);
      CHECK_FALSE(copy.shares_storage_with(input));
      check_elements(copy, elements(input));
    }
  }
  const Tensor large = sample({301, 333}, Int16, Arrangement::ColumnMajor);
  check_elements(clone(large, MemoryFormat::Contiguous), elements(large));
  CHECK_ERROR(ArgumentError, clone(large, MemoryFormat::ChannelsLast3d), "aten::clone", "needs 5 dimensions");
}

}  // namespace
}  // namespace opyard
