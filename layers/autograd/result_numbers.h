#pragma once

// From the numbers by which formulas name the results of a call to the outputs of its node.

#include <cstdint>
#include <memory>
#include <vector>

#include <opyard/dispatcher/operator.h>

namespace opyard::autograd {

/// Each entry is the index of an output, or one of the two constants.
struct ResultNumbers {
  static constexpr std::uint32_t none = -1;
  static constexpr std::uint32_t no_tensor = -2;  ///< A number, a list or the like.

  /// For a call that has run. Null if each output has its own index as its number.
  static std::unique_ptr<const ResultNumbers> of(BoxedCall& call, TensorList outputs);

  /// That of an output, or of the list that holds it.
  std::size_t number_of(std::uint32_t output) const;

  std::vector<std::uint32_t> by_number;
  std::vector<std::vector<std::uint32_t>> items;  ///< For each result of the schema, its tensors and Nones.
};

}  // namespace opyard::autograd
