#include "graph/pt2/trees.h"

#include <opyard/detail/fail.h>

namespace opyard::detail::tracer::pt2 {
namespace {

/// Each leaf has a copy of its parents' names, so a file must not make those long.
constexpr std::size_t max_name_bytes = 1000;

/// What one level of nesting calls its children. It has none if they go by position.
struct Labels {
  struct Label {
    std::string text;
    bool is_number = false;
  };
  std::vector<Label> labels;
  bool are_fields = false;

  void add_all(JsonView list) {
    for (const JsonView& item : list.items()) {
      if (item.is_text()) labels.push_back({std::string(item.text())});
      if (item.is_integer()) labels.push_back({std::to_string(item.integer()), true});
    }
  }
};

/// A class may keep anything as its context. Mappings keep their keys, and dataclasses their fields.
Labels labels_of(JsonView tree, JsonView graph_module) {
  Labels found;
  const std::optional<JsonView> context = tree.find("context");
  if (!context) return found;
  if (context->is_object()) {
    if (const auto keys = context->find("dict_context"); keys && keys->is_list()) found.add_all(*keys);
  } else if (context->is_text() && tree["type"].text() == "collections.namedtuple") {
    const auto all = graph_module.find("treespec_namedtuple_fields");
    if (const auto own = all ? all->find(context->text()) : std::nullopt)
      found.add_all((*own)["field_names"]);
    found.are_fields = true;
  } else if (context->is_text() && context->text().starts_with('[')) {
    try {
      const JsonDocument parsed(context->text());
      const std::vector<JsonView> items = parsed.root().items();
      found.are_fields = items.size() == 2 && items[0].is_list() && items[1].is_list();
      found.add_all(found.are_fields ? items[0] : parsed.root());
    } catch (const Error&) {
      return {};
    }
  }
  return found;
}

void add_leaves(JsonView tree, const Leaf& own, JsonView graph_module, std::vector<Leaf>& leaves) {
  if (own.name.size() > max_name_bytes) fail<Error>("an input or an output has too long a name");
  if (!tree.find("type")) {
    leaves.push_back(own);
    return;
  }
  const std::vector<JsonView> children = tree["children_spec"].items();
  const auto [labels, are_fields] = labels_of(tree, graph_module);
  const bool has_labels = labels.size() == children.size();
  for (std::size_t i = 0; i < children.size(); ++i) {
    const auto [text, is_number] = has_labels ? labels[i] : Labels::Label{std::to_string(i), true};
    Leaf child = own;
    child.name += is_number ? '[' + text + ']' : are_fields ? '.' + text : "['" + text + "']";
    child.path.push_back(text);
    add_leaves(children[i], child, graph_module, leaves);
  }
}

JsonView root_signature(JsonView graph_module) {
  const std::vector<JsonView> modules = graph_module["module_call_graph"].items();
  if (modules.empty()) fail<Error>("it has no signature");
  return modules[0]["signature"];
}

/// A spec is JSON within a string: a version and the tree.
JsonView tree_in(const JsonDocument& spec) {
  const std::vector<JsonView> parts = spec.root().items();
  if (parts.size() != 2 || parts[0].integer() != 1)
    fail<Error>("its arguments are nested in a newer notation");
  return parts[1];
}

}  // namespace

std::vector<Leaf> input_leaves(JsonView graph_module) {
  const JsonView signature = root_signature(graph_module);
  const JsonDocument spec(signature["in_spec"].text());
  const std::vector<JsonView> groups = tree_in(spec)["children_spec"].items();
  if (groups.size() != 2) fail<Error>("its arguments are not positional ones and then keywords");
  const std::optional<JsonView> listed = signature.find("forward_arg_names");
  const std::vector<JsonView> names = listed ? listed->items() : std::vector<JsonView>();

  std::vector<Leaf> leaves;
  const std::vector<JsonView> positional = groups[0]["children_spec"].items();
  for (std::size_t i = 0; i < positional.size(); ++i) {
    const std::string name = i < names.size() ? std::string(names[i].text()) : fmt::format("args_{}", i);
    add_leaves(positional[i], {name, {name}}, graph_module, leaves);
  }
  const std::vector<JsonView> keywords = groups[1]["children_spec"].items();
  const Labels keys = labels_of(groups[1], graph_module);
  if (keys.labels.size() != keywords.size()) fail<Error>("its keyword arguments lack names");
  for (std::size_t i = 0; i < keywords.size(); ++i)
    add_leaves(keywords[i], {keys.labels[i].text, {keys.labels[i].text}}, graph_module, leaves);
  return leaves;
}

std::vector<Leaf> output_leaves(JsonView graph_module) {
  const JsonDocument spec(root_signature(graph_module)["out_spec"].text());
  std::vector<Leaf> leaves;
  add_leaves(tree_in(spec), {"output"}, graph_module, leaves);
  return leaves;
}

}  // namespace opyard::detail::tracer::pt2
