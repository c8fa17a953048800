// Pooling for any backend. A window is reduced along one axis after the other, from the last.

#include <limits>
#include <vector>

#include <opyard/aten/ops/add.h>
#include <opyard/aten/ops/arange.h>
#include <opyard/aten/ops/argmax.h>
#include <opyard/aten/ops/cat.h>
#include <opyard/aten/ops/copy.h>
#include <opyard/aten/ops/div.h>
#include <opyard/aten/ops/expand.h>
#include <opyard/aten/ops/flatten.h>
#include <opyard/aten/ops/full_like.h>
#include <opyard/aten/ops/gather.h>
#include <opyard/aten/ops/mul.h>
#include <opyard/aten/ops/narrow.h>
#include <opyard/aten/ops/ne.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/select.h>
#include <opyard/aten/ops/squeeze.h>
#include <opyard/aten/ops/sub.h>
#include <opyard/aten/ops/trunc.h>
#include <opyard/aten/ops/unflatten.h>
#include <opyard/aten/ops/unsqueeze.h>
#include <opyard/aten/ops/where.h>
#include <opyard/aten/ops/zeros.h>

#include "kernels/composite/image_maps.h"
#include "kernels/composite/indexing.h"
#include "kernels/composite/precision.h"
#include "kernels/plans/pooling.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::composite {
namespace {

using std::int64_t;

/// `value(slices, rows, columns)` of each window, as a tensor with the spatial sizes of the result.
template <class Value>
Tensor tabulated_windows(const Pooling& pooling, ScalarType dtype, const Tensor& out, const Value& value) {
  const auto& [slices, rows, columns] = pooling.axes;
  std::vector<int64_t> values;
  values.reserve(slices.output * rows.output * columns.output);
  for (int64_t z = 0; z < slices.output; ++z) {
    for (int64_t y = 0; y < rows.output; ++y) {
      for (int64_t x = 0; x < columns.output; ++x) values.push_back(value(slices[z], rows[y], columns[x]));
    }
  }
  return uploaded(values, out.sizes().last(pooling.spatial_dims), dtype, out.device());
}

/// The maxima so far, and where in its channel of the input each lies.
class WindowMaxima {
 public:
  WindowMaxima(const Tensor& self, int64_t spatial_dims) : values(self) {
    const IntList extent = self.sizes().last(spatial_dims);
    const Tensor all = opyard::arange(count_of(extent), {ScalarType::Int64, self.device()});
    indices = opyard::expand(opyard::view(all, extent), self.sizes());
  }

  /// Along `dim`, `positions` lists the elements of one window after the other, `width` for each. It
  /// broadcasts along the other dimensions.
  void reduce(int64_t dim, const Tensor& positions, int64_t outputs, int64_t width) {
    Dims sizes(values.sizes());
    sizes[dim] = outputs * width;
    const auto windows = [&](const Tensor& x) {
      return opyard::unflatten(opyard::gather(x, dim, opyard::expand(positions, sizes)), dim,
                               {outputs, width});
    };
    const Tensor candidates = windows(values);
    Tensor winners = opyard::argmax(candidates, dim + 1, /*keepdim=*/true);
    if (is_floating_point(values.dtype())) {
      // Of several NaNs `argmax` finds the first, and pooling the last.
      const Tensor slots = opyard::view(opyard::arange(width, {ScalarType::Int64, values.device()}),
                                        along_dim({width}, values, dim));
      const Tensor nans = opyard::where(opyard::ne(candidates, candidates), slots, 0);
      winners = opyard::maximum(winners, opyard::amax(nans, {dim + 1}, /*keepdim=*/true));
    }
    values = opyard::squeeze(opyard::gather(candidates, dim + 1, winners), dim + 1);
    indices = opyard::squeeze(opyard::gather(windows(indices), dim + 1, winners), dim + 1);
  }

  Tensor values;
  Tensor indices;
};

/// A window that is cut short repeats its last element. Returns whether some window has none.
bool reduce_listed_windows(WindowMaxima& maxima, int64_t dim, const PoolAxis& axis) {
  int64_t width = 1;
  bool has_empty = false;
  for (int64_t i = 0; i < axis.output; ++i) {
    width = std::max(width, axis[i].count);
    has_empty |= axis[i].count == 0;
  }
  std::vector<int64_t> positions(checked_sum(0, axis.output, width));
  for (int64_t i = 0; i < axis.output; ++i) {
    const PoolSpan span = axis[i];
    for (int64_t k = 0; k < width && span.count > 0; ++k)
      positions[i * width + k] = span.start + std::min(k, span.count - 1) * axis.dilation;
  }
  const Dims along = along_dim({std::ssize(positions)}, maxima.values, dim);
  maxima.reduce(dim, uploaded(positions, along, ScalarType::Int64, maxima.values.device()), axis.output,
                width);
  return has_empty;
}

Scalar maximum_of_nothing(ScalarType dtype) {
  return visit_dtype<dtypes::numeric>(dtype, []<class T>() -> Scalar {
    if constexpr (std::integral<T>) {
      return int64_t{std::numeric_limits<T>::lowest()};
    } else {
      return -std::numeric_limits<double>::infinity();
    }
  });
}

/// The elements of the windows of each channel along an axis, from `samples`, whose last size is 1.
Tensor fractional_positions(const PoolAxis& axis, const Tensor& samples) {
  const int64_t last = axis.input - axis.kernel;
  const double step = static_cast<double>(last) / static_cast<double>(std::max<int64_t>(axis.output - 1, 1));
  const auto whole = [&](const Tensor& x) { return opyard::trunc(opyard::mul(x, step)); };
  const TensorOptions integers{ScalarType::Int64, samples.device()};
  const Tensor steps = opyard::arange(axis.output - 1, {samples.dtype(), samples.device()});
  const Tensor drawn = as(opyard::sub(whole(opyard::add(steps, samples)), whole(samples)), ScalarType::Int64);
  const Tensor starts =
      opyard::cat({opyard::clamp(drawn, 0, last), opyard::full_like(samples, last, integers)}, -1);
  return opyard::add(opyard::unsqueeze(starts, -1), opyard::arange(axis.kernel, integers));
}

}  // namespace

