#pragma once

// The plan of the three Fourier transforms.

#include <cstdint>

#include <opyard/kernel/tensor_spec.h>

namespace opyard::kernels {

enum class FftKind : std::uint8_t { ComplexToComplex, RealToComplex, ComplexToReal };

/// What a transform of `n` points is divided by, with PyTorch's codes.
enum class FftNormalization : std::uint8_t { None, ByRootN, ByN };

struct FftPlan {
  FftKind kind;
  bool is_inverse;
  Dims dims;  ///< From 0. A real transform has one at least, and is real along the last.
  double scale;
  TensorSpec result;
};

FftPlan plan_fft_c2c(const Tensor& self, IntList dim, std::int64_t normalization, bool forward);
FftPlan plan_fft_r2c(const Tensor& self, IntList dim, std::int64_t normalization, bool onesided);
FftPlan plan_fft_c2r(const Tensor& self, IntList dim, std::int64_t normalization, std::int64_t last_dim_size);

/// The dimensions of `self` that the argument `dim` names, each once, counted from 0.
Dims checked_fft_dims(const Tensor& self, IntList dim);

}  // namespace opyard::kernels
