#pragma once

// Which variable a tensor stands for while a trace records, and what has happened to its memory.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "layers/tracer/program.h"

namespace opyard::detail::tracer {

/// One storage that the trace has met.
class Memory {
 public:
  explicit Memory(const Tensor& tensor);

  /// A tensor is known by its address and its geometry, and is not kept alive. Should another take its
  /// address, that one is either told apart, or is the very same elements.
  std::optional<VariableId> variable_of(const Tensor& tensor) const;
  void bind(const Tensor& tensor, VariableId variable);

  /// Whether it was written since the last `accept_change`. The version shows writes by operators, and a
  /// sample of the bytes most of those through a pointer.
  bool has_changed() const;
  void accept_change();

  /// Keeps the storage, so that no other can take its address.
  const Tensor& pin() const { return pin_; }

  std::optional<std::size_t> buffer;  ///< If its tensors are constants.
  bool written = false;               ///< By a traced call.
  bool overlaps_another = false;
  /// Results that were their own argument, each with that argument, since the last write.
  std::vector<std::pair<VariableId, VariableId>> returned_unchanged;

 private:
  Tensor pin_;
  std::uint64_t version_ = 0;
  std::size_t sample_ = 0;
  std::unordered_map<const TensorImpl*, std::pair<VariableId, Geometry>> tensors_;
};

class MemoryMap {
 public:
  Memory* find(const Tensor& tensor);
  /// The memory of `tensor`, which is new unless `find` has it.
  Memory& add(const Tensor& tensor);
  /// Other storages over the same bytes, as `from_blob` and DLPack can make.
  std::vector<Memory*> overlapping(const Tensor& tensor);
  /// Lets go of the storages that nobody else holds, often enough to bound them and seldom enough to be
  /// cheap.
  void sweep();

 private:
  std::unordered_map<const StorageImpl*, Memory> memories_;
  bool has_blobs_ = false;
  std::size_t pages_since_sweep_ = 0;
};

}  // namespace opyard::detail::tracer
