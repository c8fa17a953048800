#pragma once

// What the kernels that opyard_codegen writes are made of: the results of a plan, and the in-place and out=
// forms.

#include <atomic>
#include <cstddef>
#include <span>
#include <string_view>

#include <opyard/dispatcher/kernel.h>
#include <opyard/kernel/check.h>
#include <opyard/kernel/tensor_spec.h>

namespace opyard::detail {

/// Checks a tensor, a ScalarType, or each in an optional or a list.
template <class Argument>
void check_dtypes(std::string_view name, const Argument& argument, DtypeSet supported) {
  if constexpr (std::same_as<Argument, Tensor>) {
    check_dtype(name, argument.dtype(), supported);
  } else if constexpr (std::same_as<Argument, ScalarType>) {
    check_dtype(name, argument, supported);
  } else if constexpr (requires { *argument; }) {
    if (argument) check_dtypes(name, *argument, supported);
  } else {
    for (const auto& item : argument) check_dtypes(name, item, supported);
  }
}

/// Whether it is a complex tensor, ScalarType or Scalar, or an optional or a list that holds one.
template <class Argument>
bool is_complex_argument(const Argument& argument) {
  if constexpr (std::same_as<Argument, Tensor>) {
    return is_complex(argument.dtype());
  } else if constexpr (std::same_as<Argument, ScalarType>) {
    return is_complex(argument);
  } else if constexpr (std::same_as<Argument, Scalar>) {
    return argument.is_complex();
  } else if constexpr (requires { *argument; }) {
    return argument && is_complex_argument(*argument);
  } else if constexpr (requires { argument.begin(); }) {
    bool found = false;
    for (const auto& item : argument) found = found || is_complex_argument(item);
    return found;
  } else {
    return false;
  }
}

template <class... Arguments>
bool has_complex(const Arguments&... arguments) {
  return (is_complex_argument(arguments) || ...);
}

/// Chooses where the fill of an in-place or out= call writes: to the caller's tensors, or for an overlap or a
/// cast to temporaries.
class OPYARD_API Destination {
 public:
  static constexpr std::size_t max_results = 4;

  /// Throws ArgumentError if a result cannot be written to its argument.
  virtual void prepare(std::span<const TensorSpec> results) = 0;
  const Tensor& operator[](std::size_t index) const { return *chosen_[index]; }

 protected:
  ~Destination() = default;

  const Tensor* chosen_[max_results] = {};
};

/// What the forms of one operator share on one backend.
struct Forms {
  const char* name;  ///< Of the functional operator.
  /// Plans and fills, given its arguments. Without this, or where that operator is overridden, a form calls
  /// the operator and copies.
  void (*fill)(const ValueView* args, Destination& destination) = nullptr;
  int dtype_argument = -1;   ///< The position of `ScalarType? dtype`, which `out` decides.
  bool skips_calls = false;  ///< The fill stands for a composite kernel, and so for whatever that would call.
  bool is_real = false;      ///< The fill takes no complex argument, though the operator does.
  mutable std::atomic<const OperatorSlot*> slot = nullptr;  ///< Found by the first call.
};

/// Runs a call of either form.
OPYARD_API void run_form(const Forms& forms, BoxedCall& call);

/// Inline, so that the kernel's code is its library's, and keeps that loaded.
[[gnu::noinline, gnu::visibility("hidden")]] inline Kernel form_kernel(const Forms& forms) {
  return [&forms](BoxedCall& call) { run_form(forms, call); };
}

}  // namespace opyard::detail
