#include "kernels/cpu/convolution_choice.h"

#include "kernels/cpu/convolution_packed.h"
#include "kernels/cpu/windows.h"
#include "kernels/cpu/winograd_loops.h"

namespace opyard::kernels::cpu {
namespace {
namespace choice {

using enum ConvolutionWay;
using std::int64_t;

/// Below this many multiplications, rearranging the tensors is not worth while.
constexpr int64_t min_rearranged_work = 1 << 12;
/// With fewer channels than this, most lanes of a vector of them would be idle.
constexpr int64_t min_lane_channels = 8;
/// An image with fewer positions than this is too small a product by itself.
constexpr int64_t min_unfolded_positions = 64;
/// With no more rows than this in the unfolded matrix, transposing the result would cost more than unfolding.
constexpr int64_t max_cheap_rows = 64;
/// With more rows than this, the shifted lines leave the cache before they are used again.
constexpr int64_t max_shifted_rows = 1200;
/// With fewer positions than this, each weight is used too seldom to repay packing.
constexpr int64_t min_packed_positions = 25;
/// With more outputs than this, the gradient of the weights repays transposing the unfolded matrix.
constexpr int64_t max_windowed_outputs = 64;
/// So many samples fill the lanes, and a stack of them with so many elements each stays in the cache.
constexpr int64_t min_stacked_samples = 100;
constexpr int64_t max_stacked_elements = 2048;

int64_t area_of(const Convolution& sizes) { return sizes.volume(&ConvolutionAxis::output); }
int64_t positions_of(const Convolution& sizes) { return sizes.batch * area_of(sizes); }
int64_t rows_of(const Convolution& sizes) { return sizes.inputs * sizes.volume(&ConvolutionAxis::kernel); }

bool can_only_unfold(const Convolution& sizes, ScalarType dtype) {
  return dtype != ScalarType::Float32 || !has_modest_steps(sizes) ||
         positions_of(sizes) < min_rearranged_work / (sizes.groups * sizes.outputs * rows_of(sizes));
}

bool has_tiny_images(const Convolution& sizes) {
  return sizes.batch > 1 && area_of(sizes) < min_unfolded_positions;
}

bool has_idle_lanes(const Convolution& sizes) {
  return sizes.outputs < min_lane_channels || 2 * sizes.outputs <= packed_loops().lanes;
}

bool has_depthwise_lanes(const Convolution& sizes) {
  return is_depthwise(sizes) && sizes.groups >= min_lane_channels;
}

bool suits_stacks(const Convolution& sizes) {
  const int64_t elements =
      sizes.groups * (sizes.inputs * sizes.volume(&ConvolutionAxis::input) + sizes.outputs * area_of(sizes));
  // A transposed one multiplies by zeros between its strides.
  return sizes.batch >= min_stacked_samples && elements <= max_stacked_elements && sizes.outputs <= 32 &&
         rows_of(sizes) <= max_shifted_rows &&
         (!sizes.transposed || sizes.volume(&ConvolutionAxis::input) * 4 >= area_of(sizes));
}

bool suits_shifts(const Convolution& sizes) {
  if (sizes.is_pointwise() && !has_tiny_images(sizes)) return false;
  const double share = useful_share_of_shifts(sizes);
  // Short rows are quicker to transpose than to copy one by one.
  if (has_depthwise_lanes(sizes)) return share > 0.8 && sizes.axes[2].output >= 24;
  if (has_idle_lanes(sizes)) return share > 0.3;
  // Each result is copied once, which a long sum must repay.
  return share > (sizes.outputs < 32 ? 0.75 : 0.9) && !sizes.is_pointwise() &&
         rows_of(sizes) >= sizes.outputs && rows_of(sizes) <= max_shifted_rows;
}

/// Unfolding leaves the weights and the result where they lie, while packing rearranges both.
bool is_cheap_to_unfold(const Convolution& sizes) {
  return !has_tiny_images(sizes) &&
         (has_idle_lanes(sizes) || rows_of(sizes) == sizes.inputs || rows_of(sizes) <= max_cheap_rows ||
          positions_of(sizes) <= sizes.outputs);
}

ConvolutionWay for_contiguous(const Convolution& sizes) {
  // The contiguous transforms take whole vectors of channels, and of the tiles in a row.
  const bool has_whole_vectors = sizes.inputs % WinogradLoops::max_lanes == 0;
  const bool has_short_rows = sizes.axes[2].output < 24 && 2 * winograd_tiles(sizes) >= sizes.outputs;
  if (repays_packed_winograd(sizes) && (has_short_rows || !has_whole_vectors)) return Packed;
  if (has_winograd_kernel(sizes) && has_winograd_images(sizes) && has_whole_vectors) return Winograd;
  if (suits_stacks(sizes)) return AcrossSamples;
  if (suits_shifts(sizes)) return Shifted;
  if (has_depthwise_lanes(sizes)) return Depthwise;
  return sizes.transposed || is_cheap_to_unfold(sizes) ? Unfolded : Packed;
}

ConvolutionWay for_channels_last(const Convolution& sizes) {
  if (has_depthwise_lanes(sizes)) return Packed;
  if (sizes.is_pointwise() && (sizes.transposed || positions_of(sizes) < min_packed_positions))
    return Windowed;
  if (sizes.outputs < 16 && suits_stacks(sizes)) return AcrossSamples;
  if (has_idle_lanes(sizes) && !sizes.is_pointwise() && suits_shifts(sizes)) return Shifted;
  if (!sizes.transposed) return Packed;
  return sizes.outputs < min_lane_channels ? Unfolded : Windowed;
}

ConvolutionWay for_weights(const Convolution& sizes, bool channels_last) {
  if (has_depthwise_lanes(sizes)) return Depthwise;
  if (sizes.is_pointwise()) return channels_last ? Windowed : Unfolded;
  if (channels_last ? sizes.outputs < min_lane_channels : has_idle_lanes(sizes)) return Unfolded;
  const bool has_long_runs =
      sizes.inputs * (Windows::can_join(sizes) ? sizes.axes[2].kernel : 1) >= min_lane_channels;
  if (channels_last) return has_long_runs || sizes.groups == 1 ? Windowed : Unfolded;
  return has_long_runs && sizes.outputs <= max_windowed_outputs ? Windowed : Unfolded;
}

/// Images of one pixel, and their kernels, count as channels-last.
bool is_channels_last(const Convolution& sizes, MemoryFormat format) {
  return format != MemoryFormat::Contiguous || (sizes.is_pointwise() && area_of(sizes) == 1);
}

ConvolutionChoice with_format(ConvolutionWay way, const Convolution& sizes, MemoryFormat preferred) {
  if (way == Unfolded || way == Shifted) return {way, MemoryFormat::Contiguous, false};
  return {way, preferred, is_channels_last(sizes, preferred)};
}

}  // namespace choice
}  // namespace

ConvolutionChoice choose_for_result(const Convolution& sizes, ScalarType dtype, MemoryFormat preferred) {
  const ConvolutionWay way = choice::can_only_unfold(sizes, dtype)        ? ConvolutionWay::Unfolded
                             : choice::is_channels_last(sizes, preferred) ? choice::for_channels_last(sizes)
                                                                          : choice::for_contiguous(sizes);
  return choice::with_format(way, sizes, preferred);
}

ConvolutionChoice choose_for_weights(const Convolution& sizes, ScalarType dtype, MemoryFormat preferred) {
  const ConvolutionWay way = choice::can_only_unfold(sizes, dtype)
                                 ? ConvolutionWay::Unfolded
                                 : choice::for_weights(sizes, choice::is_channels_last(sizes, preferred));
  return choice::with_format(way, sizes, preferred);
}

}  // namespace opyard::kernels::cpu
