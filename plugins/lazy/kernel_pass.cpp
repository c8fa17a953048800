// A fused pass. It takes a block of the elements through the CPU kernels of all its calls before it goes to
// the next, so what lies between them stays in the cache, and the results are those of eager mode.

#include <algorithm>

#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/loop_plan.h>
#include <opyard/registry/lookup.h>
#include <opyard/schema/schema.h>

#include "common/turns.h"
#include "lazy/plan.h"

namespace opyard::lazy {
namespace {

/// Cuts a shape into blocks. With the dimensions in their order in memory, a block has all of the inner
/// ones, a part of the next, and one index of the rest.
struct Blocks {
  explicit Blocks(const Tensor& extent) : steps(extent.sizes().size(), 1) {
    const Dims strides[] = {broadcast_strides(extent, extent.sizes().size())};
    const Dims innermost_first = memory_order(strides);
    for (std::size_t i = innermost_first.size(); i-- > 0;) order.push_back(innermost_first[i]);
    for (const std::int64_t dim : order) sizes.push_back(extent.size(dim));
    std::int64_t room = block_size;
    for (std::size_t dim = sizes.size(); dim-- > 0;) {
      steps[dim] = std::min(sizes[dim], room);
      room /= steps[dim];
      count *= along(dim);
    }
  }

  std::int64_t along(std::size_t dim) const { return (sizes[dim] - 1) / steps[dim] + 1; }

  /// `tensor`, which broadcasts to the shape, with its dimensions in this order. A 0-dim tensor stays one,
  /// since that counts for less in type promotion.
  Tensor arranged(const Tensor& tensor) const {
    if (tensor.dim() == 0) return tensor;
    const std::int64_t missing = std::ssize(order) - tensor.dim();
    Dims own_sizes;
    Dims strides;
    for (const std::int64_t dim : order) {
      own_sizes.push_back(dim < missing ? 1 : tensor.size(dim - missing));
      strides.push_back(dim < missing ? 0 : tensor.stride(dim - missing));
    }
    return make_view(tensor, own_sizes, strides, tensor.storage_offset());
  }

  /// One block of an arranged tensor.
  Tensor cut(const Tensor& tensor, std::int64_t block) const {
    std::int64_t lengths[max_dims];
    std::int64_t offset = tensor.storage_offset();
    for (std::size_t dim = tensor.sizes().size(); dim-- > 0; block /= along(dim)) {
      const std::int64_t start = tensor.sizes()[dim] == 1 ? 0 : block % along(dim) * steps[dim];
      lengths[dim] = std::min(steps[dim], tensor.sizes()[dim] - start);
      offset += start * tensor.strides()[dim];
    }
    return make_view(tensor, std::span(lengths, tensor.sizes().size()), tensor.strides(), offset);
  }

  Dims order;
  Dims sizes;
  Dims steps;
  std::int64_t count = 1;
};

/// Runs blocks of a pass on one thread.
class Worker {
 public:
  Worker(const Step& step, std::span<const Node> nodes, const Blocks& blocks, std::span<const Tensor> memory)
      : step_(step), nodes_(nodes), blocks_(blocks), memory_(memory) {}

  void run(std::int64_t block) {
    held_.resize(memory_.size());
    std::span<const std::size_t> uses = step_.uses;
    for (const std::size_t index : step_.nodes) {
      const std::size_t count = nodes_[index].operands.size();
      compute(nodes_[index], uses.first(count), block);
      for (const std::size_t use : uses.first(count)) {
        if (step_.registers[use].last_node == index && held_[use].defined()) retire(use, block);
      }
      uses = uses.subspan(count);
    }
  }

 private:
  void compute(const Node& node, std::span<const std::size_t> uses, std::int64_t block) {
    args_.assign(node.args.begin(), node.args.end());
    auto use = uses.begin();
    for (ValueView& arg : args_) {
      if (arg.tag() == Tag::Device) arg = Device();
      if (arg.tag() != Tag::Tensor) continue;
      if (!held_[*use].defined()) held_[*use] = blocks_.cut(memory_[*use], block);
      arg = held_[*use++];
    }
    Value result;
    call_kernel(DeviceType::CPU, node.op, args_, {&result, node.op.schema().returns.empty() ? 0U : 1U});
    if (use != uses.end()) held_[*use] = result.tensor();
  }

  /// Frees a block as soon as it can, so that the next result takes its place in the cache.
  void retire(std::size_t use, std::int64_t block) {
    const Tensor value = std::move(held_[use]);
    if (!step_.registers[use].is_stored) return;
    static const Operator copy = find_operator("aten::copy_");
    const Tensor target = blocks_.cut(memory_[use], block);
    const ValueView args[] = {target, value, false};
    Value result;
    call_kernel(DeviceType::CPU, copy, args, {&result, 1});
  }

  const Step& step_;
  std::span<const Node> nodes_;
  const Blocks& blocks_;
  std::span<const Tensor> memory_;  // By register, as is `held_`.
  std::vector<Tensor> held_;
  std::vector<ValueView> args_;
};

}  // namespace

void run_kernel_pass(const Step& step, std::span<const Node> nodes) {
  const Blocks blocks(nodes[step.nodes[0]].target());
  std::vector<Tensor> memory;
  for (const Register& slot : step.registers) {
    const Operand& operand = nodes[slot.node].operands[slot.operand];
    const bool is_in_memory = operand.role != Role::Made || slot.is_stored;
    memory.push_back(is_in_memory ? blocks.arranged(operand.on_cpu()) : Tensor());
  }

  plugins::parallel_turns(blocks.count, blocks_a_turn, [&](std::int64_t first, std::int64_t end) {
    Worker worker(step, nodes, blocks, memory);
    for (std::int64_t block = first; block < end; ++block) worker.run(block);
  });
}

}  // namespace opyard::lazy
