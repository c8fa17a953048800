#pragma once

#include <cstddef>
#include <list>
#include <optional>
#include <vector>

#include <opyard/base/mutex.h>

#include "graph/program.h"

namespace opyard::detail::tracer {

/// That of the first tensor which is not on the CPU, else the CPU.
Device device_of(TensorList inputs);

/// A program, with all that its replays can work out beforehand.
class Replayer {
 public:
  explicit Replayer(Program program);

  const Program& program() const { return program_; }
  std::vector<Tensor> run(TensorList inputs, std::optional<Device> device) const;

 private:
  struct Step {
    std::vector<VariableId> last_uses;
    bool only_reads = false;  ///< Its only effect is a value that leaves the graph.
    bool polls = false;       ///< For an interruption, before its call.
  };

  /// The program's buffers and constants, for replays on one device.
  struct Placement {
    Device device;
    std::vector<Tensor> buffers;
    std::vector<Tensor> constants;
  };

  class Frame;

  void check_inputs(TensorList inputs) const;
  const Placement& placed_on(Device device) const;

  Program program_;
  std::vector<Step> steps_;
  std::size_t most_operands_ = 0;
  std::size_t most_results_ = 0;
  bool addresses_storage_ = false;
  mutable RecursiveMutex placing_;  ///< Held while a backend copies.
  mutable std::list<Placement> placements_;
};

}  // namespace opyard::detail::tracer
