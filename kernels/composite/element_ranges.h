#pragma once

#include <string_view>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::composite {

/// Refuses the argument `name` if it holds NaN, or a number outside the range from `low` to `high`. That
/// waits for its device, so tag the operator `checks_elements`. A Meta tensor passes.
void check_elements_within(std::string_view name, const Tensor& tensor, double low, double high);

}  // namespace opyard::kernels::composite
