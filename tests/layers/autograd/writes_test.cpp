// After any write, a gradient is right or it is an error.

#include <algorithm>
#include <random>
#include <thread>

#include "harness/catch.h"
#include "kernels/samples.h"
#include "layers/autograd/finite_differences.h"

using namespace opyard;

namespace {

Tensor matrix_leaf() { return tensor({{1.0, 2.0}, {3.0, 4.0}}).requires_grad_(); }

/// Views of two matrices, one of them with no gradient at first, and writes through those views, at random.
Tensors random_program(unsigned seed, const Tensors& inputs) {
  std::mt19937 random(seed);
  const auto below = [&](std::size_t count) { return static_cast<std::int64_t>(random() % count); };
  Tensors live = {seed % 2 == 0 ? inputs[0] * 1 : t(inputs[0] * 1), ones_like(inputs[0])};
  Tensors results;
  for (int step = 0; step < 8; ++step) {
    const Tensor x = live[below(live.size())];
    const Tensor other = live[below(live.size())];
    const Tensor source = other.sizes() == x.sizes() ? other : inputs[1];
    switch (below(x.dim() == 0 ? 6 : 15)) {
      case 0: x.mul_(source); break;
      case 1: x.add_(inputs[1]); break;
      case 2: x.copy_(sin(source)); break;
      case 3: x.tanh_(); break;
      case 4: results.push_back(x + source); break;
      case 5: live.push_back(x.unsqueeze(0).expand(x.unsqueeze(0).sizes())); break;
      case 6: live.push_back(x[below(x.size(0))]); break;
      case 7: live.push_back(x.transpose(0, -1)); break;
      case 8: live.push_back(x[Slice{.step = 2}]); break;
      case 9: live.push_back(x.dim() == 2 ? x.diagonal() : x.reshape({-1})); break;
      case 10: live.push_back(x.unbind(-1).back()); break;
      case 11: x.transpose_(0, -1); break;
      case 12: x.unsqueeze_(0).squeeze_(-1); break;
      case 13: x[0].unsqueeze(0)[0].add_(inputs[1]); break;
      default: x[0].mul_(inputs[1]); break;
    }
  }
  results.insert(results.end(), live.begin(), live.end());
  return results;
}

}  // namespace

TEST_CASE("random views and writes give the right gradients of two orders, or an error") {
  const Tensors inputs = {uniform_tensor({3, 3}, ScalarType::Float64, -1, 1),
                          uniform_tensor({}, ScalarType::Float64, 0.5, 1)};
  int accepted = 0;
  for (unsigned seed = 0; seed < 400; ++seed) {
    INFO("seed " << seed);
    const Function program = [seed](const Tensors& given) { return random_program(seed, given); };
    try {
      gradient_of(program)(inputs);
    } catch (const GradientError&) {
      continue;
    }
    ++accepted;
    check_gradients(program, inputs);
    if (seed % 4 == 0) check_gradients(gradient_of(program), inputs);
  }
  CHECK(accepted > 250);
}

TEST_CASE("a saved tensor that is overwritten is caught, however that happens") {
  const auto check_caught = [](void (*overwrite)(const Tensor&)) {
    const Tensor saved = ones({2, 2});
    const Tensor y = (matrix_leaf() * saved).sum();
    overwrite(saved);
    CHECK_ERROR(GradientError, y.backward(), "aten::mul.Tensor", "'other'", "written to since");
  };
  check_caught([](const Tensor& saved) { saved.add_(1); });
  check_caught([](const Tensor& saved) { saved.t()[0].zero_(); });
  check_caught([](const Tensor& saved) { saved.detach().fill_(2); });
  check_caught([](const Tensor& saved) { neg_out(saved, ones({2, 2})); });
  check_caught([](const Tensor& saved) { saved.copy_(matrix_leaf()); });

  const Tensor weight = matrix_leaf();
  const Tensor unread = weight * ones({2, 2});
  const Tensor read = weight * weight;
  {
    const NoGrad optimiser;
    weight -= 1;
  }
  CHECK_NOTHROW(unread.sum().backward());
  CHECK_ERROR(GradientError, read.sum().backward(), "written to since");
}

TEST_CASE("a result that is written with no record has no gradient any more") {
  const Tensor y = matrix_leaf() * 3;
  const Tensor earlier = y.sum();
  y.detach()[0].mul_(2);
  CHECK_NOTHROW(earlier.backward());
  CHECK_ERROR(GradientError, y.sum().backward(), "a write that autograd did not see");
  CHECK_ERROR(GradientError, y.add_(1).sum().backward(), "a write that autograd did not see");
}

