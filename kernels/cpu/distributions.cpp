// The samplers that may need any number of attempts. They compute in double.

#include "kernels/plans/distributions.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <span>
#include <vector>

#include <opyard/aten/ops/clamp.h>
#include <opyard/aten/ops/expand.h>
#include <opyard/kernel/parallel.h>

#include "kernels/cpu/philox_loops.h"
#include "kernels/cpu/staging.h"
#include "kernels/plans/random.h"

namespace opyard::kernels::cpu {
namespace {

/// The fractions of the elements, which are neither 0 nor 1. An element owns one position of the stream, and
/// takes the block there under one key after another, so that none depends on the attempts of the others.
class ElementDraws {
 public:
  /// For the elements from `first` to below `end`.
  ElementDraws(RandomStream stream, std::int64_t first, std::int64_t end)
      : stream_(stream), element_(first - 1), end_(end), batch_start_(first - batch) {}

  /// Goes to the next element, or the first.
  ElementDraws& advance() {
    used_ = 0;
    if (++element_ - batch_start_ < batch) return *this;
    batch_start_ = element_;
    for (std::uint64_t key = 0; key < ready_keys; ++key)
      fill_blocks(ready_[key], under(key), element_, std::min(batch, end_ - element_));
    return *this;
  }

  double next() {
    const std::uint64_t key = used_ / 2;
    const RandomBlock block = key < ready_keys ? ready_[key][element_ - batch_start_] : under(key)[element_];
    const auto steps = static_cast<std::int64_t>(block.half(static_cast<int>(used_++ % 2)) >> 12);
    return (static_cast<double>(steps) + 0.5) * 0x1p-52;
  }

 private:
  // Few elements need more blocks than these, which are computed together.
  static constexpr std::uint64_t ready_keys = 2;
  static constexpr std::int64_t batch = 128;

  RandomStream under(std::uint64_t key) const {
    return {stream_.seed + key * 0x9E3779B97F4A7C15, stream_.first};
  }

  RandomStream stream_;
  std::int64_t element_;
  std::int64_t end_;
  std::int64_t batch_start_;
  std::uint64_t used_ = 0;
  RandomBlock ready_[ready_keys][batch];
};

/// The logarithm of the probability of `count` under a Poisson distribution. No large terms cancel.
double log_poisson(double count, double mean) {
  constexpr int tabulated = 16;
  static constexpr auto factorials = [] {
    std::array<double, tabulated> all{1};
    for (int i = 1; i < tabulated; ++i) all[i] = all[i - 1] * i;
    return all;
  }();
  if (count < tabulated) return count * std::log(mean) - mean - std::log(factorials[static_cast<int>(count)]);
  const double square = count * count;
  const double stirling = (1.0 / 12 - (1.0 / 360 - 1 / (1260 * square)) / square) / count;
  const double excess = count - mean;
  return excess - count * std::log1p(excess / mean) - std::log(2 * std::numbers::pi * count) / 2 - stirling;
}

/// Inverts the distribution function. The probability of 0 is `first`, and that of `k` is `ratio(k)` times
/// the one before.
template <class Ratio>
double count_by_inversion(ElementDraws& draws, double first, const Ratio& ratio) {
  while (true) {
    double left = draws.next();
    double probability = first;
    // Rounding may leave some over when the probabilities have run out.
    for (int count = 0; probability > 0; ++count) {
      left -= probability;
      if (left <= 0) return count;
      probability *= ratio(count + 1);
    }
  }
}

/// Large means take Hormann's transformed rejection with a squeeze, PTRS.
double draw_poisson(ElementDraws& draws, double mean) {
  if (mean < 10) return count_by_inversion(draws, std::exp(-mean), [=](double k) { return mean / k; });
  const double b = 0.931 + 2.53 * std::sqrt(mean);
  const double a = -0.059 + 0.02483 * b;
  while (true) {
    const double u = draws.next() - 0.5;
    const double v = draws.next();
    const double edge = 0.5 - std::abs(u);
    const double count = std::floor((2 * a / edge + b) * u + mean + 0.43);
    if (edge >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) return count;
    if (count < 0 || (edge < 0.013 && v > edge)) continue;
    const double height = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (edge * edge) + b);
    if (std::log(height) <= log_poisson(count, mean)) return count;
  }
}

/// Likewise, with his BTRS.
double draw_binomial(ElementDraws& draws, double trials, double p) {
  if (p > 0.5) return trials - draw_binomial(draws, trials, 1 - p);
  const double q = 1 - p;
  if (trials * p < 10) {
    return count_by_inversion(draws, std::exp(trials * std::log1p(-p)),
                              [=, odds = p / q](double k) { return odds * (trials + 1 - k) / k; });
  }
  // But for a constant, it is the product of two Poisson distributions.
  const auto log_weight = [=](double k) {
    return log_poisson(k, trials * p) + log_poisson(trials - k, trials * q);
  };
  const double deviation = std::sqrt(trials * p * q);
  const double b = 1.15 + 2.53 * deviation;
  const double a = -0.0873 + 0.0248 * b + 0.01 * p;
  while (true) {
    const double u = draws.next() - 0.5;
    const double v = draws.next();
    const double edge = 0.5 - std::abs(u);
    const double count = std::floor((2 * a / edge + b) * u + trials * p + 0.5);
    if (count < 0 || count > trials) continue;
    if (edge >= 0.07 && v <= 0.92 - 4.2 / b) return count;
    const double height = v * (2.83 + 5.1 / b) * deviation / (a / (edge * edge) + b);
    if (std::log(height) <= log_weight(count) - log_weight(std::floor((trials + 1) * p))) return count;
  }
}

/// A gamma sample is `factor * exp(power)`, which underflows for a small shape.
struct GammaSample {
  double factor;
  double power;
};

/// By the method of Marsaglia and Tsang.
GammaSample draw_gamma(ElementDraws& draws, double shape) {
  const double power = shape < 1 ? std::log(draws.next()) / shape : 0;
  const double d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3;
  const double c = 1 / (3 * std::sqrt(d));
  while (true) {
    const double radius = std::sqrt(-2 * std::log(draws.next()));
    const double z = radius * std::cos(2 * std::numbers::pi * draws.next());
    const double root = 1 + c * z;
    if (root <= 0) continue;
    const double v = root * root * root;
    const double u = draws.next();
    if (u < 1 - 0.0331 * z * z * z * z || std::log(u) < z * z / 2 + d * (1 - v + std::log(v)))
      return {d * v, power};
  }
}

double draw_gamma_number(ElementDraws& draws, double shape) {
  const auto [factor, power] = draw_gamma(draws, std::abs(shape));  // The shape may be -0.
  return power == 0 ? factor : factor * std::exp(power);
}

/// A row is gamma samples over their sum. Their powers are shifted first, so that not all underflow.
void draw_dirichlet(ElementDraws& draws, const double* shapes, std::vector<double>& powers, double* out) {
  for (std::size_t i = 0; i < powers.size(); ++i) {
    // A smaller shape could give an infinite power.
    const GammaSample sample = draw_gamma(draws.advance(), std::max(shapes[i], 1e-300));
    out[i] = sample.factor;
    powers[i] = sample.power;
  }
  const double top = std::ranges::max(powers);
  long double total = 0;
  for (std::size_t i = 0; i < powers.size(); ++i) {
    if (powers[i] != top) out[i] *= std::exp(powers[i] - top);
    total += out[i];
  }
  for (std::size_t i = 0; i < powers.size(); ++i) out[i] = static_cast<double>(out[i] / total);
}

/// Threads call `body(draws, from, to)` for parts of `count` rows of `length` elements.
template <class Body>
void draw_rows(const std::optional<Generator>& generator, std::int64_t count, std::int64_t length,
               const Body& body) {
  constexpr std::int64_t sample_cost = 32;
  const RandomStream stream = reserve(generator, count * length);
  parallel_for(0, count, grain_size / sample_cost / length, [&](std::int64_t from, std::int64_t to) {
    ElementDraws draws(stream, from * length, to * length);
    body(draws, from, to);
  });
}

/// As contiguous doubles, which must be from 0 to `high`.
Tensor staged_parameters(std::string_view name, const Tensor& parameters, double high) {
  Tensor staged = staged_input(parameters, ScalarType::Float64);
  for (const double value : std::span(staged.data<double>(), staged.numel()))
    check_element_within(name, value, 0, high);
  return staged;
}

double largest_below_one(ScalarType dtype) {
  if (dtype == ScalarType::Float64) return 1 - 0x1p-53;
  return 1 - (dtype == ScalarType::Float32 ? 0x1p-24 : dtype == ScalarType::Float16 ? 0x1p-11 : 0x1p-8);
}

}  // namespace

