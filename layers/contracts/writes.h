#pragma once

#include <cstdint>
#include <vector>

#include "layers/contracts/operands.h"

namespace opyard::detail {

/// Remembers the arguments of a call as they are before its kernel runs. It compares their bytes, since a
/// write through a data pointer leaves no other trace.
class WriteWatch {
 public:
  /// The arguments must outlive it.
  explicit WriteWatch(const Operands& arguments);

  /// Throws for one that has changed with no `!` to allow it.
  void check(const BoxedCall& call) const;

 private:
  struct Watched {
    const Operand* argument;
    Tensor form;      // Its sizes, strides and offset.
    Tensor elements;  // On the CPU. Undefined if it has no bytes.
    std::uint64_t version;
  };

  bool has_new_elements(const Watched& watched) const;
  bool has_new_version(const Watched& watched) const;

  std::vector<Watched> watched_;
  std::vector<Tensor> writable_;  // Each written argument, and the place where it was.
};

}  // namespace opyard::detail
