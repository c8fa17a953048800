#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <optional>
#include <vector>

#include <opyard/base/mutex.h>

#include "graph/input_check.h"
#include "graph/optimizer/optimized_body.h"
#include "graph/program.h"
#include "graph/schedule.h"

namespace opyard::detail::tracer {

class Frame;

/// That of the first tensor which is not on the CPU, else the CPU.
Device device_of(TensorList inputs);

/// A program's buffers and constants, for replays on one device.
struct Placement {
  Device device;
  std::vector<Tensor> buffers;
  std::vector<Tensor> constants;
  std::vector<bool> is_own;  ///< By buffer, whether it is a state's copy.
};

/// What lasts from one replay to the next.
struct State {
  explicit State(Placement start) : device(start.device), placement(std::move(start)) {}

  const Device device;
  RecursiveMutex mutex;  ///< Guards the placement, and is held for a whole replay.
  Placement placement;
  bool has_given_parameters = false;
};

/// A program, with all that its replays can work out beforehand.
class Replayer {
 public:
  explicit Replayer(Program program);
  Replayer(const Replayer&) = delete;
  Replayer& operator=(const Replayer&) = delete;

  const Program& program() const { return program_; }

  /// If the program has state, this replay updates the replayer's own for that device.
  std::vector<Tensor> run(TensorList inputs, std::optional<Device> device) const;
  std::vector<Tensor> run(TensorList inputs, State& state) const;

  /// What a replay on plain CPU tensors would use now, if anything.
  const OptimizedBody* optimized_on_cpu() const;

  /// What a new state holds.
  Placement start_of_state(Device device) const;
  /// Gives the placement a copy of each buffer that is `wanted`, unless it has one.
  void take_copies(Placement& placement, const std::vector<bool>& wanted) const;

 private:
  const Placement& placed_on(Device device) const;
  State& own_state(Device device) const;
  /// Null unless it may serve this replay.
  const OptimizedBody* optimized_for(TensorList accepted, const Placement& placement) const;
  std::vector<Tensor> replay(TensorList accepted, const Placement& placement) const;
  void set_constants(Frame& frame, const Placement& placement) const;
  void check_constants(const Placement& placement, TensorList folded) const;

  Program program_;
  std::vector<MemoryUse> uses_ = memory_uses(program_);
  Schedule schedule_{program_, uses_};
  InputCheck input_check_{program_, uses_};
  std::vector<bool> is_state_;      ///< By buffer. Empty if none is.
  mutable RecursiveMutex placing_;  ///< Held while a backend copies.
  mutable std::list<Placement> placements_;
  mutable std::list<State> own_states_;
  mutable RecursiveMutex optimizing_;
  mutable std::atomic<bool> is_optimized_ = false;
  mutable std::unique_ptr<const OptimizedBody> optimized_;  ///< Set once. It stays null if nothing is gained.
};

}  // namespace opyard::detail::tracer
