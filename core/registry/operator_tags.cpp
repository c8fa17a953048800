#include "core/registry/operator_tags.h"

#include <algorithm>
#include <set>

#include <opyard/detail/fail.h>

#include "core/base/intern.h"

namespace opyard::detail {
namespace {

bool aliases_without_writing(const Type& type) {
  return (!type.alias.empty() && !type.marked_written) ||
         std::ranges::any_of(type.elements, aliases_without_writing);
}

void sort_and_drop_repeats(TagList& tags) {
  std::ranges::sort(tags);
  tags.erase(std::ranges::unique(tags).begin(), tags.end());
}

}  // namespace

TagList tags_of_definition(const Schema& schema, std::span<const std::string_view> given) {
  TagList tags;
  for (const std::string_view tag : given) {
    if (tag.find('.') != std::string_view::npos || !is_operator_name(tag)) {
      fail<RegistrationError>("{}: '{}' cannot be a tag. Use a name such as pointwise or demo::fusable.",
                              schema.name, tag);
    }
    tags.emplace_back(*intern(tag));
  }
  if (std::ranges::any_of(schema.returns, aliases_without_writing, &Argument::type))
    tags.emplace_back("view");
  sort_and_drop_repeats(tags);
  return tags;
}

const TagList* shared_tags(const OperatorEntry& op) {
  TagList tags;
  for (const DefinitionRecord* definition : op.definitions)
    tags.insert(tags.end(), definition->tags.begin(), definition->tags.end());
  if (tags.empty()) return nullptr;
  sort_and_drop_repeats(tags);
  static auto* const known = new std::set<TagList>;
  return &*known->insert(std::move(tags)).first;
}

}  // namespace opyard::detail
