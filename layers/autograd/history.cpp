#include "layers/autograd/history.h"

#include <mutex>
#include <vector>

#include <opyard/detail/fail.h>
#include <opyard/detail/layout.h>
#include <opyard/detail/sharing.h>
#include <opyard/kernel/overlap.h>
#include <opyard/layers/autograd.h>

#include "layers/autograd/operators.h"
#include "layers/autograd/strided.h"

namespace opyard::autograd {
namespace {

using detail::fail;
using Kind = History::Kind;

/// Stands for a write that was not recorded.
class Overwritten final : public Node {
 public:
  explicit Overwritten(Input before) { inputs.push_back(std::move(before)); }

  void run(const Step& /*step*/) override {
    fail<GradientError>(
        "a tensor of shape {} was used after a write that autograd did not see, so its gradient would be "
        "wrong.\n  That write was under NoGrad, through a tensor or an array that shares its memory but "
        "requires no gradient, or by a call that failed. Write to a clone.",
        to_string(inputs[0].geometry.sizes()));
  }
};

/// The edge for a tensor whose storage has been written since its history was made.
Edge renewed(const Tensor& tensor, const History& history, const Edge& before) {
  if (history.kind != Kind::View) return {make_ref<Overwritten>(Input{before, Geometry(tensor)})};
  // A leaf has no history to change, so its views keep theirs.
  if (attached_history(history.root)->kind == Kind::Leaf) return before;
  return {view_node({edge_of(history.root), Geometry(history.root)}, Geometry(tensor))};
}

/// Brings the version of a tensor that is no leaf up to date with what other libraries have written.
void count_outside_writes(const Tensor& tensor, const History& history) {
  const History& of_root = history.kind == Kind::View ? *attached_history(history.root) : history;
  if (of_root.checksum) {
    if (of_root.checksum->shows_uncounted_write(tensor)) detail::count_write(tensor);
  } else if (of_root.kind != Kind::Leaf && detail::is_shared_outside(tensor)) {
    detail::count_writes_of_exports(tensor);
  }
}

/// Threads that share a tensor for reading may each find that its storage has been written.
[[gnu::cold]] void renew(const Tensor& tensor, History& history) {
  static constinit Mutex mutex;
  const std::uint64_t version = tensor.version();
  std::unique_lock lock(mutex);
  Edge edge = history.edge;
  lock.unlock();
  edge = renewed(tensor, history, edge);
  lock.lock();
  if (history.version.load(std::memory_order_relaxed) != version) {  // Relaxed: the lock orders it.
    std::swap(history.edge, edge);
    history.version.store(version, std::memory_order_release);  // Pairs with the load in `edge_of`.
  }
  lock.unlock();
}

/// The tensor whose elements a write to `target` changes, as far as autograd knows or can find out.
Tensor root_of(const Tensor& target, const History* history) {
  if (history != nullptr) return history->kind == Kind::View ? history->root : target;
  return target.base().defined() ? target.base() : target;
}

/// The views of `root`, other than `target`, that would follow it if it got a history.
std::size_t follower_count(const Tensor& root, const Tensor& target) {
  std::size_t count = 0;
  detail::for_each_listed_view(root, [&](const Tensor& view) {
    count += !view.is_same(target) && attached_history(view) == nullptr ? 1 : 0;
  });
  return count;
}

/// Gives the views of a tensor that has just got its first history theirs. Each finds its edge when it is
/// next used.
void lead_views(const Tensor& root) {
  constexpr std::uint64_t no_version = -1;
  std::vector<Ref<History>> histories(follower_count(root, root));
  for (Ref<History>& history : histories) history = make_ref<History>(Kind::View, Edge(), no_version, root);
  detail::for_each_listed_view(root, [&](const Tensor& view) {
    if (histories.empty() || attached_history(view) != nullptr) return;
    view.set_attachment(autograd_key(), histories.back());
    view.set_key(autograd_key());
    histories.pop_back();
  });
}

/// Why `target` may not be written to, or nothing.
std::string_view objection(const Tensor& target, const Tensor& root) {
  const bool is_view = !root.is_same(target);
  if (is_view && (may_overlap_itself(target) || may_overlap_itself(root)))
    return "a view in which elements may share memory. Write to a clone";
  if (history_of(target) == nullptr) {
    if (history_of(root) != nullptr)
      return "a view that was made with no gradient, of a tensor that requires one. Make the view again";
    const std::size_t others = detail::view_count(root) - (is_view ? 1 : 0);
    if (others == 0 || others <= follower_count(root, target)) return {};
    return "about to require a gradient, but other views of its memory are alive that cannot follow: they "
           "were made under NoGrad, or have had a gradient of their own.\n  Drop them, or write to a clone";
  }
  switch (attached_history(root)->kind) {
    case Kind::Leaf:
      return is_view ? "a view of a leaf that requires a gradient. Write to a clone, or under NoGrad"
                     : "a leaf that requires a gradient. Write to a clone, or under NoGrad";
    case Kind::Alias: return "sharing memory with an argument of the call that made it. Write to a clone";
    default: return {};
  }
}

}  // namespace

Key autograd_key() {
  static const Key autograd = key("Autograd");
  return autograd;
}

void Leaf::run(const Step& step) {
  const Tensor& gradient = step.of_outputs[0];
  // No kernel runs under the lock: it might wait for a thread that is freeing this leaf, as for Python's GIL.
  for (;;) {
    const Tensor earlier = sum();
    const bool adds = earlier.defined() && earlier.sizes() == gradient.sizes() &&
                      earlier.dtype() == gradient.dtype() && earlier.device() == gradient.device();
    Tensor total = adds ? aten::add(earlier, gradient) : unshared(gradient);
    const std::lock_guard lock(mutex_);
    if (!is_open_) return;
    if (!sum_.is_same(earlier)) continue;
    std::swap(sum_, total);
    return;
  }
}

Tensor Leaf::sum() const {
  const std::lock_guard lock(mutex_);
  return sum_;
}

void Leaf::set_sum(Tensor gradient) {
  const std::lock_guard lock(mutex_);
  std::swap(sum_, gradient);
}

void Leaf::set_open(bool is_open) {
  const std::lock_guard lock(mutex_);
  is_open_ = is_open;
}

History::~History() {
  if (kind != Kind::Leaf) return;
  // A sum that has a history may lead back to its leaf, and would never be freed.
  leaf()->set_open(false);
  leaf()->set_sum({});
}

void set_history(const Tensor& tensor, Kind kind, Edge edge, Tensor root) {
  std::unique_ptr<const detail::Checksum> checksum;
  if (kind == Kind::Result && detail::is_shared_outside(tensor)) {
    detail::count_writes_of_exports(
        tensor);  // Those so far, perhaps by the kernel, are part of this history.
    checksum = std::make_unique<detail::Checksum>(tensor);
  }
  // Nothing that is written to a leaf changes where its gradient goes.
  const std::uint64_t version = kind == Kind::Leaf ? tensor.version() : detail::noted_version(tensor);
  Ref<History> history = make_ref<History>(kind, std::move(edge), version, std::move(root));
  history->checksum = std::move(checksum);
  detail::TensorImpl& impl = *detail::TensorAccess::get(tensor);
  detail::attach(impl, detail::autograd_bit, std::move(history));
  impl.keys |= detail::bit_at(detail::autograd_bit);
}

Edge edge_of(const Tensor& tensor) {
  History* const history = history_of(tensor);
  if (history == nullptr) return {};
  if (history->kind != Kind::Leaf) {
    count_outside_writes(tensor, *history);
    // Acquire: a thread that finds the version renewed finds the edge renewed too.
    if (history->version.load(std::memory_order_acquire) != tensor.version()) renew(tensor, *history);
  }
  return history->edge;
}

void prepare_write(std::string_view op, std::string_view name, const Tensor& target) {
  const Tensor root = root_of(target, history_of(target));
  if (const std::string_view reason = objection(target, root); !reason.empty())
    fail<GradientError>("{}: cannot write to '{}'. It is {}.", op, name, reason);
  edge_of(root);  // Afterwards, this write could not be told from an earlier one.
}

void finish_write(const Tensor& target, const Edge& edge) {
  const Tensor root = root_of(target, history_of(target));
  const History* const before = history_of(root);
  const bool is_first = before == nullptr;
  if (root.is_same(target)) {
    set_history(target, Kind::Result, edge);
  } else {
    const Input whole{is_first ? Edge() : before->edge, Geometry(root)};
    set_history(root, Kind::Result, {partial_write_node(whole, {edge, Geometry(target)})});
    set_history(target, Kind::View, edge, root);
  }
  if (is_first && detail::view_count(root) > 0) lead_views(root);
}

}  // namespace opyard::autograd
