// A bfloat16 convolution on a CPU that multiplies pairs of such numbers. Channels-last, two adjacent channels
// take the place of one float, so it runs as a direct float32 convolution with half as many.

#include <algorithm>
#include <cstring>
#include <utility>

#include "kernels/cpu/convolution_packed.h"
#include "kernels/cpu/staged_elements.h"
#include "kernels/cpu/tiles.h"

namespace opyard::kernels::cpu {
namespace {
namespace pairs {

using std::int64_t;

/// With fewer of any of these, the copies cost more than the quicker products gain.
constexpr int64_t min_outputs = 16;
constexpr int64_t min_depth = 64;
constexpr int64_t min_positions = 25;

/// Those of a channels-last tensor with room for so many channels.
Dims channels_last_strides(IntList sizes, int64_t channels) {
  Dims strides(sizes.size(), 1);
  for (std::size_t dim = sizes.size() - 1; dim >= 2; --dim)
    strides[dim] = std::exchange(channels, channels * sizes[dim]);
  strides[0] = channels;
  return strides;
}

/// The exponent bits of the smallest number that is not 0.
int least_exponent(const void* numbers, int64_t count) {
  using Bits [[gnu::may_alias]] = std::int16_t;
  std::int16_t least = INT16_MAX;
#pragma omp simd reduction(min : least)
  for (int64_t i = 0; i < count; ++i) {
    const auto before = static_cast<std::int16_t>((static_cast<const Bits*>(numbers)[i] - 1) & INT16_MAX);
    least = before < least ? before : least;
  }
  return (least + 1) >> 7;
}

/// Images or kernels, channels-last, with a channel of zeros added to an odd number.
class Pairs {
 public:
  explicit Pairs(const Tensor& tensor) : data_(tensor.raw_data()) {
    const int64_t channels = tensor.size(1) + tensor.size(1) % 2;
    const Dims strides = channels_last_strides(tensor.sizes(), channels);
    count_ = strides[0] * tensor.size(0);
    bool is_laid_out =
        channels == tensor.size(1) && reinterpret_cast<std::uintptr_t>(data_) % sizeof(float) == 0;
    for (int64_t dim = 0; dim < tensor.dim(); ++dim)
      is_laid_out = is_laid_out && (tensor.size(dim) == 1 || tensor.stride(dim) == strides[dim]);
    if (is_laid_out) return;
    room_.reserve(count_, sizeof(std::int16_t));
    data_ = room_.data();
    if (channels != tensor.size(1)) std::memset(data_, 0, count_ * sizeof(std::int16_t));
    copy_strided(tensor.sizes(), {data_, ScalarType::BFloat16, strides}, Strided::of(tensor));
  }

  DenseFloats as_floats() const { return {static_cast<float*>(data_), true}; }
  int exponent() const { return least_exponent(data_, count_); }

 private:
  void* data_;
  int64_t count_;
  Workspace room_;
};

/// Whether the last place of each product and of the bias is a normal number, so that no sum is denormal.
bool stays_normal(int of_images, int of_kernels, int of_bias) {
  constexpr int offset = 127;
  constexpr int places = 7;
  return of_images > 0 && of_kernels > 0 && of_images + of_kernels - 2 * (offset + places) > -offset &&
         of_bias > places;
}

}  // namespace pairs
}  // namespace

bool convolve_by_pairs(const Convolution& sizes, const Tensor& out, const Tensor& input, const Tensor& weight,
                       OptionalTensor bias) {
  const PackedLoops* const loops = packed_pair_loops();
  const bool has_pairs = sizes.inputs % 2 == 0 || (sizes.groups == 1 && sizes.inputs > 1);
  if (loops == nullptr || sizes.transposed || !has_pairs || !has_modest_steps(sizes) ||
      sizes.outputs < pairs::min_outputs ||
      sizes.inputs * sizes.volume(&ConvolutionAxis::kernel) < pairs::min_depth ||
      sizes.batch * sizes.volume(&ConvolutionAxis::output) < pairs::min_positions)
    return false;
  const std::int64_t channels = sizes.groups * sizes.outputs;
  const pairs::Pairs images(input);
  const pairs::Pairs kernels(weight);
  const StagedElements terms(*bias, ScalarType::BFloat16, MemoryFormat::Contiguous);
  if (!pairs::stays_normal(images.exponent(), kernels.exponent(),
                           pairs::least_exponent(terms.load(), bias ? channels : 0)))
    return false;
  const Workspace padded_bias(channels + Epilogue::bias_padding, sizeof(float));
  std::fill_n(padded_bias.data<float>(), channels + Epilogue::bias_padding, 0.0F);
  if (bias) std::copy_n(terms.data<BFloat16>(), channels, padded_bias.data<float>());

  Convolution halved = sizes;
  halved.inputs = (sizes.inputs + 1) / 2;
  const Workspace weights(direct_method.size(*loops, halved), sizeof(float));
  direct_method.pack(*loops, halved, weights.data<float>(), kernels.as_floats());
  const Workspace sums(out.numel(), sizeof(float));
  direct_method.run({*loops,
                     halved,
                     sums.data<float>(),
                     images.as_floats(),
                     weights.data<float>(),
                     {padded_bias.data<float>()}});
  const Dims strides = pairs::channels_last_strides(out.sizes(), channels);
  copy_strided(out.sizes(), Strided::of(out), {sums.data(), ScalarType::Float32, strides});
  return true;
}

}  // namespace opyard::kernels::cpu
