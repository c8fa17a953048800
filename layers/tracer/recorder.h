#pragma once

// Turns the calls of one trace into a Program. The members that deal with constants are in constants.cpp.

#include <atomic>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include <opyard/layers/tracer.h>

#include "layers/tracer/hooks.h"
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
  /// Hears of each call from `begin_call` on, those that kernels make too.
  void note_call(const BoxedCall& call);

  // These serve hooks.h.
  Dependence dependence_of(const Tensor& tensor);
  void note_new_constant(const Tensor& tensor);
  void note_read(const Tensor& tensor, Property property, std::int64_t dim);
  /// Has each replay make this generator anew, as the code has.
  void note_new_generator(const Generator& generator);
  /// Another graph has this copy of elements that vary here, so no call may take it.
  void note_frozen(const Tensor& tensor);

  Program finish(TensorList outputs);

  std::atomic<bool> abandoned{false};  ///< The only member that other threads may touch.

 private:
  struct Use {
    Tensor tensor;
    VariableId variable;
    bool declared_written;
    bool is_overwritten = false;
  };

  VariableId define(const Tensor& tensor, std::string name = {});
  VariableId use(const Tensor& tensor, bool reads_part);
  VariableId capture(const Tensor& tensor);
  std::size_t add_buffer(const Tensor& tensor, const std::vector<Memory*>& overlapping);
  void place_constants(std::size_t first_buffer);
  void check_presumed(Memory& memory);
  void check_outside_memory(TensorList outputs);
  void refuse_stray_access();
  std::string name_of(const Memory& memory) const;
  bool follows(Device device) const;
  Operand operand_of(ValueView value, bool is_result, bool written = false);
  std::optional<VariableId> twin_of(const Tensor& result);
  VariableId define_result(const Tensor& tensor);
  void note_effects(const Use& used);
  void leave_call();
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
  std::vector<std::size_t> frozen_buffers_;        ///< Those whose elements vary in another open trace.
  std::unordered_set<VariableId> placed_;          ///< Results on a device that does not follow the replay.
  std::set<std::tuple<VariableId, Property, std::int64_t>> reads_;
  std::vector<Call> checks_;  ///< Those that are due before the next call.
  std::optional<Operator> failed_;

  // Of the call that is running.
  std::vector<Use> uses_;
  VariableId first_result_ = 0;
  bool is_placed_ = false;  ///< Its results go to `placed_`.
  Dependence dependence_ = Dependence::Fixed;
  bool runs_plugins_ = false;
  bool in_call_ = false;
};

inline std::string text_of(const Tensor& tensor) { return ValueView(tensor).to_string(); }

/// Of those that are open on this thread.
bool may_vary_in_any_trace(const Tensor& tensor);
/// Calls `note_frozen` of each that is recording.
void note_frozen_copy(const Tensor& tensor);

}  // namespace opyard::detail::tracer