void run(const RejectionPlan& plan, const Tensor& self, const Tensor& out) {
  const double largest = largest_number(out.dtype());
  if (out.numel() == 0) return;
  const Tensor parameters = staged_parameters("self", self, largest_number(self.dtype()));
  const Tensor samples = staged_result(out, ScalarType::Float64, MemoryFormat::Contiguous);
  const double* const from = parameters.data<double>();
  auto* const to = samples.data<double>();
  const double least = least_positive(out.dtype());
  if (plan.distribution == Rejected::Dirichlet) {
    const std::int64_t length = out.dim() == 0 ? 1 : out.size(-1);
    draw_rows(plan.generator, out.numel() / length, length,
              [&](ElementDraws& draws, std::int64_t row, std::int64_t end) {
                std::vector<double> powers(length);
                for (; row < end; ++row)
                  draw_dirichlet(draws, from + row * length, powers, to + row * length);
              });
    opyard::clamp_(samples, least, largest_below_one(out.dtype()));
  } else {
    const auto draw = plan.distribution == Rejected::Poisson ? draw_poisson : draw_gamma_number;
    const double lowest = plan.distribution == Rejected::Poisson ? 0 : least;
    draw_rows(plan.generator, out.numel(), 1, [&](ElementDraws& draws, std::int64_t i, std::int64_t end) {
      for (; i < end; ++i) to[i] = std::clamp(draw(draws.advance(), from[i]), lowest, largest);
    });
  }
  unstage(out, samples);
}

void run(const BinomialPlan& plan, const Tensor& count, const Tensor& prob, const Tensor& out) {
  if (out.numel() == 0) return;
  const Tensor trials =
      staged_parameters("count", opyard::expand(count, out.sizes()), largest_number(count.dtype()));
  const Tensor chances = staged_parameters("prob", opyard::expand(prob, out.sizes()), 1);
  const Tensor samples = staged_result(out, ScalarType::Float64, MemoryFormat::Contiguous);
  const double* const n = trials.data<double>();
  const double* const p = chances.data<double>();
  auto* const to = samples.data<double>();
  draw_rows(plan.generator, out.numel(), 1, [&](ElementDraws& draws, std::int64_t i, std::int64_t end) {
    for (; i < end; ++i) to[i] = draw_binomial(draws.advance(), std::floor(n[i]), p[i]);
  });
  unstage(out, samples);
}

}  // namespace opyard::kernels::cpu
