#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "core/registry/registry.h"

namespace opyard::detail {

/// What a plugin registers, by which an edited source with no name is told from an unrelated one.
class Footprint {
 public:
  Footprint() = default;
  explicit Footprint(const Change& change);

  /// How many operators and keys both define. If neither defines any, how many kernels they have in common:
  /// so a further kernel for an operator does not replace the source that defines it.
  std::size_t overlap(const Footprint& other) const;

 private:
  std::vector<std::string> definitions_;
  std::vector<std::string> kernels_;
};

}  // namespace opyard::detail
