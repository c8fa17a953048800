#pragma once

// The steps of optimisers and of the scaling of a loss, for every backend. None reads an element on the host.

#include <cstdint>

#include <opyard/dispatcher/operator.h>

namespace opyard::kernels::composite {

void optimizer_step(BoxedCall& call);
void check_and_unscale(TensorList self, const Tensor& found_inf, const Tensor& inv_scale);
const Tensor& update_scale(const Tensor& self, const Tensor& growth_tracker, const Tensor& found_inf,
                           double growth_factor, double backoff_factor, std::int64_t growth_interval);

}  // namespace opyard::kernels::composite
