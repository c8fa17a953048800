// Small, shallow and integer products at each width of their vectors, beside a sum of element-wise products.

#include <array>

#include <opyard/kernel/parallel.h>
#include <opyard/opyard.h>

#include "harness/catch.h"
#include "kernels/samples.h"

namespace opyard::small_products_test {
namespace {

using enum ScalarType;

void check_small_products(const Shape& batch, std::int64_t rows, std::int64_t depth, std::int64_t columns) {
  const auto drawn = [&](std::int64_t height, std::int64_t width) {
    Shape shape = batch;
    shape.insert(shape.end(), {height, width});
    return randint(-9, 10, shape);
  };
  const Tensor a = drawn(rows, depth);
  const Tensor b = drawn(depth, columns);
  const Tensor addend = drawn(rows, columns);
  const Tensor exact = (a.unsqueeze(-1) * b.unsqueeze(-3)).sum({-2});
  for (const ScalarType dtype : {Int8, Int64, Float32, Float64}) {
    for (const Arrangement right : all_arrangements) {
      const Tensor y = arranged(shape_of(b), dtype, right).copy_(b);
      CAPTURE(batch, rows, depth, columns, dtype, right);
      CHECK(equal(matmul(a.to(dtype), y), exact.to(dtype)));
      const Tensor x = arranged(shape_of(a), dtype, right).copy_(a);
      const Tensor sums = arranged(shape_of(addend), dtype, right).copy_(addend);
      const Tensor column = narrow(sums, -1, 0, 1);
      const Tensor broadcast = batch.empty() ? addmm(column, x, y, 2, 3) : baddbmm(column, x, y, 2, 3);
      CHECK(equal(broadcast, (narrow(addend, -1, 0, 1) * 2 + exact * 3).to(dtype)));
      CHECK(equal(batch.empty() ? sums.addmm_(x, y, 2, 3) : sums.baddbmm_(x, y, 2, 3),
                  (addend * 2 + exact * 3).to(dtype)));
    }
  }
}

TEST_CASE("small products are exact at every width") {
  manual_seed(1);
  set_num_threads(1);
  on_every_target([] {
    for (const std::int64_t columns : {1, 2, 3, 5, 16, 17, 35, 57}) {
      check_small_products({}, 7, 3, columns);
      check_small_products({3}, 2, 19, columns);
    }
    check_small_products({2}, 5, 93, 2);
    check_small_products({70}, 9, 8, 9);
    check_small_products({}, 6, 150, 45);
  });
}

TEST_CASE("long products of integers are exact however threads share them") {
  manual_seed(2);
  set_num_threads(3);
  using Sizes = std::array<std::int64_t, 3>;
  for (const auto& [rows, depth, columns] :
       {Sizes{1, 411, 283}, Sizes{283, 411, 1}, Sizes{3, 4200, 2}, Sizes{2, 2, 12000}, Sizes{12000, 2, 2}})
    check_small_products({}, rows, depth, columns);
  check_small_products({1500}, 2, 3, 2);
}

}  // namespace
}  // namespace opyard::small_products_test
