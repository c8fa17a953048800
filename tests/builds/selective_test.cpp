// Runs against a library that was built for operators.txt.

#include <opyard/opyard.h>

#include "harness/catch.h"
#include "harness/tensors.h"

namespace opyard {
namespace {

using Floats = std::vector<float>;

TEST_CASE("the listed operators run, with those that their kernels call") {
  CHECK(floats(relu(linear(counting({1, 2}), counting({2, 2})))) == Floats{1, 3});
  CHECK(find_operator("aten::mm").name() == "aten::mm");
}

TEST_CASE("an in-place form brings its operator, and the copy that a cast needs") {
  const Tensor x = counting({3});
  x.add_(tensor({1.0, 1.0, 1.0}, {.dtype = ScalarType::Float64}));
  CHECK(floats(x) == Floats{1, 2, 3});
}

TEST_CASE("the listed operators have their gradients") {
  const Tensor weight = counting({2, 2}).requires_grad_();
  const Tensor bias = counting({2}).requires_grad_();
  const Tensor y = relu(linear(counting({2, 2}), weight, bias));
  backward({sum(y), sum(y)});
  CHECK(floats(weight.grad()) == Floats{4, 8, 4, 8});
  CHECK(floats(bias.grad()) == Floats{4, 4});
}

TEST_CASE("an operator that nothing reaches is left out") {
  CHECK_ERROR(LookupError, softmax(counting({2}), 0), "aten::softmax");
  for (const char* name : {"aten::convolution", "aten::sort", "aten::tanh", "aten::relu_"})
    CHECK_ERROR(LookupError, find_operator(name), name);
}

}  // namespace
}  // namespace opyard
