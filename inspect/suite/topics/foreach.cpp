#include "inspect/suite/suite.h"

namespace opyard::suite::foreach_topic {
namespace {

using enum ScalarType;
using Tensors = std::vector<Tensor>;

/// Each fault is in the last item, and the first must not have been written.
void foreach_cases(Suite& suite) {
  const Tensor x = sample({3}, Float32);
  const Tensor longer = sample({4}, Float32);
  suite.refuses({"_foreach_add_.List", {Tensors{x, x}, Tensors{x}}}, "'self' has 2 items and 'other' has 1");
  suite.refuses({"_foreach_mul_.ScalarList", {Tensors{x, x}, std::vector<Scalar>{2}}}, "'scalars' has 1");
  suite.refuses({"_foreach_mul_.Tensor", {Tensors{x, x}, x}}, "'other' must have no dimensions");
  suite.refuses({"_foreach_add_.List", {Tensors{x, x}, Tensors{x, longer}}}, "do not broadcast");
  suite.refuses({"_foreach_add_.List", {Tensors{x, x}, Tensors{x, sample({2, 3}, Float32)}}}, "[2, 3]");
  suite.refuses({"_foreach_exp_", {Tensors{x, sample({3}, Int32)}}}, "cannot be cast");
  suite.refuses({"_foreach_copy_", {Tensors{x, x}, Tensors{tensor_of({9}, {3}), longer}}}, "[4]");
}

const Topic foreach_topic("foreach", foreach_cases);

}  // namespace
}  // namespace opyard::suite::foreach_topic
