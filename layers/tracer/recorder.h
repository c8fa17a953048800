#pragma once

// Turns the calls of one trace into a Program.

#include <atomic>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include <opyard/layers/tracer.h>

#include "layers/tracer/memory_map.h"
#include "layers/tracer/program.h"

namespace opyard::detail::tracer {

class Recorder {
 public:
  Recorder(const std::vector<NamedTensor>& inputs, const std::vector<NamedTensor>& constants);

  /// Before and after the call's kernel runs. They throw ArgumentError for what no replay could repeat.
  void begin_call(const BoxedCall& call);
  void end_call(BoxedCall& call);
  /// Instead of `end_call`. The program then cannot be finished.
  void fail_call(Operator op);
  /// Whether calls now come from a kernel.
  bool is_in_call() const { return in_call_; }

  Program finish(TensorList outputs);

  std::atomic<bool> abandoned{false};  ///< The only member that other threads may touch.

 private:
  struct Use {
    Tensor tensor;
    VariableId variable;
    bool declared_written;
  };

  VariableId define(const Tensor& tensor, std::string name = {});
  VariableId use(const Tensor& tensor);
  VariableId capture(const Tensor& tensor);
  std::size_t add_buffer(const Tensor& tensor, const std::vector<Memory*>& overlapping);
  bool follows(Device device) const;
  Operand operand_of(ValueView value, bool is_result, bool written = false);
  std::optional<VariableId> twin_of(const Tensor& result);
  VariableId define_result(const Tensor& tensor);
  void note_effects(const Use& used);
  void reserve_name(const std::string& name);
  void generate_names();

  Program program_;
  MemoryMap memories_;
  Device home_;  ///< That of the inputs. What is there follows the inputs of a replay.
  bool began_with_grad_;
  int outer_grad_modes_;
  std::vector<Tensor> inputs_;
  std::unordered_set<std::string> names_;
  std::unordered_map<const TensorImpl*, NamedTensor> constant_names_;
  std::unordered_map<const void*, std::pair<VariableId, Value>> objects_;
  std::unordered_set<std::size_t> whole_buffers_;  ///< Those that calls may see beyond their constants.
  std::vector<Use> uses_;                          ///< Of the call that is running.
  VariableId first_result_ = 0;                    ///< Likewise.
  std::optional<Operator> failed_;
  bool in_call_ = false;
};

}  // namespace opyard::detail::tracer
