#pragma once

#include <span>
#include <string>
#include <string_view>

#include <opyard/base/export.h>

namespace opyard::detail {

/// " Did you mean a, b or c?" for the (at most three) candidates nearest to a misspelt name, or "" when
/// none is near. It is made to be appended to a sentence.
OPYARD_API std::string did_you_mean(std::string_view name, std::span<const std::string_view> candidates);

}  // namespace opyard::detail
