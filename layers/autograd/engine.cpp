// A backward pass. It runs on the calling thread, with no recursion, and keeps its state to itself, so passes
// may nest and may share a graph.

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include <opyard/detail/fail.h>
#include <opyard/detail/key_bits.h>
#include <opyard/detail/layout.h>
#include <opyard/dispatcher/thread_state.h>
#include <opyard/kernel/element.h>
#include <opyard/layers/autograd.h>

#include "layers/autograd/history.h"
#include "layers/autograd/operators.h"
#include "layers/interrupt.h"

namespace opyard {
namespace autograd {
namespace {

using detail::fail;

/// A node's part in one pass.
struct Task {
  Node* node;
  std::size_t first_child;     ///< Where the tasks of its inputs start.
  std::size_t first_gradient;  ///< Where the gradients of its outputs start.
  bool is_target = false;      ///< The caller wants its gradients.
  bool leads_to_target = false;
  bool has_received = false;
  bool has_added = false;

  bool is_wanted() const { return is_target || leads_to_target; }
};

Edge checked_edge(const Tensor& tensor, std::string_view role, std::size_t index) {
  Edge edge = edge_of(tensor);
  if (edge.node) return edge;
  fail<GradientError>(
      "{} {} requires no gradient. Call requires_grad_ on a leaf before it is used, and outside NoGrad.",
      role, index);
}

Tensor first_gradient(const Tensor& output, const Tensor& given, std::size_t index) {
  if (!given.defined() && is_complex(output.dtype()))
    fail<ArgumentError>("output {} is complex, so it needs a gradient. A loss must be real.", index);
  if (given.defined() ? given.sizes() != output.sizes() : output.numel() != 1) {
    fail<ArgumentError>("output {} has shape {}, so it needs a gradient of that shape{}", index,
                        to_string(output.sizes()),
                        given.defined() ? ", not " + to_string(given.sizes()) : ". Give one, or sum it.");
  }
  if (!given.defined()) return aten::ones(output.sizes(), output.dtype(), output.device());
  // Formulas work beneath the layers that tensors carry, such as names, and a view has none of those.
  const KeySet layers = detail::foreign_layers(given);
  const ExcludeKeys beneath(layers);
  return Geometry(output).fitted(layers == KeySet() ? given : aten::alias(given));
}

/// Counts the passes that this thread is in, so that a formula which runs itself is an error.
class Nesting {
 public:
  Nesting() {
    if (depth == limit) fail<GradientError>("backward passes are nested {} deep, which is the limit", limit);
    ++depth;
  }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() { --depth; }

 private:
  static constexpr int limit = 64;
  static inline constinit thread_local int depth = 0;
};

class Pass {
 public:
  Pass(TensorList outputs, TensorList gradients, BackwardOptions options)
      : mode_(options.create_graph), retain_graph_(options.retain_graph || options.create_graph) {
    if ((detail::this_thread.apply(0) & detail::bit_at(detail::tracer_bit)) != 0)
      fail<GradientError>("a backward pass cannot be traced: a replay would not see what the calls saved");
    if (!gradients.empty() && gradients.size() != outputs.size())
      fail<ArgumentError>("there are {} outputs, but {} gradients for them", outputs.size(),
                          gradients.size());
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const Edge& root = roots_.emplace_back(checked_edge(outputs[i], "output", i));
      if (i == 0) reserve(root.node->height);
      const std::size_t task = discover(root.node.get());
      receive(tasks_[task], root.output,
              first_gradient(outputs[i], gradients.empty() ? Tensor() : gradients[i], i));
    }
  }

  /// For the node of a live tensor. Null if no output depends on it.
  Task* find(const Node* node) {
    const auto found = index_.find(node);
    return found != index_.end() ? &tasks_[found->second] : nullptr;
  }

  std::span<Task> tasks() { return tasks_; }

  /// One for each output. They are undefined until they come.
  std::span<Tensor> gradients_of(const Task& task) {
    return std::span(gradients_).subspan(task.first_gradient, task.node->output_count);
  }

