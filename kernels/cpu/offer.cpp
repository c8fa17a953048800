#include "kernels/cpu/offer.h"

#include <algorithm>
#include <utility>

#include <opyard/dispatcher/thread_state.h>

#include "kernels/plans/overlap.h"

namespace opyard::kernels::cpu {
namespace {

// With static dispatch, the calls that an override makes are no deeper than it is, and would pass for it.
constexpr bool depths_tell_kernels_apart = OPYARD_STATIC_DISPATCH == 0;

thread_local const Offer* newest = nullptr;

/// Whether a loop reads each element of the operand before it writes over it.
bool survives(const Operand& operand, const Tensor& target) {
  const Tensor* const input = operand.tensor;
  return input == nullptr || !spans_meet(*input, target) ||
         (input->raw_data() == target.raw_data() && input->dtype() == target.dtype() &&
          input->sizes() == target.sizes() && input->strides() == target.strides());
}

}  // namespace

Offer::Offer(const Tensor& target)
    : target_(&target), depth_(detail::call_depth() + 1), outer_(std::exchange(newest, this)) {}

Offer::~Offer() { newest = outer_; }

void Offer::take(Result& out, std::span<const Operand> operands) {
  if (!depths_tell_kernels_apart || newest == nullptr || newest->depth_ != detail::call_depth()) return;
  const Tensor& target = *newest->target_;
  if (target.dtype() == out.tensor.dtype() && target.sizes() == out.tensor.sizes() && is_dense(target) &&
      std::ranges::all_of(operands, [&](const Operand& operand) { return survives(operand, target); })) {
    out.tensor = target;
  }
}

}  // namespace opyard::kernels::cpu
