// A call of `aten::convolution` that packs its weights. They are not kept: a cache could not see every write.

#include "kernels/cpu/convolution_packed.h"

#include <algorithm>
#include <atomic>

#include <opyard/kernel/parallel.h>

#include "kernels/cpu/gemm.h"

namespace opyard::kernels::cpu {
namespace {

/// With fewer tiles, transforming the kernels takes longer than the multiplications that it saves.
constexpr std::int64_t min_transformed_tiles = 96;
/// Contiguous samples are transposed, convolved and transposed back while about so many elements are cached.
constexpr std::int64_t max_stack_elements = 1 << 16;

bool convolve_by(const PackedMethod& method, const ConvolutionCall& call, const Epilogue& epilogue) {
  const Convolution& sizes = call.sizes;
  const PackedLoops& loops = packed_loops();
  const Workspace weights(method.size(loops, sizes), sizeof(float));
  method.pack(loops, sizes, weights.data<float>(), {static_cast<float*>(call.weight), call.channels_last});
  const PackedConvolution whole{loops,
                                sizes,
                                static_cast<float*>(call.out),
                                {static_cast<float*>(call.input), call.channels_last},
                                weights.data<float>(),
                                epilogue};
  const std::int64_t channels = sizes.groups * sizes.outputs;
  const std::int64_t positions = sizes.volume(&ConvolutionAxis::output);
  if (call.channels_last || positions == 1) return method.run(whole);

  const std::int64_t image = sizes.groups * sizes.inputs * sizes.volume(&ConvolutionAxis::input);
  const std::int64_t most =
      std::max(max_stack_elements / (image + channels * positions), 191 / positions + 1);
  const std::int64_t stacks = (sizes.batch - 1) / most + 1;
  const std::int64_t samples = (sizes.batch - 1) / stacks + 1;
  const std::int64_t cost =
      gemm_cost(samples * positions, channels, sizes.inputs * sizes.volume(&ConvolutionAxis::kernel));
  std::atomic<bool> is_done = true;
  parallel_tasks((sizes.batch - 1) / samples + 1, cost, [&](std::int64_t stack) {
    const std::int64_t first = stack * samples;
    PackedConvolution part = whole;
    part.sizes.batch = std::min(samples, sizes.batch - first);
    part.input.data += first * image;
    const Workspace maps(part.sizes.batch * positions * channels, sizeof(float));
    part.out = maps.data<float>();
    if (!method.run(part)) {
      is_done = false;
      return;
    }
    transpose_each(whole.out + first * positions * channels, part.out, part.sizes.batch, positions, channels);
  });
  return is_done;
}

}  // namespace

bool has_modest_steps(const Convolution& sizes) {
  return std::ranges::all_of(sizes.axes, [](const ConvolutionAxis& axis) {
    return std::max({axis.stride, axis.padding, axis.dilation}) < (1 << 20);
  });
}

bool repays_packed_winograd(const Convolution& sizes) {
  return has_winograd_kernel(sizes) && has_winograd_images(sizes) &&
         winograd_tiles(sizes) >= min_transformed_tiles;
}

void convolve_packed(const ConvolutionCall& call) {
  const Convolution& sizes = call.sizes;
  Epilogue epilogue;
  Workspace bias;
  if (call.bias != nullptr) {
    const std::int64_t channels = sizes.groups * sizes.outputs;
    bias.reserve(channels + Epilogue::bias_padding, sizeof(float));
    std::fill_n(std::copy_n(static_cast<float*>(call.bias), channels, bias.data<float>()),
                Epilogue::bias_padding, 0.0F);
    epilogue.bias = bias.data<float>();
  }
  if (repays_packed_winograd(sizes) && convolve_by(winograd_method, call, epilogue)) return;
  convolve_by(is_depthwise(sizes) ? depthwise_method : direct_method, call, epilogue);
}

}  // namespace opyard::kernels::cpu
