#include <cmath>

#include <opyard/ops/random.h>

#include "inspect/suite/suite.h"

namespace opyard::suite::dropout_topic {
namespace {

using enum ScalarType;

/// The input has a mean of 0 and a variance of 1, and channels of four elements with one sign.
void check_dropout_variant(Suite& suite, const std::string& name) {
  const Tensor x = tensor_of({1, 1, 1, 1, -1, -1, -1, -1}, {100, 200, 4});
  manual_seed(2);
  const Numbers y = elements(suite.run({name, {x, 0.25, true}})[0]);
  double sum = 0;
  double squares = 0;
  bool has_whole_channels = true;
  for (std::size_t i = 0; i < y.size(); ++i) {
    sum += y[i];
    squares += y[i] * y[i];
    has_whole_channels = has_whole_channels && y[i] == y[i / 4 * 4];
  }
  const auto count = static_cast<double>(y.size());
  const double variance = name.find("alpha") == std::string::npos ? 1 / 0.75 : 1;
  suite.expect(std::abs(sum / count) < 0.03 && std::abs(squares / count - variance) < 0.03,
               name + " has its moments");
  suite.expect(has_whole_channels == name.starts_with("feature"), name + " drops channels or elements");
  manual_seed(2);
  suite.expect(elements(suite.run({name + "_", {x, 0.25, true}})[0]) == y, name + " does the same in place");
  suite.refuses({name + "_", {x, 1.5, true}}, "'p'");
}

void cases(Suite& suite) {
  for (const char* const name : {"dropout", "feature_dropout", "alpha_dropout", "feature_alpha_dropout"})
    check_dropout_variant(suite, name);
  suite.refuses({"feature_dropout", {sample({3}, Float32), 0.5, true}}, "[batch, channels, ...]");
}

const Topic topic("dropout", cases);

}  // namespace
}  // namespace opyard::suite::dropout_topic
