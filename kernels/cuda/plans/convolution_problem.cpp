#include "kernels/cuda/plans/convolution_problem.h"

#include <algorithm>
#include <limits>

namespace opyard::kernels::cuda {

Dims ConvolutionProblem::shape(Role role) const {
  // cuDNN infers the groups from how many times the channels of `w` go into those of `x`.
  Dims dims =
      role == Role::W
          ? Dims(IntList{sizes.groups * sizes.outputs, sizes.inputs})
          : Dims(IntList{sizes.batch, sizes.groups * (role == Role::X ? sizes.inputs : sizes.outputs)});
  const auto extent = role == Role::X   ? &ConvolutionAxis::input
                      : role == Role::W ? &ConvolutionAxis::kernel
                                        : &ConvolutionAxis::output;
  for (const std::int64_t size : along_axes(extent)) dims.push_back(size);
  return dims;
}

// A tensor's own strides say anything where a size is 1, and cuDNN tells the layout from them.
Dims ConvolutionProblem::strides(Role role) const {
  const Dims dims = shape(role);
  Dims steps(dims.size(), 1);
  std::int64_t step = channels_last ? dims[1] : 1;
  for (std::size_t dim = dims.size(); dim-- > (channels_last ? 2 : 1); step *= dims[dim]) steps[dim] = step;
  steps[0] = step;
  return steps;
}

bool ConvolutionProblem::suits_cudnn() const {
  constexpr std::int64_t most = std::numeric_limits<std::int32_t>::max();
  const auto is_usual = [](const ConvolutionAxis& axis) {
    // A transposed convolution with a large `output_padding` has an `x` from which more of `y` would follow.
    return std::max({axis.stride, axis.padding, axis.reach()}) < most / 4 &&
           axis.output == (axis.input + 2 * axis.padding - axis.reach()) / axis.stride + 1;
  };
  const auto fits = [&](Role role) { return strides(role)[0] <= most && shape(role)[0] <= most; };
  return is_floating_point(dtype) && fits(Role::X) && fits(Role::W) && fits(Role::Y) &&
         std::ranges::all_of(sizes.axes, is_usual);
}

}  // namespace opyard::kernels::cuda
