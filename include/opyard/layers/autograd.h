#pragma once

// Reverse-mode gradients, in opyard::layers. Calls that take a tensor which requires a gradient are recorded,
// and `backward` and `grad` walk that record. Threads may share a graph and its leaves.

#include <cstdint>
#include <vector>

#include <opyard/base/error.h>
#include <opyard/tensor/tensor.h>

namespace opyard {

/// A gradient that would be wrong, or a call that would make one so.
class OPYARD_API GradientError : public Error {
 public:
  using Error::Error;
  ~GradientError() override;
};

/// Turns this thread's recording of calls on or off, for a scope.
class OPYARD_API GradMode {
 public:
  [[nodiscard]] explicit GradMode(bool enabled) noexcept;
  GradMode(const GradMode&) = delete;
  GradMode& operator=(const GradMode&) = delete;
  ~GradMode();

  static bool is_enabled() noexcept;

 private:
  bool outer_ = is_enabled();
};

/// In its scope results require no gradient, and a leaf may be written to.
struct NoGrad : GradMode {
  [[nodiscard]] NoGrad() noexcept : GradMode(false) {}
};

/// Adds the gradient of `outputs` to the `grad()` of each leaf that they depend on. `gradients` weights their
/// elements, and may be left out for outputs of one element. Throws GradientError, and then no leaf changes.
OPYARD_API void backward(TensorList outputs, TensorList gradients = {}, BackwardOptions options = {});

/// How `grad` runs. The first two are those of BackwardOptions.
struct GradOptions {
  bool retain_graph = false;
  bool create_graph = false;
  bool allow_unused = false;  ///< An input on which no output depends gets an undefined tensor, not an error.
};

/// Likewise, but it returns the gradients of `inputs`, leaves or not, and changes no `grad()`.
OPYARD_API std::vector<Tensor> grad(TensorList outputs, TensorList inputs, TensorList gradients = {},
                                    GradOptions options = {});

}  // namespace opyard
