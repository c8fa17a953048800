// Float32 convolutions as products with a matrix that has a row for each position of the kernel, into which
// channels-last windows are gathered. Channels-last weights are a matrix with the same columns.

#include <algorithm>

#include <opyard/kernel/parallel.h>

#include "kernels/cpu/convolution.h"
#include "kernels/cpu/gemm.h"
#include "kernels/cpu/product_parts.h"
#include "kernels/cpu/rearranging_loops.h"
#include "kernels/cpu/shares.h"
#include "kernels/cpu/windows.h"

namespace opyard::kernels::cpu {
namespace {
namespace gathered {

using std::int64_t;

/// Threads keep sums of their own for the gradient of up to this many weights, and share each product for
/// more.
constexpr int64_t max_private_weights = 1 << 18;

int64_t depth_of(const Convolution& sizes) { return sizes.inputs * sizes.volume(&ConvolutionAxis::kernel); }

Matrix<float> weights_of(const Convolution& sizes, void* all, int64_t group) {
  return {static_cast<float*>(all) + group * sizes.outputs * depth_of(sizes), sizes.outputs, depth_of(sizes)};
}

/// The channels of one group, at some positions of a channels-last tensor.
Matrix<float> pixels_of(void* all, int64_t first, int64_t count, int64_t group, int64_t groups,
                        int64_t channels) {
  return {static_cast<float*>(all) + (first * groups + group) * channels, count, channels, groups * channels};
}

/// Sets each pixel to the bias, or with none to 0.
void start(const Matrix<float>& pixels, void* bias) {
  if (bias == nullptr) {
    std::fill_n(pixels.data, pixels.rows * pixels.columns, 0.0F);
  } else {
    rearranging_loops().copy(pixels, {static_cast<float*>(bias), pixels.rows, pixels.columns, 0});
  }
}

/// Room for the windows of one group at a block of positions, which stay in the cache.
class Block {
 public:
  Block(const Convolution& sizes, const Windows& windows, int64_t positions)
      : sizes_(sizes),
        windows_(windows),
        depth_(depth_of(sizes)),
        pitch_(odd_cache_lines(depth_ + RearrangingLoops::max_lanes - 1)),
        // With few outputs, the copy counts for more than the weights, so it should stay in the first level.
        capacity_(even_row_block(positions, sizes.outputs <= 24 ? std::max<int64_t>(8192 / pitch_, 48)
                                                                : std::max<int64_t>(65536 / pitch_, 252))),
        starts_(capacity_ * windows.runs(), sizeof(float*)),
        rows_(capacity_ * pitch_, sizeof(float)) {}

  /// Moves to as many of the positions from `first` to `end` as it holds, and returns their number.
  int64_t move(int64_t first, int64_t end) {
    count_ = std::min(capacity_, end - first);
    windows_.find(starts_.data<float*>(), first, count_);
    return count_;
  }

  Matrix<float> matrix() const { return {rows_.data<float>(), count_, depth_, pitch_}; }

  Matrix<float> gather(int64_t group) const {
    loops_.gather(matrix(), starts_.data<float*>(), group * sizes_.inputs, depth_ / windows_.runs());
    return matrix();
  }
  void scatter(int64_t group) const {
    loops_.scatter(matrix(), starts_.data<float*>(), group * sizes_.inputs, sizes_.inputs, windows_.zeros());
  }

