// Gradients on several threads, and in a forked child.

#include <atomic>
#include <functional>
#include <thread>

#include <opyard/opyard.h>
#include <opyard/tensor/dlpack.h>

#include "harness/catch.h"
#include "harness/child.h"
#include "kernels/samples.h"

using namespace opyard;

namespace {

Tensor vector_leaf() { return tensor({1.0, 2.0}).requires_grad_(); }

/// Runs `body` 1000 times in all.
void on_four_threads(const std::function<void()>& body) {
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int i = 0; i < 250; ++i) body();
    });
  }
}

}  // namespace

TEST_CASE("threads share a graph, a view and a leaf", "[threads]") {
  const Tensor x = vector_leaf();
  const Tensor base = x * 1;
  const Tensor view = base[1];
  base.mul_(3);
  on_four_threads([&] { (view * 2).backward({}, {.retain_graph = true}); });
  CHECK(elements(x.grad()) == Numbers{0, 6000});
}

TEST_CASE("of the threads that run a graph without retaining it, one gets what it saved", "[threads]") {
  const Tensor x = vector_leaf();
  const Tensor y = (x * x).sum();
  std::atomic<int> refused = 0;
  on_four_threads([&] {
    try {
      y.backward();
    } catch (const GradientError&) {
      ++refused;
    }
  });
  CHECK(refused == 999);
  CHECK(elements(x.grad()) == Numbers{2, 4});
}

TEST_CASE("threads run a retained graph while they export what it saved", "[threads]") {
  const Tensor x = vector_leaf();
  const Tensor y = (x * x).sum();
  on_four_threads([&] {
    DLManagedTensor* const exported = to_dlpack(x);
    y.backward({}, {.retain_graph = true});
    exported->deleter(exported);
  });
  CHECK(elements(x.grad()) == Numbers{2000, 4000});
}

TEST_CASE("threads call a composite on a shared leaf, beside others that read its detach", "[threads]") {
  Library lib("t");
  lib.def("cube(Tensor x) -> Tensor", [](const Tensor& x) { return x * x * x; });
  const Tensor x = vector_leaf();
  on_four_threads(
      [&] { (call("t::cube", {x}).to<Tensor>() * x.detach().data<float>()[0]).sum().backward(); });
  CHECK(elements(x.grad()) == Numbers{3000, 12000});
}

TEST_CASE("a composite loses a gradient through its worker thread only by an error", "[threads]") {
  const bool of_intermediate = GENERATE(false, true);
  const bool by_item = GENERATE(false, true);
  Library lib("t");
  lib.def("f(Tensor x) -> Tensor", [=](const Tensor& x) {
    const Tensor source = of_intermediate ? x * 2 : x;
    float factor = 0;
    std::thread([&] { factor = by_item ? source[0].item<float>() : source.data<float>()[0]; }).join();
    return x * factor;
  });
  CHECK_ERROR(GradientError, call("t::f", {vector_leaf()}).to<Tensor>().sum().backward(),
              "without an operator");
}

TEST_CASE("a forked child takes gradients of a graph that other threads were running") {
  Library lib("t");
  lib.def("square(Tensor x) -> Tensor", [](const Tensor& x) { return x * x; });
  const Tensor x = vector_leaf();
  const Tensor shared = x * x;
  const auto total = [&] { return (shared + call("t::square", {x}).to<Tensor>()).sum(); };
  const auto keep_busy = [&](const std::stop_token& stop) {
    while (!stop.stop_requested()) total().backward({}, {.retain_graph = true});
  };
  const std::jthread busy[] = {std::jthread(keep_busy), std::jthread(keep_busy)};
  for (int round = 0; round < 40; ++round) {
    REQUIRE(holds_in_child([&] {
      x.set_grad({});
      total().backward();
      return elements(x.grad()) == Numbers{4, 8};
    }));
  }
}
