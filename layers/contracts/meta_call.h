#pragma once

#include <vector>

#include "layers/contracts/operands.h"

namespace opyard::detail {

/// The twin of a call on Meta tensors. It is made before the real kernel runs, which may resize arguments.
class MetaCall {
 public:
  explicit MetaCall(const BoxedCall& call);

  /// Runs it, and throws for a result or a written argument whose shape or dtype differs. A Meta kernel that
  /// throws says nothing: the shape may depend on the data.
  void check(const BoxedCall& call, const Operands& results) const;

 private:
  Value twin_of(const ValueView& value);

  std::vector<Value> args_;
  bool is_possible_ = true;
};

}  // namespace opyard::detail
