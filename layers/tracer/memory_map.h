#pragma once

// Which variable a tensor stands for while a trace records, and what has happened to its memory.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "layers/tracer/data_watch.h"
#include "layers/tracer/fingerprint.h"
#include "layers/tracer/geometry.h"

namespace opyard::detail::tracer {

/// The number by which a listener knows a tensor.
using VariableId = std::uint32_t;

enum class Origin : std::uint8_t {
  Input,
  Result,
  Constant,
  NewConstant,  ///< The traced code made it, so each run of that code has its own.
};

/// One storage that the trace has met.
class Memory : public Watch {
 public:
  using Bindings = std::unordered_map<const TensorImpl*, std::pair<VariableId, Geometry>>;

  Memory(const Tensor& tensor, AccessLog& log, Origin first, std::string_view source);

  /// A tensor is known by its address and its geometry, and is not kept alive. Should another take its
  /// address, that one is either told apart, or is the very same elements.
  std::optional<VariableId> variable_of(const Tensor& tensor) const;
  void bind(const Tensor& tensor, VariableId variable);
  const Bindings& bindings() const { return tensors_; }

  bool is_constant() const { return origin >= Origin::Constant; }
  bool is_blob() const;
  /// Whether a DLPack export other than a bridge's may be alive.
  bool is_exported() const;

  /// Takes the present elements as the right ones. Until then only the version shows a write.
  void take_fingerprint();
  bool version_changed() const { return pin().version() != version_; }
  /// Whether anything has changed `tensor`, which is over this memory, since `accept_write`.
  /// `reads_part` says that the call that takes it may touch few of its elements.
  bool was_changed(const Tensor& tensor, bool reads_part);
  /// Likewise for all of the storage.
  bool was_changed();
  /// A recorded call has written `tensor`.
  void accept_write(const Tensor& tensor, bool reads_part);

  Origin origin;
  std::optional<std::size_t> buffer;  ///< Of a constant, from its first use.
  bool written = false;               ///< By a traced call.
  bool holds_state = false;           ///< A call has used the elements that it had before the trace.
  bool overlaps_another = false;
  /// Results that were their own argument, each with that argument, since the last write.
  std::vector<std::pair<VariableId, VariableId>> returned_unchanged;

 private:
  bool can_afford(const Tensor& tensor, bool reads_part);

  std::uint64_t version_;
  bool was_exported_;  ///< When the trace met it.
  bool was_changed_ = false;
  std::optional<Fingerprint> fingerprint_;
  std::size_t extra_bytes_read_ = 0;
  Bindings tensors_;
};

class MemoryMap {
 public:
  AccessLog& log() { return log_; }
  auto begin() { return memories_.begin(); }
  auto end() { return memories_.end(); }

  Memory* find(const Tensor& tensor);
  /// The memory of `tensor`, which is new unless `find` has it.
  Memory& add(const Tensor& tensor, Origin origin, std::string_view source = {});
  /// Other storages of the graph over the same bytes, as `from_blob` and DLPack can make.
  std::vector<Memory*> overlapping(const Tensor& tensor);
  /// Lets go of the storages that nobody else holds, often enough to bound them and seldom enough to be
  /// cheap.
  void sweep();

 private:
  AccessLog log_;
  std::unordered_map<const StorageImpl*, Memory> memories_;
  bool has_blobs_ = false;
  std::size_t pages_since_sweep_ = 0;
};

}  // namespace opyard::detail::tracer
