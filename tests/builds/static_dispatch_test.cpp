// Runs against a library that was built with OPYARD_STATIC_DISPATCH.

#include <opyard/layers/profiler.h>
#include <opyard/layers/tracer.h>
#include <opyard/opyard.h>

#include "harness/catch.h"
#include "harness/tensors.h"

namespace opyard {
namespace {

using Floats = std::vector<float>;

TEST_CASE("a function passes over the registry, and a call by name does not") {
  Library library("aten");
  library.impl("neg", key("CPU"), [](const Tensor& self) { return self; });
  CHECK(floats(neg(counting({3}) + 1)) == Floats{-1, -2, -3});
  CHECK(floats(call("aten::neg", {counting({3})}).to<Tensor>()) == Floats{0, 1, 2});
}

TEST_CASE("an error of a direct call names the operator") {
  CHECK_ERROR(ArgumentError, add(counting({2}), counting({3})), "aten::add.Tensor");
}

TEST_CASE("in-place calls, composites and gradients work") {
  const Tensor x = counting({2, 2});
  x += x;
  x.requires_grad_();
  sum(linear(x, x)).backward();
  CHECK(floats(x.grad()) == Floats{8, 16, 8, 16});
}

TEST_CASE("a profiler and a trace see the calls") {
  const Tensor x = counting({2});
  Profiler profiler;
  relu(x);
  const Profile profile = profiler.stop();
  REQUIRE(profile.rows().size() == 1);
  CHECK(profile.rows()[0].op == "aten::relu");

  const Graph graph = trace({x}, [](TensorList inputs) { return inputs[0] * 2; });
  CHECK(floats(graph.run({x + 1})[0]) == Floats{2, 4});
}

}  // namespace
}  // namespace opyard
