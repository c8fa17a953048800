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
/// Checks that it stays within `data`, or without any that it is a possible one.
Geometry read_geometry(const JsonNode& node, ScalarType dtype, const Tensor& data = {});

class OperandReader {
 public:
  explicit OperandReader(std::vector<Variable>& variables) : variables_(variables) {}

  VariableId define(const JsonNode& name, Variable variable);
  /// The tensor that is defined with this name.
  VariableId find_tensor(const JsonNode& name) const;

  Operand read(const JsonNode& node, bool is_result);
  /// The input of a block, or a result.
  VariableId define_result(const JsonNode& node);

  /// A block sees only its own variables. `end_block` takes what `begin_block` gave.
  std::size_t begin_block() { return std::exchange(block_, ++blocks_); }
  void end_block(std::size_t outer) { block_ = outer; }

 private:
  VariableId find(const JsonNode& name) const;
  Operand read_container(const JsonNode& items, Tag tag, bool is_result);
  Operand read_number_as_tensor(const JsonNode& node);

  std::vector<Variable>& variables_;
  std::unordered_map<std::string, VariableId> ids_;
  std::vector<std::size_t> owners_;  ///< By variable, the block that defines it.
  std::size_t block_ = 0;
  std::size_t blocks_ = 0;
};

}  // namespace opyard::detail::tracer
