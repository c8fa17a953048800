#include "inspect/suite/suite.h"

namespace opyard::suite::exported_topic {
namespace {

void cases(Suite& suite) {
  using enum ScalarType;
  const Tensor rows = tensor_of({3, 4, 0, 8}, {2, 2}, Float32);
  suite.check({"embedding_renorm", {rows, tensor_of({1}, {1}, Int64), 2.0, 2.0}},
              {{Float32, {2, 2}, {3, 4, 0, 2}}});
  suite.check({"bernoulli.Tensor", {rows, tensor_of({0, 1}, {2}, Float32)}},
              {{Float32, {2, 2}, {0, 1, 0, 1}}});
  suite.check({"rrelu_with_noise_functional",
               {tensor_of({-4, 2}, {2}, Float32), tensor_of({7, 7}, {2}, Float32), 0.25, 0.75}},
              {{Float32, {2}, {-2, 2}}, {Float32, {2}, {7, 7}}});
  suite.refuses({"sym_constrain_range_for_size", {-1}}, "at least 0");
  suite.refuses({"sym_constrain_range", {1.5}}, "an integer");
}

const Topic topic("exported", cases);

}  // namespace
}  // namespace opyard::suite::exported_topic
