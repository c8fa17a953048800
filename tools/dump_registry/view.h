#pragma once

// What all views of a snapshot share.

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <opyard/registry/snapshot.h>

namespace opyard::tools {

enum class Format : std::uint8_t {
  Text,   ///< For people. Safe for a terminal, whatever the snapshot holds.
  Torch,  ///< PyTorch's own dumps, byte for byte.
  Json,
};

struct ViewOptions {
  Format format = Format::Text;
  bool colour = false;
};

/// Receives a view piece by piece, as a table of PyTorch's registry runs to tens of megabytes.
using Sink = std::function<void(std::string_view)>;

/// For each of an operator's kernels, or each fallback, whether one before it at its key takes every call.
std::vector<bool> find_inactive(std::span<const Snapshot::Kernel> kernels);

/// A kernel as the text views name it: "fn1 at ops.cpp:14", with its priority and predicate if it has them.
std::string describe(const Snapshot::Kernel& kernel);

/// Those of "fallthrough", "boxed" and "unboxed" that apply, in that order.
std::vector<std::string_view> forms_of(const Snapshot::Kernel& kernel);

/// The line that starts an operator in the text views: its schema, or its name and that it has none.
std::string heading_of(const Snapshot::Operator& op);

}  // namespace opyard::tools