TEST_CASE("a view of a leaf stays right when an optimiser moves the leaf") {
  const Tensor weight = arange(6.0).view({2, 3}).requires_grad_();
  const Tensor row = weight[1];
  {
    const NoGrad optimiser;
    weight += 1;
  }
  (row * row).sum().backward();
  CHECK(elements(weight.grad()) == Numbers{0, 0, 0, 8, 10, 12});
}

TEST_CASE("a tensor gains a gradient by writes to its parts") {
  const Tensor x = matrix_leaf();
  const Tensor out = zeros({3, 2});
  out[0].copy_(x[1] * 2);
  const Tensor last = out[2];
  out[{Slice{1, 3}, 0}] += x[0];
  CHECK(elements(grad({(last * last).sum()}, {last}, {}, {.retain_graph = true})[0]) == Numbers{4, 0});
  out.sum().backward();
  CHECK(elements(x.grad()) == Numbers{1, 1, 2, 2});
}

TEST_CASE("the views of a tensor follow it when a write gives it its first gradient") {
  const Tensors inputs = {uniform_tensor({2, 3}, ScalarType::Float64, -1, 1)};
  const Function function = [](const Tensors& x) {
    const Tensor out = ones({6}, {.dtype = ScalarType::Float64}).view({3, 2});
    const Tensor column = out.t()[1];
    const Tensor repeated = out[2].expand({2, 2});
    for (std::int64_t i = 0; i < 3; ++i) {
      for (std::int64_t j = 0; j < 2; ++j) out[i][j].copy_(sin(x[0][j][i]));
    }
    column[0].add_(x[0][0][0]);
    return Tensors{out * out, column * column, repeated * 2};
  };
  check_gradients(function, inputs);
  check_gradients(gradient_of(function), inputs);

  const Tensor whole = zeros({2, 2});
  const Tensor row = whole[1];
  const Tensor constant = whole.detach()[1];
  const Tensor x = matrix_leaf();
  whole.add_(x);
  CHECK((row.requires_grad() && !row.is_leaf() && !constant.requires_grad()));
  row.sum().backward();
  CHECK(elements(x.grad()) == Numbers{0, 0, 1, 1});
}

TEST_CASE("views that follow a tensor do not keep its memory") {
  float memory[4] = {};
  bool is_freed = false;
  {
    const Tensor out = from_blob(memory, {2, 2}, {}, [&](void* /*data*/) { is_freed = true; });
    const Tensor row = out[0];
    out[0][1].copy_(matrix_leaf()[0][0]);
    row.sum().backward();
  }
  CHECK(is_freed);
}

TEST_CASE("other threads may make and drop views, and those that stay all follow") {
  const Tensor out = zeros({4, 2});
  Tensors rows(4);
  std::vector<std::thread> threads;
  threads.reserve(rows.size());
  for (std::int64_t i = 0; i < 4; ++i) {
    threads.emplace_back([&, i] {
      for (int round = 0; round < 5000; ++round) rows[i] = out.t().t()[i];
    });
  }
  for (std::thread& thread : threads) thread.join();
  const Tensor x = matrix_leaf();
  out[3][0].copy_(x[0][1]);
  CHECK(std::ranges::all_of(rows, &Tensor::requires_grad));
  (rows[3] * 2 + rows[0]).sum().backward();
  CHECK(elements(x.grad()) == Numbers{0, 2, 0, 0});
}

TEST_CASE("an in-place view keeps the gradient of its tensor, and spoils no other") {
  const Tensor x = matrix_leaf();
  const Tensor y = exp(x);
  const Tensor row = y[0];
  y.detach().unsqueeze_(0);
  y.t_().unsqueeze_(0);
  (y[0][0] * 2 + row).sum().backward();
  CHECK(allclose(x.grad(), exp(x.detach()) * tensor({{3.0, 1.0}, {2.0, 0.0}})));

  CHECK_ERROR(GradientError, x.t_(), "aten::t_", "is a leaf");
  CHECK_ERROR(GradientError, y.resize_({4}), "cannot be resized");
  CHECK_ERROR(GradientError, zeros({2}).set_(x), "none can pass");
  CHECK_ERROR(GradientError, y.set_data(x), "result of a recorded call");
  const NoGrad off;
  CHECK_ERROR(GradientError, y.squeeze_(), "not recorded");
  CHECK(y.sizes() == IntList{1, 2, 2});
}

