#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "graph/memory_uses.h"
#include "graph/program.h"

namespace opyard::detail::tracer::optimizer {

/// Of a call in the body.
using Position = std::uint32_t;

struct CallFacts {
  /// "add" for `aten::add_.Tensor`. It is empty unless the operator and its CPU kernel are opyard's own.
  std::string_view name;
  bool writes = false;
  bool may_alias = false;  ///< A result may share an argument's memory.
  bool is_random = false;
};

// A selective build keeps every operator whose full name is in this library. So those that the optimiser only
// looks for, or can do without, are named without their namespace.

/// "add.Tensor" for `aten::add.Tensor`, and empty for a call of anything but an `aten` operator.
std::string_view aten_name(const Call& call);
/// The `aten` operator of such a name, if there is one.
std::optional<Operator> optional_operator(std::string_view name);

bool is_among(std::string_view name, std::initializer_list<std::string_view> names);

/// Null if the call has no argument of this name.
const Operand* argument_of(const Call& call, std::string_view name);
/// Its value if it is a literal, and None if the call has no such argument. Otherwise nothing.
std::optional<ValueView> literal_of(const Call& call, std::string_view name);

/// Which calls of an exported program's body make, read and write each variable. Unlike `memory_uses`, it
/// reckons with composites that return an argument without a mark in their schema, as `dropout` does.
class Dataflow {
 public:
  /// It borrows both.
  Dataflow(const Program& program, const std::vector<MemoryUse>& uses);

  const Program& program() const { return program_; }
  Position size() const { return static_cast<Position>(facts_.size()); }
  const Call& call(Position position) const { return program_.body.calls[position]; }
  const CallFacts& facts(Position position) const { return facts_[position]; }
  const Variable& variable(VariableId id) const { return program_.variables[id]; }

  /// The variable, if the operand is a tensor by itself.
  std::optional<VariableId> tensor_of(const Operand& operand) const;
  /// The call's first result, if that is a tensor, no other has a use, and no call addresses its storage.
  std::optional<VariableId> result_of(Position position) const;
  std::optional<Position> producer(VariableId id) const;
  /// In order, once for each use. `size()` stands for a use as an output.
  std::span<const Position> users(VariableId id) const;

  /// How many of the calls from `first` to `last` write to anything.
  std::uint32_t writes_in(Position first, Position last) const;
  /// The inputs, and the buffers of the state, that the body updates.
  std::span<const VariableId> updated() const { return updated_; }

  // These are about the variable's memory, through any view.
  bool is_written(VariableId id) const { return memories_[family_[id]].end_of_writes > 0; }
  bool is_written_after(VariableId id, Position position) const {
    return memories_[family_[id]].end_of_writes > position + 1;
  }
  /// Whether it is seen outside, as an output or by a call that is not opyard's own.
  bool escapes(VariableId id) const { return memories_[family_[id]].escapes; }
  bool is_addressed(VariableId id) const { return uses_[id].is_addressed; }

 private:
  struct Memory {
    Position end_of_writes = 0;  ///< Past the last call that writes to it.
    bool escapes = false;
  };

  void list_users();
  CallFacts facts_of(const Call& call);
  VariableId root(VariableId id);
  void join_families(Position position);
  void note_effects(Position position);

  const Program& program_;
  const std::vector<MemoryUse>& uses_;
  std::unordered_map<const OperatorSlot*, CallFacts> by_operator_;
  std::vector<CallFacts> facts_;
  std::vector<std::uint32_t> writes_before_;  ///< By position.
  std::vector<Position> users_;
  std::vector<VariableId> updated_;
  // By variable.
  std::vector<std::uint32_t> first_user_;
  std::vector<Position> producers_;
  std::vector<VariableId> family_;
  std::vector<Memory> memories_;
};

}  // namespace opyard::detail::tracer::optimizer
