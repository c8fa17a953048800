#include <random>
#include <sstream>
#include <vector>

#include <opyard/layers/autograd.h>
#include <opyard/tensor/dlpack.h>

#include "harness/catch.h"
#include "plugins/calls.h"

using namespace opyard;
using std::int64_t;

namespace {

Tensor dense(const Tensor& x) { return aten("to_dense", {x}); }
bool is_sparse(const Tensor& x) { return x.keys().has(key("SparseCPU")); }

/// Small whole numbers, so that sums are exact in any order.
Tensor numbers(IntList sizes, ScalarType dtype) { return randint(-3, 4, sizes).to(dtype); }

/// A sparse tensor with duplicates, in no order, and the dense one that it stands for.
std::pair<Tensor, Tensor> sample(const std::vector<int64_t>& sizes, int64_t sparse_dim, int64_t count,
                                 ScalarType dtype) {
  for (int64_t dim = 0; dim < sparse_dim; ++dim) count = sizes[dim] == 0 ? 0 : count;
  const Tensor indices = zeros({sparse_dim, count}, {.dtype = ScalarType::Int64});
  for (int64_t dim = 0; dim < sparse_dim && count > 0; ++dim)
    indices[dim].copy_(randint(0, sizes[dim], {count}));
  std::vector<int64_t> shape(sizes.begin() + sparse_dim, sizes.end());
  shape.insert(shape.begin(), count);
  const Tensor values = numbers(shape, dtype);
  const Tensor expected = zeros(sizes, {.dtype = dtype});
  for (int64_t entry = 0; entry < count; ++entry) {
    Tensor place = expected;
    for (int64_t dim = 0; dim < sparse_dim; ++dim) place = place[indices[{dim, entry}].item<int64_t>()];
    place.add_(values[entry]);
  }
  return {aten("sparse_coo_tensor", {indices, values, sizes}), expected};
}

constexpr ScalarType sample_dtypes[] = {ScalarType::Float32, ScalarType::Float64, ScalarType::Int8,
                                        ScalarType::Float16, ScalarType::Bool};

}  // namespace

TEST_CASE("sparse results agree with the dense computation") {
  load_plugin("sparse");
  manual_seed(1);
  std::minstd_rand random(1);
  for (int round = 0; round < 200; ++round) {
    std::vector<int64_t> sizes(random() % 4);
    for (int64_t& size : sizes) size = random() % 5;
    const int64_t sparse_dim = random() % (sizes.size() + 1);
    const auto [a, x] = sample(sizes, sparse_dim, random() % 12, sample_dtypes[random() % 5]);
    const auto [b, y] = sample(sizes, sparse_dim, random() % 12, sample_dtypes[random() % 4]);
    CAPTURE(round, sizes, sparse_dim, x, y);

    REQUIRE(same(dense(a), x));
    const Tensor tidy = aten("coalesce", {a});
    const Tensor again = aten("sparse_coo_tensor", {aten("indices", {tidy}), aten("values", {tidy}), sizes},
                              {{"is_coalesced", true}});
    CHECK(same(dense(again), x));
    CHECK(call("aten::_nnz", {aten("to_sparse", {x})}) == ne(x, 0).sum().item<int64_t>());
    if (sparse_dim > 0) CHECK(same(dense(aten("to_sparse", {x, sparse_dim})), x));
    CHECK(same(dense(a.to(y.dtype())), x.to(y.dtype())));

    CHECK(same(dense(add(a, b, -2)), add(x, y, -2)));
    CHECK(same(add(x, b, 3), add(x, y, 3)));
    CHECK(same(add(a, y, 3), add(x, y, 3)));
    CHECK(same(dense(a * b), x * y));
    CHECK(same(dense(a * y), x * y));
    CHECK(same(dense(x * b), x * y));
    CHECK(same(dense(a * 0.5), x * 0.5));
    CHECK((is_sparse(a + b) && is_sparse(a * b) && is_sparse(x * b)));
    CHECK(same(sum(a), sum(x)));
    if (sizes.empty()) continue;

    const Tensor row = numbers({sizes.back()}, ScalarType::Float32);
    CHECK(same(dense(a * row), x * row));
    std::vector<int64_t> dims;
    for (int64_t dim = -1; dim >= -x.dim(); --dim) {
      if (random() % 2 == 0) dims.push_back(dim);
    }
    const bool keepdim = random() % 2 == 0;
    CHECK(same(dense(sum(a, IntList(dims), keepdim)), sum(x, IntList(dims), keepdim)));
    if (sparse_dim > 0) CHECK(same(dense(a.transpose(0, sparse_dim - 1)), x.transpose(0, sparse_dim - 1)));
  }
}

