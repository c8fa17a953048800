#include "inspect/workbench/tolerance.h"

#include <algorithm>
#include <cmath>

namespace opyard::workbench {
namespace {

/// The median magnitude of the finite ones, among at most a thousand or so.
template <class NumberAt>
double typical(std::size_t count, const NumberAt& number_at) {
  Numbers sizes;
  for (std::size_t i = 0; i < count; i += count / 1024 + 1) {
    if (const double number = number_at(i); std::isfinite(number)) sizes.push_back(std::abs(number));
  }
  if (sizes.empty()) return 0;
  const auto middle = sizes.begin() + std::ssize(sizes) / 2;
  std::ranges::nth_element(sizes, middle);
  return *middle;
}

}  // namespace

Tolerance::Tolerance(const Comparison& comparison, ScalarType dtype, const Numbers& due)
    : due_(&due), values_(comparison.values), is_exact_(comparison.is_exact), result_(precision_of(dtype)) {
  epsilon_ = result_.epsilon;
  bool reduces = false;
  double usual_input = values_ == Values::Tiny ? 0 : 1;
  for (const Tensor& input : tensors_in(*comparison.args)) {
    epsilon_ = std::max(epsilon_, precision_of(input.dtype()).epsilon);
    terms_ = std::max(terms_, static_cast<double>(input.numel()) / static_cast<double>(due.size() + 1));
    if (values_ == Values::Tiny && is_inexact(input.dtype())) {
      const Numbers numbers = numbers_in(dense_copy(input));
      usual_input =
          std::clamp(typical(numbers.size(), [&](std::size_t i) { return numbers[i]; }), usual_input, 1.0);
    }
    reduces |= input.numel() > std::ssize(due);
    spreads_ &= input.numel() < std::ssize(due);
    for (const std::int64_t size : input.sizes()) terms_ = std::max(terms_, static_cast<double>(size));
  }
  // A plain running sum is a right one, and its error grows with its length.
  const double growth = comparison.op.has_tag("pointwise") ? 1 : 1 + std::sqrt(terms_) / 8;
  constexpr double float_epsilon = 0x1p-23;
  if (epsilon_ > float_epsilon) {
    // Steps may be rounded to the narrow dtype, but sums are kept in float32.
    relative_ = 4 * epsilon_ + 64 * growth * float_epsilon;
    of_spread_ = 2;
  } else {
    const bool is_double = epsilon_ < float_epsilon;
    relative_ = (is_double ? 16384 : 64) * growth * epsilon_;
    of_spread_ = (is_double ? 256 : 16) * growth;
  }
  const bool is_pointwise = comparison.op.has_tag("pointwise");
  if (comparison.may_count_positions && !is_pointwise && !reduces && epsilon_ >= float_epsilon)
    relative_ += std::min(2 * terms_ * float_epsilon, 0.02);
  relative_ *= comparison.leniency;
  // A small element may be the difference of two terms about as large as the inputs, as in 1 + erf(x).
  // But those of a long row may all be small, as a softmax's are.
  const double of_inputs = usual_input * (is_pointwise ? 1 : std::min(1.0, 64 / terms_));
  scale_ = std::max(of_inputs, typical(due.size(), [&](std::size_t i) { return due[i]; }));
}

bool Tolerance::is_near(double given, double due) const {
  if (given == due || (std::isnan(given) && std::isnan(due))) return true;
  return std::isfinite(due) &&
         std::abs(given - due) <= relative_ * std::abs(due) + relative_ * scale_ + result_.smallest;
}

void Tolerance::hear(Witnesses witnesses) {
  has_witnesses_ = true;
  witnesses_ = std::move(witnesses);
  usual_spread_ = typical(due_->size(), [&](std::size_t i) { return spread_at(i); });
}

double Tolerance::spread_at(std::size_t position) const {
  double spread = 0;
  for (const auto& [steps, numbers] : witnesses_.nearby) {
    const double due = (*due_)[position];
    const double number = numbers[position];
    if (number == due || (std::isnan(number) && std::isnan(due))) continue;
    spread = std::isfinite(number - due) ? std::max(spread, std::abs(number - due) / steps) : HUGE_VAL;
  }
  return spread;
}

bool Tolerance::excuses(std::size_t position, double given) const {
  const double due = (*due_)[position];
  const double wide = witnesses_.wide.empty() ? due : witnesses_.wide[position];
  const double spread = spread_at(position);
  if (result_.epsilon == 0) return (given == wide && wide != due) || (!is_exact_ && spread > 0);
  if (is_near(given, wide)) return true;
  if (!is_exact_ && std::isinf(spread)) return true;  // It is on the edge of a domain, or of overflow.
  if (!std::isfinite(given) || !std::isfinite(due) || !std::isfinite(wide))
    return excuses_special(position, given);
  // With no wider dtype to tell, a 0 is most likely the reference's own overflow, as in x / sqrt(inf).
  if (witnesses_.wide.empty() && due == 0 && values_ >= Values::Huge && values_ <= Values::Extreme)
    return true;

  // A few moves can leave one element where it was by chance, but not half of them.
  double allowed = of_spread_ * std::max(spread, usual_spread_);
  if (is_exact_) allowed = std::min(allowed, std::sqrt(epsilon_) * (std::abs(due) + scale_));
  allowed += 4 * std::abs(due - wide) + relative_ * (std::abs(due) + scale_);
  return std::abs(given - due) <= allowed;
}

bool Tolerance::excuses_special(std::size_t position, double given) const {
  const double due = (*due_)[position];
  const bool has_wide = !witnesses_.wide.empty();
  const double wide = has_wide ? witnesses_.wide[position] : due;
  const bool may_overflow = values_ >= Values::Medium && values_ <= Values::Extreme;
  // A NaN that the element does not depend on, as under a mask, need not reach it.
  const std::vector<Numbers>& without_nan = witnesses_.without_nan;
  if (std::isnan(due) && without_nan.size() == 2 && without_nan[0][position] == without_nan[1][position])
    return is_near(given, without_nan[0][position]);
  // An interpolation may give an infinity the weight 0.
  if (values_ == Values::Infinite && std::isnan(given) && spreads_) return true;
  // Where the reference has no number for an infinity, the limit will do, and so will any other.
  if (std::isnan(due)) return values_ == Values::Infinite || !std::isnan(wide) || (may_overflow && !has_wide);
  if (std::isinf(due)) {
    const bool is_too_large = std::abs(wide) > result_.largest;
    return !is_too_large || (may_overflow && (!has_wide || !std::isfinite(given)));
  }
  // It is close to a pole.
  if (std::isinf(given) && !is_exact_ && spread_at(position) > 0.01 * (std::abs(due) + scale_) &&
      values_ <= Values::Unit)
    return true;
  // A long product may overflow before it comes to its 0, or after.
  if (std::isnan(given) && due == 0 && terms_ > 32 && values_ <= Values::Fine) return true;
  // The reference is itself far from the truth.
  return !std::isfinite(wide) || std::abs(due - wide) > 0.25 * (std::abs(wide) + scale_);
}

}  // namespace opyard::workbench
