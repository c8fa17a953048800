#pragma once

#include <span>

#include "graph/program.h"

namespace opyard::detail::tracer {

/// Whether it is dense, on the CPU, and has the key of no layer.
inline bool is_plain_cpu(const Tensor& tensor) { return keys_of(tensor) == dense_keys(0); }

/// A faster way to what some calls of a graph compute, with no dispatch of those calls. Any number of threads
/// may run one at once.
class Fusion {
 public:
  virtual ~Fusion() = default;

  /// Sets the result of the last call among `values`, which are by variable. Or it changes nothing and
  /// returns false, and the calls are made: so it leaves them every unusual input, and every error.
  /// `last_uses` are the variables that no later call reads.
  virtual bool run(std::span<Value> values, std::span<const VariableId> last_uses) const = 0;
};

}  // namespace opyard::detail::tracer
