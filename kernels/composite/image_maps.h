#pragma once

// What the composite fills of pooling, padding and resizing share. The host lists where each pixel comes
// from, one axis at a time, and the backend gathers by those lists.

#include <span>

#include "kernels/plans/image_maps.h"

namespace opyard::kernels::composite {

/// Whether a fill has nothing to compute.
inline bool has_no_elements(const Tensor& out) {
  return out.numel() == 0 || out.device().type() == DeviceType::Meta;
}

/// A tensor of this shape, dtype and device that holds `values`.
Tensor uploaded(std::span<const std::int64_t> values, IntList sizes, ScalarType dtype, Device device);
Tensor uploaded(std::span<const double> values, IntList sizes, ScalarType dtype, Device device);

/// `sizes`, and then a 1 for each dimension of `x` after `dim`, so that it broadcasts along those.
Dims along_dim(IntList sizes, const Tensor& x, std::int64_t dim);

/// `x` with `outputs` positions along `dim`, each the sum of its taps, which are in the order of their
/// outputs. If each has just one, of weight 1, any dtype will do.
Tensor sum_taps(const Tensor& x, std::int64_t dim, std::int64_t outputs, std::span<const Tap> taps);

/// The gradient that `map` describes, in the dtype that it is computed in. It comes from operators that have
/// derivatives, so it has one too.
Tensor image_adjoint(const ImageMap& map, const Tensor& grad_output);

}  // namespace opyard::kernels::composite
