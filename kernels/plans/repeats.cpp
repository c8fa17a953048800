#include "kernels/plans/repeats.h"

#include <algorithm>
#include <limits>

#include <opyard/kernel/check.h>

namespace opyard::kernels {

void check_repeats(const Tensor& repeats) {
  check_dtype("repeats", repeats.dtype(), ScalarType::Int32 | ScalarType::Int64);
  OPYARD_CHECK(repeats.dim() == 1, "'repeats' must be a vector, but has shape {}", repeats.sizes());
  OPYARD_CHECK(
      repeats.dtype() == ScalarType::Int64 || repeats.numel() <= std::numeric_limits<std::int32_t>::max(),
      "'repeats' has {} elements, whose indices int32 cannot hold. Convert it to int64.", repeats.numel());
}

std::int64_t sum_of_repeats(std::span<const std::int64_t> counts) {
  std::uint64_t total = 0;
  std::uint64_t signs = 0;  // A sum of counts turns negative before it can wrap.
  for (const std::int64_t count : counts) {
    total += static_cast<std::uint64_t>(count);
    signs |= total | static_cast<std::uint64_t>(count);
  }
  if (static_cast<std::int64_t>(signs) >= 0) return static_cast<std::int64_t>(total);
  const std::int64_t least = std::ranges::min(counts);
  OPYARD_CHECK(least >= 0, "'repeats' holds {}, but a count must not be negative", least);
  OPYARD_FAIL("the sum of 'repeats' overflows");
}

void check_output_size(std::optional<std::int64_t> output_size, std::int64_t total) {
  OPYARD_CHECK(output_size.value_or(total) == total, "'output_size' is {}, but the repeats add up to {}",
               *output_size, total);
}

}  // namespace opyard::kernels
