#pragma once

// The calls of a .pt2. The members for calls that hold graphs or other operators are in higher_order.cpp.

#include <set>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "graph/pt2/scope.h"

namespace opyard::detail::tracer::pt2 {

/// "aten::add.Tensor" for "torch.ops.aten.add.Tensor". Any other function keeps its name.
std::string operator_name(std::string_view target);

/// Adds the names of the operators that a graph needs, and of the functions that opyard does not know.
void collect_operators(JsonView graph, std::set<std::string>& names);

class NodeReader {
 public:
  explicit NodeReader(Builder& builder) : builder_(builder) {}

  Scope open(JsonView graph) { return {graph, builder_, size_texts_}; }
  /// Adds the graph's calls, once its inputs are bound.
  void read_nodes(Scope& scope);

  /// A call of `torch.ops.higher_order`, taken apart.
  struct HigherOrderCall {
    Scope& scope;
    std::vector<JsonView> graphs;
    std::string_view target;          ///< Of the operator among its arguments.
    std::vector<Operand> positional;  ///< All the others.
    std::vector<NamedOperand> keywords;
    std::vector<JsonView> results;
  };

  struct HigherOrderOperator {
    std::string_view name;
    std::size_t graphs;
    std::size_t least_positional;
    void (NodeReader::*read)(HigherOrderCall& call);
    std::span<const std::string_view> needs;  ///< The operators that opyard calls for it.
  };

  /// Null if `target` is none, or one that opyard lacks.
  static const HigherOrderOperator* find_higher_order(std::string_view target);

 private:
  void read_node(JsonView node, Scope& scope);
  Operator operator_of(std::string_view target);

  void read_higher_order(const HigherOrderOperator& kind, JsonView node, Scope& scope);
  void add_inline(HigherOrderCall& call, std::size_t skipped);
  void add_control(HigherOrderCall& call, Call made);
  void read_grad_mode(HigherOrderCall& call);
  void read_autocast(HigherOrderCall& call);
  void read_subgraph(HigherOrderCall& call);
  void read_cond(HigherOrderCall& call);
  void read_while_loop(HigherOrderCall& call);
  void read_scan(HigherOrderCall& call);
  void read_map(HigherOrderCall& call);
  void read_with_effects(HigherOrderCall& call);
  void read_functionalized(HigherOrderCall& call);

  Builder& builder_;
  Scope::SizeTexts size_texts_;
  std::unordered_map<std::string_view, Operator> operators_;
};

}  // namespace opyard::detail::tracer::pt2
