#include "inspect/suite/suite.h"

namespace opyard::suite::tensor_state_topic {
namespace {

void cases(Suite& suite) {
  using enum ScalarType;
  const Tensor x = tensor_of({1, 2, 3, 4, 5, 6}, {2, 3}, Float32);
  suite.refuses({"as_strided_", {x, Shape{400}, Shape{1}}}, "the storage has");
  suite.refuses({"resize_", {x, Shape{-1}}}, "-1");
  suite.refuses({"resize_", {x, Shape{1LL << 40, 1LL << 40}}}, "1099511627776");
  suite.refuses({"set_.source_Tensor", {x, tensor_of({1}, {1}, Int64)}}, "'source'");
  suite.refuses({"size.int", {x, 2}}, "'dim'");
  suite.refuses({"_assert_tensor_metadata", {x, Shape{3, 2}}}, "not [3, 2]");
  suite.refuses_data({"_assert_async.msg", {tensor_of({0}, {1}, Bool), "no token is left"}},
                     "no token is left");
}

const Topic topic("tensor_state", cases);

}  // namespace
}  // namespace opyard::suite::tensor_state_topic
