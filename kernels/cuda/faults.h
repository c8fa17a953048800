#pragma once

// What a call does about bad elements, such as an index out of bounds, that only its kernels can see.

#include "kernels/cuda/call.h"

namespace opyard::kernels::cuda {

using runtime::Fault;
using runtime::FaultRecord;

/// What a kernel needs to report a fault.
struct FaultReport {
  FaultRecord* record;
  bool* call_failed;  ///< On the device. Null outside a Rollback.
  Fault fault;
};

FaultReport report_of(Fault fault);

/// Follows the launch of a kernel that may report.
inline void await_faults_if_blocking() {
  if (runtime::is_blocking()) runtime::synchronize();
}

/// The scope of a call that has an in-place form. That form copies the result to `self` before the host can
/// know of a fault, so the result of a call that has one must be `self` as it was.
class Rollback {
 public:
  Rollback();
  Rollback(const Rollback&) = delete;
  Rollback& operator=(const Rollback&) = delete;
  ~Rollback();

  /// Queues a kernel that copies `self` to `out` if a kernel of this scope has reported. Returns `out`.
  Tensor finish(Tensor out, const Tensor& self) const;

 private:
  friend FaultReport report_of(Fault fault);

  Rollback* outer_;
  Tensor failed_;  ///< Made by the first `report_of`.
};

}  // namespace opyard::kernels::cuda
