#include "layers/autograd/read_watch.h"

#include <algorithm>
#include <mutex>
#include <new>
#include <optional>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <opyard/base/mutex.h>
#include <opyard/detail/composite_hook.h>
#include <opyard/detail/fail.h>
#include <opyard/detail/fork.h>
#include <opyard/detail/parallel_loop.h>
#include <opyard/layers/autograd.h>
#include <opyard/schema/schema.h>
#include <opyard/tensor/memory.h>
#include <opyard/value/leaves.h>

#include "layers/autograd/history.h"
#include "layers/autograd/operators.h"

namespace opyard::autograd {

/// Guarded by `mutex`, but that its own thread may read `followed` without.
struct ReadWatch::Shared {
  void add(const Input& read) {
    if (seen.insert(read.edge.node.get()).second) reads.push_back(read);
  }

  /// Each storage counts this watch among its watchers, and an alias keeps it alive.
  absl::flat_hash_map<detail::StorageImpl*, Tensor> followed;
  std::size_t next_sweep = 0;
  absl::flat_hash_set<const Node*> seen;
  std::vector<Input> reads;
  bool has_missed_one = false;  ///< For want of memory.
  std::uint32_t thread = detail::thread_number();
};

namespace {

using detail::fail;
using Kind = History::Kind;

constinit thread_local ReadWatch* innermost_watch = nullptr;
constinit Mutex mutex;

std::vector<ReadWatch::Shared*>& running_watches() {
  static auto* const all = new std::vector<ReadWatch::Shared*>;  // Threads may outlive static destructors.
  return *all;
}

detail::StorageImpl& storage_of(const Tensor& tensor) { return *detail::TensorAccess::get(tensor)->storage; }

/// Tells `own`, or without it every watch that follows the tensor.
void note_read(const Tensor& tensor, ReadWatch::Shared* own) noexcept {
  std::optional<Input> read;
  try {
    if (history_of(tensor) == nullptr) return;
    read = Input{edge_of(tensor), Geometry(tensor)};
  } catch (const std::bad_alloc&) {
    read.reset();
  }
  const auto tell = [&](ReadWatch::Shared& watch) {
    try {
      if (read) watch.add(*read);
      watch.has_missed_one |= !read;
    } catch (const std::bad_alloc&) {
      watch.has_missed_one = true;
    }
  };
  const auto& all = running_watches();
  const std::lock_guard lock(mutex);
  if (own != nullptr) {
    tell(*own);
    return;
  }
  for (ReadWatch::Shared* const watch : all) {
    if (!detail::was_left_behind(watch->thread) && watch->followed.contains(&storage_of(tensor)))
      tell(*watch);
  }
}

/// Hears of the followed tensors that any thread reads.
class OtherThreads final : public detail::DataWatcher {
 public:
  void accessed(const Tensor& tensor) noexcept override {
    // A thread that is in a call, or in a parallel loop, works for some operator's kernel.
    if (innermost_watch == nullptr && detail::call_depth() == 0 && GradMode::is_enabled() &&
        !detail::is_in_parallel_loop())
      note_read(tensor, nullptr);
  }
};

/// Its inputs are what was read.
class Lost final : public Node {
 public:
  Lost(Operator op, ReadWatch::Subject subject, const std::vector<Input>& reads)
      : op_(op), subject_(subject) {
    inputs.assign(reads.begin(), reads.end());
  }

  void run(const Step& step) override {
    const Input& read = inputs[std::ranges::find(step.wanted, true) - step.wanted.begin()];
    const bool is_formula = subject_ == ReadWatch::Subject::Formula;
    fail<GradientError>(
        "{}: {} took the elements of a tensor of shape {} without an operator, so their gradient would be "
        "lost.\n  {}, or detach the tensor if it is meant as a constant.",
        op_.name(), is_formula ? "a formula of its derivative" : "its CompositeImplicitAutograd kernel",
        to_string(read.geometry.sizes()),
        is_formula ? "Compute with operators" : "Register opyard::derivative for it at the key Autograd");
  }

 private:
  Operator op_;
  ReadWatch::Subject subject_;
};

/// Sends a gradient both to the history that a tensor had, if any, and to a node of the class Lost.
class Branch final : public Node {
 public:
  Branch(const Tensor& tensor, const Ref<Node>& lost) {
    const Input own{edge_of(tensor), Geometry(tensor)};
    inputs.assign(2, own);
    inputs[1].edge.node = lost;
    inputs[1].edge.output = 0;
  }

