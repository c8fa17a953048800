// The operators that only an exported graph calls.

#include <aten/kernels/exported.h>
#include <opyard/aten/ops/clone.h>
#include <opyard/aten/ops/rrelu_with_noise.h>
#include <opyard/kernel/check.h>

namespace opyard::kernels::composite {

std::tuple<Tensor, Tensor> rrelu_functional(const Tensor& self, const Tensor& noise, Scalar lower,
                                            Scalar upper, bool training,
                                            const std::optional<Generator>& generator) {
  const Tensor factors = opyard::clone(noise);
  return {opyard::rrelu_with_noise_(opyard::clone(self), factors, lower, upper, training, generator),
          factors};
}

void check_in_range(Scalar size, std::optional<std::int64_t> min, std::optional<std::int64_t> max) {
  OPYARD_CHECK(size.is_int() && !size.exceeds_int64(), "'size' must be an integer within int64");
  const std::int64_t number = size.to_int();
  OPYARD_CHECK(!min || number >= *min, "'size' is {}, but must be at least {}", number, *min);
  OPYARD_CHECK(!max || number <= *max, "'size' is {}, but must be at most {}", number, *max);
}

void check_size_in_range(Scalar size, std::optional<std::int64_t> min, std::optional<std::int64_t> max) {
  check_in_range(size, min.value_or(0), max);
}

}  // namespace opyard::kernels::composite
