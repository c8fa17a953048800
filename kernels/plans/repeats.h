#pragma once

// The checks of `repeat_interleave`, whose result has a size that only the counts decide.

#include <cstdint>
#include <optional>
#include <span>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels {

/// Refuses what cannot be the counts of `repeat_interleave.Tensor`. It reads no element.
void check_repeats(const Tensor& repeats);

/// The sum of `counts`. Refuses a negative one, and a sum that overflows.
std::int64_t sum_of_repeats(std::span<const std::int64_t> counts);

/// Refuses an `output_size` other than `total`.
void check_output_size(std::optional<std::int64_t> output_size, std::int64_t total);

}  // namespace opyard::kernels
