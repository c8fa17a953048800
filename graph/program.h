#pragma once

// What a graph holds. The recorder and the readers of files make it; the replayer, the printer and the saver
// read it.

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <opyard/dispatcher/operator.h>
#include <opyard/layers/tracer.h>
#include <opyard/schema/schema.h>

#include "graph/expression.h"
#include "layers/tracer/geometry.h"
#include "support/mapped_file.h"

namespace opyard::detail::tracer {

/// A position in `Program::variables`.
using VariableId = std::uint32_t;

/// A tensor, an opaque object or a number that a replay holds. Each is defined once: as an input, a constant
/// or a result.
struct Variable {
  std::string name;
  Tag tag = Tag::Tensor;     ///< Or Object, Bool, Int or Float; or None, for a result that has no use.
  std::string object_class;  ///< Of an Object.
  ScalarType dtype = ScalarType::Float32;
  /// Of a traced result, only the sizes count. An exported one has strides if a later call counts on them.
  Geometry geometry;
  /// For people, as "[s0, 3]", if the sizes vary. Those of `geometry` are then the example's, or 0.
  std::string symbolic_shape;
  /// The argument or earlier result that the call returned as this one, where the trace hangs on its doing so
  /// again.
  std::optional<VariableId> same_as;

  /// "float32[2, 3]"
  std::string type() const;
};

/// An argument to make, or a result to take apart. As a result, a literal is what the call must give.
struct Operand {
  /// `NumberAsTensor` is its one item as a CPU tensor of no dimensions, whose dtype is `literal`. PyTorch
  /// passes the 2 of `x * 2` so.
  enum class Kind : std::uint8_t { Literal, Variable, ReplayDevice, Container, NumberAsTensor };

  static Operand of(VariableId id) { return {.kind = Kind::Variable, .variable = id}; }

  Kind kind = Kind::Literal;
  Tag container = Tag::None;  ///< One of `container_names`.
  VariableId variable = 0;
  Value literal;  ///< Never a container that may hold tensors.
  std::vector<Operand> items;

  /// Calls `visit` with this operand and with all that are in it.
  template <class Visit>
  void walk(const Visit& visit) const {
    visit(*this);
    for (const Operand& item : items) item.walk(visit);
  }
};

template <class Visit>
void for_each_variable(const Operand& operand, const Visit& visit) {
  operand.walk([&](const Operand& part) {
    if (part.kind == Operand::Kind::Variable) visit(part.variable);
  });
}

struct Call;

/// Calls in order, which use no variable but its inputs, each other's results, and in a program's body the
/// constants.
struct Block {
  std::vector<VariableId> inputs;
  std::vector<Call> calls;
  std::vector<Operand> outputs;
};

struct Call {
  enum class Kind : std::uint8_t {
    Operator,
    Arithmetic,
    /// The first argument chooses the first block or the second, which takes the others.
    Cond,
    /// The blocks are a condition and a body, which take all the arguments. The body gives the first
    /// `carried` anew.
    WhileLoop,
    /// The block takes the `carried` arguments, a slice of each of the next `sliced`, and the rest. It gives
    /// the carried ones anew, and then tensors to stack.
    Scan,
  };

  Kind kind = Kind::Operator;
  std::optional<Operator> op;
  std::vector<Operand>
      args;  ///< Of an operator, one for each argument of its schema, then any variadic ones.
  std::vector<Operand> results;
  bool no_grad = false;
  const Arithmetic* function = nullptr;
  std::vector<Block> blocks;
  std::size_t carried = 0;
  std::size_t sliced = 0;
  std::string module;  ///< The path of the one that made it, as "layers.0.mlp".

