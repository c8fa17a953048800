#include <opyard/dispatcher/thread_state.h>

#include "kernels/cuda/copies.h"
#include "kernels/cuda/device/launch.h"
#include "kernels/cuda/device/packs.h"
#include "kernels/cuda/faults.h"
#include "kernels/cuda/plans/walk.h"
#include "kernels/plans/strides.h"

namespace opyard::kernels::cuda {
namespace {

thread_local WriteGuard* innermost = nullptr;

}  // namespace

FaultReport report_of(Fault fault) {
  fault.op = detail::running_operator();
  WriteGuard* const guard = WriteGuard::current();
  if (guard == nullptr) return {runtime::fault_record(), nullptr, fault};
  if (!guard->failed_.defined()) {
    // Kept only once it is cleared, or the kernel that clears it would heed it.
    const Tensor flag = make_scratch({}, ScalarType::Bool);
    fill_with(flag, false);
    guard->failed_ = flag;
  }
  return {runtime::fault_record(), device_data<bool>(guard->failed_), fault};
}

void report_zeros(const Tensor& divisor, const FaultReport& to) {
  const Tensor distinct = unexpanded(divisor);
  const Elements numbers = Elements::of(distinct);
  const Walk walk(distinct.sizes(), {Dims(distinct.strides())});
  launch_each(walk.size(), [=] __device__(std::int64_t i) {
    if (numbers.get<std::int64_t>(walk.at<1>(i).offsets[0]) == 0) report(to, 0);
  });
}

WriteGuard::WriteGuard()
    : outer_(innermost), device_(current_scope().device()), stream_(current_scope().stream()) {
  if (current() == nullptr) innermost = this;
}

WriteGuard::~WriteGuard() { innermost = outer_; }

const bool* WriteGuard::flag() {
  const WriteGuard* const guard = current();
  return guard == nullptr || !guard->failed_.defined() ? nullptr : device_data<bool>(guard->failed_);
}

WriteGuard* WriteGuard::current() {
  // An override may call operators elsewhere, whose kernels are not ordered with the flag.
  const bool applies = innermost != nullptr && innermost->device_ == current_scope().device() &&
                       innermost->stream_ == current_scope().stream();
  return applies ? innermost : nullptr;
}

}  // namespace opyard::kernels::cuda
