// Float32 convolutions that write to the channels-last windows of an image, or sum over them: transposed
// ones, and the gradients of weights. Channels-last weights are a matrix with a column for each element of a
// window.

#include <algorithm>

#include <opyard/kernel/parallel.h>

#include "kernels/cpu/convolution.h"
#include "kernels/cpu/gemm.h"
#include "kernels/cpu/packed_loops.h"
#include "kernels/cpu/product_parts.h"
#include "kernels/cpu/rearranging_loops.h"
#include "kernels/cpu/shares.h"
#include "kernels/cpu/windows.h"

namespace opyard::kernels::cpu {
namespace {
namespace windowed {

using std::int64_t;

/// Threads keep sums of their own for the gradient of up to this many weights. For more, each takes some
/// runs.
constexpr int64_t max_private_weights = 1 << 17;
/// With fewer positions in a block than this, a tile spends its time adding to those sums.
constexpr int64_t min_block = 64;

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

void correlate_pointwise(const ConvolutionCall& call) {
  const Convolution& sizes = call.sizes;
  const int64_t positions = sizes.batch * sizes.volume(&ConvolutionAxis::output);
  parallel_tasks(sizes.groups, gemm_cost(sizes.outputs, sizes.inputs, positions), [&](int64_t group) {
    gemm(weights_of(sizes, call.weight, group),
         pixels_of(call.out, 0, positions, group, sizes.groups, sizes.outputs).transposed(),
         pixels_of(call.input, 0, positions, group, sizes.groups, sizes.inputs));
  });
}

void compute_images(const ConvolutionCall& call) {
  const Convolution sizes = untransposed(call.sizes);
  const int64_t area = sizes.volume(&ConvolutionAxis::input);
  const int64_t positions = sizes.volume(&ConvolutionAxis::output);
  const int64_t depth = depth_of(sizes);
  const int64_t pitch = odd_cache_lines(depth);
  const Windows windows(sizes, {static_cast<float*>(call.out), true}, /*joins=*/false);
  // Windows overlap, so a task has whole samples.
  const int64_t samples = std::clamp<int64_t>(256 / positions, 1, sizes.batch);
  const int64_t capacity = even_row_block(samples * positions, std::max<int64_t>(65536 / pitch, 252));
  const int64_t cost = gemm_cost(samples * positions, sizes.groups * depth, sizes.outputs);
  parallel_tasks((sizes.batch - 1) / samples + 1, cost, [&](int64_t task) {
    const int64_t sample = task * samples;
    const int64_t count = std::min(samples, sizes.batch - sample);
    start(pixels_of(call.out, sample * area, count * area, 0, 1, sizes.groups * sizes.inputs), call.bias);
    const Workspace starts(capacity * windows.runs(), sizeof(float*));
    const Workspace room(capacity * pitch, sizeof(float));
    for (int64_t first = sample * positions, end = first + count * positions; first < end;
         first += capacity) {
      const Matrix<float> terms{room.data<float>(), std::min(capacity, end - first), depth, pitch};
      windows.find(starts.data<float*>(), first, terms.rows);
      for (int64_t group = 0; group < sizes.groups; ++group) {
        gemm(terms, pixels_of(call.input, first, terms.rows, group, sizes.groups, sizes.outputs),
             weights_of(sizes, call.weight, group));
        rearranging_loops().scatter(terms, starts.data<float*>(), group * sizes.inputs, sizes.inputs,
                                    windows.zeros());
      }
    }
  });
}

/// The gradient of the weights. Each group's is summed as a matrix with a column for each output.
class Correlation {
 public:
  explicit Correlation(const ConvolutionCall& call)
      : call_(call),
        sizes_(call.sizes),
        windows_(sizes_, {static_cast<float*>(call.input), call.channels_last}, Windows::can_join(sizes_)),
        depth_(depth_of(sizes_)),
        pitch_(loops_.size({1, 1, sizes_.outputs})),
        count_(sizes_.groups * depth_ * pitch_),
        positions_(sizes_.batch * sizes_.volume(&ConvolutionAxis::output)),
        maps_{static_cast<float*>(call.out), call.channels_last} {
    const int64_t area = positions_ / sizes_.batch;
    if (maps_.channels_last || area >= min_block) return;
    const int64_t channels = sizes_.groups * sizes_.outputs;
    transposed_maps_.reserve(positions_ * channels, sizeof(float));
    transpose_each(transposed_maps_.data<float>(), maps_.data, sizes_.batch, channels, area);
    maps_ = {transposed_maps_.data<float>(), true};
  }

