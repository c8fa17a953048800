#pragma once

// The parts of the suite. A family is a file in schemas/ or in topics/, or one in each.

#include <map>
#include <string>
#include <vector>

#include "inspect/suite/suite.h"

namespace opyard::suite {

/// The registered operators of each.
std::map<std::string, std::vector<std::string>> families();

/// Runs the cases of its file in topics/, if it has one.
void check_topic(Suite& suite, const std::string& family);

}  // namespace opyard::suite