  void drop_gradients(const Task& task) {
    for (Tensor& gradient : gradients_of(task)) gradient = {};
  }

  /// Leaves the targets with their gradients.
  void run() {
    for (const std::size_t index : order_) {
      Task& task = tasks_[index];
      task.leads_to_target =
          std::ranges::any_of(children_of(task), [&](auto child) { return is_wanted(child); });
    }
    detail::Interruptible* const interruptible = detail::Interruptible::current();
    for (std::size_t i = order_.size(); i-- > 0;) {
      if (interruptible != nullptr) interruptible->poll();
      Task& task = tasks_[order_[i]];
      if (!task.has_received) continue;
      if (!wide_sums_.empty()) round_sums(task);
      if (task.leads_to_target) run(task);
      if (!task.is_target) drop_gradients(task);
    }
  }

 private:
  static constexpr std::size_t no_task = -1;

  struct Visit {
    std::size_t task;
    std::size_t next_input;
  };

  std::span<const std::size_t> children_of(const Task& task) const {
    return std::span(children_).subspan(task.first_child, task.node->inputs.size());
  }

  bool is_wanted(std::size_t child) const { return child != no_task && tasks_[child].is_wanted(); }

  /// For a graph of at least this many nodes.
  void reserve(std::size_t height) {
    const std::size_t nodes = height + (height / 2) + 4;
    tasks_.reserve(nodes);
    children_.reserve(2 * nodes);
    order_.reserve(nodes);
    gradients_.reserve(nodes);
    path_.reserve(height + 1);
  }

  std::size_t add_task(Node* node) {
    const std::size_t index = tasks_.size();
    path_.push_back({index, 0});
    tasks_.push_back({node, children_.size(), gradients_.size()});
    for (std::size_t i = node->inputs.size(); i > 0; --i) children_.push_back(no_task);
    for (std::size_t i = node->output_count; i > 0; --i) gradients_.emplace_back();
    return index;
  }

  std::size_t find_or_add_task(Node* node) {
    const auto [entry, is_new] = index_.try_emplace(node, tasks_.size());
    return is_new ? add_task(node) : entry->second;
  }

  /// Gives a task to `root` and to all that it depends on, and lists each after its children.
  std::size_t discover(Node* root) {
    const std::size_t first = find_or_add_task(root);
    while (!path_.empty()) {
      const std::size_t index = path_.back().task;
      const std::size_t input = path_.back().next_input++;
      const Node& node = *tasks_[index].node;
      if (input == node.inputs.size()) {
        order_.push_back(index);
        path_.pop_back();
      } else if (Node* const child = node.inputs[input].edge.node.get()) {
        // If this edge is its only owner, nothing else leads to it and no tensor has it, so nobody will look
        // for it again.
        const std::size_t found = detail::has_one_owner(*child) ? add_task(child) : find_or_add_task(child);
        children_[tasks_[index].first_child + input] = found;
      }
    }
    return first;
  }

  void receive(Task& task, std::uint32_t output, Tensor&& gradient) {
    task.has_received = true;
    Tensor& sum = gradients_[task.first_gradient + output];
    if (sum.defined()) {
      accumulate(task, task.first_gradient + output, Tensor(std::move(gradient)));
    } else {
      sum = std::move(gradient);
    }
  }

  void accumulate(Task& task, std::size_t place, const Tensor& gradient) {
    Tensor& sum = gradients_[place];
    if (sum.sizes() != gradient.sizes()) {
      // `add` might broadcast them.
      fail<GradientError>(
          "a leaf has gradients of the shapes {} and {}, since its shape was changed between two of its "
          "uses, as by set_data. Run the earlier calls' pass first, or make a new leaf.",
          to_string(sum.sizes()), to_string(gradient.sizes()));
    }
    if (!std::exchange(task.has_added, true) || sum.dtype() == computed_dtype(sum.dtype()) ||
        !sum.is_strided()) {
      sum = aten::add(sum, gradient);
      return;
    }
    // In bfloat16, a sum of ones would stall at 256.
    Tensor& wide = wide_sums_[place];
    wide = aten::add(wide.defined() ? wide : aten::to_copy(sum, ScalarType::Float32, sum.device()), gradient);
  }

