#pragma once

// The plans of ranges, indices and windows.

#include <cstdint>
#include <optional>

#include <opyard/kernel/tensor_spec.h>

#include "kernels/plans/factories.h"
#include "kernels/plans/sequence_formulas.h"

namespace opyard::kernels {

/// These have no out= form, so a fill is given a new, contiguous tensor.
struct SequencePlan {
  TensorSpec result;
  Formula formula;  ///< Gives the elements in row-major order, before their conversion to the dtype.
};

SequencePlan plan_range(Scalar start, Scalar end, Scalar step, Factory factory);
/// It includes `end`, if a step lands there.
SequencePlan plan_closed_range(Scalar start, Scalar end, Scalar step, const Factory& factory);
SequencePlan plan_linspace(Scalar start, Scalar end, std::int64_t steps, const Factory& factory);
SequencePlan plan_logspace(Scalar start, Scalar end, std::int64_t steps, double base, const Factory& factory);
SequencePlan plan_triangle_indices(std::int64_t rows, std::int64_t columns, std::int64_t offset,
                                   bool is_lower, Factory factory);

/// A sum of cosines, or with none a triangle.
using Window = std::optional<formulas::CosineWindow>;

namespace windows {
inline constexpr Window bartlett;
inline constexpr Window blackman = formulas::CosineWindow{.constant = 0.42, .first = 0.5, .second = 0.08};
inline constexpr Window hann = formulas::CosineWindow{.constant = 0.5, .first = 0.5};
constexpr Window hamming(double alpha = 0.54, double beta = 0.46) {
  return formulas::CosineWindow{alpha, beta};
}
}  // namespace windows

SequencePlan plan_window(Window window, std::int64_t length, bool periodic, const Factory& factory);

}  // namespace opyard::kernels
