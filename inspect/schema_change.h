#pragma once

#include <string>
#include <string_view>

namespace opyard::inspect {

/// The first reason why a call written for the schema `before` may fail, or mean something else, with
/// `after`. Empty if there is none. Either may be text that does not parse.
std::string why_callers_break(std::string_view before, std::string_view after);

}  // namespace opyard::inspect