  /// Completes a task's gradients, once all have come.
  void round_sums(const Task& task) {
    for (std::size_t i = 0; i < task.node->output_count; ++i) {
      const auto wide = wide_sums_.extract(task.first_gradient + i);
      Tensor& sum = gradients_[task.first_gradient + i];
      if (!wide.empty()) sum = aten::to_copy(wide.mapped(), sum.dtype(), sum.device());
    }
  }

  void run(const Task& task) {
    const std::span<const std::size_t> children = children_of(task);
    const std::size_t count = children.size();
    if (count > of_inputs_.size()) {
      wanted_.resize(count);
      of_inputs_.resize(count);
    }
    const std::span wanted(wanted_.data(), count);
    for (std::size_t i = 0; i < count; ++i) wanted[i] = is_wanted(children[i]);
    task.node->run({gradients_of(task), wanted, std::span(of_inputs_).first(count), retain_graph_});
    for (std::size_t i = 0; i < count; ++i) {
      Tensor gradient = std::move(of_inputs_[i]);
      if (wanted[i] && gradient.defined())
        receive(tasks_[children[i]], task.node->inputs[i].edge.output, std::move(gradient));
    }
  }

  Nesting nesting_;
  GradMode mode_;
  bool retain_graph_;
  std::vector<Edge> roots_;  ///< These keep every node alive.
  absl::flat_hash_map<const Node*, std::size_t> index_;
  std::vector<Task> tasks_;
  std::vector<std::size_t> children_;
  std::vector<std::size_t> order_;
  std::vector<Visit> path_;
  std::vector<Tensor> gradients_;
  std::map<std::size_t, Tensor>
      wide_sums_;  ///< For each of those that is a long sum of halves, that in float32.
  absl::InlinedVector<bool, 16> wanted_;
  std::vector<Tensor> of_inputs_;
};

}  // namespace
}  // namespace autograd

void backward(TensorList outputs, TensorList gradients, BackwardOptions options) {
  autograd::Pass pass(outputs, gradients, options);
  for (autograd::Task& task : pass.tasks()) task.is_target = task.node->inputs.empty();
  pass.run();
  // The leaves come last, so that an error leaves them all as they were.
  for (autograd::Task& task : pass.tasks()) {
    if (!task.is_target || !task.has_received) continue;
    task.node->run({pass.gradients_of(task), {}, {}, true});
    pass.drop_gradients(task);
  }
}

std::vector<Tensor> grad(TensorList outputs, TensorList inputs, TensorList gradients, GradOptions options) {
  autograd::Pass pass(outputs, gradients, {options.retain_graph, options.create_graph});
  std::vector<std::pair<autograd::Task*, std::uint32_t>> targets;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const autograd::Edge edge = autograd::checked_edge(inputs[i], "input", i);
    autograd::Task* const task = pass.find(edge.node.get());
    if (task == nullptr && !options.allow_unused) {
      detail::fail<GradientError>(
          "no output depends on input {}, or it has been written to since it was used. If that is as "
          "intended, give `allow_unused`.",
          i);
    }
    if (task != nullptr) task->is_target = true;
    targets.emplace_back(task, edge.output);
  }
  pass.run();
  std::vector<Tensor> found(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const auto [task, output] = targets[i];
    if (task == nullptr) continue;
    found[i] = pass.gradients_of(*task)[output];
    if (!found[i].defined()) found[i] = autograd::Geometry(inputs[i]).zeros();
  }
  for (const autograd::Task& task : pass.tasks()) pass.drop_gradients(task);
  for (Tensor& gradient : found) {
    if (gradient.defined()) gradient = autograd::unshared(gradient);
  }
  return found;
}

}  // namespace opyard
