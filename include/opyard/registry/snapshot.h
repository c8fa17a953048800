#pragma once

#include <optional>
#include <string>
#include <vector>

#include <opyard/base/export.h>
#include <opyard/keys/key_space.h>

namespace opyard {

/// The registry at one moment, as plain data. It refers to nothing live.
struct Snapshot {
  /// A kernel or a fallback.
  struct Kernel {
    std::string key;                       ///< Perhaps one that the key space lacks: the kernel waits for it.
    std::string debug;                     ///< Its name if it has one, else "registered at FILE:LINE".
    std::optional<std::string> signature;  ///< "(Tensor _0) -> Tensor _0"; none for a boxed kernel.
    bool fallthrough = false;
    bool boxed = false;
    bool unboxed = false;
    std::string owner;     ///< The file name of the plugin, library or program. Empty when unknown.
    std::string location;  ///< "FILE:LINE". Empty when unknown.
    int priority = 0;
    bool conditional = false;  ///< It has a predicate.
  };

  struct Operator {
    std::string name;
    std::optional<std::string> schema;  ///< None while there are only kernels.
    std::string debug;
    std::string alias_analysis;
    std::string owner;
    std::string location;
    std::vector<Kernel> kernels;         ///< Within a key, the one that is tried first comes first.
    std::vector<std::string> tags = {};  ///< Sorted.
  };

  std::string source;  ///< "opyard 0.1.0"
  KeySpace key_space;
  std::vector<Kernel> fallbacks;  ///< Ordered as an operator's kernels are.
  std::vector<Operator> operators;
};

/// The live registry, with operators by name and kernels by key, so that the order in which they were
/// registered at different keys leaves no trace. Thread-safe.
OPYARD_API Snapshot take_snapshot();

}  // namespace opyard
