#pragma once

// Calls of a composite operator on a device, for finding out what it calls.

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "inspect/samples/sampler.h"

namespace opyard::inspect {

class CompositeInputs {
 public:
  /// From the operator's description, or else guessed from its schema. Throws Error for a faulty description.
  CompositeInputs(const samples::Descriptions& descriptions, Operator op);

  /// A value for each argument, also for `out`, or nothing if this number gives no call. Unless `moves_all`,
  /// only the first argument goes to the device. Throws Error if an argument cannot be drawn.
  std::optional<std::vector<Value>> draw(std::uint64_t number, Device device, bool moves_all) const;

 private:
  Operator op_;
  std::deque<samples::Sampler> samplers_;
};

}  // namespace opyard::inspect
