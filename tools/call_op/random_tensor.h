#pragma once

// The inputs that a user asks for by dtype and shape.

#include <cstdint>
#include <optional>
#include <string_view>

#include <opyard/tensor/tensor.h>

namespace opyard::tools {

/// The value of `--seed`. Throws UsageError.
std::uint64_t parse_seed(std::string_view text);

/// For the whole process. It is 0 until this is called. Not thread-safe.
void set_input_seed(std::uint64_t seed);

/// A contiguous CPU tensor whose elements depend on just the seed and `ordinal`. Floats, and both parts of a
/// complex number, are standard normal. Integers are from 0 to 9, and so serve as indices.
Tensor random_tensor(IntList sizes, ScalarType dtype, std::uint32_t ordinal,
                     std::optional<std::uint64_t> own_seed = {});

}  // namespace opyard::tools
