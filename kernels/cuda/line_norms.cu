// Softmax and layer norm, which normalise each line by its own statistics.

#include <cmath>
#include <limits>

#include "kernels/cuda/copies.h"
#include "kernels/cuda/device/lines.h"
#include "kernels/cuda/norms.h"
#include "kernels/plans/dtype_groups.h"
#include "kernels/plans/softmax.h"

namespace opyard::kernels::cuda {
namespace {

template <class T>
struct Softmax {
  using Number = Computed<T>;

  Lines<T> lines;
  bool logarithm;

  __device__ void operator()() const {
    // A NaN is passed over here, and spoils the total.
    const auto larger = [](Number a, Number b) { return a < b ? b : a; };
    Number top = -std::numeric_limits<Number>::infinity();
    lines.read([&](Number x) { top = larger(top, x); });
    top = merge_in_team(lines.teams, top, larger);
    const Number total = lines.sum([=](Number x) { return std::exp(x - top); });
    const Number norm = logarithm ? std::log(total) : 1 / total;
    lines.write([&](typename Lines<T>::Numbers& numbers, std::int64_t /*position*/, int /*size*/) {
#pragma unroll
      for (Number& x : numbers.elements) x = logarithm ? x - top - norm : std::exp(x - top) * norm;
    });
  }
};

template <class T>
struct LayerNorm {
  using Number = Computed<T>;
  using Numbers = typename Lines<T>::Numbers;
  static constexpr int width = Lines<T>::width;

  Lines<T> lines;
  Elements weight;  ///< This and the next may have no data.
  Elements bias;
  Elements means;
  Elements inverse_deviations;
  Number eps;

  __device__ void operator()() const {
    const auto length = static_cast<Number>(lines.length);
    const Number unit = unit_scale();
    const Number mean = lines.sum([=](Number x) { return x * unit; }) / length;
    const Number variance =
        lines.sum([=](Number x) { return (x * unit - mean) * (x * unit - mean); }) / length;
    // Beside huge equal numbers, the scaled `eps` may underflow.
    const Number scale = 1 / std::sqrt(variance == 0 ? eps : variance + eps * unit * unit);
    if (lines.leads()) {
      means.set(lines.line(), mean / unit);
      inverse_deviations.set(lines.line(), variance == 0 ? scale : scale * unit);
    }
    lines.write([&](Numbers& numbers, std::int64_t position, int size) {
      const Numbers factors = parameters(weight, position, size, 1);
      const Numbers terms = parameters(bias, position, size, 0);
#pragma unroll
      for (int i = 0; i < width; ++i) numbers[i] = (numbers[i] * unit - mean) * scale * factors[i] + terms[i];
    });
  }

 private:
  /// A power of two by which the line's squares neither overflow nor underflow. It is 1 for most.
  __device__ Number unit_scale() const {
    const auto larger = [](Number a, Number b) { return a < b ? b : a; };
    Number peak = std::sqrt(std::fabs(eps));
    lines.read([&](Number x) { peak = larger(peak, std::fabs(x)); });
    peak = merge_in_team(lines.teams, peak, larger);
    constexpr bool is_double = sizeof(Number) == sizeof(double);
    const auto limit = static_cast<Number>(is_double ? 0x1p480 : 0x1p48);
    const auto step = static_cast<Number>(is_double ? 0x1p550 : 0x1p78);
    return peak > limit ? 1 / step : peak < limit / step ? step : 1;
  }

  __device__ static Numbers parameters(const Elements& all, std::int64_t position, int size,
                                       Number otherwise) {
    if (all.data == nullptr) return Numbers::all(otherwise);
    if (all.dtype == dtype_of<Number>)
      return Numbers::load(static_cast<const Number*>(all.data) + position, 1, size);
    return Pack<T>::load(static_cast<const T*>(all.data) + position, 1, size).template as<Number>();
  }
};

Tensor normalized(Tensor out, const Tensor& self, std::int64_t dim, bool logarithm) {
  if (out.numel() == 0) return out;
  const Tensor input = packed(self, self.dtype());
  visit_dtype<dtypes::floating>(out.dtype(), [&]<class T>() {
    const Lines<T> lines(out, input, out.dim() == 0 ? 1 : out.size(dim),
                         out.dim() == 0 ? 1 : out.stride(dim));
    launch(lines.blocks(), Softmax<T>{lines, logarithm});
  });
  return out;
}

}  // namespace

Tensor softmax(const Tensor& self, std::int64_t dim, bool half_to_float) {
  return normalized(meta::softmax(self, dim, half_to_float), self, dim, /*logarithm=*/false);
}

Tensor log_softmax(const Tensor& self, std::int64_t dim, bool half_to_float) {
  return normalized(meta::log_softmax(self, dim, half_to_float), self, dim, /*logarithm=*/true);
}

Normalized layer_norm(const Tensor& input, IntList normalized_shape, OptionalTensor weight,
                      OptionalTensor bias, double eps) {
  Normalized results = meta::layer_norm(input, normalized_shape, weight, bias, eps);
  const Tensor& out = std::get<0>(results);
  const Tensor& means = std::get<1>(results);
  const Tensor& inverse_deviations = std::get<2>(results);
  if (out.numel() == 0) {
    // The statistics of an empty row are PyTorch's.
    fill_with(means, 0);
    fill_with(inverse_deviations, std::numeric_limits<double>::quiet_NaN());
    return results;
  }
  const Tensor rows = packed(input, input.dtype());
  const Tensor factors = packed_if_given(weight);
  const Tensor terms = packed_if_given(bias);
  visit_dtype<dtypes::floating>(out.dtype(), [&]<class T>() {
    const Lines<T> lines(out, rows, out.numel() / means.numel(), 1);
    launch(lines.blocks(),
           LayerNorm<T>{lines, Elements::of(factors), Elements::of(terms), Elements::of(means),
                        Elements::of(inverse_deviations), static_cast<Computed<T>>(eps)});
  });
  return results;
}

}  // namespace opyard::kernels::cuda
