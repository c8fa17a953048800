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

/// The arrays of a layer norm. Either of the first two may be null.
struct LayerArrays {
  const void* weight;
  const void* bias;
  void* means;
  void* inverse_deviations;
};

/// The arrays of `(x - centre) * scale + shift`.
struct Rescaling {
  const void* centres;
  const void* scales;
  const void* shifts;
};

/// Loops over a dense matrix `x` that has elements. All arrays have its dtype, and `out` may be `x`.
struct NormLoops {
  /// The most rows whose sums `column_moments` keeps accurate.
  static constexpr std::int64_t max_rows = 128;

  /// Normalises each row, and notes its statistics.
  void (*layer_norm)(void* out, const void* x, std::int64_t rows, std::int64_t columns,
                     const LayerArrays& arrays, double eps);
  /// `weight` may be null.
  void (*rms_norm)(void* out, const void* x, std::int64_t rows, std::int64_t columns, const void* weight,
                   double eps);

  // Each of these has a result, or takes a rescaling, for each row or for each column.
  void (*row_moments)(Moments* out, const void* x, std::int64_t rows, std::int64_t columns);
  void (*column_moments)(Moments* out, const void* x, std::int64_t rows, std::int64_t columns);
  void (*rescale_rows)(void* out, const void* x, std::int64_t rows, std::int64_t columns,
                       const Rescaling& by);
  void (*rescale_columns)(void* out, const void* x, std::int64_t rows, std::int64_t columns,
                          const Rescaling& by);
};

/// Those of float32 or float64, for the widest vectors that this CPU has.
const NormLoops& norm_loops(ScalarType dtype);

}  // namespace opyard::kernels::cpu
