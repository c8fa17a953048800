#pragma once

#include <optional>
#include <span>
#include <vector>

#include <opyard/kernel/dims.h>

#include "graph/optimizer/passes.h"

namespace opyard::detail::tracer::optimizer {

/// Calls that change the sizes of a tensor, and not the row-major order of its elements.
class Reshaping {
 public:
  /// Whether the example says that the call is one.
  static bool accepts(const Draft& draft, Position position);

  void append(const Call& call) { calls_.push_back(&call); }
  void prepend(const Call& call) { calls_.insert(calls_.begin(), &call); }
  /// Changes `sizes` as they would in this replay. False if one would broadcast or fail.
  bool apply(Dims& sizes, std::span<const Value> values) const;

 private:
  std::vector<const Call*> calls_;
};

/// The sizes that a list of ints has in this replay.
std::optional<Dims> sizes_in(const Operand& list, std::span<const Value> values);

/// Null unless the value is a plain CPU tensor of float32 with some elements.
const Tensor* plain_floats(const Value& value);

/// A call of a fusion's own. False if it fails, which the calls that the fusion stands for can explain
/// better.
bool try_call(Operator op, std::span<const ValueView> args, std::span<Value> results);

/// Calls on float32 tensors that are being gathered for a fusion. Each result but the last has no other use,
/// and no other call between them writes. So they can all wait for the place of the last.
class Chain {
 public:
  /// `result` is that of the call.
  Chain(const Draft& draft, Position first, VariableId result);

  const Draft& draft() const { return *draft_; }
  const std::vector<Position>& calls() const { return calls_; }
  VariableId end() const { return end_; }

  /// The one call that uses the end. Checks of metadata before it do not count.
  std::optional<Position> last_user() const;
  /// That call, if it could be taken and gives float32.
  std::optional<Position> next() const;
  /// Takes calls that lead from the end to a new one, and the no-ops after that. False if a write is in the
  /// way.
  bool take(std::span<const Position> calls, VariableId end);
  /// Takes `next()`.
  void take_next();

  /// The call that made an argument of the chain's, if nothing else uses that and it could be taken.
  std::optional<Position> before(VariableId argument) const;
  /// False if a write is in the way.
  bool take_earlier(Position position);

 private:
  bool is_check(Position position) const;
  bool has_no_other_write(std::span<const Position> added) const;

  const Draft* draft_;
  std::vector<Position> calls_;
  VariableId end_;
};

}  // namespace opyard::detail::tracer::optimizer
