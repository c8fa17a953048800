#include <cmath>
#include <limits>

#include "inspect/suite/suite.h"

namespace opyard::suite::linear_algebra_topic {
namespace {

using enum ScalarType;

constexpr double infinity = std::numeric_limits<double>::infinity();

/// Small whole numbers, whose products even float32 adds exactly, in any order.
Tensor factor(const Shape& shape, ScalarType dtype, unsigned seed = 1) {
  return sample(shape, dtype, {}, seed);
}

/// The products of matrices in row-major order, of which `a` has `k` columns and `b` has `n`.
Numbers products_of(const Numbers& a, const Numbers& b, std::int64_t count, std::int64_t m, std::int64_t k,
                    std::int64_t n) {
  Numbers result(count * m * n);
  for (std::int64_t row = 0; row < count * m; ++row) {
    for (std::int64_t i = 0; i < k; ++i) {
      const double* const source = b.data() + (row / m * k + i) * n;
      double* const target = result.data() + row * n;
      const double times = a[row * k + i];
      for (std::int64_t j = 0; j < n; ++j) target[j] += times * source[j];
    }
  }
  return result;
}

Numbers product_of(const Tensor& a, const Tensor& b) {
  return products_of(elements(a), elements(b), 1, a.size(0), a.size(1), b.size(1));
}

Tensor transposed(const Tensor& matrix) {
  return make_view(matrix, {matrix.size(1), matrix.size(0)}, {matrix.stride(1), matrix.stride(0)},
                   matrix.storage_offset());
}

Expected with_bias(Expected product, const Tensor& bias, double beta = 1, double alpha = 1) {
  const Numbers biases = elements(bias, product.shape);
  for (std::size_t i = 0; i < biases.size(); ++i)
    product.numbers[i] = beta * biases[i] + alpha * product.numbers[i];
  return product;
}

/// `linear` transposes its weight, so together these meet every pair of layouts.
void check_product(Suite& suite, ScalarType dtype, std::int64_t m, std::int64_t k, std::int64_t n) {
  const Tensor a = factor({m, k}, dtype);
  const Tensor weight = factor({n, k}, dtype, 2);
  const Tensor b = transposed(weight);
  const Tensor bias = factor({n}, dtype, 3);
  const Expected product{dtype, {m, n}, product_of(a, b)};
  suite.check({"mm", {a, tensor_of(elements(b), {k, n}, dtype)}}, {product});
  suite.check({"linear", {a, weight, bias}}, {with_bias(product, bias)});
}

void check_layouts(Suite& suite) {
  for (const ScalarType dtype : {Int32, Float32, Float64}) {
    const Tensor data = factor({1000}, dtype);
    const Tensor sliced[] = {make_view(data, {11, 12}, {20, 1}, 3), make_view(data, {12, 13}, {1, 50}, 2)};
    const Tensor overlapping[] = {make_view(data, {11, 12}, {0, 1}, 3), make_view(data, {12, 13}, {1, 1}, 2)};
    for (const Tensor* pair : {sliced, overlapping}) {
      suite.check({"mm", {pair[0], pair[1]}}, {{dtype, {11, 13}, product_of(pair[0], pair[1])}},
                  {.needs_strides = true});
    }
  }
  // A zero times infinity is not skipped.
  for (const std::int64_t size : {2, 20}) {
    suite.check({"mm", {tensor_of({0}, {size, size}), tensor_of({infinity}, {size, size})}},
                {{Float32, {size, size}, Numbers(size * size, std::nan(""))}});
  }
}

void check_addmm(Suite& suite, ScalarType dtype) {
  const Tensor a = factor({5, 7}, dtype);
  const Tensor b = factor({7, 19}, dtype, 2);
  const Expected product{dtype, {5, 19}, product_of(a, b)};
  for (const Shape& shape : {Shape{}, Shape{19}, Shape{5, 1}, Shape{5, 19}}) {
    const Tensor self = factor(shape, dtype, 3);
    suite.check({"addmm", {self, a, b}}, {with_bias(product, self)});
    suite.check({"addmm", {self, a, b}, {{"beta", 3}, {"alpha", 2}}}, {with_bias(product, self, 3, 2)});
  }
  suite.check(
      {"addmm", {tensor_of({1, 2}, {2}, dtype), factor({1, 0}, dtype), factor({0, 2}, dtype)}, {{"beta", 2}}},
      {{dtype, {1, 2}, {2, 4}}});
  if (!is_floating_point(dtype)) return;
  const Tensor ones = tensor_of({1}, {1, 1}, dtype);
  const Tensor nans = tensor_of({std::nan("")}, {1, 1}, dtype);
  suite.check({"addmm", {nans, ones, ones}, {{"beta", 0}, {"alpha", 0.5}}}, {{dtype, {1, 1}, {0.5}}});
  suite.check({"addmm", {ones, nans, ones}, {{"beta", 0.25}, {"alpha", 0}}}, {{dtype, {1, 1}, {0.25}}});
}

void check_bmm(Suite& suite, ScalarType dtype, std::int64_t count, std::int64_t m, std::int64_t k,
               std::int64_t n) {
  const Tensor a = factor({count, m, k}, dtype);
  const Tensor b = factor({count, k, n}, dtype, 2);
  suite.check({"bmm", {a, b}},
              {{dtype, {count, m, n}, products_of(elements(a), elements(b), count, m, k, n)}});
}

void check_matmul(Suite& suite, const Shape& left, const Shape& right, const Shape& batch,
                  const Shape& result) {
  const Tensor a = factor(left, Float32);
  const Tensor b = factor(right, Float32, 2);
  const std::int64_t m = a.dim() == 1 ? 1 : a.size(-2);
  const std::int64_t k = a.size(-1);
  const std::int64_t n = b.dim() == 1 ? 1 : b.size(-1);
  const auto batched = [&](const Tensor& tensor, std::int64_t rows, std::int64_t columns) {
    Shape shape = batch;
    shape.insert(shape.end(), {tensor.dim() == 1 ? 1 : rows, tensor.dim() == 1 ? k : columns});
    return elements(tensor, shape);
  };
  suite.check({"matmul", {a, b}},
              {{Float32, result, products_of(batched(a, m, k), batched(b, k, n), count_of(batch), m, k, n)}});
}

void check_linear(Suite& suite) {
  const Tensor weight = factor({5, 4}, Float32, 2);
  for (const Shape& shape : {Shape{4}, Shape{2, 3, 4}, Shape{2, 0, 1, 4}}) {
    const Tensor input = factor(shape, Float32);
    Expected product{Float32, shape,
                     products_of(elements(input), elements(transposed(weight)), 1, input.numel() / 4, 4, 5)};
    product.shape.back() = 5;
    suite.check({"linear", {input, weight}}, {product});
    for (const Tensor& bias : {factor({5}, Float32, 3), factor(product.shape, Float32, 3)}) {
      suite.check({"linear", {input, weight, bias}}, {with_bias(product, bias)});
    }
  }
  const auto ones = [](const Shape& shape) { return tensor_of({1}, shape); };
  suite.check({"linear", {ones({2, 3}), ones({3})}}, {{Float32, {2}, {3, 3}}});
  suite.check({"linear", {ones({2, 1, 0}), ones({1, 0}), ones({1})}}, {{Float32, {2, 1, 1}, {1, 1}}});
  suite.check({"linear", {ones({3}), ones({2, 3}), ones({1, 2})}}, {{Float32, {2}, {4, 4}}});
}

void check_refusals(Suite& suite) {
  const auto of = [](const Shape& shape, ScalarType dtype = Float32) { return factor(shape, dtype); };
  const Tensor x = of({2, 3});
  const Tensor flags = of({2, 2}, Bool);
  const Tensor bytes = of({2, 2}, Int8);
  suite.refuses({"mm", {x, of({3})}}, "aten::mm: 'mat2' must be a matrix, but has shape [3]");
  suite.refuses({"mm", {x, x}}, "a row for each column");
  suite.refuses({"mm", {flags, x}}, "'self' is bool and 'mat2' is float32");
  suite.refuses({"mm", {flags, flags}}, "must hold numbers");
  suite.refuses({"addmm", {x, x, of({3, 2})}}, "'self' has shape [2, 3], which does not broadcast");
  suite.refuses({"addmm", {flags, x, of({3, 2})}}, "'self' is bool and 'mat1' is float32");
  suite.refuses({"addmm", {bytes, bytes, bytes}, {{"alpha", 300}}}, "'alpha' is 300");
  suite.refuses({"bmm", {x, x}}, "'self' must be a 3-dim batch");
  suite.refuses({"bmm", {of({2, 1, 1}), of({1, 1, 1})}}, "'self' holds 2 matrices and 'mat2' holds 1");
  suite.refuses({"matmul", {of({}), x}}, "at least one dimension");
  suite.refuses({"matmul", {x, of({2})}}, "a row for each column");
  suite.refuses({"matmul", {of({2, 1, 1}), of({3, 1, 1})}}, "must broadcast");
  suite.refuses({"linear", {of({}), x}}, "aten::linear: 'input'");
  suite.refuses({"linear", {x, of({3, 2})}}, "[out_features, 3]");
  suite.refuses({"linear", {x, x, of({3})}}, "'bias' has shape [3]");
  suite.refuses({"linear", {x, x, flags}}, "'bias' is bool");
}

void check_out_dtype(Suite& suite) {
  for (const ScalarType dtype : {Float16, BFloat16}) {
    // Neither half dtype holds the sum.
    const Tensor row = tensor_of({256, 1}, {1, 2}, dtype);
    const Tensor column = tensor_of({256, 1}, {2, 1}, dtype);
    suite.check({"mm.dtype", {row, column, Float32}}, {{Float32, {1, 1}, {65537}}});
    suite.check({"bmm.dtype",
                 {tensor_of({256, 1}, {3, 1, 2}, dtype), tensor_of({256, 1}, {3, 2, 1}, dtype), Float32}},
                {{Float32, {3, 1, 1}, {65537, 65537, 65537}}});
    suite.refuses({"mm.dtype", {row, column, Float64}}, "'out_dtype' is float64");
    suite.refuses({"mm.dtype", {row, sample({2, 1}, Float32), Float32}}, "'mat2'");
    suite.refuses({"bmm.dtype", {row, column, Float32}}, "3-dim");
  }
}

void cases(Suite& suite) {
  for (const ScalarType dtype : std::span(all_dtypes).subspan(1)) {
    for (const Shape& mkn : {Shape{2, 4, 3}, Shape{13, 19, 17}, Shape{0, 2, 3}, Shape{2, 0, 3}}) {
      check_product(suite, dtype, mkn[0], mkn[1], mkn[2]);
    }
    check_addmm(suite, dtype);
    check_bmm(suite, dtype, 3, 5, 7, 9);
  }
  // A right factor that is converted in bands, of which the last has one column.
  for (const ScalarType dtype : {Float16, BFloat16}) {
    for (const std::int64_t rows : {1, 30}) check_product(suite, dtype, rows, 70, 3 * 896 + 1);
  }
  suite.on_every_target([&] {
    for (const Shape& mkn : {Shape{1, 30, 41}, Shape{40, 30, 1}, Shape{30, 1, 40}, Shape{8, 270, 35},
                             Shape{29, 21, 5}, Shape{31, 9, 150}, Shape{19, 20, 28}, Shape{19, 20, 48}}) {
      check_product(suite, Float32, mkn[0], mkn[1], mkn[2]);
    }
  });
  // These reach threads, and the libraries.
  check_product(suite, Float32, 3, 250, 270);
  check_product(suite, Float32, 270, 250, 2);
  for (const ScalarType dtype : {Int64, Float32, Float64}) check_product(suite, dtype, 150, 130, 140);
  check_bmm(suite, Float32, 70, 13, 31, 33);
  check_bmm(suite, Float32, 0, 1, 2, 3);
  check_bmm(suite, Float32, 2, 3, 0, 4);
  check_layouts(suite);

  check_matmul(suite, {4}, {4}, {}, {});
  check_matmul(suite, {4}, {4, 3}, {}, {3});
  check_matmul(suite, {2, 5, 4}, {4}, {2}, {2, 5});
  check_matmul(suite, {4}, {2, 4, 3}, {2}, {2, 3});
  check_matmul(suite, {2, 5, 4}, {4, 3}, {2}, {2, 5, 3});
  check_matmul(suite, {2, 1, 5, 4}, {6, 4, 3}, {2, 6}, {2, 6, 5, 3});
  check_linear(suite);
  check_out_dtype(suite);
  check_refusals(suite);
}

const Topic topic("linear_algebra", cases);

}  // namespace
}  // namespace opyard::suite::linear_algebra_topic
