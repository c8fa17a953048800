#include <opyard/kernel/broadcast.h>

#include "kernels/cuda/copies.h"
#include "kernels/cuda/device/launch.h"
#include "kernels/cuda/device/packs.h"
#include "kernels/cuda/linear_algebra.h"
#include "kernels/cuda/plans/walk.h"
#include "kernels/plans/scalar_cast.h"
#include "kernels/plans/scalar_math.h"

namespace opyard::kernels::cuda {

// A thread for each element, in int64: a product wraps to the same low bits at any width.
void multiply_integers(const Product& product) {
  using M = ScalarMath<std::int64_t>;
  const Tensor left = converted(product.left, ScalarType::Int64);
  const Tensor right = converted(product.right, ScalarType::Int64);
  const std::size_t ndim = left.sizes().size();
  Dims rows(left.strides());
  Dims columns(right.strides());
  const std::int64_t left_step = std::exchange(rows[ndim - 1], 0);
  const std::int64_t right_step = std::exchange(columns[ndim - 2], 0);
  const Walk walk(product.out.sizes(), {broadcast_strides(product.out, ndim), rows, columns});
  const Elements out = Elements::of(product.out);
  const auto* const a = device_data<std::int64_t>(left);
  const auto* const b = device_data<std::int64_t>(right);
  const std::int64_t depth = left.size(-1);
  const auto alpha = scalar_cast<std::int64_t>(product.alpha);
  const auto beta = scalar_cast<std::int64_t>(product.beta);
  launch_each(walk.size(), [=] __device__(std::int64_t i) {
    const Place at = walk.at<3>(i);
    std::int64_t total = 0;
    for (std::int64_t k = 0; k < depth; ++k) {
      total = M::add(total, M::mul(a[at.offsets[1] + k * left_step], b[at.offsets[2] + k * right_step]));
    }
    const std::int64_t before = beta == 0 ? 0 : out.get<std::int64_t>(at.offsets[0]);
    out.set(at.offsets[0], M::add(M::mul(alpha, total), M::mul(beta, before)));
  });
}

}  // namespace opyard::kernels::cuda
