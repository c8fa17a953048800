#pragma once

// Float32 convolutions with packed weights and a channels-last result. A graph
// packs its weights once, and `aten::convolution` on each call.

#include <cstdint>

#include "kernels/cpu/channels_last.h"
#include "kernels/cpu/convolution.h"
#include "kernels/cpu/epilogue.h"
#include "kernels/cpu/packed_loops.h"
#include "kernels/plans/convolution.h"

namespace opyard::kernels::cpu {

struct PackedConvolution {
  const PackedLoops& loops;  ///< Those that packed the weights.
  Convolution sizes;
  float* out;
  DenseFloats input;
  const float* weights;
  Epilogue epilogue;
};

/// One way to convolve. The first two functions do not look at the sizes of the images.
struct PackedMethod {
  std::int64_t (*size)(const PackedLoops& loops, const Convolution& sizes);
  /// `to` has that many elements, and is aligned to 64 bytes.
  void (*pack)(const PackedLoops& loops, const Convolution& sizes, float* to, DenseFloats weights);
  /// Returns false if `out` must be computed again by `direct_method`.
  bool (*run)(const PackedConvolution& call);
};

/// Whether no stride, padding or dilation is so large that an offset could overflow. Every method needs that.
bool has_modest_steps(const Convolution& sizes);

/// A product whose rows are the windows of the input, read where they lie.
extern const PackedMethod direct_method;

/// For what `is_depthwise`. It alone may be transposed, and then takes only a bias.
extern const PackedMethod depthwise_method;
bool is_depthwise(const Convolution& sizes);

/// For what `has_winograd_kernel`. It fails if a sum is not finite, since it can make NaN of an infinity. So
/// the residual must not be `out`.
extern const PackedMethod winograd_method;
/// Whether that method gains even if the weights are packed for a single call.
bool repays_packed_winograd(const Convolution& sizes);

}  // namespace opyard::kernels::cpu