TEST_CASE("a leaf can be given other elements") {
  const Tensor x = matrix_leaf();
  const Tensor earlier = (x * x).sum();
  x.set_data(tensor({{5.0, 6.0}, {7.0, 8.0}}));
  earlier.backward();
  CHECK(elements(x.grad()) == Numbers{2, 4, 6, 8});
  x.set_data(ones({3}, {.dtype = ScalarType::Float64}));
  (x * x).sum().backward();
  CHECK(elements(x.grad()) == Numbers{2, 2, 2});
  CHECK_ERROR(ArgumentError, x.set_data(arange(2)), "cannot become int64");
  CHECK(x.unbind()[2].output_nr() == 2);
}

TEST_CASE("a write that would spoil a gradient is refused before it happens") {
  const Tensor x = matrix_leaf();
  const Tensor saved = x * x;
  CHECK_ERROR(GradientError, x.add_(1), "aten::add_.Scalar", "'self'", "It is a leaf", "NoGrad");
  CHECK_ERROR(GradientError, x.t()[0].zero_(), "a view of a leaf");
  CHECK_ERROR(GradientError, (x * 1).expand({2, 2, 2}).fill_(0), "may share memory");

  const Tensor plain = zeros({2, 2});
  const std::uint64_t version = plain.version();
  const auto unrecorded_row = [](const Tensor& tensor) {
    const NoGrad off;
    return tensor[0];
  };
  const Tensor straggler = unrecorded_row(plain);
  CHECK_ERROR(GradientError, plain.add_(x), "other views of its memory are alive", "NoGrad");
  CHECK_ERROR(GradientError, plain[1].add_(x[0]), "other views of its memory are alive");
  const Tensor table = zeros({2, 2});
  const Tensor own_leaf = table[0].requires_grad_();
  CHECK_ERROR(GradientError, table[1].add_(x[0]), "a gradient of their own");

  const Tensor y = x * 1;
  const Tensor blind = unrecorded_row(y);
  CHECK_ERROR(GradientError, blind.add_(x[0]), "made with no gradient");

  CHECK((x.version() == 0 && plain.version() == version && y.version() == 0));
  CHECK_NOTHROW(saved.sum().backward());
}

TEST_CASE("out= refuses tensors that require a gradient") {
  const Tensor x = matrix_leaf();
  const Tensor out = zeros({2, 2});
  CHECK_ERROR(GradientError, exp_out(out, x), "aten::exp.out", "'out' cannot be given");
  CHECK_ERROR(GradientError, exp_out(x * 1, out), "'out' cannot be given");
  CHECK(elements(out) == Numbers{0, 0, 0, 0});
  const NoGrad off;
  CHECK_FALSE(neg_out(out, x).requires_grad());
}

TEST_CASE("running statistics stay constants") {
  const Tensor mean = zeros({2});
  const Tensor variance = ones({2});
  batch_norm(matrix_leaf(), {}, {}, mean, variance, true, 0.5, 1e-5, false).sum().backward();
  CHECK((!mean.requires_grad() && elements(mean) == Numbers{1, 1.5}));
  mean.requires_grad_();
  CHECK_ERROR(GradientError, batch_norm(matrix_leaf(), {}, {}, mean, variance, true, 0.5, 1e-5, false),
              "'running_mean'");
  const Tensor evaluated = batch_norm(matrix_leaf(), {}, {}, mean, variance, false, 0.5, 1e-5, false);
  CHECK_ERROR(GradientError, evaluated.sum().backward(), "no derivative for its argument 'running_mean'");
}

TEST_CASE("as_strided is right on overlapping elements, and refuses those that its argument lacks") {
  const Tensors inputs = {uniform_tensor({6}, ScalarType::Float64, -1, 1)};
  check_gradients([](const Tensors& x) { return Tensors{x[0].expand({2, 6}).as_strided({3}, {2}, 1)}; },
                  inputs);
  check_gradients([](const Tensors& x) { return Tensors{x[0][Slice{.step = 2}].as_strided({2}, {2}, 2)}; },
                  inputs);
  const Tensor x = leaves_like(inputs)[0];
  CHECK_ERROR(GradientError, (x[Slice{0, 2}].as_strided({3}, {1}).sum().backward()), "its argument lacks");
  CHECK_ERROR(GradientError, (x[Slice{.step = 2}].as_strided({2}, {1}).sum().backward()),
              "its argument lacks");
}
