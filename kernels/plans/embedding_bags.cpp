#include "kernels/plans/embedding_bags.h"

#include <algorithm>

#include <opyard/kernel/check.h>
#include <opyard/kernel/promotion.h>

#include "kernels/plans/shapes.h"

namespace opyard::kernels {
namespace {

void check_bag_table(const Tensor& weight) {
  check_dtype("weight", weight.dtype(), dtypes::floating);
  OPYARD_CHECK(weight.dim() == 2, "'weight' must be a matrix, but has shape {}", weight.sizes());
}

}  // namespace

EmbeddingBagPlan plan_embedding_bag(const Tensor& weight, const Tensor& indices, const Tensor& offsets,
                                    std::int64_t mode, OptionalTensor per_sample_weights,
                                    bool include_last_offset, std::int64_t padding_idx) {
  check_bag_table(weight);
  check_bag_positions("indices", indices);
  check_bag_positions("offsets", offsets);
  const BagMode how = checked_bag_mode(mode);
  if (per_sample_weights) {
    OPYARD_CHECK(how == BagMode::Sum, "'per_sample_weights' needs the mode 0 (sum), but 'mode' is {}", mode);
    check_same_dtype("weight", weight, "per_sample_weights", *per_sample_weights);
    check_shape("per_sample_weights", *per_sample_weights, indices.sizes());
  }
  OPYARD_CHECK(!include_last_offset || offsets.numel() > 0,
               "with 'include_last_offset', 'offsets' cannot be empty");
  const std::int64_t bags = offsets.numel() - (include_last_offset ? 1 : 0);
  const ScalarType dtype = promote(indices.dtype(), offsets.dtype());
  const TensorSpec rows({bags, weight.size(1)}, weight.dtype(), weight.device());
  check_size(rows.sizes, ScalarType::Int64);
  const TensorSpec counts({bags}, dtype, weight.device());
  return {how,
          std::max<std::int64_t>(padding_idx, -1),
          {rows, TensorSpec(indices.sizes(), dtype, weight.device()), counts,
           how == BagMode::Max ? TensorSpec(rows.sizes, dtype, weight.device()) : counts}};
}

BagMode checked_bag_mode(std::int64_t mode) {
  OPYARD_CHECK(mode >= 0 && mode <= 2, "'mode' must be 0 (sum), 1 (mean) or 2 (max), but it is {}", mode);
  return static_cast<BagMode>(mode);
}

void check_bag_positions(std::string_view name, const Tensor& positions) {
  check_dtype(name, positions.dtype(), ScalarType::Int32 | ScalarType::Int64);
  OPYARD_CHECK(positions.dim() == 1, "'{}' must be a vector, but has shape {}", name, positions.sizes());
}

void check_sample_weights_backward(const Tensor& grad, const Tensor& weight, const Tensor& indices,
                                   const Tensor& offsets, const Tensor& offset2bag, std::int64_t mode) {
  OPYARD_CHECK(mode == 0, "only the mode 0 (sum) has 'per_sample_weights', but 'mode' is {}", mode);
  check_bag_table(weight);
  check_same_dtype("grad", grad, "weight", weight);
  OPYARD_CHECK(grad.dim() == 2 && grad.size(1) == weight.size(1),
               "'grad' has shape {}, but must have rows like those of 'weight', of shape {}", grad.sizes(),
               weight.sizes());
  check_bag_positions("indices", indices);
  check_bag_positions("offsets", offsets);
  check_bag_positions("offset2bag", offset2bag);
  if (offset2bag.numel() > 0) check_shape("offset2bag", offset2bag, indices.sizes());
}

void refuse_bag_offsets(std::int64_t index_count) {
  OPYARD_FAIL("'offsets' must start at 0, never fall, and end at {} at most, the number of 'indices'",
              index_count);
}

void refuse_bag_position(std::string_view name, std::int64_t count) {
  OPYARD_FAIL("each element of '{}' must be from 0 to {}", name, count - 1);
}

}  // namespace opyard::kernels
