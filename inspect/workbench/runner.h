#pragma once

// Making the calls of one subject, in a child process.

#include <list>
#include <optional>
#include <vector>

#include "inspect/workbench/answer.h"
#include "inspect/workbench/comparison.h"
#include "inspect/workbench/guarded_memory.h"
#include "inspect/workbench/isolation.h"
#include "inspect/workbench/subject.h"
#include "inspect/workbench/variation.h"

namespace opyard::workbench {

/// What the checks of one run share.
struct Bench {
  const CheckOptions* options;
  const Lineup* lineup;
};

/// While it lives, every operator that the plugins override runs as it did without them.
class UsualKernels {
 public:
  explicit UsualKernels(const Lineup& lineup);

 private:
  std::list<UseKernel> scopes_;
};

class Runner {
 public:
  /// A call that takes more than `timeout`, and far longer than its reference, has hung.
  Runner(const Bench& bench, const Subject& subject, const Child& child, double timeout);

  Outcome run(const Spec& spec);
  /// None if the sizes leave no call.
  std::optional<Case> draw(const Spec& spec, Outcome& outcome) const;
  /// The reference that takes these arguments, which are on the CPU. Null if there is none, or it is
  /// `against`.
  const Placed* reference_for(const Args& args) const;
  /// The gradients that a trial of gradients gives the results, on the CPU. Empty if the kernel refuses the
  /// call.
  Tensors gradient_weights(const Spec& spec, const Case& made);

 private:
  /// Ends a trial.
  struct End {
    Outcome::Status status;
    Mismatch mismatch;
    std::string argument = {};
  };

  // runner.cpp
  bool takes(const Args& placed) const;
  /// Throws End if the kernel refuses, or breaks its contract.
  std::vector<Value> call_kernel(const Args& placed, bool with_contracts = false);
  /// Throws End if there is none.
  Answer wanted_for(const Args& args);
  Answer own_answer_for(const Args& args);
  void enter(Phase phase) const;
  void leave(Phase phase, double start);
  static void require(const std::optional<Mismatch>& mismatch);

  // value_trial.cpp
  void check_values(const Spec& spec, const Case& first, Outcome& outcome);
  Answer checked_call(const Spec& spec, const Case& made, const Args& placed, std::vector<Value>& results,
                      bool is_second);
  /// As `wanted_for`, but a kernel that is its own reference gets its inputs rearranged.
  Answer expected_for(const Args& args);
  /// As `call_kernel`, for a call that the reference takes. Some refusals of one are faults.
  std::vector<Value> call_valid(const Spec& spec, const Args& placed, bool with_contracts);
  Comparison comparison_for(const Spec& spec, const Case& made, bool is_second);
  void check_meta(const Case& made);

  // gradient_trial.cpp
  struct WeightedSum;
  void check_gradients(const Spec& spec, const Case& made);
  Numbers gradient_of(const WeightedSum& sum, std::size_t input);
  void check_slopes(const WeightedSum& sum, std::size_t input, const Numbers& gradient, const Spec& spec);
  Tensors outputs_for(const Args& placed);

  Bench bench_;
  const Subject* subject_;
  const Child* child_;
  double timeout_;
  double slowest_ = 0;                 ///< The seconds of the slowest call in this trial.
  std::size_t limit_ = SIZE_MAX / 64;  ///< The bytes of the largest tensor that this trial may make.
  bool drew_numbers_ = false;
  bool uses_contracts_ = true;
  UsualKernels usual_;
  GuardedMemory memory_;
};

}  // namespace opyard::workbench
