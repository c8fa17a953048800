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

  /// Above 0 if this is taken for an edit of `other`, and the higher, the more alike they are. An operator or
  /// key that both define counts most. A kernel that both have counts too, unless the two may serve side by
  /// side, or one source defines its operator: a further kernel does not replace the definition.
  std::size_t overlap(const Footprint& other) const;
  /// Whether both have, at one operator and key, a kernel with a predicate and no name.
  bool competes_with(const Footprint& other) const;
  /// Whether they share a definition, or else `old` has none, and this has each of its kernels' counterparts.
  bool is_plain_edit_of(const Footprint& old) const;

 private:
  struct KernelMark {
    std::string op;
    Key key;
    std::string name;
    bool has_predicate;

    bool is_at(const KernelMark& other) const {
      return op == other.op && key == other.key && name == other.name;
    }
    bool stacks_with(const KernelMark& other) const {
      return is_at(other) && name.empty() && has_predicate && other.has_predicate;
    }
  };

  bool defines(const std::string& name) const;

  std::vector<std::string> definitions_;
  std::vector<KernelMark> kernels_;
};

}  // namespace opyard::detail
