#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include <opyard/layers/derivative.h>

namespace opyard::autograd {

/// A formula, with its names resolved against one schema.
struct BoundFormula {
  const std::function<Gradients(const RecordedCall&)>* compute;  ///< Null if its arguments are constants.
  std::vector<std::uint32_t> of;
  std::vector<std::uint32_t> read_arguments;
  std::vector<std::uint32_t> read_results;
};

/// A derivative, resolved against the schema of one operator.
struct BoundDerivative {
  static constexpr int no_formula = -1;

  bool is_constant(std::size_t argument) const {
    return formula_of[argument] != no_formula && formulas[formula_of[argument]].compute == nullptr;
  }

  Operator op;
  std::vector<BoundFormula> formulas;
  std::vector<int> formula_of;  ///< For each argument.
  const BoundDerivative* next;
  /// For each argument. An optional tensor has its place among a formula's gradients even when it is absent.
  std::vector<std::uint8_t> is_optional_tensor;
};

/// The index of the argument with this name. Throws GradientError if there is none.
std::uint32_t argument_named(Operator op, std::string_view name);

/// The formulas of a kernel. Nodes keep it, and so its plugin, after the kernel is removed.
class Derivative final : public Object {
 public:
  Derivative(Ref<Object> anchor, std::span<const Formula> formulas, bool is_view);
  ~Derivative() override;

  /// Throws GradientError for a name that the schema lacks. Thread-safe.
  const BoundDerivative& bound_to(Operator op) const;
  bool is_view() const { return is_view_; }

 private:
  struct OwnedFormula {
    std::string of;
    std::string reads;
    std::function<Gradients(const RecordedCall&)> compute;
  };

  Ref<Object> anchor_;  // First, so that the formulas' code outlives them.
  std::vector<OwnedFormula> formulas_;
  bool is_view_;
  mutable std::atomic<const BoundDerivative*> bound_ = nullptr;  ///< A list that only grows.
};

/// One owner of a derivative, which stands for all the nodes that some threads record with it. Were each of
/// those to count itself on the derivative, all threads would write to one cache line on every call.
struct alignas(64) DerivativeShare final : Object {
  explicit DerivativeShare(Ref<const Derivative> shared) : derivative(std::move(shared)) {}

  const Ref<const Derivative> derivative;
};

/// A recording kernel's hold on its derivative.
class DerivativeShares {
 public:
  explicit DerivativeShares(Ref<const Derivative> derivative) : derivative_(std::move(derivative)) {}
  /// Only before any share is taken.
  DerivativeShares(DerivativeShares&& other) noexcept : derivative_(std::move(other.derivative_)) {}
  DerivativeShares& operator=(DerivativeShares&&) = delete;
  ~DerivativeShares();

  /// The calling thread's. Null if there is no derivative.
  Ref<const DerivativeShare> take() const;

 private:
  Ref<const Derivative> derivative_;
  mutable std::atomic<const DerivativeShare*> shares_[16] = {};  ///< Owned. Each is made when first taken.
};

}  // namespace opyard::autograd
