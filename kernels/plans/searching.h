#pragma once

#include <optional>
#include <string_view>

#include <opyard/kernel/tensor_spec.h>

namespace opyard::kernels {

struct SearchPlan {
  bool right;
  ScalarType compared;  ///< Both tensors are first converted to it.
  TensorSpec result;
};

SearchPlan plan_search(const Tensor& sorted_sequence, const Tensor& self, bool out_int32, bool right,
                       std::optional<std::string_view> side, OptionalTensor sorter);

/// Checks the arguments of an operator that compares the slices of `self` along `dim`.
void check_compared_slices(const Tensor& self, std::int64_t dim);

/// The dtype in which the elements of two tensors are compared. A 0-dim integer does not wrap into it.
ScalarType compared_dtype(const char* name, const Tensor& tensor, const char* other_name,
                          const Tensor& other);

}  // namespace opyard::kernels
