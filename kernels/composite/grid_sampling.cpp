// Sampling at a grid for any backend, and the grid of an affine map.

#include "kernels/plans/grid_sampling.h"

#include <vector>

#include <aten/kernels/grid_sampling.h>
#include <opyard/aten/ops/add.h>
#include <opyard/aten/ops/arange.h>
#include <opyard/aten/ops/copy.h>
#include <opyard/aten/ops/expand.h>
#include <opyard/aten/ops/flatten.h>
#include <opyard/aten/ops/fmod.h>
#include <opyard/aten/ops/full_like.h>
#include <opyard/aten/ops/gather.h>
#include <opyard/aten/ops/ge.h>
#include <opyard/aten/ops/grid_sampler_2d.h>
#include <opyard/aten/ops/grid_sampler_3d.h>
#include <opyard/aten/ops/gt.h>
#include <opyard/aten/ops/le.h>
#include <opyard/aten/ops/logical_and.h>
#include <opyard/aten/ops/lt.h>
#include <opyard/aten/ops/matmul.h>
#include <opyard/aten/ops/minimum.h>
#include <opyard/aten/ops/mul.h>
#include <opyard/aten/ops/narrow.h>
#include <opyard/aten/ops/ne.h>
#include <opyard/aten/ops/ones.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/round.h>
#include <opyard/aten/ops/rsub.h>
#include <opyard/aten/ops/scatter_add.h>
#include <opyard/aten/ops/stack.h>
#include <opyard/aten/ops/sub.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/transpose.h>
#include <opyard/aten/ops/unflatten.h>
#include <opyard/aten/ops/unsqueeze.h>
#include <opyard/aten/ops/where.h>
#include <opyard/aten/ops/zeros.h>

