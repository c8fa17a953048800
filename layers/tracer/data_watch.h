#pragma once

// Who asks for the data of a trace's storages, on any thread, other than the kernel of a recorded call.

#include <atomic>
#include <cstdint>
#include <optional>
#include <string_view>

#include <opyard/detail/fork.h>
#include <opyard/tensor/tensor.h>

namespace opyard::detail::tracer {

/// Whether a replay has the same elements in a storage. Later ones take over when they meet in a call.
enum class Dependence : std::uint8_t {
  Fixed,     ///< Constants, and what built-in operators make of them.
  Presumed,  ///< What other operators make of them. Those may draw numbers or keep state.
  Varying,
};

/// A request for the data of a varying storage.
struct StrayAccess {
  std::string_view source;  ///< That of the storage.
  bool on_other_thread;
};

/// What the watches of one trace have seen.
class AccessLog {
 public:
  /// Ends a recorded call. Unless its kernels may have worker threads that make calls of their own, such a
  /// thread that read an argument was a stray.
  void end_call(bool may_have_workers);
  std::optional<StrayAccess> stray() const;

  /// The running call takes an object, or a tensor of another layout, which may hold any tensor.
  std::atomic<bool> has_opaque_argument{false};

 private:
  friend class StorageWatcher;

  std::uint32_t thread_ = thread_number();
  std::optional<StrayAccess> stray_;
  std::optional<StrayAccess> beside_call_;
};

/// Watches one storage for one trace, and keeps it alive, so that no other can take its address.
class Watch {
 public:
  /// `source` is the operator that made the storage, or empty.
  Watch(const Tensor& tensor, AccessLog& log, bool is_input, std::string_view source);
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

  const Tensor& pin() const { return pin_; }
  /// The owners of the storage, less the watches of all traces.
  std::uint64_t other_owners() const;

  std::atomic<Dependence> dependence{Dependence::Fixed};
  std::atomic<bool> is_argument{false};    ///< Of the recorded call that is running.
  std::atomic<bool> was_accessed{false};   ///< Other than by that call.
  std::atomic<bool> pointer_taken{false};  ///< By code that may use it at any time.

 private:
  friend class StorageWatcher;

  Tensor pin_;
  AccessLog* log_;
  bool is_input_;
  std::string_view source_;
};

inline StorageImpl& storage_of(const Tensor& tensor) { return *TensorAccess::checked(tensor).storage; }

}  // namespace opyard::detail::tracer
