#pragma once

#include <array>
#include <cstdint>

#include "kernels/cpu/channels_last.h"
#include "kernels/cpu/workspace.h"
#include "kernels/plans/convolution.h"

namespace opyard::kernels::cpu {

/// The window of each position of a convolution that is not transposed, as runs of adjacent elements of a
/// channels-last input. A run is the channels of a pixel, or `zeros()` in the padding. Positions are counted
/// through the whole batch.
class Windows {
 public:
  /// Whether the channels are so few that a whole row of the window should be one run.
  static bool can_join(const Convolution& sizes);

  /// It copies an input that is not channels-last, or that it `joins` and must pad for that.
  Windows(const Convolution& sizes, DenseFloats input, bool joins);

  std::int64_t runs() const { return axes_[0].kernel * axes_[1].kernel * axes_[2].kernel; }
  const float* zeros() const { return zeros_.data<float>(); }

  /// Gives the start of the first run at each of those positions, then of the second, and so on.
  void find(float** starts, std::int64_t first, std::int64_t count) const;

 private:
  void find_in_line(float** starts, float* line, std::int64_t origin, std::int64_t count) const;

  std::array<ConvolutionAxis, 3> axes_;
  std::int64_t channels_;
  float* input_;
  Workspace copy_;
  Workspace zeros_;
};

}  // namespace opyard::kernels::cpu
