#include "graph/pt2/nodes.h"

#include <unordered_set>

#include <opyard/detail/fail.h>
#include <opyard/detail/terminal_safe.h>
#include <opyard/registry/lookup.h>

namespace opyard::detail::tracer::pt2 {
namespace {

constexpr std::string_view operators_prefix = "torch.ops.";

const Arithmetic* arithmetic_for(std::string_view target) {
  for (const std::string_view module : {"_operator.", "operator.", "math.", "builtins.", "torch.sym_",
                                        "torch._sym_", "torch.fx.experimental.symbolic_shapes."}) {
    if (target.starts_with(module)) return find_arithmetic(target);
  }
  return nullptr;
}

/// The stack is "key,path,class;key,path,class", from the outermost.
std::string module_of(JsonView node) {
  const std::optional<JsonView> metadata = node.find("metadata");
  const std::optional<JsonView> stack = metadata ? metadata->find("nn_module_stack") : std::nullopt;
  // The calls that PyTorch adds for sizes have a placeholder.
  if (!stack || stack->text().starts_with("_empty_nn_module_stack")) return {};
  const std::string_view innermost = stack->text().substr(stack->text().rfind(';') + 1);
  const std::string_view from_path = innermost.substr(innermost.find(',') + 1);
  return terminal_safe(from_path.substr(0, std::min<std::size_t>(from_path.rfind(','), 500)));
}

}  // namespace

std::string operator_name(std::string_view target) {
  if (!target.starts_with(operators_prefix)) return std::string(target);
  std::string name(target.substr(operators_prefix.size()));
  if (name.ends_with(".default")) name.resize(name.rfind('.'));
  const std::size_t dot = name.find('.');
  return dot == std::string::npos ? name : name.replace(dot, 1, "::");
}

void collect_operators(JsonView graph, std::set<std::string>& names) {
  std::unordered_set<std::string_view> seen;
  for (const JsonView& node : graph["nodes"].items()) {
    const std::string_view target = node["target"].text();
    const NodeReader::HigherOrderOperator* const known = NodeReader::find_higher_order(target);
    if (known == nullptr) {
      if (seen.insert(target).second && arithmetic_for(target) == nullptr)
        names.insert(operator_name(target));
      continue;
    }
    for (const std::string_view name : known->needs) names.emplace(name);
    for (const JsonView& input : node["inputs"].items()) {
      const JsonView member = input["arg"].only_member();
      if (member.name() == "as_graph") collect_operators(member["graph"], names);
      if (member.name() == "as_operator") names.insert(operator_name(member.text()));
    }
  }
}

Operator NodeReader::operator_of(std::string_view target) {
  auto found = operators_.find(target);
  if (found == operators_.end())
    found = operators_.emplace(target, find_operator(operator_name(target))).first;
  return found->second;
}

void NodeReader::read_node(JsonView node, Scope& scope) {
  const std::string_view target = node["target"].text();
  if (const HigherOrderOperator* const known = find_higher_order(target)) {
    read_higher_order(*known, node, scope);
    return;
  }
  std::vector<NamedOperand> args;
  for (const JsonView& input : node["inputs"].items())
    args.push_back({input["name"].text(), scope.read(input["arg"])});
  std::vector<Operand> results;
  for (const JsonView& output : node["outputs"].items()) results.push_back(scope.define(output));

  const Arithmetic* const function = arithmetic_for(target);
  if (function == nullptr) {
    builder_.add_call(operator_of(target), std::move(args), std::move(results));
    return;
  }
  Call call{.kind = Call::Kind::Arithmetic, .results = std::move(results), .function = function};
  for (NamedOperand& argument : args) {
    const Tag tag = tag_of(argument.operand, builder_.program.variables);
    if (tag == Tag::None) continue;  // As in `round(x, None)`.
    if (!tag_sets::numbers.contains(tag)) fail<Error>("argument '{}' must be a number", argument.name);
    call.args.push_back(std::move(argument.operand));
  }
  builder_.add(std::move(call));
}

void NodeReader::read_nodes(Scope& scope) {
  const std::string outer_module = builder_.context.module;
  std::size_t number = 0;
  for (const JsonView& node : scope.graph()["nodes"].items()) {
    ++number;
    try {
      const std::string own = module_of(node);
      builder_.context.module = own.empty() ? outer_module : own;
      read_node(node, scope);
    } catch (const Error& error) {
      fail<Error>("call {}, {}: {}", number, operator_name(node["target"].text()), error.what());
    }
  }
  builder_.context.module = outer_module;
}

}  // namespace opyard::detail::tracer::pt2
