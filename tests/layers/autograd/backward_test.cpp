// Leaves, backward passes, and the graph's life.

#include <opyard/opyard.h>

#include "harness/catch.h"
#include "kernels/samples.h"

using namespace opyard;

namespace {

Tensor leaf(const NestedList& values) {
  return tensor(values, {.dtype = ScalarType::Float32}).requires_grad_();
}

}  // namespace

TEST_CASE("gradients add up in the leaves until they are cleared") {
  const Tensor x = leaf({1, 2});
  const Tensor constant = tensor({3.0, 4.0});
  const Tensor y = (x * x + x * constant).sum();
  CHECK((x.is_leaf() && constant.is_leaf() && !y.is_leaf() && y.requires_grad()));
  CHECK_FALSE(x.grad().defined());
  y.backward();
  CHECK(elements(x.grad()) == Numbers{5, 8});
  (x * 2).backward(tensor({1.0, 10.0}));
  CHECK(elements(x.grad()) == Numbers{7, 28});
  CHECK_FALSE((x.grad().requires_grad() || constant.grad().defined()));
  x.set_grad({});
  CHECK_FALSE(x.grad().defined());
  CHECK_ERROR(ArgumentError, x.set_grad(ones({3})), "expected Tensor(float32[2]");
  CHECK_ERROR(ArgumentError, y.grad(), "is for leaves", "opyard::grad");
  CHECK_ERROR(ArgumentError, y.requires_grad_(false), "detach");
}

TEST_CASE("a leaf's gradient has its dtype and shape, and memory of its own") {
  const Tensor a = leaf({1, 2});
  const Tensor b = leaf({3, 4});
  const Tensor given = tensor({1.0, 1.0});
  (a + b).backward(given);
  a.grad().mul_(5);
  CHECK((elements(b.grad()) == Numbers{1, 1} && elements(given) == Numbers{1, 1}));

  const Tensor half = ones({2}, {.dtype = ScalarType::BFloat16}).requires_grad_();
  (half * ones({3, 2}, {.dtype = ScalarType::Float64})).sum().backward();
  CHECK(half.grad().dtype() == ScalarType::BFloat16);
  CHECK(elements(half.grad()) == Numbers{3, 3});

  const Tensor expanded = leaf({1, 2});
  expanded.sum().backward();
  CHECK(elements(expanded.grad().add_(1)) == Numbers{2, 2});
}

TEST_CASE("only floating-point results of recorded calls require a gradient") {
  const Tensor x = leaf({1, 2});
  for (const Tensor& result : {x > 1, x.argmax(), x.detach(), zeros_like(x), x.to(ScalarType::Int64)})
    CHECK_FALSE(result.requires_grad());
  CHECK(x.detach().shares_storage_with(x));
  {
    const NoGrad off;
    CHECK_FALSE((x * 2).requires_grad());
    const GradMode on(true);
    CHECK((x * 2).requires_grad());
  }
  CHECK(GradMode::is_enabled());
  const Tensor earlier = x.sum();
  CHECK_FALSE((x.requires_grad_(false) * 2).requires_grad());
  earlier.backward();
  CHECK_FALSE(x.grad().defined());
  CHECK_ERROR(ArgumentError, tensor({1}).requires_grad_(), "floating-point", "int64");
  CHECK_ERROR(GradientError, x.sum().backward(), "output 0 requires no gradient");
}

TEST_CASE("grad gives the gradients of any tensors, and touches no leaf") {
  const Tensor x = leaf(3);
  const Tensor unused = leaf(1);
  const Tensor square = x * x;
  const std::vector<Tensor> found =
      grad({square * 5, square}, {x, square, unused, x}, {}, {.allow_unused = true});
  CHECK_FALSE(found[0].shares_storage_with(found[3]));
  CHECK_ERROR(GradientError, grad({x * 2}, {x, unused}), "no output depends on input 1", "allow_unused");
  CHECK((found[0].item<float>() == 36 && found[1].item<float>() == 6 && found[3].item<float>() == 36));
  CHECK_FALSE((found[2].defined() || x.grad().defined()));
  CHECK_ERROR(GradientError, grad({x * 2}, {ones({})}), "input 0 requires no gradient");
  CHECK_ERROR(ArgumentError, leaf({1, 2}).backward(), "shape [2]", "sum it");
  CHECK_ERROR(ArgumentError, leaf({1, 2}).backward(ones({1})), "not [1]");
  CHECK_ERROR(ArgumentError, backward({x, x}, {x}), "2 outputs, but 1 gradients");
}

TEST_CASE("a pass frees what was saved, unless it retains the graph") {
  const Tensor x = leaf(3);
  bool is_freed = false;
  std::vector<float> factors(1 << 18);  // Too many to be saved as a copy.
  factors[0] = 2;
  const Tensor y =
      (x * from_blob(factors.data(), {1 << 18}, {}, [&](void* /*data*/) { is_freed = true; })).sum();
  y.backward({}, {.retain_graph = true});
  CHECK_FALSE(is_freed);
  y.backward();
  CHECK((is_freed && x.grad().item<float>() == 4));
  CHECK_ERROR(GradientError, y.backward(), "aten::mul.Tensor", "'other'", "retain_graph");
}