 private:
  const RearrangingLoops& loops_ = rearranging_loops();
  const Convolution& sizes_;
  const Windows& windows_;
  int64_t depth_;
  int64_t pitch_;
  int64_t capacity_;
  int64_t count_ = 0;
  Workspace starts_;
  Workspace rows_;
};

void multiply_pointwise(const ConvolutionCall& call) {
  const Convolution& sizes = call.sizes;
  const int64_t positions = sizes.batch * sizes.volume(&ConvolutionAxis::output);
  if (call.bias != nullptr)
    start(pixels_of(call.out, 0, positions, 0, 1, sizes.groups * sizes.outputs), call.bias);
  parallel_tasks(sizes.groups, gemm_cost(positions, sizes.outputs, sizes.inputs), [&](int64_t group) {
    const Matrix<float> weights = weights_of(untransposed(sizes), call.weight, group);
    gemm(pixels_of(call.out, 0, positions, group, sizes.groups, sizes.outputs),
         pixels_of(call.input, 0, positions, group, sizes.groups, sizes.inputs),
         sizes.transposed ? weights : weights.transposed(),
         call.bias != nullptr ? Write::Add : Write::Replace);
  });
}

void compute_images(const ConvolutionCall& call) {
  const Convolution sizes = untransposed(call.sizes);
  const int64_t area = sizes.volume(&ConvolutionAxis::input);
  const int64_t positions = sizes.volume(&ConvolutionAxis::output);
  const Windows windows(sizes, {static_cast<float*>(call.out), true}, /*joins=*/false);
  // Windows overlap, so a task has whole samples.
  const int64_t samples = std::clamp<int64_t>(256 / positions, 1, sizes.batch);
  const int64_t cost = gemm_cost(samples * positions, sizes.groups * depth_of(sizes), sizes.outputs);
  parallel_tasks((sizes.batch - 1) / samples + 1, cost, [&](int64_t task) {
    const int64_t sample = task * samples;
    const int64_t count = std::min(samples, sizes.batch - sample);
    start(pixels_of(call.out, sample * area, count * area, 0, 1, sizes.groups * sizes.inputs), call.bias);
    Block block(sizes, windows, count * positions);
    for (int64_t first = sample * positions, end = first + count * positions; first < end;) {
      const int64_t rows = block.move(first, end);
      for (int64_t group = 0; group < sizes.groups; ++group) {
        gemm(block.matrix(), pixels_of(call.input, first, rows, group, sizes.groups, sizes.outputs),
             weights_of(sizes, call.weight, group));
        block.scatter(group);
      }
      first += rows;
    }
  });
}

/// Sets channels-last `sums` to the share of the weight's gradient that comes from some positions.
void correlate_positions(const ConvolutionCall& call, const Windows& windows, float* sums, int64_t begin,
                         int64_t end) {
  const Convolution& sizes = call.sizes;
  const int64_t area = sizes.volume(&ConvolutionAxis::output);
  Block block(sizes, windows, call.channels_last ? end - begin : area);
  for (int64_t first = begin; first < end;) {
    // Contiguous maps are a matrix only within a sample.
    const int64_t sample = first / area;
    const int64_t rows = block.move(first, call.channels_last ? end : std::min(end, (sample + 1) * area));
    for (int64_t group = 0; group < sizes.groups; ++group) {
      const int64_t channel = (sample * sizes.groups + group) * sizes.outputs;
      const Matrix<float> maps =
          call.channels_last
              ? pixels_of(call.out, first, rows, group, sizes.groups, sizes.outputs).transposed()
              : Matrix<float>{static_cast<float*>(call.out) + channel * area + first % area, sizes.outputs,
                              rows, area};
      gemm(weights_of(sizes, sums, group), maps,
           sizes.is_pointwise() ? pixels_of(windows.input(), first, rows, group, sizes.groups, sizes.inputs)
                                : block.gather(group),
           first == begin ? Write::Replace : Write::Add);
    }
    first += rows;
  }
}

}  // namespace gathered
}  // namespace

void convolve_gathered(const ConvolutionCall& call) {
  call.sizes.is_pointwise() ? gathered::multiply_pointwise(call) : gathered::compute_images(call);
}

void correlate_gathered(const ConvolutionCall& call) {
  const Convolution& sizes = call.sizes;
  const std::int64_t depth = gathered::depth_of(sizes);
  const std::int64_t count = sizes.groups * sizes.outputs * depth;
  const std::int64_t positions = sizes.batch * sizes.volume(&ConvolutionAxis::output);
  const Windows windows(sizes, {static_cast<float*>(call.input), call.channels_last},
                        Windows::can_join(sizes));
  const bool is_private = count <= gathered::max_private_weights && positions >= 256;
  const Shares shares(is_private ? positions : 1, count / 8 + depth);
  auto* const weights = static_cast<float*>(call.weight);
  const Workspace room((shares.size() - (call.channels_last ? 1 : 0)) * count, sizeof(float));
  const auto sums_of = [&](std::int64_t share) {
    return call.channels_last && share + 1 == shares.size() ? weights : room.data<float>() + share * count;
  };
  shares.run([&](std::int64_t share, std::int64_t begin, std::int64_t end) {
    gathered::correlate_positions(call, windows, sums_of(share), begin, is_private ? end : positions);
  });
  float* const total = sums_of(shares.size() - 1);
  for (std::int64_t share = 0; share + 1 < shares.size(); ++share) {
    const float* const sums = sums_of(share);
#pragma omp simd
    for (std::int64_t i = 0; i < count; ++i) total[i] += sums[i];
  }
  if (total != weights) transpose_each(weights, total, count / depth, depth / sizes.inputs, sizes.inputs);
}

}  // namespace opyard::kernels::cpu
