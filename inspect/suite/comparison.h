#pragma once

// How the suite compares results. A difference throws std::runtime_error.

#include <functional>
#include <string_view>
#include <vector>

#include "inspect/suite/suite.h"

namespace opyard::suite {

void require(bool holds, std::string_view complaint);

/// Runs `body`, and puts `context` before the message of whatever it throws.
void in_context(std::string_view context, const std::function<void()>& body);

/// The distance from 1 to the next number, or 0 for a dtype that is compared exactly.
double epsilon_of(ScalarType dtype);

/// Compares tensors on any device with what is expected of them.
void compare_one(const Tensor& result, const Expected& expected, const Options& options);
void compare(const std::vector<Tensor>& results, const std::vector<Expected>& expected,
             const Options& options);

}  // namespace opyard::suite
