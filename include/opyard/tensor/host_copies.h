#pragma once

// Counts of the bytes that opyard moves between a backend and the CPU, and why. A backend's own kernels may
// move more, which opyard cannot see.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <opyard/base/export.h>
#include <opyard/tensor/device.h>

namespace opyard {

enum class HostCopyReason : std::uint8_t {
  Upload,           ///< A plain copy from the CPU.
  Download,         ///< A plain copy to the CPU, or the read of a value.
  Strided,          ///< The CPU rearranged a copy between tensors with different strides, gaps or an overlap.
  Cast,             ///< The CPU changed the dtype.
  Broadcast,        ///< The CPU expanded the source of a copy.
  Fill,             ///< The CPU made the elements of a fill.
  BetweenBackends,  ///< The bytes went from one backend to another by way of the CPU.
  Computed,         ///< A composite kernel had the CPU compute, as for complex numbers.
  Fallback,         ///< The CPU fallback ran an operator.
};

/// "cast", "between_backends"
OPYARD_API std::string_view to_string(HostCopyReason reason) noexcept;

/// The trips to the CPU that have one device, reason and operator.
struct HostCopies {
  Device device;
  HostCopyReason reason = HostCopyReason::Upload;
  std::string op;  ///< The innermost operator that was running. Empty if none was.
  std::int64_t calls = 0;
  std::int64_t bytes = 0;  ///< In both directions together.
};

/// Those of all threads since the process began, sorted by device, reason and operator. Thread-safe.
OPYARD_API std::vector<HostCopies> host_copies();

/// Counts those that the calling thread makes while it lives. Counters may be nested.
class OPYARD_API HostCopyCounter {
 public:
  [[nodiscard]] HostCopyCounter() noexcept;
  HostCopyCounter(const HostCopyCounter&) = delete;
  HostCopyCounter& operator=(const HostCopyCounter&) = delete;
  ~HostCopyCounter();

  /// Sorted as by `host_copies`.
  const std::vector<HostCopies>& counts() const noexcept { return counts_; }

 private:
  friend class HostTrip;

  std::vector<HostCopies> counts_;
  HostCopyCounter* outer_;
};

/// Makes all the copies to and from the CPU in a scope count as one call for each device, with this reason.
/// Where the calling thread has several, the outermost counts.
class OPYARD_API HostTrip {
 public:
  [[nodiscard]] explicit HostTrip(HostCopyReason reason) noexcept;
  HostTrip(const HostTrip&) = delete;
  HostTrip& operator=(const HostTrip&) = delete;
  ~HostTrip();

  /// Notes bytes that went to or from `device`. opyard does that for the copies that it makes.
  void add(Device device, std::int64_t bytes) const;

 private:
  HostCopyReason reason_;
  HostTrip* outermost_;
  std::vector<HostCopies> moved_;
};

}  // namespace opyard
