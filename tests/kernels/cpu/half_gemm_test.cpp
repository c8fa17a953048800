// Products of half dtypes at the edges of their vectors, tiles and blocks. The elements are whole numbers, so
// every sum is exact in float32 and is rounded only once.

#include <array>
#include <cmath>

#include <opyard/kernel/parallel.h>
#include <opyard/opyard.h>

#include "harness/catch.h"
#include "kernels/samples.h"

namespace opyard::half_gemm_test {
namespace {

using enum ScalarType;

void check_half_product(std::int64_t rows, std::int64_t depth, std::int64_t columns) {
  const Tensor a = randint(-5, 6, {rows, depth}).to(Float64);
  const Tensor b = randint(-5, 6, {depth, columns}).to(Float64);
  const Tensor bias = randint(-9, 10, {columns}).to(Float64);
  const Tensor exact = mm(a, b);
  for (const ScalarType dtype : {Float16, BFloat16}) {
    const Tensor product = exact.to(dtype);
    for (const Arrangement left : all_arrangements) {
      const Tensor x = arranged(shape_of(a), dtype, left).copy_(a);
      for (const Arrangement right : all_arrangements) {
        CAPTURE(rows, depth, columns, dtype, left, right);
        const Tensor y = arranged(shape_of(b), dtype, right).copy_(b);
        CHECK(equal(mm(x, y), product));
        if (left != right) continue;
        CHECK(equal(addmm(bias.to(dtype), x, y), (exact + bias).to(dtype)));
        const Tensor sums = arranged(shape_of(exact), dtype, left).copy_(bias);
        CHECK(equal(sums.addmm_(x, y, 3, -2), (bias * 3 - exact * 2).to(dtype)));
      }
    }
  }
}

TEST_CASE("half products are rounded once in every arrangement") {
  manual_seed(1);
  set_num_threads(1);
  on_every_target([] {
    using Sizes = std::array<std::int64_t, 3>;
    for (const auto& [rows, depth, columns] :
         {Sizes{1, 77, 35}, Sizes{1, 33, 531}, Sizes{2, 64, 7}, Sizes{3, 45, 259}, Sizes{7, 1201, 33},
          Sizes{9, 31, 50}, Sizes{13, 130, 81}, Sizes{17, 1031, 19}, Sizes{150, 140, 3}, Sizes{390, 3, 270},
          Sizes{1, 2, 4100}, Sizes{2048, 4, 2}, Sizes{5000, 1, 2}, Sizes{1537, 8, 3}})
      check_half_product(rows, depth, columns);
  });
}

TEST_CASE("a half product is the same however threads share it") {
  manual_seed(2);
  for (const int threads : {2, 3}) {
    set_num_threads(threads);
    check_half_product(1, 300, 500);
    check_half_product(101, 120, 70);
  }
}

TEST_CASE("a half product keeps an infinity to its own row and column") {
  on_every_target([] {
    for (const ScalarType dtype : {Float16, BFloat16}) {
      for (const std::int64_t rows : {2, 20}) {
        const Tensor x = ones({rows, 45}, {.dtype = dtype});
        for (const Tensor& y : {ones({45, 37}, {.dtype = dtype}), ones({37, 45}, {.dtype = dtype}).t()}) {
          const Tensor expected = full({rows, 37}, 45, {.dtype = dtype});
          for (const Tensor& part : {x[1], y.t()[30], expected[1], expected.t()[30]}) part.fill_(INFINITY);
          CHECK(equal(mm(x, y), expected));
        }
      }
    }
  });
}

TEST_CASE("a large product of bfloat16 keeps denormal factors, products and sums") {
  const auto check = [](double left, double right) {
    CAPTURE(left, right);
    const Tensor x = zeros({20, 64}, {.dtype = BFloat16});
    const Tensor y = zeros({64, 70}, {.dtype = BFloat16});
    const Tensor expected = ones({20, 70}, {.dtype = BFloat16});
    x[19].fill_(left);
    y.t()[69].fill_(right);
    CHECK(equal(addmm(expected, x * 0, y), expected));
    expected.zero_()[19][69].fill_(64 * left * right);
    CHECK(equal(mm(x, y), expected));
    CHECK(equal(mm(x.t().contiguous().t(), y.t().contiguous().t()), expected));
  };
  check(0x1p-130, 0x1p100);
  check(0x1p100, 0x1p-130);
  check(0x1p-64, 0x1p-64);
  check(0x1p-70, 0x1p-66);
}

}  // namespace
}  // namespace opyard::half_gemm_test
