#include <cmath>

#include <hwy/targets.h>

#include "harness/catch.h"
#include "kernels/samples.h"

using opyard::ScalarType;
using opyard::Tensor;

void check_elements(const Tensor& tensor, const Numbers& expected) {
  const Numbers got = elements(tensor);
  REQUIRE(got.size() == expected.size());
  const ScalarType dtype = tensor.dtype();
  for (std::size_t index = 0; index < got.size(); ++index) {
    const double wanted = stored_as(dtype, expected[index]);
    if (got[index] == wanted || (std::isnan(got[index]) && std::isnan(wanted))) continue;
    CAPTURE(index);
    REQUIRE(got[index] == wanted);
  }
}

void on_every_target(const std::function<void()>& body) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    INFO("with " << hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    body();
  }
  hwy::SetSupportedTargetsForTest(0);
}
