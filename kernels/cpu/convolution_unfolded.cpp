// A convolution as matrix products. It relates three tensors: images, weights, and maps, which have an
// element for each position of the kernel. With the images unfolded, each of the three is a product of the
// other two.

#include <algorithm>

#include <opyard/kernel/parallel.h>

#include "kernels/cpu/convolution.h"
#include "kernels/cpu/copy_run.h"
#include "kernels/cpu/gemm.h"
#include "kernels/cpu/shares.h"
#include "kernels/cpu/unfolding.h"
#include "kernels/plans/dtype_groups.h"
#include "kernels/plans/scalar_math.h"

namespace opyard::kernels::cpu {
namespace {

using std::int64_t;

/// Threads keep sums of their own for the gradient of up to this many weights, and share each product for
/// more.
constexpr int64_t max_private_weights = 1 << 18;

int64_t divide_up(int64_t count, int64_t step) { return (count - 1) / step + 1; }

/// What is unfolded at a time: a strip of positions, of some samples of one group.
struct Block {
  int64_t group;
  int64_t sample;
  int64_t samples;
  int64_t first;
  int64_t count;
};

/// A convolution cut into blocks, which use each weight often and stay in the cache.
template <class T>
class Blocks {
 public:
  /// `sizes` is not transposed. With `joins`, a block may hold several small samples.
  Blocks(const Convolution& sizes, bool joins)
      : sizes_(sizes),
        rows_(sizes.inputs * sizes.volume(&ConvolutionAxis::kernel)),
        positions_(sizes.volume(&ConvolutionAxis::output)) {
    // An image that needs no unfolding is read where it lies, which is quicker in long runs.
    const int64_t strips =
        divide_up(positions_, std::max<int64_t>(65536 / rows_, sizes.is_pointwise() ? 1024 : 256));
    width_ = std::min(positions_, divide_up(positions_, strips * 16) * 16);
    if (joins && strips == 1) samples_ = std::clamp<int64_t>(512 / positions_, 1, sizes.batch);
  }

  bool needs_unfolding() const { return samples_ > 1 || !sizes_.is_pointwise(); }

  /// How many threads the blocks are worth.
  int64_t shares() const { return Shares(strips() * stacks(), cost()).size(); }

  /// Calls `body(share, block, unfolding)` for each block. With `whole_samples`, no two shares touch one
  /// image.
  template <class Body>
  void run(int64_t shares, bool whole_samples, const Body& body) const {
    const int64_t total = whole_samples ? stacks() : strips() * stacks();
    shares = std::min(shares, total);
    parallel_tasks(shares, std::max(cost(), grain_size), [&](int64_t share) {
      for (int64_t strip = 0; strip < strips(); ++strip) {
        const auto bound = [&](int64_t index) {
          return std::clamp<int64_t>(total * index / shares - (whole_samples ? 0 : strip * stacks()), 0,
                                     stacks());
        };
        if (bound(share) == bound(share + 1)) continue;
        const int64_t first = strip * width_;
        const int64_t count = std::min(width_, positions_ - first);
        Unfolding<T> unfolding(sizes_, first, count, samples_);
        for (int64_t stack = bound(share); stack < bound(share + 1); ++stack) {
          const int64_t sample = stack / sizes_.groups * samples_;
          body(share,
               Block{stack % sizes_.groups, sample, std::min(samples_, sizes_.batch - sample), first, count},
               unfolding);
        }
      }
    });
  }

  Matrix<T> weights(void* all, const Block& block) const {
    return {static_cast<T*>(all) + block.group * sizes_.outputs * rows_, sizes_.outputs, rows_};
  }
  Samples<T> images(void* all, const Block& block) const {
    return samples_of(all, block, sizes_.inputs, sizes_.volume(&ConvolutionAxis::input));
  }
  Matrix<T> unfolded(void* all, const Block& block, Unfolding<T>& unfolding) const {
    const Samples<T> some = images(all, block);
    return needs_unfolding() ? unfolding.unfold(some) : some.first.some_columns(block.first, block.count);
  }

  /// Those of several samples are copied side by side, to memory that `owner` then holds.
  Matrix<T> maps(void* all, const Block& block, Workspace& owner) const {
    const Samples<T> some = samples_of(all, block, sizes_.outputs, positions_);
    if (block.samples == 1) return some.first.some_columns(block.first, block.count);
    owner.reserve(sizes_.outputs * block.samples * positions_, sizeof(T));
    const Matrix<T> joined{owner.data<T>(), sizes_.outputs, block.samples * positions_};
    for (int64_t row = 0; row < joined.rows; ++row) {
      for (int64_t i = 0; i < some.count; ++i)
        copy_run(&joined.at(row, i * positions_), &some[i].at(row, 0), positions_);
    }
    return joined;
  }

