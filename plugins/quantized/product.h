#pragma once

#include "quantized/affine.h"

namespace opyard::plugins::quantized {

/// The exact product of uint8 matrices with the transpose of one int8 matrix.
class IntegerProduct {
 public:
  /// `weight` is contiguous, and nothing may write to it afterwards.
  explicit IntegerProduct(const Tensor& weight);

  int64_t outputs() const { return outputs_; }
  int64_t inputs() const { return inputs_; }

  /// For a contiguous `x`, an int32 matrix. It may have spare columns after the first `outputs()`.
  Tensor operator()(const Tensor& x) const;

 private:
  int64_t outputs_;
  int64_t inputs_;
  Tensor weight_;  // As it came, for oneDNN, or else int16 and padded with zeros.
};

}  // namespace opyard::plugins::quantized
