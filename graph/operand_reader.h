#pragma once

// The variables of a graph file, and the values that name or define them. All of it throws Error.

#include <string>
#include <unordered_map>
#include <vector>

#include "graph/program.h"
#include "support/json_node.h"

namespace opyard::detail::tracer {

/// Reads a string with `parse`, and adds the place to its error.
template <class Parse>
auto parse_text(const JsonNode& node, const Parse& parse) {
  const std::string& text = node.text();
  try {
    return parse(text);
  } catch (const Error& error) {
    node.refuse(std::string("is wrong: ") + error.what());
  }
}

Device read_device(const JsonNode& node);

class OperandReader {
 public:
  explicit OperandReader(std::vector<Variable>& variables) : variables_(variables) {}

  VariableId define(const JsonNode& name, Variable variable);
  /// The tensor that is defined with this name.
  VariableId find_tensor(const JsonNode& name) const;

  Operand read(const JsonNode& node, bool is_result);
  /// Refuses an argument of a type that the operator does not take.
  void check(const JsonNode& node, const Operand& operand, const Argument& argument) const;

 private:
  VariableId find(const JsonNode& name) const;
  VariableId define_result(const JsonNode& node);
  Operand read_container(const JsonNode& items, Tag tag, bool is_result);
  Value stand_in(const Operand& operand) const;

  std::vector<Variable>& variables_;
  std::unordered_map<std::string, VariableId> ids_;
};

}  // namespace opyard::detail::tracer
