#pragma once

#include <memory>

#include <opyard/base/mutex.h>

#include "layers/autograd/derivative.h"
#include "layers/autograd/node.h"
#include "layers/autograd/result_numbers.h"

namespace opyard::autograd {

/// One recorded call. Its inputs are all the tensors in its arguments. Its outputs are those in its results,
/// and then those that it writes but does not return.
class CallNode final : public Node {
 public:
  /// With no derivative, it throws when a gradient comes.
  CallNode(Operator op, Ref<const Derivative> derivative);

  /// Before the call: notes the inputs, and saves what the formulas will read. Where that shares memory with
  /// one of the `written`, it saves a copy.
  void take_arguments(std::span<const ValueView> args, TensorList written);
  /// After the call, and before the outputs have their history.
  void take_outputs(BoxedCall& call, TensorList outputs);
  bool is_constant(std::size_t argument) const;

  void run(const Step& step) override;

 private:
  friend class opyard::RecordedCall;
  friend struct detail::RecordedState;

  struct SavedResult {
    std::uint32_t index;
    Tensor tensor;
    std::uint64_t version;
  };

  /// Gives a pass the saved tensors, or with `retain_graph` copies of their handles.
  void hand_over(detail::RecordedState& state);
  /// Whether a gradient may come to be asked of this formula.
  bool may_run(const BoundFormula& formula) const;
  void save_argument(std::uint32_t index, const ValueView& value, TensorList written);
  void save_result(std::uint32_t output, TensorList outputs);
  /// The output that formulas know by this number, or one of the constants of ResultNumbers.
  std::uint32_t output_numbered(std::size_t number) const;
  /// Likewise, but it throws for a result that is neither a tensor nor None.
  std::uint32_t single_output(std::size_t number) const;
  std::vector<std::uint32_t> item_outputs(std::size_t result) const;
  /// While calls are recorded, so is what the formula does, and it runs under a watch.
  Gradients compute(const BoundFormula& formula, detail::RecordedState& state) const;
  void apply(const BoundFormula& formula, detail::RecordedState& state);
  /// Whether its formulas work on conjugates. Throws if the call is complex, and they are not said to suit
  /// that.
  bool needs_conjugates() const;
  /// Throws for an input that is wanted, but has no formula.
  void check_formulas(const Step& step) const;
  /// What was saved, if it still holds the same elements. While calls are recorded, its gradient goes to
  /// `edge`.
  Tensor restored(const Tensor& saved, std::uint64_t version, const Edge& edge, std::string_view name) const;
  [[noreturn]] void refuse_unsaved(std::string_view name, bool was_released) const;

  Operator op_;
  Ref<const Derivative> derivative_;
  const BoundDerivative* bound_;
  Mutex mutex_;  ///< Guards the saved tensors, which a pass takes away. No formula runs under it.
  absl::InlinedVector<Value, 3> args_;  ///< One with tensors is None unless it is saved.
  absl::InlinedVector<SavedResult, 1> results_;
  std::vector<Geometry> output_shapes_;  ///< Only if there are several outputs.
  std::unique_ptr<const ResultNumbers> numbers_;
  bool is_released_ = false;
  bool is_complex_ = false;  ///< An input or an output is.
};

}  // namespace opyard::autograd
