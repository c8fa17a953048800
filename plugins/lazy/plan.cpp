#include "lazy/plan.h"

#include <algorithm>
#include <unordered_map>

#include <opyard/kernel/overlap.h>

namespace opyard::lazy {
namespace {

/// Bounds the search of a pass's registers, and the blocks that it holds at once.
constexpr std::size_t max_fused = 64;

/// What the compiler knows of a buffer.
struct Facts {
  std::size_t number = 0;  ///< In the order of first use.
  std::size_t first_offset = 0;
  bool is_held = false;  ///< Read once, since another thread may drop the tensor at any time.
  bool is_needed = false;
  std::size_t last_write = 0;  ///< As positions among the steps.
  std::size_t last_use = 0;
};

/// An operand has no address yet, so the toolkit's test of tensors cannot tell.
bool are_same_elements(const Operand& a, const Operand& b) {
  return a.buffer == b.buffer && a.offset == b.offset && a.shape.dtype() == b.shape.dtype() &&
         a.shape.sizes() == b.shape.sizes() && a.shape.strides() == b.shape.strides();
}

/// Whether one block of either could see the other half done.
bool clash(const Operand& a, const Operand& b, bool either_is_written) {
  return either_is_written && a.buffer == b.buffer && !are_same_elements(a, b);
}

bool is_fusable(const Node& node) {
  if (node.lowering < Lowering::Elementwise || node.target().numel() <= block_size) return false;
  for (const Operand& target : node.operands) {
    if (target.shape.dim() > node.target().dim()) return false;
    if (target.role == Role::Read) continue;
    if (may_overlap_itself(target.shape)) return false;
    if (std::ranges::any_of(node.operands, [&](const Operand& x) { return clash(target, x, true); }))
      return false;
  }
  return true;
}

class Compiler {
 public:
  explicit Compiler(std::span<const Node> nodes) : nodes_(nodes) {
    for (const Node& node : nodes) {
      for (const Operand& operand : node.operands) {
        const bool is_held = operand.buffer->is_held;
        facts_.try_emplace(operand.buffer.get(), Facts{facts_.size(), operand.offset, is_held, is_held});
      }
    }
  }

  /// All that `compile` depends on.
  std::vector<std::int64_t> signature() {
    std::vector<std::int64_t> words;
    const auto add = [&](auto... values) { (words.push_back(static_cast<std::int64_t>(values)), ...); };
    for (const Node& node : nodes_) {
      add(reinterpret_cast<std::intptr_t>(&node.op.schema()), node.lowering, node.operands.size());
      for (const Operand& operand : node.operands) {
        const Facts& facts = facts_of(operand);
        const Tensor& shape = operand.shape;
        add(facts.number, operand.role != Role::Read && facts.is_held, operand.offset - facts.first_offset,
            operand.role, shape.dtype(), shape.dim());
        for (std::int64_t dim = 0; dim < shape.dim(); ++dim) add(shape.size(dim), shape.stride(dim));
      }
    }
    return words;
  }

  Plan compile() {
    const std::vector<std::size_t> live = drop_dead_nodes();
    for (std::size_t i = live.size(); i-- > 0;) schedule(live[i]);
    for (std::size_t i = 0; i < plan_.steps.size(); ++i) {
      finish(i);
      print(plan_.steps[i]);
    }
    return std::move(plan_);
  }

 private:
  Facts& facts_of(const Operand& operand) { return facts_.at(operand.buffer.get()); }
  const Operand& operand_of(const Register& slot) const { return nodes_[slot.node].operands[slot.operand]; }

  /// Returns the others, last first.
  std::vector<std::size_t> drop_dead_nodes() {
    std::vector<std::size_t> live;
    for (std::size_t i = nodes_.size(); i-- > 0;) {
      const bool is_live = std::ranges::any_of(nodes_[i].operands, [&](const Operand& x) {
        return x.role != Role::Read && facts_of(x).is_needed;
      });
      (is_live ? live : plan_.dropped).push_back(i);
      for (const Operand& operand : nodes_[i].operands) facts_of(operand).is_needed |= is_live;
    }
    return live;
  }

  /// Puts a node in the last pass over its shape, if no later step is in its way, or else in a new step.
  void schedule(std::size_t index) {
    const Node& node = nodes_[index];
    const bool fusable = is_fusable(node);
    const std::size_t place = fusable ? pass_for(node) : plan_.steps.size();
    if (place == plan_.steps.size()) plan_.steps.emplace_back();
    plan_.steps[place].nodes.push_back(index);
    if (fusable) assign_registers(plan_.steps[place], index);
    for (const Operand& operand : node.operands) {
      Facts& facts = facts_of(operand);
      facts.last_use = std::max(facts.last_use, place);
      if (operand.role != Role::Read) facts.last_write = place;
    }
  }