  /// Of its operator, its function or its kind.
  std::string_view name() const;
  /// Throws Error unless a call that is no operator's has the arguments, results and blocks of its kind.
  void check_form() const;
};

/// In the order of Call::Kind, from Cond.
inline constexpr std::string_view control_names[] = {"cond", "while_loop", "scan"};

/// Calls `visit` with each call, also those in the blocks of others.
template <class Visit>
void for_each_call(const Block& block, const Visit& visit) {
  for (const Call& call : block.calls) {
    visit(call);
    for (const Block& inner : call.blocks) for_each_call(inner, visit);
  }
}

/// Memory that constants are views of.
struct Buffer {
  std::string name;
  Tensor data;                   ///< Contiguous, at the start of its storage.
  std::optional<Device> device;  ///< None if it follows the replay.
  bool per_run = false;          ///< It is written or returned, so each replay has a copy of its own.
  bool is_state = false;         ///< It is written, and each state has a copy that lasts between replays.
};

struct Constant {
  VariableId variable;
  std::size_t buffer;
  bool is_parameter = false;
  bool requires_grad = false;  ///< Among a state's parameters.
};

/// A dimension of an input whose size is a formula of symbols.
struct SymbolicSize {
  std::size_t input = 0;
  std::size_t dim = 0;
  Expression size;
};

struct SymbolRange {
  std::optional<std::int64_t> least;
  std::optional<std::int64_t> most;

  /// PyTorch reasons as if no size were 1. So it states 2 where none was asked for, and then takes 1.
  std::optional<std::int64_t> least_allowed() const { return least == 2 ? 1 : least; }
};

/// What an exported program knows beyond a trace.
struct Signature {
  std::vector<SymbolicSize> sizes;  ///< Every other dimension has the size of the example.
  std::map<std::string, SymbolRange> ranges;
  std::vector<Expression> guards;  ///< Over the inputs. Each must hold.
  std::vector<FixedInput> fixed_inputs;
  std::vector<std::string> output_names;
};

struct Program {
  std::vector<Variable> variables;
  std::vector<Buffer> buffers;
  std::vector<Constant> constants;
  Block body;  ///< Its inputs and outputs are tensors.
  bool any_sizes = false;
  std::optional<Signature> exported;         ///< None for a trace.
  std::shared_ptr<const MappedFile> mapped;  ///< The file that buffers lie in, if any do.

  const Variable& input(std::size_t position) const { return variables[body.inputs[position]]; }
  /// Call it before reading the buffers. Throws Error if their file has changed.
  void check_mapping() const {
    if (mapped) mapped->check_unchanged();
  }
};

inline constexpr std::string_view format_name = "opyard-graph";
/// A trace needs nothing of it, and is written as version 1.
inline constexpr std::int64_t format_version = 2;

struct TagName {
  Tag tag;
  std::string_view name;
};

/// Lists of numbers are containers only if a variable is among them.
inline constexpr TagName container_names[] = {{Tag::TensorList, "tensors"}, {Tag::List, "list"},
                                              {Tag::Tuple, "tuple"},        {Tag::Dict, "dict"},
                                              {Tag::IntList, "sym_ints"},   {Tag::FloatList, "sym_floats"},
                                              {Tag::BoolList, "sym_bools"}};

/// The variables that are neither tensors nor objects.
inline constexpr TagName plain_type_names[] = {
    {Tag::Int, "int"}, {Tag::Float, "float"}, {Tag::Bool, "bool"}, {Tag::None, "none"}};

/// Throws ArgumentError unless `name` is printable text that safetensors does not reserve.
void check_name(std::string_view name);

/// Whether the operator's arguments say where in a storage to look.
bool addresses_storage(Operator op);

/// Whether the operator opens a file that its arguments name. No graph may call one, since the graph's author
/// would choose the file.
bool accesses_files(Operator op);

/// What a call by name passes for an argument that is left out, if it may be.
std::optional<Value> default_of(const Argument& argument);

/// Like `==`, except that NaN equals NaN and the two zeros differ.
bool same_literal(ValueView a, ValueView b);

/// A value that holds no tensor, as an operand.
Operand literal_operand(ValueView value);

/// That of the operand's value in a replay.
Tag tag_of(const Operand& operand, const std::vector<Variable>& variables);
/// That of every element of such a container, or None if they may be anything.
Tag element_tag(Tag container);

/// Why an operand is not of the argument's type, as "is 3, but must be of type Tensor". Empty if it is.
std::string type_fault(const Operand& operand, const Argument& argument,
                       const std::vector<Variable>& variables);

/// Throws Error unless the sizes and guards are of dimensions that the inputs have.
void check_signature(const Program& program);

std::string print(const Program& program);
void save(const Program& program, const std::string& path);
std::string to_bytes(const Program& program);

}  // namespace opyard::detail::tracer
