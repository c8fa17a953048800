#pragma once

// Turns calls as Python makes them, with defaults left out and numbers for tensors, into those of a Program.

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "graph/program.h"

namespace opyard::detail::tracer::pt2 {

struct NamedOperand {
  std::string_view name;  ///< Empty for one that goes by its position.
  Operand operand;
};

class Builder {
 public:
  /// What holds for the calls that are added.
  struct Context {
    Block* block = nullptr;
    bool no_grad = false;
    bool autocast = false;
    std::string module;
  };

  Builder() = default;
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  /// Its name gets a number if it is taken.
  VariableId define(Variable variable);
  const Variable& variable(const Operand& operand) const { return program.variables[operand.variable]; }
  bool is_tensor(const Operand& operand) const {
    return operand.kind == Operand::Kind::Variable && variable(operand).tag == Tag::Tensor;
  }

  /// The device that the model ran on follows the replay.
  Operand device(const std::string& name) const;

  void add(Call call);
  /// Throws Error unless the arguments and results fit the schema.
  void add_call(Operator op, std::vector<NamedOperand> args, std::vector<Operand> results);
  /// A call that the file does not have, with one result like `result`.
  Operand compute(std::string_view op, std::vector<NamedOperand> args, Variable result);

  Program program;
  Context context{.block = &program.body};
  std::string home = "cpu";  ///< The name of that device.

 private:
  /// What is worked out once for each operator.
  struct Parameters {
    std::vector<Schema> each;  ///< By argument, a schema of that one alone.
    std::vector<std::optional<Operand>> defaults;
  };

  const Parameters& parameters_of(Operator op);
  Operand converted(Operand operand, const Type& type);
  Operand fitted(Operand operand, const Schema& parameter);
  std::optional<Operator> overload_for_number(Operator op, const std::vector<Operand>& args) const;
  void pass_numbers_as_tensors(Operator op, std::vector<Operand>& args) const;
  void cast_as_autocast_did(Call& call);

  absl::flat_hash_map<std::string, std::size_t> name_counts_;
  std::unordered_map<std::string_view, Parameters> parameters_;
};

}  // namespace opyard::detail::tracer::pt2
