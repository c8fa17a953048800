#pragma once

#include <cstdint>

#include <opyard/kernel/tensor_spec.h>

namespace opyard::kernels {

/// In the order of PyTorch's numbers.
enum class BagMode : std::uint8_t { Sum, Mean, Max };

struct EmbeddingBagPlan {
  BagMode mode;
  std::int64_t padding_idx;  ///< -1 for none.
  /// A row for each bag; the bag of each index, or -1; the number of rows in each bag, but 0 for a Sum; and
  /// for a Max the row that each element comes from, or else those numbers again.
  TensorSpec results[4];
};

EmbeddingBagPlan plan_embedding_bag(const Tensor& weight, const Tensor& indices, const Tensor& offsets,
                                    std::int64_t mode, OptionalTensor per_sample_weights,
                                    bool include_last_offset, std::int64_t padding_idx);

BagMode checked_bag_mode(std::int64_t mode);

/// Refuses what is not a vector of int32 or int64.
void check_bag_positions(std::string_view name, const Tensor& positions);

/// Checks the arguments of `_embedding_bag_per_sample_weights_backward`.
void check_sample_weights_backward(const Tensor& grad, const Tensor& weight, const Tensor& indices,
                                   const Tensor& offsets, const Tensor& offset2bag, std::int64_t mode);

// The refusals of elements, which each backend finds in its own way.
[[noreturn]] void refuse_bag_offsets(std::int64_t index_count);
[[noreturn]] void refuse_bag_position(std::string_view name, std::int64_t count);

}  // namespace opyard::kernels