  void run() const {
    const bool is_private = count_ <= max_private_weights && positions_ >= 256;
    const Shares shares = is_private
                              ? Shares(positions_, count_ / 8 + 1)
                              : Shares(windows_.runs(), gemm_cost(positions_, count_ / windows_.runs(), 1));
    const int64_t copies = is_private ? shares.size() : 1;
    const Workspace room(copies * count_, sizeof(float));
    auto* const total = room.data<float>();
    shares.run([&](int64_t share, int64_t begin, int64_t end) {
      is_private ? sum(total + share * count_, {0, windows_.runs()}, {begin, end})
                 : sum(total, {begin, end}, {0, positions_});
    });
    for (int64_t copy = 1; copy < copies; ++copy) {
      const float* const sums = total + copy * count_;
#pragma omp simd
      for (int64_t i = 0; i < count_; ++i) total[i] += sums[i];
    }
    deliver(total);
  }

 private:
  struct Span {
    int64_t begin;
    int64_t end;
  };

  Matrix<float> sums_of(float* all, int64_t group) const {
    return {all + group * depth_ * pitch_, depth_, sizes_.outputs, pitch_};
  }

  Matrix<float> maps_of(int64_t first, int64_t count, int64_t group) const {
    if (maps_.channels_last) return pixels_of(maps_.data, first, count, group, sizes_.groups, sizes_.outputs);
    const int64_t area = positions_ / sizes_.batch;
    const int64_t channel = (first / area * sizes_.groups + group) * sizes_.outputs;
    return {maps_.data + channel * area + first % area, count, sizes_.outputs, 1, area};
  }

  void sum(float* sums, Span runs, Span positions) const {
    const int64_t length = depth_ / windows_.runs();
    for (int64_t group = 0; group < sizes_.groups; ++group)
      std::fill_n(&sums_of(sums, group).at(runs.begin * length, 0), (runs.end - runs.begin) * length * pitch_,
                  0.0F);
    // Contiguous maps are a matrix only within a sample.
    const int64_t area = maps_.channels_last ? positions_ : positions_ / sizes_.batch;
    // Short blocks stay in the first-level cache, but each is a pass over the sums.
    const int64_t capacity = even_row_block(area, count_ <= max_private_weights ? 126 : 384);
    const Workspace starts(capacity * windows_.runs(), sizeof(float*));
    const Workspace maps(capacity * pitch_, sizeof(float));
    for (int64_t first = positions.begin, count = 0; first < positions.end; first += count) {
      count = std::min({capacity, positions.end - first, area - first % area});
      windows_.find(starts.data<float*>(), first, count);
      for (int64_t group = 0; group < sizes_.groups; ++group) {
        loops_.pack(maps.data<float>(), {1, count, sizes_.outputs}, maps_of(first, count, group), 0);
        for (int64_t run = runs.begin; run < runs.end; ++run) {
          loops_.correlate(sums_of(sums, group).some_rows(run * length, length),
                           starts.data<float*>() + run * count, group * sizes_.inputs, maps.data<float>(),
                           count);
        }
      }
    }
  }

  void deliver(float* sums) const {
    const int64_t rows = sizes_.groups * sizes_.outputs;
    const Workspace room(call_.channels_last ? 0 : rows * depth_, sizeof(float));
    void* const kernels = call_.channels_last ? call_.weight : room.data();
    parallel_for_each(sizes_.groups, depth_ * pitch_, [&](int64_t group) {
      rearranging_loops().copy(weights_of(sizes_, kernels, group), sums_of(sums, group).transposed());
    });
    if (!call_.channels_last)
      transpose_each(static_cast<float*>(call_.weight), room.data<float>(), rows, depth_ / sizes_.inputs,
                     sizes_.inputs);
  }

  const PackedLoops& loops_ = packed_loops();
  const ConvolutionCall& call_;
  const Convolution& sizes_;
  Windows windows_;
  int64_t depth_;
  int64_t pitch_;
  int64_t count_;  ///< Of the sums, with their padding.
  int64_t positions_;
  DenseFloats maps_;
  Workspace transposed_maps_;
};

}  // namespace windowed
}  // namespace

void convolve_windowed(const ConvolutionCall& call) {
  call.sizes.is_pointwise() ? windowed::multiply_pointwise(call) : windowed::compute_images(call);
}

void correlate_windowed(const ConvolutionCall& call) {
  call.sizes.is_pointwise() ? windowed::correlate_pointwise(call) : windowed::Correlation(call).run();
}

}  // namespace opyard::kernels::cpu
