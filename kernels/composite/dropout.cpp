// The variants of dropout.

#include <cmath>

#include <aten/kernels/dropout.h>
#include <opyard/aten/ops/copy.h>
#include <opyard/aten/ops/rand.h>
#include <opyard/aten/ops/rsub.h>
#include <opyard/aten/ops/zeros.h>
#include <opyard/kernel/dims.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/composite/precision.h"
#include "kernels/plans/random.h"

namespace opyard::kernels::composite {
namespace {

struct DropoutKind {
  bool by_channel = false;
  bool keeps_moments = false;
};

/// Dropout gives `input * factors + offsets`. Either is undefined if it would change nothing.
struct DropoutTerms {
  Tensor factors;
  Tensor offsets;
};

DropoutTerms draw_dropout(DropoutKind kind, const Tensor& input, double p, bool train) {
  check_probability(p);
  if (!train || p == 0 || input.numel() == 0) return {};
  const ScalarType dtype = computed_dtype(input.dtype());
  if (p == 1) return {opyard::zeros({}, {.dtype = dtype, .device = input.device()})};
  OPYARD_CHECK(!kind.by_channel || input.dim() >= 2,
               "it takes a tensor of shape [batch, channels, ...], not {}", input.sizes());
  Dims sizes(input.sizes());
  for (std::size_t dim = 2; kind.by_channel && dim < sizes.size(); ++dim) sizes[dim] = 1;
  const Tensor kept = as(opyard::rand(sizes, {.device = input.device()}) >= p, dtype);
  if (!kind.keeps_moments) return {kept * (1 / (1 - p))};
  // Of Klambauer et al.: a dropped element is at the limit of selu, and then all are scaled and shifted.
  constexpr double limit = -1.7580993408473766;
  const double scale = 1 / std::sqrt((1 - p) * (1 + p * limit * limit));
  return {kept * scale, opyard::rsub(kept, scale * limit * (1 - p), scale * limit)};
}

Tensor dropped(DropoutKind kind, const Tensor& input, double p, bool train) {
  const auto [factors, offsets] = draw_dropout(kind, input, p, train);
  if (!factors.defined()) return input;
  return as(offsets.defined() ? input * factors + offsets : input * factors, input.dtype());
}

const Tensor& dropped_in_place(DropoutKind kind, const Tensor& self, double p, bool train) {
  const auto [factors, offsets] = draw_dropout(kind, self, p, train);
  if (offsets.defined()) return opyard::copy_(self, self * factors + offsets);
  if (factors.defined()) return self *= factors;
  // The call counts as a write even so, which autograd must see.
  return self.requires_grad() && !self.is_leaf() ? self *= 1 : self;
}

}  // namespace

Tensor feature_dropout(const Tensor& input, double p, bool train) {
  return dropped({.by_channel = true}, input, p, train);
}

Tensor alpha_dropout(const Tensor& input, double p, bool train) {
  return dropped({.keeps_moments = true}, input, p, train);
}

Tensor feature_alpha_dropout(const Tensor& input, double p, bool train) {
  return dropped({.by_channel = true, .keeps_moments = true}, input, p, train);
}

const Tensor& dropout_in_place(const Tensor& self, double p, bool train) {
  return dropped_in_place({}, self, p, train);
}

const Tensor& feature_dropout_in_place(const Tensor& self, double p, bool train) {
  return dropped_in_place({.by_channel = true}, self, p, train);
}

const Tensor& alpha_dropout_in_place(const Tensor& self, double p, bool train) {
  return dropped_in_place({.keeps_moments = true}, self, p, train);
}

const Tensor& feature_alpha_dropout_in_place(const Tensor& self, double p, bool train) {
  return dropped_in_place({.by_channel = true, .keeps_moments = true}, self, p, train);
}

}  // namespace opyard::kernels::composite
