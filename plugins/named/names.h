#pragma once

// A tensor that has a name for any dimension carries the key Named, and keeps the names in its attachment.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <opyard/kernel.h>

namespace opyard::plugins::named {

/// None stands for a dimension with no name, which matches any.
using Name = std::optional<std::string>;
using Names = std::vector<Name>;

Key named_key();

/// One for each dimension, whether the tensor carries the key or not.
Names names_of(const Tensor& tensor);
/// There must be one for each dimension. With none but None, the tensor loses the key.
void set_names(const Tensor& tensor, const Names& names);

/// Throws ArgumentError if a name comes twice.
void check_distinct(const Names& names);
/// "[N, None, C]"
std::string text_of(const Names& names);

/// Whether this plugin defines the operator, as an overload that takes names for dimensions.
bool takes_names(Operator op);

}  // namespace opyard::plugins::named