  std::size_t pass_for(const Node& node) {
    std::size_t earliest = 0;
    for (const Operand& x : node.operands)
      earliest = std::max(earliest, x.role == Role::Read ? facts_of(x).last_write : facts_of(x).last_use);
    for (std::size_t i = plan_.steps.size(); i-- > earliest;) {
      const Step& step = plan_.steps[i];
      if (!step.is_pass() || nodes_[step.nodes[0]].target().sizes() != node.target().sizes()) continue;
      return can_join(step, node) ? i : plan_.steps.size();
    }
    return plan_.steps.size();
  }

  bool can_join(const Step& pass, const Node& node) const {
    for (const Register& slot : pass.registers) {
      for (const Operand& operand : node.operands) {
        if (clash(operand_of(slot), operand, slot.is_written || operand.role != Role::Read)) return false;
      }
    }
    return pass.nodes.size() < max_fused;
  }

  void assign_registers(Step& pass, std::size_t index) const {
    const std::vector<Operand>& operands = nodes_[index].operands;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const auto is_it = [&](const Register& slot) {
        return are_same_elements(operand_of(slot), operands[i]);
      };
      const std::size_t use = std::ranges::find_if(pass.registers, is_it) - pass.registers.begin();
      if (use == pass.registers.size()) pass.registers.push_back({index, i, index});
      pass.registers[use].last_node = index;
      pass.registers[use].is_written |= operands[i].role != Role::Read;
      pass.uses.push_back(use);
    }
  }

  /// Chooses what a pass stores, and how it runs.
  void finish(std::size_t place) {
    Step& step = plan_.steps[place];
    const IntList strides = nodes_[step.nodes[0]].target().strides();
    step.is_vector_pass =
        step.is_pass() && std::ranges::all_of(step.nodes, [&](std::size_t i) {
          return nodes_[i].lowering > Lowering::Elementwise && nodes_[i].target().strides() == strides;
        });
    // A lone kernel that makes its result gains nothing from blocks. One in place is spared a temporary.
    if (step.nodes.size() == 1 && !step.is_vector_pass &&
        std::ranges::count(nodes_[step.nodes[0]].operands, Role::Made, &Operand::role) > 0)
      step.registers.clear();
    for (Register& slot : step.registers) {
      const Facts& facts = facts_of(operand_of(slot));
      slot.is_stored = operand_of(slot).role == Role::Made && (facts.is_held || facts.last_use > place);
    }
  }

  std::string name_of(const Operand& operand) { return '%' + std::to_string(facts_of(operand).number); }

  void print(const Step& step) {
    std::string& text = plan_.text;
    if (step.is_pass()) {
      text += step.is_vector_pass ? "vector" : "kernel";
      text += " pass over " + to_string(nodes_[step.nodes[0]].target().sizes()) + '\n';
    }
    for (const std::size_t index : step.nodes) {
      std::string inputs;
      text += step.is_pass() ? "  " : "";
      for (const Operand& operand : nodes_[index].operands) {
        if (operand.role == Role::Made) {
          text += name_of(operand) + ": " + describe(operand.shape) + " = ";
        } else {
          inputs += (inputs.empty() ? "" : ", ") + name_of(operand) + (operand.role == Role::Read ? "" : "!");
        }
      }
      text.append(nodes_[index].op.name()).append("(").append(inputs).append(")\n");
    }
    for (const Register& slot : step.registers) {
      if (slot.is_stored) text += "  store " + name_of(operand_of(slot)) + '\n';
    }
  }

  std::span<const Node> nodes_;
  std::unordered_map<const Buffer*, Facts> facts_;
  Plan plan_;
};

}  // namespace

const Plan& PlanCache::plan_for(std::span<const Node> nodes) {
  Compiler compiler(nodes);
  std::vector<std::int64_t> signature = compiler.signature();
  auto found = plans_.find(signature);
  if (found == plans_.end()) {
    if (plans_.size() == capacity)
      plans_.erase(std::ranges::min_element(plans_, {}, [](const auto& x) { return x.second.last_use; }));
    found = plans_.emplace(std::move(signature), Entry{compiler.compile()}).first;
    ++compiled_;
  }
  found->second.last_use = ++uses_;
  return found->second.plan;
}

}  // namespace opyard::lazy
