#pragma once

#include <memory>
#include <optional>

#include "graph/optimizer/chain.h"
#include "graph/optimizer/packed_weight.h"

namespace opyard::detail::tracer::optimizer {

/// A product of fewer rows is bound by reading its weight, which packing does not speed up.
inline constexpr std::int64_t least_packed_rows = 16;

/// `activation(product(input) + residual)`.
class FusedProduct final : public LaidOutFusion {
 public:
  bool run(std::span<Value> values, std::span<const VariableId> last_uses) const override;

  std::shared_ptr<const PackedWeight> weight;
  VariableId input = 0;
  std::optional<std::int64_t> rank;  ///< That the input must have.
  /// The second operand of a `bmm`, which must be the weight in each element of the batch.
  std::optional<VariableId> repeated_weight;
  Reshaping reshaping;  ///< Of a linear layer's result, before the residual is added.
  std::optional<VariableId> residual;
  FusedActivation activation;
  VariableId result = 0;

 private:
  bool run_linear(std::span<Value> values, const Tensor& x, const Tensor* added, bool is_last_use) const;
  bool run_convolution(std::span<Value> values, const Tensor& x, const Tensor* added, bool is_last_use) const;
  bool repeats_weight(const Value& value, std::int64_t count) const;
  /// Undefined if it cannot. `as_seen` turns a tensor of the result's shape into one of the kernel's.
  template <class AsSeen>
  Tensor compute(IntList sizes, IntList strides, const Tensor& x, const Tensor* added, bool is_last_use,
                 const AsSeen& as_seen) const;

  mutable std::atomic<bool> has_run_ = false;
};

}  // namespace opyard::detail::tracer::optimizer
