#pragma once

// What a report says of the calls that a kernel did not pass, and of those that it never got.

#include <string>
#include <string_view>
#include <vector>

#include "inspect/workbench/subject.h"

namespace opyard::workbench {

inline constexpr std::string_view how_to_help =
    "show it a call with --example, or describe its calls with --inputs";

/// The most common reason for which trials had that status, or nothing.
std::string usual_reason(const std::vector<Trial>& trials, Outcome::Status status, bool of_gradients);

/// For a kernel that passed none of these.
std::vector<std::string> why_unchecked(const std::vector<Trial>& trials);

/// For a kernel with no fault. `left_out` calls were planned, but time ran out.
std::vector<std::string> gaps_in(const Subject& subject, const std::vector<Trial>& passed,
                                 const std::vector<Trial>& others, std::size_t left_out);

}  // namespace opyard::workbench
