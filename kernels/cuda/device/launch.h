#pragma once

// The one kernel, which runs a function object. Only .cu files include this folder's headers.

#include <cstdint>

#include "kernels/cuda/call.h"
#include "kernels/cuda/faults.h"
#include "kernels/cuda/plans/teams.h"

namespace opyard::kernels::cuda {

template <class Body>
struct Guarded {
  const bool* call_failed;  ///< See WriteGuard.
  Body body;
};

// A grid constant is read where it lies. Otherwise each thread would copy a body whose arrays it indexes.
template <class Body>
__global__ void __launch_bounds__(block_threads) run_body(const Guarded<Body> __grid_constant__ guarded) {
  if (guarded.call_failed == nullptr || !*guarded.call_failed) guarded.body();
}

/// Runs `body()` in each thread of so many blocks, on the current scope's stream.
template <class Body>
void launch(std::int64_t blocks, const Body& body) {
  const Guarded<Body> guarded{WriteGuard::flag(), body};
  launch_kernel(reinterpret_cast<const void*>(&run_body<Body>), blocks, &guarded);
}

__device__ inline int thread_in_block() { return static_cast<int>(threadIdx.x); }
__device__ inline std::int64_t block_in_grid() { return blockIdx.x; }
__device__ inline std::int64_t thread_in_grid() {
  return block_in_grid() * block_threads + thread_in_block();
}

template <class Action>
struct Each {
  std::int64_t count;
  Action action;

  __device__ void operator()() const {
    if (const std::int64_t index = thread_in_grid(); index < count) action(index);
  }
};

/// Runs `action(i)` for each `i` below `count`, in a thread of its own.
template <class Action>
void launch_each(std::int64_t count, const Action& action) {
  launch(parts_for(count, block_threads), Each<Action>{count, action});
}

/// Leaves a fault for the host to throw, unless there is one already.
__device__ inline void report(const FaultReport& to, std::int64_t value) {
  if (to.call_failed != nullptr) *to.call_failed = true;
  volatile unsigned& state = to.record->state;
  if (state != FaultRecord::empty) return;
  if (atomicCAS(&to.record->state, FaultRecord::empty, FaultRecord::claimed) != FaultRecord::empty) return;
  to.record->fault = to.fault;
  to.record->fault.value = value;
  __threadfence_system();
  state = FaultRecord::written;
}

}  // namespace opyard::kernels::cuda
