#pragma once

// Turns the calls of one trace into a Program. The members that deal with constants are in constants.cpp.

#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include <opyard/layers/tracer.h>

#include "graph/program.h"
#include "layers/tracer/listener.h"
#include "layers/tracer/memory_map.h"

namespace opyard::detail::tracer {

class Recorder final : public Listener {
 public:
  Recorder(const std::vector<NamedTensor>& inputs, const std::vector<NamedTensor>& constants);

  /// These two throw ArgumentError for what no replay could repeat.
  void begin_call(const BoxedCall& call) override;
  void end_call(BoxedCall& call) override;
  /// The program then cannot be finished.
  void fail_call(Operator op) override;
  bool is_in_call() const override { return in_call_; }
  void note_call(const BoxedCall& call) override;

  Dependence dependence_of(const Tensor& tensor) override;
  void note_new_constant(const Tensor& tensor) override;
  void note_read(const Tensor& tensor, Property property, std::int64_t dim) override;
  void note_new_generator(const Generator& generator) override;
  void note_frozen(const Tensor& tensor) override;

  Program finish(TensorList outputs);

 private:
  struct Use {
    Tensor tensor;
    VariableId variable;
    bool declared_written;
    const Memory* memory;  ///< Where it was before the call.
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

}  // namespace opyard::detail::tracer
