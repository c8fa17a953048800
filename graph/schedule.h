#pragma once

// A program's calls as a replay reads them. They lie in a few arrays, in the order of their use, since a
// model's weights flush the caches between two replays.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "graph/fusion.h"
#include "graph/memory_uses.h"
#include "graph/program.h"

namespace opyard::detail::tracer {

/// An Operand that is to be made. Its items follow it.
struct Source {
  enum class Kind : std::uint8_t { Literal, Variable, Device, ReplayDevice, Container, NumberAsTensor };

  ValueView literal;
  std::uint32_t number = 0;  ///< The variable, or the count of a container's items.
  Kind kind = Kind::Literal;
  Tag container = Tag::None;
};

/// What to do next in a block: a call, or a fusion that stands for the calls of the next `replaced` tasks.
struct Task {
  std::uint32_t position = 0;  ///< Of the call in its block. A fusion's errors name that call.
  std::uint32_t replaced = 0;
  const Fusion* fusion = nullptr;
  /// It is an exported `view` that may be a copy. A kernel need not give the strides that PyTorch's did, and
  /// only those made the view possible.
  bool may_reshape = false;
};

struct Step : Task {
  std::optional<Operator> op;
  std::optional<VariableId> result;  ///< If the call has just that, and it is taken as it comes.
  std::uint32_t first_source = 0;
  std::uint32_t argument_count = 0;
  // Its range of `Schedule::last_uses`.
  std::uint32_t last_uses_begin = 0;
  std::uint32_t last_uses_end = 0;
  std::uint32_t first_block = 0;
  bool no_grad = false;
  bool only_reads = false;  ///< Its only effect is a value that leaves the graph.
  bool polls = false;       ///< For an interruption, before its call.
};

struct ScheduledBlock {
  const Block* block = nullptr;
  std::vector<Step> steps;
  std::uint32_t first_output = 0;  ///< Among the sources.
};

/// It borrows the program.
struct Schedule {
  /// Of every call.
  Schedule(const Program& program, const std::vector<MemoryUse>& uses);
  /// Of these tasks in place of the body's calls. It is for replays that no layer sees, so it also makes the
  /// tensors of literal numbers only once.
  Schedule(const Program& program, const std::vector<MemoryUse>& uses, std::span<const Task> body);

  std::vector<ScheduledBlock> blocks;  ///< The body first. Those of one call are neighbours.
  std::vector<Source> sources;
  std::vector<VariableId> last_uses;
  std::vector<Tensor> numbers;      ///< That sources borrow.
  std::optional<Operator> reshape;  ///< If a step may.
  // Of any one call, or the outputs of any block. Lists count with their elements.
  std::size_t most_operands = 0;
  std::size_t most_results = 0;
};

/// A CPU tensor of no dimensions.
Tensor tensor_of_number(Scalar number, ScalarType dtype);

}  // namespace opyard::detail::tracer
