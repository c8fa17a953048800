// The distributions that are a function of one uniform or normal number.

#include <cmath>
#include <limits>
#include <numbers>

#include <aten/kernels/distributions.h>
#include <opyard/aten/ops/bernoulli.h>
#include <opyard/aten/ops/ceil.h>
#include <opyard/aten/ops/clamp.h>
#include <opyard/aten/ops/copy.h>
#include <opyard/aten/ops/detach.h>
#include <opyard/aten/ops/exp.h>
#include <opyard/aten/ops/log.h>
#include <opyard/aten/ops/lt.h>
#include <opyard/aten/ops/normal.h>
#include <opyard/aten/ops/tan.h>
#include <opyard/aten/ops/uniform.h>
#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/overlap.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/composite/element_ranges.h"
#include "kernels/composite/precision.h"
#include "kernels/plans/factories.h"
#include "kernels/plans/random.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::composite {
namespace {

/// Where to compute what will fill `self`.
Tensor room_for_draws(const Tensor& self, ScalarType dtype) {
  check_writable("self", self);
  return self.dtype() == dtype ? self : make_tensor(self.sizes(), dtype, self.device());
}

Tensor room_for_draws(const Tensor& self) {
  check_dtype("self", self.dtype(), dtypes::floating);
  return room_for_draws(self, computed_dtype(self.dtype()));
}

/// Half the distance between the fractions that `uniform_` draws.
double half_step(const Tensor& draws) { return draws.dtype() == ScalarType::Float64 ? 0x1p-54 : 0x1p-25; }

/// Fills `draws` with the logarithms of fractions that are neither 0 nor 1.
void draw_logarithms(const Tensor& draws, const std::optional<Generator>& generator) {
  // So small a start rounds no fraction up to the next.
  opyard::log_(opyard::uniform_(draws, half_step(draws) / 2, 1, generator));
}

/// Fills `self` with `draws`, of which none may round to below `least`, or overflow.
const Tensor& store_draws(const Tensor& self, const Tensor& draws, double least) {
  opyard::clamp_(draws, least, largest_number(self.dtype()));
  return draws.is_same(self) ? self : opyard::copy_(self, draws);
}

void check_deviations(const Tensor& deviations) {
  check_dtype("std", deviations.dtype(), dtypes::standard);
  check_elements_within("std", deviations, 0, std::numeric_limits<double>::infinity());
}

/// Contiguous standard normal numbers, in the dtype that `dtype` is computed in.
Tensor standard_normals(IntList sizes, ScalarType dtype, Device device,
                        const std::optional<Generator>& generator) {
  check_size(sizes, computed_dtype(dtype));
  return opyard::normal_(make_tensor(sizes, computed_dtype(dtype), device), 0, 1, generator);
}

void check_deviation(double deviation) {
  OPYARD_CHECK(deviation >= 0, "'std' must be 0 or more, not {}", deviation);
}

}  // namespace

const Tensor& bernoulli_each(const Tensor& self, const Tensor& p, const std::optional<Generator>& generator) {
  check_writable("self", self);
  check_dtype("p", p.dtype(), dtypes::floating);
  OPYARD_CHECK(broadcasts_to(p.sizes(), self.sizes()), "'p' has shape {}, but must broadcast to {}",
               p.sizes(), self.sizes());
  check_elements_within("p", p, 0, 1);
  const Tensor fractions = make_tensor(self.sizes(), computed_dtype(p.dtype()), self.device());
  return opyard::copy_(self, opyard::uniform_(fractions, 0, 1, generator) < p);
}

Tensor bernoulli_of(const Tensor& self, const std::optional<Generator>& generator) {
  check_elements_within("self", self, 0, 1);
  const Tensor fractions = make_tensor(self.sizes(), computed_dtype(self.dtype()), self.device());
  return as(opyard::lt_(opyard::uniform_(fractions, 0, 1, generator), opyard::detach(self)), self.dtype());
}

Tensor bernoulli_like(const Tensor& self, double p, const std::optional<Generator>& generator) {
  return opyard::bernoulli_(make_tensor(self.sizes(), self.dtype(), self.device()), p, generator);
}

const Tensor& draw_cauchy(const Tensor& self, double median, double sigma,
                          const std::optional<Generator>& generator) {
  OPYARD_CHECK(sigma > 0, "'sigma' must be positive, not {}", sigma);
  const Tensor draws = room_for_draws(self);
  // These are symmetric about 0, and keep away from the poles.
  opyard::uniform_(draws, half_step(draws) - 0.5, 0.5, generator);
  opyard::tan_(draws *= std::numbers::pi);
  draws *= sigma;
  return store_draws(self, draws += median, -largest_number(self.dtype()));
}

const Tensor& draw_exponential(const Tensor& self, double lambd, const std::optional<Generator>& generator) {
  OPYARD_CHECK(lambd > 0, "'lambd' must be positive, not {}", lambd);
  const Tensor draws = room_for_draws(self);
  draw_logarithms(draws, generator);
  return store_draws(self, draws *= -1 / lambd, std::isinf(lambd) ? 0 : least_positive(self.dtype()));
}

const Tensor& draw_geometric(const Tensor& self, double p, const std::optional<Generator>& generator) {
  OPYARD_CHECK(p > 0 && p < 1, "'p' must be above 0 and below 1, not {}", p);
  // A float32 would skip most counts if `p` is small.
  const Tensor draws = room_for_draws(self, ScalarType::Float64);
  draw_logarithms(draws, generator);
  return store_draws(self, opyard::ceil_(draws *= 1 / std::log1p(-p)), 1);
}

const Tensor& draw_log_normal(const Tensor& self, double mean, double deviation,
                              const std::optional<Generator>& generator) {
  OPYARD_CHECK(deviation > 0, "'std' must be positive, not {}", deviation);
  const Tensor draws = room_for_draws(self);
  opyard::exp_(opyard::normal_(draws, mean, deviation, generator));
  return store_draws(self, draws, least_positive(self.dtype()));
}

Tensor normal_of_tensors(const Tensor& mean, const Tensor& deviation,
                         const std::optional<Generator>& generator) {
  const Dims sizes = broadcast_shape("mean", mean, "std", deviation);
  check_deviations(deviation);
  // A 0-dim CPU tensor may accompany one of any device.
  const Device device = mean.device().is_cpu() ? deviation.device() : mean.device();
  const Tensor draws = standard_normals(sizes, mean.dtype(), device, generator);
  draws *= opyard::detach(deviation);
  return as(draws += opyard::detach(mean), mean.dtype());
}

Tensor normal_of_means(const Tensor& mean, double deviation, const std::optional<Generator>& generator) {
  check_deviation(deviation);
  const Tensor draws = standard_normals(mean.sizes(), mean.dtype(), mean.device(), generator);
  draws *= deviation;
  return as(draws += opyard::detach(mean), mean.dtype());
}

Tensor normal_of_deviations(double mean, const Tensor& deviation, const std::optional<Generator>& generator) {
  check_deviations(deviation);
  const Tensor draws = standard_normals(deviation.sizes(), deviation.dtype(), deviation.device(), generator);
  draws *= opyard::detach(deviation);
  return as(draws += mean, deviation.dtype());
}

Tensor normal_of_size(double mean, double deviation, IntList size, const std::optional<Generator>& generator,
                      std::optional<ScalarType> dtype, std::optional<Layout> layout,
                      std::optional<Device> device, std::optional<bool> pin_memory) {
  return opyard::normal_(Factory{dtype, layout, device, pin_memory}.make(size), mean, deviation, generator);
}

}  // namespace opyard::kernels::composite
