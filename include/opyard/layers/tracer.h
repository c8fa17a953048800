#pragma once

// Graphs: recording calls as one, loading one that PyTorch exported, and replaying it. It is a part of
// opyard::layers.

#include <concepts>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <opyard/base/export.h>
#include <opyard/tensor/tensor.h>
#include <opyard/value/value.h>

namespace opyard {

namespace detail::tracer {
class Recorder;
class Replayer;
struct Program;
struct State;
}  // namespace detail::tracer

/// An input or a constant of a graph. One with no name gets a generated one.
struct NamedTensor {
  NamedTensor(Tensor value) : tensor(std::move(value)) {}
  NamedTensor(std::string text, Tensor value) : name(std::move(text)), tensor(std::move(value)) {}

  std::string name;
  Tensor tensor;
};

/// An argument of an exported model that is no tensor, and whose value is a part of the graph.
struct FixedInput {
  std::string name;
  std::size_t position = 0;  ///< Among all the model's inputs, fixed or not.
  Value value;
};

class GraphState;

/// Recorded or exported calls, with the constants that they use. It is cheap to copy, and any number of
/// threads may use it at once.
class OPYARD_API Graph {
 public:
  /// Reads what `save` or `torch.export.save` wrote. Throws Error for a file that is damaged, and LookupError
  /// for operators that are missing or have changed. "-" is standard input, with the constants in the current
  /// folder. The weights of a .pt2 stay in the file, so do not write over it while the graph lives.
  static Graph load(const std::string& path);
  /// The names of the operators that such a file calls, sorted. They need not exist.
  static std::vector<std::string> operators_in(const std::string& path);
  /// Writes JSON to `path`, and the constants to a safetensors file beside it. If it throws, an earlier save
  /// still loads.
  void save(const std::string& path) const;
  /// The two files of `save` in one string: the JSON, a zero byte, and the constants.
  std::string to_bytes() const;
  /// The reverse, which checks and throws as `load` does. It also takes the bytes of a .pt2.
  static Graph from_bytes(std::string_view bytes);

  /// Makes the calls again, and gives the outputs. Constants and factories go to `device`, by default that of
  /// the inputs. Throws ArgumentError where the code might have made other calls for these inputs. A model
  /// that updates its buffers does so in a state that the graph and its copies share, one run at a time.
  std::vector<Tensor> run(TensorList inputs, std::optional<Device> device = {}) const;
  /// A state of the caller's own, which starts as the model was saved.
  GraphState new_state(Device device = {}) const;

  /// This graph, for inputs of other sizes. An exported one takes those that its export allows. For a traced
  /// one it is the caller's promise that the code read no size that will differ.
  Graph with_any_sizes() const;
  /// The reverse: this graph, for only the sizes that `inputs` has.
  Graph with_example_sizes() const;

  /// Meta tensors with the dtypes and sizes of the example.
  std::vector<NamedTensor> inputs() const;
  /// The inputs in the order that `run` takes. Throws ArgumentError for a name that is wrong or missing.
  std::vector<Tensor> by_name(const std::vector<NamedTensor>& given) const;
  std::vector<FixedInput> fixed_inputs() const;
  /// Where each output was in the model's result, as `output['logits']`.
  std::vector<std::string> output_names() const;
  /// One line for each constant and each call.
  std::string to_string() const;
  /// One line for each call that a CPU replay on this thread would now fold, and for each run of calls that
  /// it would fuse. Empty for a trace, and while a layer or another kernel may take a call.
  std::string optimizations() const;

 private:
  friend class Trace;
  friend class GraphState;
  explicit Graph(detail::tracer::Program program);

  std::shared_ptr<const detail::tracer::Replayer> replayer_;
};

/// The tensors of an exported model that change, such as an attention cache. All else is shared with its
/// graph. Copies refer to the same state, and its runs take turns.
class OPYARD_API GraphState {
 public:
  /// As `Graph::run`, on the device of this state.
  std::vector<Tensor> run(TensorList inputs) const;

  /// Those that the model updates. A write to one reaches the next run.
  std::vector<NamedTensor> buffers() const;
  /// Likewise its parameters, for training. The first call copies them, and they then require gradients where
  /// PyTorch's did.
  std::vector<NamedTensor> parameters() const;
  /// The one that made this state.
  const Graph& graph() const { return graph_; }
  /// That graph with a copy of this state as its start, to save or to share.
  Graph to_graph() const;

 private:
  friend class Graph;
  GraphState(Graph graph, std::shared_ptr<detail::tracer::State> state)
      : graph_(std::move(graph)), state_(std::move(state)) {}

  Graph graph_;
  std::shared_ptr<detail::tracer::State> state_;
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
