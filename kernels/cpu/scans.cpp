// The scans other than `cumsum`. Each line is walked in order by one thread, in a contiguous tensor of a
// staging dtype.

#include "kernels/plans/scans.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include <opyard/kernel/parallel.h>

#include "kernels/cpu/staging.h"

namespace opyard::kernels::cpu {
namespace {

/// Calls `step(state, offset, position)` for the elements of each line along `dim` in order, with a state
/// that starts as `first`. `x` is contiguous, and has elements.
template <class State, class Step>
void walk_lines(const Tensor& x, std::size_t dim, State first, const Step& step) {
  constexpr std::int64_t width = 512;  // The most neighbouring lines that advance together.
  const std::int64_t length = x.dim() == 0 ? 1 : x.sizes()[dim];
  std::int64_t inner = 1;
  for (std::size_t i = dim + 1; i < x.sizes().size(); ++i) inner *= x.sizes()[i];
  const std::int64_t outer = x.numel() / (length * inner);
  if (inner == 1) {
    parallel_for_each(outer, length, [=](std::int64_t line) {
      State state = first;
      for (std::int64_t i = 0; i < length; ++i) step(state, line * length + i, i);
    });
    return;
  }
  const std::int64_t bands = (inner - 1) / width + 1;
  parallel_for_each(outer * bands, length * std::min(inner, width), [=](std::int64_t band) {
    const std::int64_t column = band % bands * width;
    const std::int64_t count = std::min(width, inner - column);
    State states[width];
    std::fill_n(states, count, first);
    for (std::int64_t i = 0; i < length; ++i) {
      const std::int64_t start = (band / bands * length + i) * inner + column;
      for (std::int64_t j = 0; j < count; ++j) step(states[j], start + j, i);
    }
  });
}

/// `log(exp(peak) * (1 + rest))`.
struct LogOfSum {
  double peak;
  double rest;

  double add(double x) {
    const double ratio = x == peak ? 1 : std::exp(-std::abs(x - peak));  // Equal infinities have no distance.
    rest = x > peak ? (rest + 1) * ratio : rest + ratio;
    peak = std::max(peak, x);
    return peak + std::log1p(rest);
  }
};

template <class T, bool largest>
void running_extremes(const Tensor& values, const Tensor& indices, const Tensor& x, std::size_t dim) {
  struct Leader {
    T value;
    std::int64_t index;
  };
  using Limits = std::numeric_limits<T>;
  constexpr T most = Limits::has_infinity ? Limits::infinity() : Limits::max();
  constexpr T least = Limits::has_infinity ? -most : Limits::lowest();
  walk_lines(x, dim, Leader{largest ? least : most, 0},
             [in = x.data<T>(), out = values.data<T>(), places = indices.data<std::int64_t>()](
                 Leader& leader, std::int64_t offset, std::int64_t position) {
               const T value = in[offset];
               const bool loses = largest ? value < leader.value : value > leader.value;
               if (!loses) [[unlikely]] {
                 if (!std::isnan(leader.value) || std::isnan(value)) leader = {value, position};
               }
               out[offset] = leader.value;
               places[offset] = leader.index;
             });
}

}  // namespace

void run(const CumprodPlan& plan, const Tensor& self, const Tensor& out) {
  if (out.numel() == 0) return;
  const Tensor x = staged_input(staged_input(self, out.dtype()), staging_dtype(out.dtype()));
  const Tensor products = staged_result(out, x.dtype(), MemoryFormat::Contiguous);
  visit_staging_dtype(x.dtype(), [&]<class T>() {
    using Total = std::conditional_t<std::integral<T>, std::uint64_t, double>;  // Unsigned, so that it wraps.
    walk_lines(x, plan.dim, Total{1},
               [in = x.data<T>(), to = products.data<T>()](Total& total, std::int64_t offset, std::int64_t) {
                 to[offset] = static_cast<T>(total *= static_cast<Total>(in[offset]));
               });
  });
  unstage(out, products);
}

void run(const LogcumsumexpPlan& plan, const Tensor& self, const Tensor& out) {
  if (out.numel() == 0) return;
  const Tensor x = staged_input(self, computed_dtype(out.dtype()));
  const Tensor sums = staged_result(out, x.dtype(), MemoryFormat::Contiguous);
  visit_dtype<wide_floats>(x.dtype(), [&]<class T>() {
    walk_lines(x, plan.dim, LogOfSum{-std::numeric_limits<double>::infinity(), -1},
               [in = x.data<T>(), to = sums.data<T>()](LogOfSum& sum, std::int64_t offset, std::int64_t) {
                 to[offset] = static_cast<T>(sum.add(in[offset]));
               });
  });
  unstage(out, sums);
}

void run(const RunningExtremePlan& plan, const Tensor& self, const Tensor& values, const Tensor& indices) {
  if (values.numel() == 0) return;
  const Tensor x = staged_input(self, staging_dtype(self.dtype()));
  const Tensor leaders = staged_result(values, x.dtype(), MemoryFormat::Contiguous);
  const Tensor places = staged_result(indices, ScalarType::Int64, MemoryFormat::Contiguous);
  visit_staging_dtype(x.dtype(), [&]<class T>() {
    if (plan.largest) {
      running_extremes<T, true>(leaders, places, x, plan.dim);
    } else {
      running_extremes<T, false>(leaders, places, x, plan.dim);
    }
  });
  unstage(values, leaders);
  unstage(indices, places);
}

}  // namespace opyard::kernels::cpu
