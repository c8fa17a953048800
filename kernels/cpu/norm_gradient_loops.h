#pragma once

#include <cstdint>

#include <opyard/tensor/dtype.h>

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

/// A matrix of a gradient `g`, and those of the input `x` and of its gradient, all of one dtype.
struct GradientRows {
  void* out;
  const void* g;
  const void* x;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t stride;
};

/// The arrays of a layer norm, or of a group norm whose rows are its groups.
template <class T>
struct LayerGradientArrays {
  /// Of the bias and of the weight, which are added to unless they are null. Each group has `padded` of them,
  /// which are whole vectors.
  GradientSums<T*> sums;
  std::int64_t padded;
  std::int64_t groups;  ///< How many rows in turn have weights and sums of their own.
  const T* weight;      ///< It may be null.
  const T* means;
  const T* inverse_deviations;
};

/// `T` is the computed type of the matrices.
template <class T>
struct NormGradientLoops {
  void (*sum_rows)(GradientSums<double>* sums, const GradientRows& matrix, T centre);
  /// With a null `x`, that term is left out. Unless `weights` is null, each row's multiplies its scale.
  void (*combine_rows)(const GradientRows& matrix, const GradientTerms<T>& terms, const T* weights);

  // Likewise, with sums or terms for each column of a block.
  void (*sum_columns)(const GradientSums<T*>& sums, const GradientRows& matrix, const T* centres);
  void (*combine_columns)(const GradientRows& matrix, const GradientTerms<const T*>& terms);

  void (*layer_norm)(const GradientRows& matrix, const LayerGradientArrays<T>& arrays);
};

/// Those for matrices of `dtype`, for the widest vectors that this CPU has.
template <class T>
const NormGradientLoops<T>& norm_gradient_loops(ScalarType dtype);

}  // namespace opyard::kernels::cpu