// Only means have this fill. Maxima come from the operators that give their indices too.
void run(const PoolPlan& plan, const Tensor& self, const Tensor& out) {
  if (has_no_elements(out)) return;
  const Pooling& pooling = plan.pooling;
  Tensor sums = widened(self);
  for (int64_t i = 1; i <= pooling.spatial_dims; ++i) {
    const PoolAxis& axis = pooling.axes[3 - i];
    std::vector<Tap> taps;
    for (int64_t to = 0; to < axis.output; ++to) {
      const PoolSpan span = axis[to];
      for (int64_t k = 0; k < span.count; ++k) taps.push_back({to, span.start + k, 1});
    }
    sums = sum_taps(sums, self.dim() - i, axis.output, taps);
  }
  const Tensor divisors = tabulated_windows(
      pooling, sums.dtype(), out, [&](const PoolSpan& slices, const PoolSpan& rows, const PoolSpan& columns) {
        return pooling.divisor != 0 ? pooling.divisor : weight_of(slices, rows, columns.weight);
      });
  opyard::copy_(out, is_floating_point(sums.dtype()) ? opyard::div(sums, divisors)
                                                     : opyard::div(sums, divisors, "trunc"));
}

void run(const IndexedPoolPlan& plan, const Tensor& self, const Tensor& out, const Tensor& indices) {
  if (has_no_elements(out)) return;
  const Pooling& pooling = plan.pooling;
  WindowMaxima maxima(self, pooling.spatial_dims);
  bool has_empty = false;
  for (int64_t i = 1; i <= pooling.spatial_dims; ++i)
    has_empty |= reduce_listed_windows(maxima, self.dim() - i, pooling.axes[3 - i]);
  if (has_empty) {
    using Span = const PoolSpan&;
    const Tensor is_full = tabulated_windows(pooling, ScalarType::Bool, out, [](Span z, Span y, Span x) {
      return std::min({z.count, y.count, x.count, int64_t{1}});
    });
    const Tensor starts = tabulated_windows(pooling, ScalarType::Int64, out, [&](Span z, Span y, Span x) {
      return (z.start * pooling.axes[1].input + y.start) * pooling.axes[2].input + x.start;
    });
    maxima.values = opyard::where(is_full, maxima.values, maximum_of_nothing(self.dtype()));
    maxima.indices = opyard::where(is_full, maxima.indices, starts);
  }
  opyard::copy_(out, maxima.values);
  opyard::copy_(indices, maxima.indices);
}

void run(const FractionalPoolPlan& plan, const Tensor& self, const Tensor& random_samples, const Tensor& out,
         const Tensor& indices) {
  if (has_no_elements(out)) return;
  const int64_t spatial_dims = plan.pooling.spatial_dims;
  const int64_t others = self.dim() - spatial_dims;
  const Tensor samples = widened(opyard::narrow(random_samples, 0, 0, others == 2 ? self.size(0) : 1));
  WindowMaxima maxima(self, spatial_dims);
  for (int64_t i = 1; i <= spatial_dims; ++i) {
    const PoolAxis& axis = plan.pooling.axes[3 - i];
    const int64_t dim = self.dim() - i;
    Dims sizes(self.sizes().first(others));
    while (std::ssize(sizes) < self.dim()) sizes.push_back(1);
    sizes[dim] = axis.output * axis.kernel;
    const Tensor positions = fractional_positions(axis, opyard::narrow(samples, 2, plan.sample_of(3 - i), 1));
    maxima.reduce(dim, opyard::reshape(positions, sizes), axis.output, axis.kernel);
  }
  opyard::copy_(out, maxima.values);
  opyard::copy_(indices, maxima.indices);
}

void run(const UnpoolPlan& plan, const Tensor& grad_output, const Tensor& /*self*/, const Tensor& indices,
         const Tensor& out) {
  if (has_no_elements(out)) return;
  const Tensor terms = opyard::flatten(widened(grad_output), -plan.spatial_dims);
  const std::size_t last = terms.sizes().size() - 1;
  Dims sizes(terms.sizes());
  sizes[last] = count_of(out.sizes().last(plan.spatial_dims));
  const Tensor sums = scatter_sums("indices", opyard::zeros(sizes, {terms.dtype(), terms.device()}), last,
                                   opyard::flatten(indices, -plan.spatial_dims), terms);
  opyard::copy_(out, opyard::view(sums, out.sizes()));
}

void run(const MeanPoolMap& plan, const Tensor& grad_output, const Tensor& /*self*/, const Tensor& out) {
  if (!has_no_elements(out)) opyard::copy_(out, image_adjoint(plan, grad_output));
}

}  // namespace opyard::kernels::composite
