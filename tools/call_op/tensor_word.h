#pragma once

// Words that stand for tensors: a dtype and a shape, as in float32[4,1024], or a tensor in a file.

#include <cstdint>
#include <optional>
#include <string_view>

#include <opyard/tensor/tensor.h>

namespace opyard::tools {

/// Whether it has the form of one, even if it has a mistake.
bool is_tensor_word(std::string_view word);

/// Reads the words of one call. Each random tensor differs from those before it.
class TensorWords {
 public:
  /// With `shapes_only`, random tensors are on Meta, and take no memory. `seed` replaces the process's.
  explicit TensorWords(bool shapes_only = false, std::optional<std::uint64_t> seed = {})
      : shapes_only_(shapes_only), seed_(seed) {}

  /// For a word that `is_tensor_word`. Throws Error.
  Tensor read(std::string_view word);

  /// For numbers that are written with no dtype. With none, the numbers decide.
  std::optional<ScalarType> literal_dtype;

 private:
  bool shapes_only_;
  std::optional<std::uint64_t> seed_;
  std::uint32_t random_count_ = 0;
};

}  // namespace opyard::tools
