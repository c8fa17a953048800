#pragma once

// Telling an error that says no from one that shows a mistake.

#include <exception>
#include <string_view>

#include <opyard/dispatcher/operator.h>

namespace opyard::workbench {

/// Such as `std::out_of_range`, or Python's NameError, which nobody throws to refuse a call.
bool is_mistake(const std::exception& error);

/// Whether it names a dtype, and so most likely refuses that.
bool is_about_dtype(std::string_view message);

/// Whether it is that of another operator, which a kernel of `op` called, and is about something other than a
/// dtype.
bool is_from_inner_call(std::string_view message, Operator op);

}  // namespace opyard::workbench
