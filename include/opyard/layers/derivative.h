#pragma once

// Giving an operator its derivative. Link `opyard::layers`.

#include <cstddef>
#include <functional>
#include <initializer_list>
#include <span>
#include <string_view>
#include <tuple>
#include <vector>

#include <opyard/dispatcher/kernel.h>

namespace opyard {

class Gradients;

namespace detail {
struct RecordedState;
inline std::span<Tensor> tensors_of(Gradients& gradients) noexcept;
}  // namespace detail

/// A recorded call, as a formula sees it during a backward pass. Results are numbered as in the schema, and
/// one that is None gives undefined tensors. If the last is a list, its items are numbered from there on.
/// After them come the tensors that the call writes but does not return. Its functions throw GradientError
/// for what the call does not have, or did not save. Write to nothing that they give.
class OPYARD_API RecordedCall {
 public:
  explicit RecordedCall(detail::RecordedState& state) noexcept : state_(&state) {}
  RecordedCall(const RecordedCall&) = delete;
  RecordedCall& operator=(const RecordedCall&) = delete;

  /// The gradient of a result, which is zeros unless `has_grad`. If one arrives for a result that no formula
  /// asks about, that is an error.
  Tensor grad(std::size_t result = 0) const;
  bool has_grad(std::size_t result) const;
  /// One for each number, which is undefined where that is no single tensor.
  std::vector<Tensor> grads() const;
  /// Those of the items of a result that is a list.
  std::vector<Tensor> grads(std::size_t result) const;

  /// An argument, as a C++ type that a kernel could take. One with tensors must be among the formula's
  /// `reads`.
  template <class T = Tensor>
  T arg(std::string_view name) const {
    return value(name).to<T>();
  }
  /// It must be among the formula's `reads`.
  Tensor result(std::size_t index = 0) const;
  /// Likewise, the items of one that is a list.
  std::vector<Tensor> results(std::size_t index) const;
  /// A Meta tensor with the shape, strides and dtype of an argument's, which need not be among the `reads`.
  Tensor meta(std::string_view name) const;
  /// Likewise, for each tensor of a list.
  std::vector<Tensor> metas(std::string_view name) const;
  /// Whether the gradient of this argument is wanted.
  bool needs(std::string_view name) const;

 private:
  ValueView value(std::string_view name) const;

  detail::RecordedState* state_;
};

/// What a formula gives: a tensor for each of its arguments, or for each tensor of one that is a list. An
/// undefined one is zero. One of a broadcast shape, another dtype or another device is brought to fit.
class Gradients {
 public:
  Gradients(Tensor one) noexcept : one_(std::move(one)) {}
  Gradients(std::vector<Tensor> several) noexcept : several_(std::move(several)), is_one_(false) {}
  template <class... Tensors>
  Gradients(const std::tuple<Tensors...>& several)
      : Gradients(std::apply([](const Tensors&... all) { return std::vector<Tensor>{all...}; }, several)) {}

 private:
  friend std::span<Tensor> detail::tensors_of(Gradients&) noexcept;

  Tensor one_;
  std::vector<Tensor> several_;
  bool is_one_ = true;
};

inline std::span<Tensor> detail::tensors_of(Gradients& gradients) noexcept {
  return gradients.is_one_ ? std::span(&gradients.one_, 1) : std::span(gradients.several_);
}

/// The gradients of some arguments of an operator. Lists of names are separated by commas.
struct Formula {
  std::string_view of;
  /// The tensor arguments to save for it, and the results: "result", "result1" and so on.
  std::string_view reads = {};
  /// Any thread may run it. Written with operators, it has a gradient too. With none, the arguments are
  /// constants, and stay so if the operator writes to them.
  std::function<Gradients(const RecordedCall&)> compute = {};
};

namespace detail {
/// It holds the library that makes it, where the formulas' code is.
struct [[gnu::visibility("hidden")]] CodeAnchor final : Object {};

OPYARD_API Kernel derivative(Ref<Object> anchor, std::span<const Formula> formulas);
/// For the built-in operators whose results show elements of their first argument, and may be written to.
OPYARD_API Kernel view_derivative(std::initializer_list<Formula> formulas);
}  // namespace detail

/// A kernel for the key Autograd, which records each call with these formulas. The gradient of an argument
/// that none of them names is an error. Names are checked against the schema at the first call.
[[gnu::visibility("hidden")]] inline Kernel derivative(std::span<const Formula> formulas) {
  return detail::derivative(make_ref<detail::CodeAnchor>(), formulas);
}
[[gnu::visibility("hidden")]] inline Kernel derivative(std::initializer_list<Formula> formulas) {
  return derivative(std::span(formulas));
}

}  // namespace opyard
