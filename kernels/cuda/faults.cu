#include <algorithm>
#include <utility>

#include <opyard/dispatcher/thread_state.h>
#include <opyard/kernel/broadcast.h>

#include "kernels/cuda/copies.h"
#include "kernels/cuda/device/launch.h"
#include "kernels/cuda/faults.h"
#include "kernels/cuda/plans/walk.h"
#include "kernels/plans/dtype_groups.h"

namespace opyard::kernels::cuda {
namespace {

/// Few, since they nearly always have nothing to do.
constexpr std::int64_t max_restoring_threads = std::int64_t{16} * block_threads;

thread_local Rollback* innermost = nullptr;

template <class T>
void restore_if(const bool* failed, const Tensor& out, const Tensor& self) {
  const std::size_t ndim = out.sizes().size();
  const Walk walk(out.sizes(), {broadcast_strides(out, ndim), broadcast_strides(self, ndim)});
  T* const to = device_data<T>(out);
  const T* const from = device_data<T>(self);
  const std::int64_t threads = std::min(walk.size(), max_restoring_threads);
  launch_each(threads, [=] __device__(std::int64_t first) {
    if (!*failed) return;
    for (std::int64_t i = first; i < walk.size(); i += threads) {
      const Place at = walk.at<2>(i);
      to[at.offsets[0]] = from[at.offsets[1]];
    }
  });
}

}  // namespace

FaultReport report_of(Fault fault) {
  fault.op = detail::running_operator();
  if (innermost == nullptr) return {runtime::fault_record(), nullptr, fault};
  Tensor& failed = innermost->failed_;
  if (!failed.defined()) {
    failed = make_scratch({}, ScalarType::Bool);
    fill_with(failed, false);
  }
  return {runtime::fault_record(), device_data<bool>(failed), fault};
}

Rollback::Rollback() : outer_(std::exchange(innermost, this)) {}

Rollback::~Rollback() { innermost = outer_; }

Tensor Rollback::finish(Tensor out, const Tensor& self) const {
  if (!failed_.defined() || out.numel() == 0) return out;
  const Tensor before = converted(self, out.dtype());
  visit_opaque(out.dtype(), [&]<class T>() { restore_if<T>(device_data<bool>(failed_), out, before); });
  return out;
}

}  // namespace opyard::kernels::cuda