TEST_CASE("sparse mm agrees with dense mm, on either side") {
  load_plugin("sparse");
  manual_seed(2);
  const int64_t shapes[][3] = {{0, 3, 2}, {3, 0, 2}, {3, 2, 0}, {1, 1, 1}, {5, 9, 37}, {150, 7, 300}};
  for (const auto& [rows, depth, columns] : shapes) {
    for (const ScalarType dtype : std::span(sample_dtypes, 4)) {
      const auto [a, x] = sample({rows, depth}, 2, 5 * rows, dtype);
      const Tensor y = numbers({columns, depth}, dtype);
      CHECK(same(mm(a, y.t()), mm(x, y.t())));
      CHECK(same(matmul(aten("coalesce", {a}), y.t()), mm(x, y.t())));
      CHECK(same(mm(y, a.t()), mm(y, x.t())));
    }
  }
}

TEST_CASE("faulty sparse arguments are refused") {
  load_plugin("sparse");
  const Tensor indices = tensor({{1, 0, 1}, {2, 0, 2}});
  const Tensor values = tensor({1.0, 2.0, 3.0});
  const auto make = [&](const Tensor& where, IntList size) {
    return aten("sparse_coo_tensor", {where, values, size});
  };
  CHECK_ERROR(ArgumentError, make(indices, {2, 2}), "2 at [1, 0]", "dimension 1 of size 2");
  CHECK_ERROR(ArgumentError, make(-indices, {2, 3}), "-1 at [0, 0]");
  CHECK_ERROR(ArgumentError, make(indices, {2}), "'size' is [2]");
  CHECK_ERROR(ArgumentError, make(indices, {2, -3}), "negative");
  CHECK_ERROR(ArgumentError, make(indices, {INT64_MAX, 3}), "overflows");
  CHECK_ERROR(ArgumentError, make(indices * 1.0, {2, 3}), "int64 matrix", "float32[2, 3]");
  CHECK_ERROR(ArgumentError, make(indices.t(), {3, 3, 3}), "2 columns", "[3]");
  CHECK_ERROR(ArgumentError, aten("sparse_coo_tensor", {indices, values}, {{"is_coalesced", true}}),
              "out of order");

  const Tensor a = aten("sparse_coo_tensor", {indices, values});
  CHECK(a.sizes() == IntList{2, 3});
  CHECK_ERROR(ArgumentError, aten("indices", {a}), "Call coalesce first");
  CHECK_ERROR(ArgumentError, a + a.t(), "[2, 3]", "[3, 2]");
  CHECK_ERROR(ArgumentError, a * ones({2}), "does not broadcast");
  CHECK_ERROR(ArgumentError, mm(a, a.t()), "must be dense");
  CHECK_ERROR(ArgumentError, mm(a, ones({2, 2})), "[2, 3]", "[2, 2]");
  CHECK_ERROR(ArgumentError, sum(a, {0, -2}), "twice");
  CHECK_ERROR(ArgumentError, a.transpose(0, 2), "'dim1'", "out of the range");
  CHECK_ERROR(DispatchError, exp(a), "aten::exp has no kernel for SparseCPU", "make the inputs dense");
  CHECK_ERROR(DispatchError, a.reshape({6}), "has no kernel for SparseCPU");
  CHECK_ERROR(DispatchError, ones({2, 3}).copy_(a), "has no kernel for SparseCPU");

  // Neither the caller's indices nor those that are handed out are the tensor's own.
  indices.fill_(1000);
  aten("_indices", {a}).fill_(1000);
  CHECK(same(dense(a), tensor({{2.0, 0.0, 0.0}, {0.0, 0.0, 4.0}})));
}

TEST_CASE("sparse mm refuses a dtype that has no arithmetic") {
  load_plugin("sparse");
  for (const ScalarType dtype : {ScalarType::UInt32, ScalarType::Float8E4M3FN, ScalarType::Complex64}) {
    const Tensor a = aten("sparse_coo_tensor", {tensor({{0}, {1}}), make_tensor({1}, dtype), {2, 2}});
    CHECK_ERROR(ArgumentError, mm(a, make_tensor({2, 2}, dtype)), "aten::mm", to_string(dtype));
  }
}

TEST_CASE("a vast sparse tensor costs only its entries, and nothing reads it as a dense one") {
  load_plugin("sparse");
  constexpr int64_t side = 3'000'000'000;
  const Tensor a = aten("sparse_coo_tensor", {tensor({{side - 1}, {7}}), tensor({2.0}), {side, side}});
  CHECK(sum(a.clone() * a + a.t()).item<double>() == 6);
  CHECK(same(aten("indices", {aten("coalesce", {a.t()})}), tensor({{7}, {side - 1}})));

  std::ostringstream text;
  text << a;
  CHECK(text.str() == "tensor(shape=[3000000000, 3000000000], layout=SparseCPU, dtype=float32)");
  CHECK(ValueView(a).to_string() == "Tensor(float32[3000000000, 3000000000], SparseCPU)");
  CHECK_ERROR(ArgumentError, copy_to(a, Device()), "SparseCPU");
  CHECK_ERROR(ArgumentError, to_dlpack(a), "SparseCPU");
}

