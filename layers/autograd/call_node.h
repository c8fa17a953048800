#pragma once

#include <atomic>
#include <memory>

#include <opyard/detail/spare_memory.h>

#include "layers/autograd/derivative.h"
#include "layers/autograd/node.h"
#include "layers/autograd/result_numbers.h"

namespace opyard::autograd {

/// One recorded call. Its inputs are all the tensors in its arguments. Its outputs are those in its results,
/// and then those that it writes but does not return.
class CallNode final : public Node, public detail::InSpareMemory<CallNode> {
 public:
  /// With no derivative, it throws when a gradient comes.
  CallNode(Operator op, Ref<const DerivativeShare> share);

  /// Before the call: notes the inputs, and saves what the formulas will read. Where that shares memory with
  /// one of the `written`, it saves a copy.
  void take_arguments(std::span<const ValueView> args, TensorList written);
  /// After the call, and before the outputs have their history.
  void take_outputs(BoxedCall& call, TensorList outputs);
  bool is_constant(std::size_t argument) const {
    return bound_ != nullptr && argument < bound_->formula_of.size() && bound_->is_constant(argument);
  }
  bool is_view() const { return share_ && share_->derivative->is_view(); }

  void run(const Step& step) override;

 private:
  friend class opyard::RecordedCall;
  friend struct detail::RecordedState;

  struct SavedResult {
    std::uint32_t index;
    Tensor tensor;
    std::uint64_t version;
  };

  class SavedUse;

  /// Those of one argument, which are adjacent.
  std::span<const Input> inputs_of(std::uint32_t argument) const;
  /// Whether an input for which `test(index)` holds gets its gradient from this formula.
  template <class Test>
  bool serves_any(const BoundFormula& formula, const Test& test) const;
  /// Whether a gradient may come to be asked of this formula.
  bool may_run(const BoundFormula& formula) const;
  void save_argument(std::uint32_t index, const ValueView& value, TensorList written);
  void save_result(std::uint32_t output, TensorList outputs);
  /// The output that formulas know by this number, or one of the constants of ResultNumbers.
  std::uint32_t output_numbered(std::size_t number) const;
  /// Likewise, but it throws for a result that is neither a tensor nor None.
  std::uint32_t single_output(std::size_t number) const;
  std::vector<std::uint32_t> item_outputs(std::size_t result) const;
  static Gradients compute(const BoundFormula& formula, detail::RecordedState& state);
  /// While calls are recorded, so is what the formula does, and it runs under a watch.
  Gradients compute_recorded(const BoundFormula& formula, detail::RecordedState& state) const;
  void apply(const BoundFormula& formula, detail::RecordedState& state);
  /// Changes when a formula gives one of the tensors that it is lent another shape or other memory, which no
  /// version shows.
  std::uint64_t geometry_digest(const detail::RecordedState& state) const;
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
  Ref<const DerivativeShare> share_;
  const BoundDerivative* bound_;
  std::atomic<std::uint32_t> saved_uses_ = 0;  ///< See SavedUse.
  bool has_saved_ = false;
  bool has_leading_inputs_ = true;      ///< Each input is the argument at its own index, as in most calls.
  bool is_complex_ = false;             ///< An input or an output is.
  absl::InlinedVector<Value, 3> args_;  ///< One with tensors is None unless it is saved.
  absl::InlinedVector<SavedResult, 1> results_;
  std::vector<Geometry> output_shapes_;  ///< Only if there are several outputs.
  std::unique_ptr<const ResultNumbers> numbers_;
};

}  // namespace opyard::autograd
