#pragma once

// Recording calls as a graph, and replaying it. It is a part of opyard::layers.

#include <concepts>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <opyard/base/export.h>
#include <opyard/tensor/tensor.h>

namespace opyard {

namespace detail::tracer {
class Recorder;
class Replayer;
}  // namespace detail::tracer

/// An input or a constant of a graph. One with no name gets a generated one.
struct NamedTensor {
  NamedTensor(Tensor value) : tensor(std::move(value)) {}
  NamedTensor(std::string text, Tensor value) : name(std::move(text)), tensor(std::move(value)) {}

  std::string name;
  Tensor tensor;
};

/// Recorded calls, with a copy of each constant that they use. It never changes, is cheap to copy, and any
/// number of threads may use it at once.
class OPYARD_API Graph {
 public:
  /// Throws Error for a file that is damaged, and LookupError for an operator that is missing or has changed.
  /// "-" is standard input, with the constants in the current folder.
  static Graph load(const std::string& path);
  /// Writes JSON to `path`, and the constants to a safetensors file beside it. If it throws, an earlier save
  /// still loads.
  void save(const std::string& path) const;
  /// The two files of `save` in one string: the JSON, a zero byte, and the constants.
  std::string to_bytes() const;
  /// The reverse, which checks and throws as `load` does.
  static Graph from_bytes(std::string_view bytes);

  /// Makes the calls again, and gives the outputs. Constants and factories go to `device`, by default that of
  /// the inputs. Throws ArgumentError where the traced code might have made other calls for these inputs.
  std::vector<Tensor> run(TensorList inputs, std::optional<Device> device = {}) const;

  /// This graph, for inputs of any sizes. It is the caller's promise that the traced code read no size that
  /// will differ: the graph holds such a size as a plain number.
  Graph with_any_sizes() const;

  /// Meta tensors with the dtypes and sizes that were traced.
  std::vector<NamedTensor> inputs() const;
  /// One line for each constant and each call.
  std::string to_string() const;

 private:
  friend class Trace;
  explicit Graph(std::shared_ptr<const detail::tracer::Replayer> replayer) : replayer_(std::move(replayer)) {}

  std::shared_ptr<const detail::tracer::Replayer> replayer_;
};

/// Records the calls that this thread makes until `finish`, but not those that their kernels make. A tensor
/// that is neither an input nor a result becomes a constant. Traces may nest, and then each records.
class OPYARD_API Trace {
 public:
  /// `constants` only gives names. Throws ArgumentError for an input or a name that is given twice.
  [[nodiscard]] explicit Trace(const std::vector<NamedTensor>& inputs,
                               const std::vector<NamedTensor>& constants = {});
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  /// Abandons a trace that is not finished. Any thread may do so.
  ~Trace();

  /// Ends the trace, on the thread that began it. Throws Error if one of its calls failed.
  Graph finish(TensorList outputs);

 private:
  std::shared_ptr<detail::tracer::Recorder> recorder_;
};

/// Traces `function`, which takes the inputs as a TensorList and returns a Tensor or a vector of them.
template <std::invocable<TensorList> Function>
Graph trace(const std::vector<NamedTensor>& inputs, Function function,
            const std::vector<NamedTensor>& constants = {}) {
  std::vector<Tensor> tensors;
  tensors.reserve(inputs.size());
  for (const NamedTensor& input : inputs) tensors.push_back(input.tensor);
  Trace scope(inputs, constants);
  return scope.finish({function(TensorList(tensors))});
}

}  // namespace opyard