TEST_CASE("a gradient through sparse operators is right, or an error") {
  load_plugin("sparse");
  manual_seed(3);
  const auto [a, x] = sample({4, 3}, 2, 9, ScalarType::Float32);
  const Tensor w = numbers({3, 2}, ScalarType::Float32).requires_grad_();
  const Tensor v = numbers({4, 3}, ScalarType::Float32).requires_grad_();
  const auto gradients = [&](const Tensor& m) {
    const Tensor y = mm(m * v, w);
    return grad({sum(y * y) + sum((v + m) * v)}, {w, v});
  };
  CHECK(same(gradients(a)[0], gradients(x)[0]));
  CHECK(same(dense(gradients(a)[1]), gradients(x)[1]));

  CHECK_ERROR(GradientError, sum(dense(a * v)).backward(), "aten::_to_dense has no derivative");
  CHECK_ERROR(GradientError, aten("_values", {a}).mul_(w[0][0]), "other views of its memory");
  const Tensor loss = sum(mm(a, w));
  aten("_values", {a}).add_(1);
  CHECK_ERROR(GradientError, loss.backward(), "has been written to");
}

TEST_CASE("a mask picks its entries, and the products with a sparse result agree with the dense ones") {
  load_plugin("sparse");
  manual_seed(4);
  for (const int64_t sparse_dim : {0, 1, 2}) {
    const Tensor mask = aten("coalesce", {sample({4, 3}, sparse_dim, 5, ScalarType::Float32).first});
    const Tensor pattern = dense(
        aten("sparse_coo_tensor", {aten("indices", {mask}), ones_like(aten("values", {mask})), {4, 3}}));
    const auto [other, x] = sample({4, 3}, sparse_dim, 6, ScalarType::Float32);
    CHECK(same(dense(aten("sparse_mask", {x, mask})), x * pattern));
    CHECK(same(dense(aten("sparse_mask", {other, mask})), x * pattern));
  }
  for (const ScalarType dtype : {ScalarType::Float32, ScalarType::Int64}) {
    const auto [a, x] = sample({9, 3}, 2, 5, dtype);
    const auto [b, y] = sample({9, 4}, 2, 7, dtype);
    const Tensor w = numbers({3, 4}, dtype);
    CHECK(same(dense(aten("smm", {a, w})), mm(x, w)));
    const Tensor sum = aten("sspaddmm", {b, a, w}, {{"beta", 2}, {"alpha", 3}});
    CHECK((is_sparse(sum) && same(dense(sum), 2 * y + 3 * mm(x, w))));
    CHECK_ERROR(ArgumentError, aten("smm", {w.t(), a.t()}), "the first factor must be sparse");
    CHECK_ERROR(ArgumentError, aten("sparse_mask", {w, a}), "'mask' has [9, 3]");
  }
}

TEST_CASE("a sparse tensor is made from its parts, and resized in place") {
  load_plugin("sparse");
  const Tensor indices = tensor({{2, 0}});
  const Tensor values = tensor({{1.0, 2.0}, {3.0, 4.0}});
  const Tensor a = aten("_sparse_coo_tensor_with_dims_and_tensors", {1, 1, {3, 2}, indices, values});
  CHECK(same(dense(a), dense(aten("_sparse_coo_tensor_unsafe", {indices, values, {3, 2}}))));
  CHECK_ERROR(ArgumentError, aten("_sparse_coo_tensor_unsafe", {indices, values, {2, 2}}), "out of range");
  CHECK_ERROR(ArgumentError, aten("_sparse_coo_tensor_with_dims", {1, 2, {3, 2}}), "'dense_dim' is 2");
  CHECK_ERROR(ArgumentError, aten("_coalesced_", {a, true}), "out of order");
  CHECK(call("aten::is_coalesced", {aten("_coalesced_", {aten("coalesce", {a}), false})}) == false);

  const Tensor twin = a.detach();
  CHECK(aten("sparse_resize_", {a, {4, 3}, 1, 1}).is_same(a));
  CHECK(same(dense(a), constant_pad_nd(dense(twin), {0, 1, 0, 1})));
  CHECK_ERROR(ArgumentError, aten("sparse_resize_", {a, {2, 3}, 1, 1}), "can only grow");
  CHECK_ERROR(ArgumentError, aten("sparse_resize_", {a, {4, 3}, 2, 0}), "can only grow");
  CHECK_ERROR(ArgumentError, a.resize_({2}), "must be strided");
  aten("sparse_resize_and_clear_", {a, {2, 1, 5}, 2, 1});
  CHECK((call("aten::_dimI", {a}) == 2 && call("aten::_dimV", {a}) == 1));
  CHECK(same(dense(a), zeros({2, 1, 5})));
}
