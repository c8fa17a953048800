#pragma once

// From the tags that definitions give to the list that `Operator::tags` reads.

#include <span>
#include <string_view>

#include "core/registry/records.h"

namespace opyard::detail {

/// The tags of one definition: `given`, and those that follow from `schema`. They outlive the plugin that
/// gave them. Throws RegistrationError for one that is not a name.
TagList tags_of_definition(const Schema& schema, std::span<const std::string_view> given);

/// Those of all its definitions, or null if there are none. The list is never freed, so readers need no lock.
/// Hold the registry's lock.
const TagList* shared_tags(const OperatorEntry& op);

}  // namespace opyard::detail
