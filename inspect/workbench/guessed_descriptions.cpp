// A schema says nothing of shapes. These are the relations between them that kernels commonly have. The
// kernel and its reference tell which of them hold, by refusing the rest.

#include <algorithm>
#include <initializer_list>

#include <opyard/detail/format.h>
#include <opyard/schema/schema.h>

#include "inspect/workbench/source.h"

namespace opyard::workbench {
namespace {

/// The shapes of the first input, the second, any further ones, and those that take results.
struct Relation {
  std::string_view first;
  std::string_view second;
  std::string_view others;
  std::string_view out;
};

constexpr std::string_view rows = "[*Batch, Last]";
constexpr Relation same{rows, rows, rows, rows};
constexpr Relation along_rows{rows, "[Last]", "[Last]", rows};
constexpr Relation with_residual{rows, rows, "[Last]", rows};
constexpr Relation broadcasting{rows, "broadcast([*Batch, Last])", "broadcast([*Batch, Last])", rows};
constexpr Relation others[] = {
    {"[Rows, Inner]", "[Inner, Last]", "[Last]", "[Rows, Last]"},
    {"[*Batch, Inner]", "[Last, Inner]", "[Last]", rows},
    {"[Count, Rows, Inner]", "[Count, Inner, Last]", "[Count, Rows, Last]", "[Count, Rows, Last]"},
    {"[Count, Inner, Rows, Last]", "[Inner]", "[Inner]", "[Count, Inner, Rows, Last]"},
    {rows, "[]", "[]", rows},
    {rows, "Batch", "Batch", "Batch"},
    {"[*Batch, 2 * Last]", "[Last]", "[Last]", rows},
};

bool has_any(std::string_view name, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return name.find(part) != std::string_view::npos; });
}

bool is_parameter(std::string_view name) {
  return name == "w" || has_any(name, {"weight", "bias", "gamma", "beta"});
}

bool is_index(std::string_view name) {
  return name == "ids" || name.ends_with("_ids") ||
         has_any(name, {"index", "indices", "idx", "position", "label"});
}

const Type& inner_type(const Argument& argument) {
  return argument.type.kind == TypeKind::Optional ? argument.type.elements[0] : argument.type;
}

std::string description_for(const std::vector<const Argument*>& tensors, const Relation& relation) {
  std::string text;
  std::size_t position = 0;
  const auto first = std::ranges::find_if(
      tensors, [](const Argument* tensor) { return !is_out_argument(*tensor) && !is_index(tensor->name); });
  for (const Argument* const tensor : tensors) {
    std::string value;
    if (is_out_argument(*tensor)) {
      value = relation.out;
    } else if (is_index(tensor->name) && first != tensors.end()) {
      // In range, whichever dimension they are for.
      value =
          fmt::format("index([Picks] | [size({0}, 0)], min(size({0}, 0), size({0}, -1)))", (*first)->name);
    } else {
      value = position == 0 ? relation.first : position == 1 ? relation.second : relation.others;
      ++position;
      if (has_any(tensor->name, {"mask", "condition"})) value = fmt::format("mask({})", value);
    }
    const bool is_optional = tensor->type.kind == TypeKind::Optional;
    text += fmt::format("{} = {}{}; ", tensor->name, value, is_optional ? " | " + value + " | None" : "");
  }
  if (has_any(text, {"Batch"})) text += "Batch = sizes(0 | 0 | 1 | 1 | 1 | 2 | 3); ";
  return text + "any";
}

}  // namespace

std::vector<std::string> guess_descriptions(Operator op) {
  std::vector<const Argument*> tensors;
  for (const Argument& argument : op.schema().arguments) {
    if (inner_type(argument).kind == TypeKind::Tensor) tensors.push_back(&argument);
  }
  std::vector<Relation> relations{same, along_rows, broadcasting, with_residual};
  if (!op.has_tag("pointwise")) {
    if (std::ranges::any_of(tensors, is_parameter, &Argument::name))
      relations = {along_rows, with_residual, same};
    // With one tensor, there is no relation to guess.
    if (tensors.size() > 1) relations.insert(relations.end(), std::begin(others), std::end(others));
  }
  std::vector<std::string> texts;
  for (const Relation& relation : relations) {
    std::string text = description_for(tensors, relation);
    if (std::ranges::count(texts, text) == 0) texts.push_back(std::move(text));
  }
  return texts;
}

}  // namespace opyard::workbench