 private:
  int64_t strips() const { return divide_up(positions_, width_); }
  /// The blocks in a strip.
  int64_t stacks() const { return divide_up(sizes_.batch, samples_) * sizes_.groups; }
  int64_t cost() const { return gemm_cost(sizes_.outputs, samples_ * width_, rows_); }

  Samples<T> samples_of(void* all, const Block& block, int64_t channels, int64_t area) const {
    T* const first = static_cast<T*>(all) + (block.sample * sizes_.groups + block.group) * channels * area;
    return {{first, channels, area}, block.samples, sizes_.groups * channels * area};
  }

  Convolution sizes_;
  int64_t rows_;
  int64_t positions_;
  int64_t width_;
  int64_t samples_ = 1;
};

/// Sets each row, which is a channel of `group`, to its bias, or with none to 0.
template <class T>
void start(Matrix<T> out, const void* bias, int64_t group) {
  for (int64_t row = 0; row < out.rows; ++row) {
    std::fill_n(&out.at(row, 0), out.columns,
                bias != nullptr ? static_cast<const T*>(bias)[group * out.rows + row] : 0);
  }
}

template <class T>
void compute_maps(const ConvolutionCall& call) {
  const Blocks<T> blocks(call.sizes, /*joins=*/false);
  blocks.run(blocks.shares(), /*whole_samples=*/false,
             [&](int64_t /*share*/, const Block& block, Unfolding<T>& unfolding) {
               Workspace none;
               const Matrix<T> out = blocks.maps(call.out, block, none);
               if (call.bias != nullptr) start(out, call.bias, block.group);
               gemm(out, blocks.weights(call.weight, block), blocks.unfolded(call.input, block, unfolding),
                    call.bias != nullptr ? Write::Add : Write::Replace);
             });
}

template <class T>
void compute_images(const ConvolutionCall& call) {
  const Blocks<T> blocks(untransposed(call.sizes), /*joins=*/true);
  blocks.run(blocks.shares(), /*whole_samples=*/true,
             [&](int64_t /*share*/, const Block& block, Unfolding<T>& unfolding) {
               const Samples<T> images = blocks.images(call.out, block);
               for (int64_t i = 0; block.first == 0 && i < images.count; ++i)
                 start(images[i], call.bias, block.group);
               Workspace copy;
               gemm(unfolding.matrix(block.samples), blocks.weights(call.weight, block).transposed(),
                    blocks.maps(call.input, block, copy));
               unfolding.fold(images);
             });
}

template <class T>
void compute_weights(const ConvolutionCall& call) {
  const Convolution& sizes = call.sizes;
  const Blocks<T> blocks(sizes, /*joins=*/true);
  const int64_t count = sizes.groups * sizes.outputs * sizes.inputs * sizes.volume(&ConvolutionAxis::kernel);
  const int64_t shares = count <= max_private_weights ? blocks.shares() : 1;
  const Workspace private_sums((shares - 1) * count, sizeof(T));
  T* const others = private_sums.data<T>();
  std::fill_n(others, (shares - 1) * count, 0);
  T* const total = static_cast<T*>(call.weight);
  std::fill_n(total, count, 0);
  blocks.run(shares, /*whole_samples=*/false,
             [&](int64_t share, const Block& block, Unfolding<T>& unfolding) {
               Workspace copy;
               gemm(blocks.weights(share == 0 ? total : &others[(share - 1) * count], block),
                    blocks.maps(call.out, block, copy),
                    blocks.unfolded(call.input, block, unfolding).transposed(), Write::Add);
             });
  for (int64_t share = 1; share < shares; ++share) {
    const T* const sums = &others[(share - 1) * count];
    for (int64_t i = 0; i < count; ++i) total[i] = ScalarMath<T>::add(total[i], sums[i]);
  }
}

}  // namespace

void convolve_unfolded(const ConvolutionCall& call) {
  visit_staging_dtype(call.dtype, [&]<class T>() {
    call.sizes.transposed ? compute_images<T>(call) : compute_maps<T>(call);
  });
}

void correlate_unfolded(const ConvolutionCall& call) {
  visit_staging_dtype(call.dtype, [&]<class T>() { compute_weights<T>(call); });
}

}  // namespace opyard::kernels::cpu
