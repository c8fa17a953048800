#pragma once

// What all reports on a snapshot share.

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <opyard/views/answers.h>

namespace opyard::inspect {

/// Receives a report piece by piece, as a table of PyTorch's registry runs to tens of megabytes.
using Sink = std::function<void(std::string_view)>;

/// How `debug` starts when a kernel has no name, before its source line.
inline constexpr std::string_view unnamed = "registered at ";

/// For each of an operator's kernels, or each fallback, whether one before it at its key takes every call.
std::vector<bool> find_inactive(std::span<const Snapshot::Kernel> kernels);

/// A kernel as the text reports name it: "fn1 at ops.cpp:14", with its priority and predicate if it has them.
std::string describe(const Snapshot::Kernel& kernel);

/// Likewise with its owner: "fn1 at ops.cpp:14 in libdemo.so".
std::string describe_with_owner(const Snapshot::Kernel& kernel);

/// The kernel with no folders in its source line, for a report that has to be narrow.
Snapshot::Kernel without_folders(Snapshot::Kernel kernel);

/// Those of "fallthrough", "boxed" and "unboxed" that apply, in that order.
std::vector<std::string_view> forms_of(const Snapshot::Kernel& kernel);

/// The line that starts an operator in the text reports: its schema, or its name and that it has none.
std::string heading_of(const Snapshot::Operator& op);

/// "1 kernel", "2 kernels"
std::string counted(std::size_t count, std::string_view noun);

/// "a, b, c". Past `limit` names, "a, b and 7 more".
std::string joined(std::span<const std::string> names, std::size_t limit = std::string::npos);

}  // namespace opyard::inspect
