#pragma once

#include <cstdint>

#include <opyard/tensor/dtype.h>

namespace opyard::kernels::cpu {

/// What the mean and the variance of some numbers follow from, in a form where nothing large cancels.
struct Moments {
  double count = 0;
  double mean = 0;
  double squares = 0;  ///< The sum of the squared distances from the mean.

  /// Takes in more numbers, at least one, by the formula of Chan, Golub and LeVeque.
  void merge(const Moments& other) {
    const double distance = other.mean - mean;
    const double share = other.count / (count + other.count);
    squares += other.squares + distance * (distance * (count * share));
    mean += distance * share;
    count += other.count;
  }

  double variance() const { return squares / count; }
};

/// The arrays of a layer norm, or of a group norm whose rows are its groups.
struct LayerArrays {
  const void* weight;        ///< It may be null.
  const void* bias;          ///< Likewise.
  bool has_wide_parameters;  ///< Whether those two have the computed dtype, and not that of the input.
  void* means;
  void* inverse_deviations;
  std::int64_t plane =
      1;  ///< How many adjacent elements share a weight and a bias. If several, those are wide.
  std::int64_t groups = 1;       ///< How many rows in turn have weights and biases of their own.
  std::int64_t first_group = 0;  ///< That of the first row.
};

/// The arrays of `(x - centre) * scale + shift`.
struct Rescaling {
  const void* centres;
  const void* scales;
  const void* shifts;
};

/// Loops over a matrix `x` that has elements, and is dense unless it has a `stride`. `out` has its dtype, and
/// may be `x`. Statistics and rescalings have the computed dtype.
struct NormLoops {
  /// Normalises each row, and notes its statistics.
  void (*layer_norm)(void* out, const void* x, std::int64_t rows, std::int64_t columns,
                     const LayerArrays& arrays, double eps);
  /// Of the arrays it takes only the weight.
  void (*rms_norm)(void* out, const void* x, std::int64_t rows, std::int64_t columns,
                   const LayerArrays& arrays, double eps);

  // Each of these has a result, or takes a rescaling, for each row or for each column of a block.
  void (*row_moments)(Moments* out, const void* x, std::int64_t rows, std::int64_t columns);
  void (*column_moments)(void* means, void* squares, const void* x, std::int64_t rows, std::int64_t columns,
                         std::int64_t stride);
  void (*rescale_rows)(void* out, const void* x, std::int64_t rows, std::int64_t columns, std::int64_t stride,
                       const Rescaling& by);
  void (*rescale_columns)(void* out, const void* x, std::int64_t rows, std::int64_t columns,
                          std::int64_t stride, const Rescaling& by);
};

/// Those of a floating-point dtype, for the widest vectors that this CPU has.
const NormLoops& norm_loops(ScalarType dtype);

}  // namespace opyard::kernels::cpu