#include "kernels/composite/image_maps.h"
#include "kernels/composite/precision.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::composite {
namespace {

using std::int64_t;

/// The pixels that each point reads, as tensors of the shape [batch, points, taps].
struct GridTaps {
  Tensor indices;  ///< Within the input, even of a pixel that is not.
  Tensor are_inside;
  Tensor weights;
  std::vector<Tensor> slopes;  ///< Of the weights, by each coordinate. Only a backward pass has them.
};

struct GridPositions {
  Tensor values;
  Tensor slopes;
};

GridPositions grid_positions(const GridSampling& sampling, const GridAxis& axis, const Tensor& coordinates) {
  Tensor values = opyard::mul(opyard::add(coordinates, 1), axis.factor);
  Tensor slopes = opyard::full_like(coordinates, axis.factor);
  if (sampling.padding == GridPadding::Reflection && axis.factor > 0) {
    const double period = 4 * axis.factor;
    // `abs` would have no slope at the mirror, where a cubic still bends.
    const Tensor is_before = opyard::lt(values, 0);
    const Tensor distances = opyard::fmod(opyard::where(is_before, opyard::neg(values), values), period);
    const Tensor is_forth = opyard::lt(distances, period / 2);
    slopes = opyard::where(opyard::ne(is_before, is_forth), slopes, -axis.factor);
    values = opyard::where(is_forth, distances, opyard::rsub(distances, period));
  }
  values = opyard::add(values, axis.mirror);
  const Tensor is_above = opyard::gt(values, axis.lowest);
  values = opyard::where(is_above, values, axis.lowest);
  const Tensor is_below = opyard::lt(values, axis.highest);
  return {opyard::where(is_below, values, axis.highest),
          opyard::where(opyard::logical_and(is_above, is_below), slopes, 0)};
}

/// The weight of each tap, or its slope, at the fraction `t` of the way from one pixel to the next.
Tensor tap_polynomials(TapPolynomials polynomials, const Tensor& t, bool of_slopes) {
  const int64_t taps = std::ssize(polynomials);
  Tensor sum;
  for (int64_t power = taps - 1; power >= (of_slopes ? 1 : 0); --power) {
    std::vector<double> factors(taps);
    for (int64_t i = 0; i < taps; ++i) factors[i] = polynomials[i][power] * (of_slopes ? power : 1);
    const Tensor term = uploaded(factors, {taps}, t.dtype(), t.device());
    sum = sum.defined() ? opyard::add(opyard::mul(sum, t), term) : term;
  }
  return sum;
}

/// `coordinates` has the shape [batch, points, 1].
GridTaps taps_along(const GridSampling& sampling, const GridAxis& axis, const Tensor& coordinates,
                    bool has_slopes) {
  const GridPositions positions = grid_positions(sampling, axis, coordinates);
  const Tensor constant = opyard::detach(positions.values);
  const int64_t last = axis.size - 1;
  GridTaps taps;
  if (sampling.interpolation == GridInterpolation::Nearest) {
    taps.indices = as(opyard::round(constant), ScalarType::Int64);
    taps.weights = opyard::full_like(constant, 1);
    if (has_slopes) taps.slopes = {opyard::full_like(constant, 0)};
  } else {
    const int64_t reach = sampling.interpolation == GridInterpolation::Cubic ? 2 : 1;
    const Tensor whole = opyard::floor(constant);
    const Tensor t = opyard::sub(positions.values, whole);
    taps.indices = opyard::add(as(whole, ScalarType::Int64),
                               opyard::arange(1 - reach, 1 + reach, {ScalarType::Int64, t.device()}));
    taps.weights = tap_polynomials(sampling.polynomials, t, false);
    if (has_slopes)
      taps.slopes = {opyard::mul(tap_polynomials(sampling.polynomials, t, true), positions.slopes)};
  }
  if (sampling.interpolation == GridInterpolation::Cubic && sampling.padding != GridPadding::Zeros) {
    if (sampling.padding == GridPadding::Reflection) {
      const int64_t repeats_edge = axis.mirror == 0 ? 0 : 1;
      taps.indices = opyard::maximum(taps.indices, opyard::rsub(taps.indices, -repeats_edge));
      taps.indices = opyard::minimum(taps.indices, opyard::rsub(taps.indices, 2 * last + repeats_edge));
    }
    taps.indices = opyard::clamp(taps.indices, 0, last);
  }
  taps.are_inside = opyard::logical_and(opyard::ge(taps.indices, 0), opyard::le(taps.indices, last));
  taps.indices = opyard::clamp(taps.indices, 0, last);
  return taps;
}

/// Combines each tap of `a` with each of `b`.
Tensor paired_taps(Tensor (*combine)(const Tensor&, const Tensor&), const Tensor& a, const Tensor& b) {
  return opyard::flatten(combine(opyard::unsqueeze(a, -1), opyard::unsqueeze(b, -2)), -2);
}

GridTaps grid_taps(const GridSampling& sampling, const Tensor& grid, bool has_slopes) {
  const Tensor points = opyard::flatten(widened(grid), 1, -2);
  const auto along = [&](int64_t axis) {
    return taps_along(sampling, sampling.axes[axis], opyard::narrow(points, -1, axis, 1), has_slopes);
  };
  GridTaps taps = along(0);
  int64_t stride = 1;
  for (int64_t axis = 1; axis < sampling.spatial_dims; ++axis) {
    const GridTaps next = along(axis);
    stride *= sampling.axes[axis - 1].size;
    taps.indices = paired_taps([](const Tensor& a, const Tensor& b) { return opyard::add(a, b); },
                               opyard::mul(next.indices, stride), taps.indices);
    taps.are_inside = paired_taps(opyard::logical_and, next.are_inside, taps.are_inside);
    for (Tensor& slopes : taps.slopes) slopes = paired_taps(opyard::mul, next.weights, slopes);
    if (has_slopes) taps.slopes.push_back(paired_taps(opyard::mul, next.slopes[0], taps.weights));
    taps.weights = paired_taps(opyard::mul, next.weights, taps.weights);
  }
  return taps;
}

/// The indices of the taps, as [batch, channels, points * taps].
Tensor channel_indices(const GridTaps& taps, int64_t channels) {
  return opyard::expand(opyard::unsqueeze(opyard::flatten(taps.indices, 1), 1), {-1, channels, -1});
}

/// `terms` has the shape [batch, channels, points, taps]. A weight of 0 would not do away with an infinity.
Tensor only_inside(const GridTaps& taps, const Tensor& terms) {
  return opyard::where(opyard::unsqueeze(taps.are_inside, 1), terms, 0);
}

Tensor tapped_pixels(const GridTaps& taps, const Tensor& input) {
  const Tensor pixels =
      opyard::gather(opyard::flatten(widened(input), 2), 2, channel_indices(taps, input.size(1)));
  return only_inside(taps, opyard::unflatten(pixels, 2, taps.indices.sizes().subspan(1)));
}

/// It calls only operators that have derivatives, so that it can be differentiated in turn.
std::tuple<Tensor, Tensor> grid_gradients(const GridSampleBackwardPlan& plan, const Tensor& grad_output,
                                          const Tensor& input, const Tensor& grid) {
  const GridTaps taps = grid_taps(plan.sampling, grid, true);
  const Tensor grad = opyard::unsqueeze(opyard::flatten(widened(grad_output), 2), -1);
  const Tensor of_weights = opyard::sum(opyard::mul(tapped_pixels(taps, input), grad), {1});
  std::vector<Tensor> of_coordinates = taps.slopes;
  for (Tensor& each : of_coordinates) each = opyard::sum(opyard::mul(of_weights, each), {-1});
  const Tensor of_grid = packed(opyard::stack(of_coordinates, -1), grid.sizes(), grid.dtype());
  if (!plan.wants_input) return {plan.results[0].allocate(), of_grid};

  const Tensor terms = only_inside(taps, opyard::mul(grad, opyard::unsqueeze(taps.weights, 1)));
  const Tensor planes = opyard::zeros({input.size(0), input.size(1), count_of(input.sizes().subspan(2))},
                                      {grad.dtype(), grad.device()});
  const Tensor sums =
      opyard::scatter_add(planes, 2, channel_indices(taps, input.size(1)), opyard::flatten(terms, 2));
  return {packed(sums, input.sizes(), input.dtype()), of_grid};
}

}  // namespace

