#pragma once

// What a call does about bad elements, such as an index out of bounds, that only its kernels can see.

#include "kernels/cuda/call.h"

namespace opyard::kernels::cuda {

using runtime::Fault;
using runtime::FaultRecord;

/// What a kernel needs to report a fault.
struct FaultReport {
  FaultRecord* record;
  bool* call_failed;  ///< On the device. Null outside a WriteGuard.
  Fault fault;
};

FaultReport report_of(Fault fault);

/// Follows the launch of a kernel that may report.
inline void await_faults_if_blocking() {
  if (runtime::is_blocking()) runtime::synchronize();
}

/// Launches a kernel that reports if the integer tensor `divisor` holds a 0.
void report_zeros(const Tensor& divisor, const FaultReport& to);

/// The scope of an in-place or out= call, which must write nothing if it has a fault. The host does not wait
/// to learn of one. Instead a report sets a flag on the device, and each later kernel of the call then
/// returns at once. So such a call must launch the kernel that checks before any that writes.
class WriteGuard {
 public:
  /// Inside another on the same stream, it leaves the call to that.
  WriteGuard();
  WriteGuard(const WriteGuard&) = delete;
  WriteGuard& operator=(const WriteGuard&) = delete;
  ~WriteGuard();

  static bool is_active() { return current() != nullptr; }
  /// The flag for the next kernel to heed, or null if no kernel of the call can have set one.
  static const bool* flag();

 private:
  friend FaultReport report_of(Fault fault);
  static WriteGuard* current();

  WriteGuard* outer_;
  Device device_;
  const void* stream_;
  Tensor failed_;  ///< Made by the first `report_of`.
};

}  // namespace opyard::kernels::cuda
