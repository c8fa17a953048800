#include "lazy/graph.h"

#include <unistd.h>

#include <algorithm>
#include <functional>
#include <iterator>
#include <random>

namespace opyard::lazy {
namespace {

// No host address is in this range, so the host faults if it reads there.
constexpr std::uintptr_t first_address = std::uintptr_t{1} << 61U;
constexpr std::uintptr_t end_address = 2 * first_address;
constexpr std::size_t max_buffer_bytes = std::size_t{1} << 44U;
constexpr std::size_t alignment = 64;

std::uintptr_t end_of(std::uintptr_t start, std::size_t bytes) {
  return (start + bytes + alignment) & -alignment;
}

/// Why an operand of the node has no value, or null.
const std::string* failure_in(const Node& node) {
  for (const Operand& operand : node.operands) {
    if (!operand.buffer->failure.empty()) return &operand.buffer->failure;
  }
  return nullptr;
}

void spoil(const Node& node, const std::string& failure) {
  for (const Operand& operand : node.operands) {
    if (operand.role != Role::Read) operand.buffer->failure = failure;
  }
}

/// What `action`, which runs the nodes at `indices`, throws, or nothing.
std::string failure_of(std::span<const std::size_t> indices, std::span<const Node> nodes,
                       const std::function<void()>& action) {
  const auto explained = [&](const char* cause) {
    std::string names;
    for (const std::size_t index : indices)
      names.append(names.empty() ? "" : ", ").append(nodes[index].op.name());
    return (indices.size() > 1 ? "the fused calls of " : "a call of ") + names +
           ", recorded on lazy, failed when it ran: " + cause;
  };
  try {
    action();
    return {};
  } catch (const std::exception& error) {
    return explained(error.what());
  } catch (...) {
    return explained("an unknown exception");
  }
}

/// A failure goes to the buffers that depend on it and to no others. Returns the first, or nothing.
std::string run_step(const Step& step, std::span<const Node> nodes) {
  std::string first;
  if (step.is_pass() &&
      std::ranges::none_of(step.nodes, [&](std::size_t i) { return failure_in(nodes[i]); })) {
    first = failure_of(step.nodes, nodes,
                       [&] { (step.is_vector_pass ? run_vector_pass : run_kernel_pass)(step, nodes); });
    for (const std::size_t index : step.nodes) spoil(nodes[index], first);
    return first;
  }
  for (const std::size_t index : step.nodes) {
    const Node& node = nodes[index];
    const std::string* const inherited = failure_in(node);
    const std::string failure = inherited ? *inherited : failure_of({&index, 1}, nodes, [&] { node.run(); });
    spoil(node, failure);
    if (first.empty()) first = failure;
  }
  return first;
}

}  // namespace

// From a random start, the tensors of another build of the plugin have no address that this one knows.
Graph::Graph() : next_address_(first_address + (std::uintptr_t{std::random_device()()} << 28U)) {}

std::shared_ptr<Graph> Graph::make() {
  std::shared_ptr<Graph> graph(new Graph);
  graph->overrides_ = make_ref<Overrides>([weak = std::weak_ptr(graph)] {
    if (const std::shared_ptr<Graph> alive = weak.lock()) {
      const Lock held(*alive);
      alive->run();
    }
  });
  graph->watch_.emplace(graph->overrides_);
  graph->overrides_->start();
  return graph;
}

void* Graph::allocate(std::size_t bytes) {
  if (bytes > max_buffer_bytes)
    throw Error("out of memory: could not allocate " + std::to_string(bytes) + " bytes on lazy");
  auto buffer = std::make_shared<Buffer>(bytes);
  const std::lock_guard lock(buffers_mutex_);
  while (true) {
    if (end_of(next_address_, bytes) > end_address) next_address_ = first_address;
    const auto after = buffers_.lower_bound(next_address_);
    if (after == buffers_.end() || end_of(next_address_, bytes) <= after->first) break;
    next_address_ = end_of(after->first, after->second->bytes);
  }
  buffers_.emplace(next_address_, std::move(buffer));
  return reinterpret_cast<void*>(std::exchange(next_address_, end_of(next_address_, bytes)));
}

void Graph::deallocate(void* address) noexcept {
  std::unique_lock lock(buffers_mutex_);
  const auto entry = buffers_.extract(reinterpret_cast<std::uintptr_t>(address));
  lock.unlock();
  Buffer& buffer = *entry.mapped();
  buffer.is_held = false;
  if (buffer.is_pinned) orphaned_bytes_ += buffer.bytes;
}

Operand Graph::operand_at(const void* address, std::size_t bytes, Role role) {
  const auto number = reinterpret_cast<std::uintptr_t>(address);
  const std::lock_guard lock(buffers_mutex_);
  if (const auto after = buffers_.upper_bound(number); after != buffers_.begin()) {
    const auto& [start, buffer] = *std::prev(after);
    if (number - start <= buffer->bytes && bytes <= buffer->bytes - (number - start))
      return {buffer, number - start, {}, role};
  }
  throw ArgumentError(
      "that memory is not on lazy. A tensor from another build of the plugin must move to the CPU before the "
      "reload.");
}

Graph::Lock::Lock(Graph& graph) : held_(graph.mutex_) {
  if (graph.running_.empty()) return;
  if (graph.running_process_ == ::getpid())
    throw DispatchError("the device lazy was used while it ran its graph");
  graph.abandon_run("this process was forked while another thread was computing it");
}

bool Graph::add(Node node) {
  const Lock held(*this);
  // Under the lock, so that an override that comes after this finds the call pending, and runs it first.
  if (!overrides_->may_wait(node.op)) return false;
  if (node.lowering == Lowering::Nothing) return true;
  if (node.lowering == Lowering::Now) {
    for (const Operand& operand : node.operands) {
      if (operand.role != Role::Made) settled(operand);
    }
    node.run();
    return true;
  }
  for (const Operand& operand : pending_.emplace_back(std::move(node)).operands) {
    operand.buffer->is_awaited = true;
    operand.buffer->is_stale |= operand.role != Role::Read;
    operand.buffer->is_pinned = operand.buffer->cells.defined();
  }
  if (pending_.size() >= max_nodes || orphaned_bytes_ > max_orphaned_bytes) run();
  return true;
}

std::byte* Graph::settled(const Operand& operand) {
  const Lock held(*this);
  Buffer& buffer = *operand.buffer;
  if (operand.role == Role::Read ? buffer.is_stale : buffer.is_awaited) run();
  if (!buffer.failure.empty()) throw Error("the tensor has no value: " + buffer.failure);
  return buffer.data() + operand.offset;
}

void Graph::mark_step() {
  const Lock held(*this);
  run();
  if (!first_failure_.empty()) throw Error("lazy::mark_step: " + std::exchange(first_failure_, {}));
}

void Graph::run() {
  if (pending_.empty()) return;
  last_plan_ = nullptr;  // The cache may drop it.
  last_plan_ = &plans_.plan_for(pending_);
  running_process_ = ::getpid();
  running_ = std::exchange(pending_, {});
  for (const Node& node : running_) {
    for (const Operand& operand : node.operands)
      operand.buffer->is_pinned = operand.buffer->is_awaited = operand.buffer->is_stale = false;
  }
  orphaned_bytes_ = 0;
  ++runs_;
  dropped_ += std::ssize(last_plan_->dropped);

  // A buffer that the program has dropped is freed with the last operand that refers to it.
  const auto release = [&](std::span<const std::size_t> done) {
    for (const std::size_t index : done) running_[index].operands.clear();
  };
  release(last_plan_->dropped);
  try {
    for (const Step& step : last_plan_->steps) {
      std::string failure = run_step(step, running_);
      if (first_failure_.empty()) first_failure_ = std::move(failure);
      ++(step.is_pass() ? passes_ : kernels_);
      release(step.nodes);
    }
  } catch (const std::bad_alloc&) {
    abandon_run("out of memory");  // Short enough for a string to hold with no allocation.
    throw;
  }
  running_.clear();
}

void Graph::abandon_run(const char* reason) {
  for (const Node& node : running_) spoil(node, reason);
  running_.clear();
}

Dict<std::string, std::int64_t> Graph::counters() {
  const Lock held(*this);
  return {{"pending", std::ssize(pending_)},
          {"runs", runs_},
          {"compiled", plans_.compiled()},
          {"cached", plans_.size()},
          {"dropped", dropped_},
          {"passes", passes_},
          {"kernels", kernels_}};
}

std::string Graph::last_plan() {
  const Lock held(*this);
  return last_plan_ == nullptr ? "" : last_plan_->text;
}

}  // namespace opyard::lazy