TEST_CASE("gradients of any order, even under NoGrad") {
  const Tensor x = leaf(2);
  Tensor y = pow(x, 4);
  const NoGrad off;
  for (const float expected : {32.0F, 48.0F, 48.0F, 24.0F}) {
    y = grad({y}, {x}, {}, {.create_graph = true})[0];
    CHECK(y.item<float>() == expected);
  }
}

TEST_CASE("a graph is freed with its tensors, even if a leaf's gradient leads back to it") {
  float number = 2;
  bool is_freed = false;
  {
    const Tensor x = from_blob(&number, {}, {}, [&](void* /*data*/) { is_freed = true; }).requires_grad_();
    const Tensor y = exp(x * x);
    y.backward({}, {.create_graph = true});
    REQUIRE(x.grad().requires_grad());
    y.add_(y * x);
  }
  CHECK(is_freed);
}

TEST_CASE("a pass that fails changes no leaf") {
  const Tensor a = leaf(1);
  const Tensor b = leaf(2);
  const Tensor spoilt = exp(b);
  const Tensor total = a + spoilt + a;
  spoilt.mul_(2);
  CHECK_ERROR(GradientError, total.backward(), "aten::exp", "'result'");
  CHECK_FALSE(a.grad().defined());
}

TEST_CASE("a chain of a million nodes runs, and is freed") {
  const Tensor x = leaf(1);
  Tensor y = x;
  for (int i = 0; i < 1'000'000; ++i) y = y + 1;
  y.backward();
  CHECK(x.grad().item<float>() == 1);
  CHECK(y.item<float>() == 1'000'001);
  y = Tensor();
}

TEST_CASE("on Meta a pass gives shapes") {
  const Tensor weight = ones({4, 3}, {.device = DeviceType::Meta}).requires_grad_();
  linear(ones({5, 3}, {.device = DeviceType::Meta}), weight).relu().mean().backward();
  CHECK(weight.grad().device() == Device(DeviceType::Meta));
  CHECK(shape_of(weight.grad()) == Shape{4, 3});
}

TEST_CASE("attention with no keys, or on an empty batch, has a gradient") {
  for (const std::int64_t batch : {0, 1}) {
    const Tensor query = ones({batch, 1, 2, 2}).requires_grad_();
    const Tensor keys = ones({batch, 1, 1 - batch, 2});
    scaled_dot_product_attention(query, keys, keys).sum().backward();
    CHECK(equal(query.grad(), zeros_like(query)));
  }
}

TEST_CASE("where a function has a corner or a tie, the gradient is PyTorch's") {
  const auto gradient_at = [](const NestedList& values, Tensor (*function)(const Tensor&)) {
    const Tensor x = leaf(values);
    return elements(grad({function(x).sum()}, {x})[0]);
  };
  CHECK(gradient_at({0, 1}, [](const Tensor& x) { return relu(x) + abs(x); }) == Numbers{0, 2});
  CHECK(gradient_at({0}, [](const Tensor& x) { return atan2(x, x); }) == Numbers{0});
  CHECK(gradient_at({2, 1, 2}, [](const Tensor& x) { return max(x); }) == Numbers{0.5, 0, 0.5});
  CHECK(gradient_at({1, 2}, [](const Tensor& x) { return maximum(x, ones({2})); }) == Numbers{0.5, 1});
  CHECK(gradient_at({0, 1}, [](const Tensor& x) { return clamp(x, 0, 1); }) == Numbers{0, 0});
  CHECK(gradient_at({0, 1}, [](const Tensor& x) { return clamp(x, zeros({2}), ones({2})); }) ==
        Numbers{0.5, 0.5});
  CHECK(gradient_at({{1}, {2}}, [](const Tensor& x) { return embedding(x, tensor({0, 1, 1}), 0); }) ==
        Numbers{0, 2});
}

TEST_CASE("a gradient stays in range where a square or a product on the way would not") {
  const auto gradient_at = [](const NestedList& values, Tensor (*function)(const Tensor&)) {
    const Tensor x = leaf(values);
    return elements(grad({function(x).sum()}, {x})[0]);
  };
  const auto scattered = [](const Tensor& x) {
    return scatter_reduce(ones({1}), 0, zeros(x.sizes(), {.dtype = ScalarType::Int64}), x, "prod");
  };
  CHECK(gradient_at({1e-30, 5, 1e-30}, scattered)[0] * 1e30 == Approx(5));
  CHECK(gradient_at({1e-30, 1e-30, 1e30, 1e30, 5}, scattered)[4] == Approx(1));
  CHECK(gradient_at({1e-30, 1e-30, 1e30, 1e30, 5}, [](const Tensor& x) { return prod(x); })[4] == Approx(1));
  CHECK(gradient_at({1e-30, 1e-30}, [](const Tensor& x) { return atan2(x[0], x[1]); })[0] == Approx(5e29));
  CHECK(gradient_at({1e30}, [](const Tensor& x) { return asinh(x) + acosh(x); })[0] * 1e30 == Approx(2));
}

TEST_CASE("a product by scatter_reduce has a third gradient where two factors are 0") {
  const Tensor x = leaf({0, 7, 0, 5, 2});
  Tensor y = scatter_reduce(tensor({3.0, 1.0}), 0, tensor({0, 1, 0, 0, 0}), x, "prod")[0];
  for (const std::int64_t by : {3, 0}) y = grad({y}, {x}, {}, {.create_graph = true})[0][by];
  CHECK(elements(grad({y}, {x})[0]) == Numbers{0, 0, 6, 0, 0});
}
