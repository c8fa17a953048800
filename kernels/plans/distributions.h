#pragma once

// The plans of the distributions that are drawn by rejection, and of the slopes of their samples.

#include <cstdint>
#include <optional>

#include <opyard/kernel/tensor_spec.h>
#include <opyard/value/generator.h>

namespace opyard::kernels {

enum class Rejected : std::uint8_t { Poisson, Gamma, Dirichlet };

struct RejectionPlan {
  Rejected distribution;
  const std::optional<Generator>& generator;
  TensorSpec result;
};

RejectionPlan plan_rejection(Rejected distribution, const Tensor& self,
                             const std::optional<Generator>& generator);

struct BinomialPlan {
  const std::optional<Generator>& generator;
  TensorSpec result;
};

BinomialPlan plan_binomial(const Tensor& count, const Tensor& prob,
                           const std::optional<Generator>& generator);

struct GammaSlopePlan {
  TensorSpec result;
};

GammaSlopePlan plan_gamma_slope(const Tensor& self, const Tensor& output);

struct DirichletSlopePlan {
  TensorSpec result;
};

DirichletSlopePlan plan_dirichlet_slope(const Tensor& x, const Tensor& alpha, const Tensor& total);

}  // namespace opyard::kernels
