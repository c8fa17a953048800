// Products at the edges of tiles, panels and blocks. The elements are whole numbers, so every sum is exact
// and must equal that of the loop for integers.

#include <omp.h>

#include <cmath>

#include <opyard/opyard.h>

#include "harness/catch.h"
#include "kernels/samples.h"

namespace opyard::gemm_test {
namespace {

using enum ScalarType;

Tensor arranged_copy(const Tensor& integers, ScalarType dtype, Arrangement arrangement) {
  return arranged(shape_of(integers), dtype, arrangement).copy_(integers);
}

void check_product(std::int64_t rows, std::int64_t depth, std::int64_t columns) {
  const Tensor a = randint(-9, 10, {rows, depth});
  const Tensor b = randint(-9, 10, {depth, columns});
  const Tensor bias = randint(-9, 10, {columns});
  const Tensor exact = mm(a, b);
  for (const ScalarType dtype : {Float32, Float64}) {
    const Tensor product = exact.to(dtype);
    for (const Arrangement left : all_arrangements) {
      for (const Arrangement right : all_arrangements) {
        CAPTURE(rows, depth, columns, dtype, left, right);
        const Tensor x = arranged_copy(a, dtype, left);
        const Tensor y = arranged_copy(b, dtype, right);
        CHECK(equal(mm(x, y), product));
        if (left == right) CHECK(equal(addmm(bias.to(dtype), x, y), product + bias));
      }
    }
  }
}

TEST_CASE("small and narrow products are exact in every arrangement") {
  manual_seed(1);
  omp_set_num_threads(1);
  on_every_target([] {
    for (const std::int64_t rows : {1, 5, 14, 27}) {
      for (const std::int64_t columns : {1, 3, 8, 19, 47}) {
        for (const std::int64_t depth : {3, 70, 261}) check_product(rows, depth, columns);
      }
    }
  });
}

TEST_CASE("large products are exact whatever is left over from their tiles and blocks") {
  manual_seed(2);
  omp_set_num_threads(1);
  on_every_target([] {
    // Each height of a last strip, with last panels that are whole, padded and slivers.
    std::int64_t rows = 49;
    for (const std::int64_t columns : {64, 65, 71, 76, 88, 100, 109, 125})
      check_product(rows++, 701, columns);
    check_product(25, 515, 1100);
    check_product(1100, 2, 1001);
  });
}

TEST_CASE("a product is the same however threads share it") {
  manual_seed(3);
  for (const int threads : {2, 4, 7}) {
    omp_set_num_threads(threads);
    const Tensor a = randint(-9, 10, {203, 300});
    const Tensor b = randint(-9, 10, {300, 197});
    for (const std::int64_t rows : {1, 26, 203}) {
      for (const std::int64_t columns : {2, 33, 197}) {
        CAPTURE(threads, rows, columns);
        const Tensor x = slice(a, 0, 0, rows);
        const Tensor y = slice(b, 1, 0, columns);
        CHECK(equal(mm(x.to(Float64), y.to(Float64)), mm(x, y).to(Float64)));
      }
    }
  }
}

TEST_CASE("a large product takes broadcast factors, and keeps an infinity to its own row and column") {
  const Tensor a = ones({1, 1}).expand({90, 400});
  const Tensor b = ones({400, 1}).expand({400, 77});
  CHECK(equal(mm(a, b), full({90, 77}, 400.0)));

  Tensor x = a.contiguous();
  Tensor y = b.contiguous();
  Tensor expected = full({90, 77}, 400.0);
  for (const Tensor& part : {x[89], y.t()[76], expected[89], expected.t()[76]}) part.fill_(INFINITY);
  CHECK(equal(mm(x, y), expected));
}

}  // namespace
}  // namespace opyard::gemm_test