  void run(const Step& step) override {
    step.of_inputs[0] = step.of_outputs[0];
    if (step.wanted[1]) step.of_inputs[1] = make_tensor({0});  // Those of several results are added there.
  }
};

/// An optimiser writes to these, and they have no history to spoil.
bool shows_a_leaf(const Tensor& tensor) {
  const History* const history = history_of(tensor);
  if (history == nullptr) return false;
  return (history->kind == Kind::View ? attached_history(history->root) : history)->kind == Kind::Leaf;
}

void mark_written(const BoxedCall& call, const Ref<Node>& lost) {
  const std::vector<Argument>& arguments = call.op().schema().arguments;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (!arguments[i].type.writes()) continue;
    for_each_tensor(call.arg(i), [&](const Tensor& target) {
      if (!is_differentiable(target.dtype()) || shows_a_leaf(target)) return;
      prepare_write(call.op().name(), arguments[i].name, target);
      finish_write(target, {make_ref<Branch>(target, lost)});
    });
  }
}

void mark_results(BoxedCall& call, const Ref<Node>& lost) {
  const auto marked = [&](const ValueView& item) -> Value {
    if (item.tag() != Tag::Tensor || !is_differentiable(item.tensor().dtype())) return item;
    const Tensor& result = item.tensor();
    bool is_alias = false;
    for (const ValueView& arg : call.args())
      for_each_tensor(arg, [&](const Tensor& tensor) { is_alias |= tensor.shares_storage_with(result); });
    // An argument, or a recorded view of one, holds nothing that was computed from what was read.
    if (is_alias && history_of(result) != nullptr) return item;
    return with_lost_gradient(result, lost, is_alias);
  };
  for (Value& result : call.results()) result = map_leaves(result, marked);
}

void run_composite(detail::BoxedFunction kernel, void* state, BoxedCall& call) {
  ReadWatch watch(call.op(), ReadWatch::Subject::Composite);
  for (const ValueView& arg : call.args())
    for_each_tensor(arg, [&](const Tensor& tensor) { watch.follow(tensor); });
  kernel(state, call);
  const Ref<Node> lost = watch.finish();
  if (!lost) return;
  const NoGrad marking_reads_nothing;
  mark_written(call, lost);
  mark_results(call, lost);
  if (std::ranges::none_of(call.results(), holds_loose_numbers)) return;
  // A composite that made this call may compute with those.
  for (const ValueView& arg : call.args()) for_each_tensor(arg, report_read);
}

}  // namespace

ReadWatch::ReadWatch(Operator op, Subject subject)
    : op_(op), subject_(subject), depth_(detail::call_depth()), shared_(std::make_unique<Shared>()) {
  {
    auto& all = running_watches();
    const std::lock_guard lock(mutex);
    all.push_back(shared_.get());
  }
  innermost_watch = this;
  detail::thread_data_watcher = this;
}

ReadWatch::~ReadWatch() { stop(); }

void ReadWatch::stop() noexcept {
  if (!std::exchange(is_running_, false)) return;
  innermost_watch = outer_;
  detail::thread_data_watcher = outer_watcher_;
  for (const auto& [storage, alias] : shared_->followed) storage->watchers -= detail::gradient_watcher_weight;
  auto& all = running_watches();
  const std::lock_guard lock(mutex);
  std::erase(all, shared_.get());
}

ReadWatch* ReadWatch::find() noexcept { return innermost_watch; }

void ReadWatch::accessed(const Tensor& tensor) noexcept {
  if (detail::call_depth() == depth_ && GradMode::is_enabled()) note_read(tensor, shared_.get());
}

void ReadWatch::follow(const Tensor& tensor) {
  auto& followed = shared_->followed;
  if (history_of(tensor) == nullptr || followed.contains(&storage_of(tensor))) return;
  const NoGrad an_alias_is_no_read;
  Tensor alias = make_alias(tensor);
  std::vector<Tensor> dead;  // Memory that only its alias keeps is freed, after the lock.
  const std::lock_guard lock(mutex);
  if (followed.size() >= shared_->next_sweep) {
    for (auto one = followed.begin(); one != followed.end();) {
      const auto entry = one++;
      if (entry->first->owners.total() > 1) continue;
      dead.push_back(std::move(entry->second));
      followed.erase(entry);
    }
    shared_->next_sweep = 2 * followed.size();
  }
  followed.emplace(&storage_of(tensor), std::move(alias));
  storage_of(tensor).watchers += detail::gradient_watcher_weight;
}

Ref<Node> ReadWatch::finish() {
  stop();
  shared_->followed.clear();
  if (shared_->has_missed_one) throw std::bad_alloc();
  if (shared_->reads.empty()) return nullptr;
  return make_ref<Lost>(op_, subject_, shared_->reads);
}

void report_read(const Tensor& tensor) noexcept {
  if (innermost_watch != nullptr) {
    note_read(tensor, innermost_watch->shared_.get());
  } else if (storage_of(tensor).watchers >= detail::gradient_watcher_weight) {
    note_read(tensor, nullptr);
  }
}

bool holds_loose_numbers(const ValueView& value) {
  bool found = false;
  for_each_leaf(value, [&](const ValueView& item) {
    found |= item.is_in({Tag::Float, Tag::Complex, Tag::FloatList, Tag::Object});
  });
  return found;
}

Tensor with_lost_gradient(const Tensor& result, const Ref<Node>& lost, bool is_alias) {
  Edge edge{make_ref<Branch>(result, lost)};
  const History* const history = attached_history(result);
  const bool is_shared = detail::TensorAccess::get(result)->owners.total() > 1 ||
                         (history != nullptr && history->kind == Kind::Leaf);
  Tensor marked = is_shared ? aten::detach(result) : result;
  set_history(marked, is_alias ? Kind::Alias : Kind::Result, std::move(edge));
  return marked;
}

void watch_composites() {
  static constinit OtherThreads other_threads;
  running_watches();  // It is made here, since those that report a read cannot throw.
  detail::set_gradient_watcher(other_threads);
  detail::set_composite_hook(&run_composite);
}

}  // namespace opyard::autograd