void run(const GridSamplePlan& plan, const Tensor& input, const Tensor& grid, const Tensor& out) {
  if (has_no_elements(out)) return;
  const GridTaps taps = grid_taps(plan.sampling, grid, false);
  const Tensor terms = opyard::mul(tapped_pixels(taps, input), opyard::unsqueeze(taps.weights, 1));
  opyard::copy_(out, opyard::reshape(opyard::sum(terms, {-1}), out.sizes()));
}

std::tuple<Tensor, Tensor> grid_sampler_2d_backward(const Tensor& grad_output, const Tensor& input,
                                                    const Tensor& grid, int64_t interpolation_mode,
                                                    int64_t padding_mode, bool align_corners,
                                                    const std::vector<bool>& output_mask) {
  const GridSamplePlan forward =
      plan_grid_sample(2, input, grid, interpolation_mode, padding_mode, align_corners);
  return grid_gradients(plan_grid_sample_backward(grad_output, input, grid, forward, output_mask),
                        grad_output, input, grid);
}

std::tuple<Tensor, Tensor> grid_sampler_3d_backward(const Tensor& grad_output, const Tensor& input,
                                                    const Tensor& grid, int64_t interpolation_mode,
                                                    int64_t padding_mode, bool align_corners,
                                                    const std::vector<bool>& output_mask) {
  const GridSamplePlan forward =
      plan_grid_sample(3, input, grid, interpolation_mode, padding_mode, align_corners);
  return grid_gradients(plan_grid_sample_backward(grad_output, input, grid, forward, output_mask),
                        grad_output, input, grid);
}

Tensor grid_sampler(const Tensor& input, const Tensor& grid, int64_t interpolation_mode, int64_t padding_mode,
                    bool align_corners) {
  return input.dim() < 5
             ? opyard::grid_sampler_2d(input, grid, interpolation_mode, padding_mode, align_corners)
             : opyard::grid_sampler_3d(input, grid, interpolation_mode, padding_mode, align_corners);
}

Tensor affine_grid_generator(const Tensor& theta, IntList size, bool align_corners) {
  check_dtype("theta", theta.dtype(), dtypes::floating);
  const int64_t spatial_dims = std::ssize(size) - 2;
  OPYARD_CHECK((spatial_dims == 2 || spatial_dims == 3) && std::ranges::min(size) >= 0,
               "'size' is {}, but must be the shape of a batch of images or volumes", size);
  check_shape("theta", theta, {size[0], spatial_dims, spatial_dims + 1});
  const Tensor maps = widened(theta);
  const TensorOptions options{maps.dtype(), maps.device()};
  const IntList extent = size.subspan(2);
  Dims sizes(size.first(1));
  for (const int64_t length : extent) sizes.push_back(length);
  sizes.push_back(spatial_dims);
  check_size(sizes, theta.dtype());

  // The centres of the pixels, in homogeneous coordinates.
  std::vector<Tensor> centres;
  for (int64_t i = 0; i < spatial_dims; ++i) {
    const int64_t length = extent[spatial_dims - 1 - i];
    const auto span = static_cast<double>(std::max<int64_t>(align_corners ? length - 1 : length, 1));
    const Tensor from_middle =
        opyard::sub(opyard::arange(length, options), static_cast<double>(length - 1) / 2);
    Dims along(i + 1, 1);
    along[0] = length;
    centres.push_back(opyard::expand(opyard::view(opyard::mul(from_middle, 2 / span), along), extent));
  }
  centres.push_back(opyard::expand(opyard::ones({}, options), extent));
  const Tensor points = opyard::transpose(opyard::flatten(opyard::stack(centres), 1), 0, 1);
  return packed(opyard::matmul(points, opyard::transpose(maps, 1, 2)), sizes, theta.dtype());
}

}  // namespace opyard::kernels::composite
