#include <cmath>
#include <limits>

#include "kernels/cuda/contiguous_result.h"
#include "kernels/cuda/copies.h"
#include "kernels/cuda/device/lines.h"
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

}  // namespace

void run(const SoftmaxPlan& plan, const Tensor& self, const Tensor& out) {
  if (out.numel() == 0) return;
  const Tensor input = packed(self, self.dtype());
  const ContiguousResult result(out);
  std::int64_t step = 1;
  for (std::size_t dim = plan.dim + 1; dim < out.sizes().size(); ++dim) step *= out.sizes()[dim];
  visit_dtype<dtypes::floating>(out.dtype(), [&]<class T>() {
    const Lines<T> lines(result.get(), input, out.dim() == 0 ? 1 : out.sizes()[plan.dim], step);
    launch(lines.blocks(), Softmax<T>{lines, plan.kind == SoftmaxKind::Log});
  });
  result.finish();
}

}  // namespace opyard::kernels::cuda
