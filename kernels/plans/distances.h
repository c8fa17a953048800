#pragma once

// The plans of the distances between rows. Their results are contiguous.

#include <cstdint>
#include <optional>

#include <opyard/kernel/tensor_spec.h>

namespace opyard::kernels {

struct CdistPlan {
  double p;
  bool multiplies;  ///< Whether the distances are those of `_euclidean_dist`.
  TensorSpec result;
};

struct PdistPlan {
  double p;
  TensorSpec result;
};

CdistPlan plan_cdist(const Tensor& x1, const Tensor& x2, double p, std::optional<std::int64_t> compute_mode);
CdistPlan plan_cdist_backward(const Tensor& grad_output, const Tensor& x1, const Tensor& x2, double p,
                              const Tensor& cdist);
PdistPlan plan_pdist(const Tensor& self, double p);
PdistPlan plan_pdist_backward(const Tensor& grad_output, const Tensor& self, double p, const Tensor& pdist);

}  // namespace opyard::kernels
