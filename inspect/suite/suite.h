#pragma once

// The operator suite, which any backend can run. Every operator gets the checks in sampled_calls.h. A topic,
// in topics/, adds calls with the results that a plain reference gives.

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <opyard/library.h>

#include "inspect/suite/tensors.h"

namespace opyard::suite {

using Keywords = std::vector<std::pair<std::string, Value>>;

/// A call by name, such as `{"sum.dim_IntList", {x, Shape{0}}, {{"keepdim", true}}}`. Tensors are on the CPU.
struct Call {
  std::string overload;
  std::vector<Value> args;
  Keywords keywords = {};
};

/// One result, or one tensor of a list. A Scalar counts as a 0-dim tensor of bool, int64 or float64.
struct Expected {
  ScalarType dtype;
  Shape shape;
  Numbers numbers = {};  ///< In row-major order, before rounding to the dtype. If empty, any will do.
};

/// The dtype, shape and elements of a CPU tensor.
Expected same_as(const Tensor& tensor);

/// A result whose element at each index is `element(index)`.
Expected tabulated(ScalarType dtype, const Shape& shape, const std::function<double(const Shape&)>& element);

/// A result whose element at each index is that of `source` at `origin(index)`.
Expected picked(const Tensor& source, const Shape& shape, const std::function<Shape(const Shape&)>& origin);

struct Options {
  /// A float may be off by this many epsilons of its dtype, times the sum of its magnitude and `scale`. Give
  /// a scale where terms of that size cancel.
  double epsilons = 0;
  double scale = 0;
  bool needs_strides = false;  ///< The tensors must keep their strides.
  bool needs_data = false;     ///< Meta must refuse the call.
  bool may_copy = false;       ///< A result that the schema marks as an alias need not be one.
};

/// What a suite tells of its work.
struct Listener {
  std::function<void(std::string_view call)> begins;
  std::function<void(std::string_view text, std::string_view error)> fails;
  /// The backend has no kernel for this operator.
  std::function<void(std::string_view op, bool is_required)> lacks;
};

class Suite {
 public:
  Suite(Device device, Listener listener) : device_(device), listener_(std::move(listener)) {}

  /// Makes the call on the device with its tensors as given, column-major and sliced. Checks the results,
  /// that they alias and write just what the schema says, that Meta gives the same dtypes, shapes and
  /// strides, and that the in-place and `out=` forms give the same results.
  void check(const Call& call, const std::vector<Expected>& expected, const Options& options = {});

  /// Checks that the device and Meta throw an ArgumentError that holds `mention`, and write nothing.
  void refuses(const Call& call, std::string_view mention);
  /// Likewise, for a fault that only the elements show, and so Meta cannot.
  void refuses_data(const Call& call, std::string_view mention);

  /// The results of a call on the device, copied to the CPU, for properties that `expect` then checks.
  std::vector<Tensor> run(const Call& call);
  void expect(bool holds, std::string_view what);

  /// Counts a check, which failed if `body` throws.
  void attempt(std::string_view text, const std::function<void()>& body);

  /// Whether the error says that the backend lacks a kernel which it may: one outside Core ATen, or an FFT.
  bool excuses(const std::exception& error);

  /// Runs `body` with each instruction set that this CPU has, or just once for another device.
  void on_every_target(const std::function<void()>& body);

  Device device() const { return device_; }
  std::int64_t failures() const { return failures_; }

 private:
  Device device_;
  Listener listener_;
  std::string target_;
  std::int64_t failures_ = 0;
};

/// A static one adds a topic: `const Topic topic("reductions", cases);`.
struct Topic {
  Topic(const char* name, void (*cases)(Suite&));
};

}  // namespace opyard::suite
