#pragma once

// How an in-place form lets its operator's element-wise kernel write straight to `self`.

#include <cstdint>
#include <span>

#include "kernels/plans/elementwise.h"

namespace opyard::kernels::cpu {

/// While it lives, `target` may hold the result of the call that its maker dispatches next. Only the kernel
/// that this call reaches first can take it. So an override or a layer, which may read its arguments after it
/// has passed the call on, never finds them changed.
class Offer {
 public:
  /// Below this a copy costs too little to make every small call look for an offer.
  static constexpr std::int64_t min_elements = 1024;

  explicit Offer(const Tensor& target);
  Offer(const Offer&) = delete;
  Offer& operator=(const Offer&) = delete;
  ~Offer();

  /// Makes the target the result, if there is an offer to the running kernel and a loop over these operands
  /// can write there. Nothing may fail after this.
  static void take(Result& out, std::span<const Operand> operands);

 private:
  const Tensor* target_;
  std::uint64_t depth_;  ///< Of the call that it is for.
  const Offer* outer_;
};

}  // namespace opyard::kernels::cpu
