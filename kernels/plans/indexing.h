#pragma once

// The plans of the operators that index by tensors. None reads a position, so a fill checks their bounds.

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include <opyard/kernel/tensor_spec.h>
#include <opyard/ops/optional_tensor_list.h>

#include "kernels/plans/selection.h"

namespace opyard::kernels {

/// The result is what a selection picks from the first argument.
struct TakePlan {
  TensorSpec result;
  Selection selection;
  std::vector<Tensor> mask_positions;  ///< What the selection borrows in place of masks.
};

/// A value for each place in a selection: from a tensor, or else one number. Only a tensor of one element may
/// have another dtype than the table.
struct PutValues {
  const Tensor* tensor;
  Dims strides;
  Scalar number = {};
};

/// The result is `self`, with values merged into what a selection picks.
struct PutPlan {
  TensorSpec result;
  Selection selection;
  PutValues values;
  ScatterMode mode = ScatterMode::Replace;
  bool include_self = true;
};

/// With masks, the selection and the values are only known once a fill has called `without_masks`.
struct IndexPutPlan : PutPlan {
  bool has_masks = false;
  bool is_masked_fill = false;  ///< One value replaces whatever one mask picks.
  std::vector<Tensor> mask_positions;
};

struct MaskedScatterPlan {
  TensorSpec result;
};

/// A backend's `nonzero`, which turns a mask into positions.
using FindPositions = Tensor (*)(const Tensor& mask);

TakePlan plan_gather(const Tensor& self, std::int64_t dim, const Tensor& index);
TakePlan plan_index_select(const Tensor& self, std::int64_t dim, const Tensor& index);
TakePlan plan_embedding(const Tensor& weight, const Tensor& indices);
/// It reads masks, since they decide the shape.
TakePlan plan_index(const Tensor& self, OptionalTensorList indices, FindPositions find);

IndexPutPlan plan_index_put(const Tensor& self, OptionalTensorList indices, const Tensor& values,
                            bool accumulate);
IndexPutPlan without_masks(const IndexPutPlan& plan, const Tensor& self, OptionalTensorList indices,
                           FindPositions find);

PutPlan plan_scatter(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& src,
                     ScatterMode mode);
PutPlan plan_scatter_value(const Tensor& self, std::int64_t dim, const Tensor& index, Scalar value,
                           ScatterMode mode = ScatterMode::Replace);
/// The mode that "add" or "multiply" names.
ScatterMode older_scatter_mode(std::string_view reduce);
PutPlan plan_scatter_reduce(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& src,
                            std::string_view reduce, bool include_self);
PutPlan plan_put_slices(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& source,
                        ScatterMode mode);
PutPlan plan_index_reduce(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& source,
                          std::string_view reduce, bool include_self);
MaskedScatterPlan plan_masked_scatter(const Tensor& self, const Tensor& mask, const Tensor& source);
PutPlan plan_index_fill(const Tensor& self, std::int64_t dim, const Tensor& index, Scalar value);
PutPlan plan_index_fill(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& value);

/// Returns the shape to which the two broadcast.
Dims check_masked_select(const Tensor& self, const Tensor& mask);

/// Refuses what cannot be the argument `name`, which holds positions into `indexed`.
void check_positions(std::string_view name, const Tensor& positions, const Tensor& indexed);

/// The result of `nonzero`, which is column-major as in PyTorch.
Tensor make_positions(const Tensor& self, std::int64_t count);

}  // namespace opyard::kernels
