#include <omp.h>

#include <cmath>
#include <limits>

#include <opyard/opyard.h>

#include "kernels/samples.h"
#include "support/catch.h"

namespace opyard {
namespace {

using enum ScalarType;

constexpr double inf = std::numeric_limits<double>::infinity();

/// Checks the sum over the dimensions whose bits are set in `mask`.
void check_sum(const Tensor& input, unsigned mask) {
  Shape dims;
  Shape kept = shape_of(input);
  for (std::int64_t dim = 0; dim < input.dim(); ++dim) {
    if (((mask >> dim) & 1U) == 0) continue;
    dims.push_back(dim);
    kept[dim] = 1;
  }
  CAPTURE(to_string(input.dtype()), shape_of(input), strides_of(input), dims);
  const Tensor result = sum(input, dims, true);
  REQUIRE(shape_of(result) == kept);

  // Broadcasting the results' own indices tells which of them each term belongs to.
  Numbers indices(result.numel());
  for (std::size_t i = 0; i < indices.size(); ++i) indices[i] = static_cast<double>(i);
  const Numbers owners = elements(tensor_of(indices, kept, Int64), input.sizes());
  const Numbers terms = elements(input);
  Numbers expected(result.numel());
  for (std::size_t i = 0; i < terms.size(); ++i) expected[static_cast<std::size_t>(owners[i])] += terms[i];
  check_elements(result, expected);
}

void check_every_sum(const Tensor& input) {
  for (unsigned mask = 1; mask < 1U << input.dim(); ++mask) check_sum(input, mask);
}

TEST_CASE("sums are right for every dtype, set of dimensions and vector tail") {
  on_every_target([] {
    for (const ScalarType dtype : all_dtypes) {
      for (const Shape& shape : {Shape{1}, Shape{77}, Shape{7, 45}, Shape{2, 3, 19}, Shape{3, 0, 2}}) {
        check_every_sum(sample(shape, dtype));
      }
    }
  });
}

TEST_CASE("sums take any strides") {
  for (const Arrangement arrangement : all_arrangements) {
    for (const Shape& shape : {Shape{3, 1, 4, 5}, Shape{300, 21}, Shape{5, 2500}}) {
      check_every_sum(sample(shape, Float32, arrangement));
      check_every_sum(sample(shape, Int16, arrangement));
    }
  }
  check_every_sum(make_view(sample({40}, Float32), {30, 40, 2}, {0, 1, 0}, 1));
}

TEST_CASE("sums large enough for threads are right") {
  for (const Shape& shape : {Shape{150001}, Shape{331, 523}, Shape{2, 100003}, Shape{50001, 3}}) {
    check_every_sum(sample(shape, Float32));
  }
  check_every_sum(sample({41, 37, 101}, Int32, Arrangement::WithGaps));
}

TEST_CASE("long sums stay accurate") {
  constexpr std::int64_t count = 1 << 24;
  const auto repeated = [](ScalarType dtype, IntList sizes, IntList strides) {
    return make_view(tensor_of({0.1}, {64}, dtype), sizes, strides, 0);
  };
  check_elements(sum(repeated(Float32, {count}, {0})), {0.1F * count});
  check_elements(sum(repeated(BFloat16, {count}, {0})), {stored_as(BFloat16, 0.1) * count});
  CHECK(elements(sum(repeated(Float64, {count}, {0})))[0] == Approx(0.1 * count).epsilon(1e-14));
  CHECK(elements(sum(repeated(Float64, {count / 8, 8}, {0, 1}), {0}))[7] ==
        Approx(0.1 * count / 8).epsilon(1e-14));
}

TEST_CASE("a sum does not depend on the number of threads") {
  const Tensor input = mul(sample({600, 500}, Float64), 0.1);
  const auto sums_with = [&](int threads) {
    omp_set_num_threads(threads);
    return std::vector{elements(sum(input)), elements(sum(input, {0})), elements(sum(input, {1}))};
  };
  const int usual = omp_get_max_threads();
  CHECK(sums_with(1) == sums_with(3));
  omp_set_num_threads(usual);
}

TEST_CASE("sums carry NaN and infinities") {
  on_every_target([] {
    for (const ScalarType dtype : {Float16, Float32, Float64}) {
      check_elements(sum(tensor_of({1, inf, 2}, {100}, dtype)), {inf});
      check_elements(sum(tensor_of({1, inf, -inf}, {100}, dtype)), {std::nan("")});
      check_elements(sum(tensor_of({-inf, 1}, {5, 16}, dtype), {0}), elements(tensor_of({-inf, 5}, {16})));
    }
  });
}

TEST_CASE("a sum converts each term to its dtype first") {
  CHECK(sum(sample({3}, Bool)).dtype() == Int64);
  CHECK(sum(sample({3}, Int8)).dtype() == Int64);
  CHECK(sum(sample({3}, Float16)).dtype() == Float16);
  check_elements(sum(tensor_of({0.5, 0.7, -1.9}, {3}), Int32), {-1});
  check_elements(sum(tensor_of({0.5, -0.5}, {2}), Bool), {1});
  check_elements(sum(tensor_of({1000.3, -1000}, {2}), Float16), {0.5});
  check_elements(sum(tensor_of({100}, {3}, Int8), Int8), {44});
  CHECK(*sum(tensor_of({inf}, {1}), Int64).data<std::int64_t>() == std::numeric_limits<std::int64_t>::min());
}

TEST_CASE("sum reads its dimensions as PyTorch does") {
  const Tensor input = ones({2, 3, 4});
  CHECK(shape_of(sum(input, {-1, 0})) == Shape{3});
  CHECK(shape_of(sum(input, IntList())).empty());
  CHECK(shape_of(sum(input, IntList(), true)) == Shape{1, 1, 1});
  check_elements(sum(tensor_of({7}, {}), {-1}, true), {7});
  CHECK_ERROR(ArgumentError, sum(input, {3}), "aten::sum.dim_IntList", "'dim' holds 3", "-3 to 2");
  CHECK_ERROR(ArgumentError, sum(input, {2, -1}), "'dim' names dimension 2 twice");
}

}  // namespace
}  // namespace opyard
