#pragma once

#include <cstdint>

namespace opyard::kernels::cpu {

/// Those of a gradient `g`, and of `g * (x - centre)`.
template <class Number>
struct GradientSums {
  Number plain;
  Number centred;
};

/// The terms of `g * scale + (x - centre) * slope + shift`, which the gradient of a norm's input comes to.
template <class Number>
struct GradientTerms {
  Number scale;
  Number centre;
  Number slope;
  Number shift;
};

/// Loops over one row of a gradient `g` and of an input `x`.
template <class T>
struct NormGradientLoops {
  GradientSums<double> (*sum)(const T* g, const T* x, std::int64_t count, T centre);
  /// With a null `x`, that term is left out.
  void (*combine)(T* out, const T* g, const T* x, std::int64_t count, const GradientTerms<T>& terms);

  // Likewise, with sums to add to, or terms, for each element.
  void (*add_each)(const GradientSums<T*>& sums, const T* g, const T* x, std::int64_t count,
                   const T* centres);
  void (*combine_each)(T* out, const T* g, const T* x, std::int64_t count,
                       const GradientTerms<const T*>& terms);

  /// Writes the gradient of a layer norm's row, and adds to those of the bias and of the weight.
  void (*layer_norm)(T* out, const GradientSums<T*>& sums, const T* g, const T* x, std::int64_t count,
                     const T* weight, T mean, T rstd);
};

/// Those of float or double, for the widest vectors that this CPU has.
template <class T>
const NormGradientLoops<T>& norm_gradient_loops();

}  // namespace opyard::kernels::cpu
