#pragma once

// What a graph holds. The recorder and the loader make it; the replayer, the printer and the saver read it.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <opyard/dispatcher/operator.h>
#include <opyard/schema/schema.h>

#include "layers/tracer/geometry.h"

namespace opyard::detail::tracer {

/// A position in `Program::variables`.
using VariableId = std::uint32_t;

/// A tensor or an opaque object that a replay holds. Each is defined once: as an input, a constant or a
/// result.
struct Variable {
  std::string name;
  std::optional<std::string> object_class;  ///< None for a tensor.
  ScalarType dtype = ScalarType::Float32;
  Geometry geometry;  ///< Of a result, only the sizes count.
  /// The argument or earlier result that the call returned as this one, where the trace hangs on its doing so
  /// again.
  std::optional<VariableId> same_as;

  /// "float32[2, 3]"
  std::string type() const;
};

/// An argument to make, or a result to take apart. As a result, a literal is what the call must give.
struct Operand {
  enum class Kind : std::uint8_t { Literal, Variable, ReplayDevice, Container };

  Kind kind = Kind::Literal;
  Tag container = Tag::None;  ///< TensorList, List, Tuple or Dict.
  VariableId variable = 0;
  Value literal;  ///< Never one of those containers.
  std::vector<Operand> items;

  /// Calls `visit` with this operand and with all that are in it.
  template <class Visit>
  void walk(const Visit& visit) const {
    visit(*this);
    for (const Operand& item : items) item.walk(visit);
  }
};

struct Call {
  Operator op;
  std::vector<Operand> args;  ///< One for each argument of the schema, then any variadic ones.
  std::vector<Operand> results;
  bool no_grad = false;
};

/// A copy of memory that constants are views of.
struct Buffer {
  std::string name;
  Tensor data;                   ///< Contiguous, at the start of its storage.
  std::optional<Device> device;  ///< None if it follows the replay.
  bool per_run = false;          ///< It is written or returned, so each replay has a copy of its own.
};

struct Constant {
  VariableId variable;
  std::size_t buffer;
};

struct Program {
  std::vector<Variable> variables;
  std::vector<VariableId> inputs;
  std::vector<Buffer> buffers;
  std::vector<Constant> constants;
  std::vector<Call> calls;
  std::vector<VariableId> outputs;
  bool any_sizes = false;
};

inline constexpr std::string_view format_name = "opyard-graph";
inline constexpr std::int64_t format_version = 1;

struct ContainerName {
  Tag tag;
  std::string_view name;
};

inline constexpr ContainerName container_names[] = {
    {Tag::TensorList, "tensors"}, {Tag::List, "list"}, {Tag::Tuple, "tuple"}, {Tag::Dict, "dict"}};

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

std::string print(const Program& program);
void save(const Program& program, const std::string& path);
Program load(const std::string& path);
std::string to_bytes(const Program& program);
Program from_bytes(std::string_view bytes);

}  // namespace opyard::detail::tracer
