// The fallback: it asks the Meta kernel for the shapes of a call, and adds the call to the graph.

#include <algorithm>
#include <optional>

#include <opyard/dispatcher/cpu_fallback.h>
#include <opyard/schema/schema.h>

#include "lazy/graph.h"

namespace opyard::lazy {
namespace {

DeviceType lazy_device() {
  static const DeviceType type = Device("lazy").type();
  return type;
}

bool is_lazy(const Tensor& tensor) { return tensor.device().type() == lazy_device(); }

bool is_foreign(const ValueView& value) {
  if (value.tag() == Tag::Device) return value.to<Device>().type() != lazy_device();
  return value.tag() == Tag::Tensor && !is_lazy(value.tensor());
}

bool is_written(const BoxedCall& call, std::size_t position) {
  const std::vector<Argument>& declared = call.op().schema().arguments;
  return position < declared.size() && declared[position].type.writes();
}

bool has_alias_mark(const Type& type) {
  return !type.alias.empty() || std::ranges::any_of(type.elements, has_alias_mark);
}

Tensor whole_storage(const Tensor& tensor) {
  return make_view(tensor, {static_cast<std::int64_t>(tensor.storage_bytes() / element_size(tensor.dtype()))},
                   {1}, 0);
}

/// A view of as large a storage, since view operators may look beyond their tensor.
Tensor on_meta(const Tensor& tensor) {
  const auto length = static_cast<std::int64_t>(tensor.storage_bytes() / element_size(tensor.dtype()));
  return make_view(make_tensor({length}, tensor.dtype(), DeviceType::Meta), tensor.sizes(), tensor.strides(),
                   tensor.storage_offset());
}

Operand operand_for(Graph& graph, const Tensor& tensor, const Tensor& shape, Role role) {
  if (tensor.numel() == 0) {
    Operand nothing{std::make_shared<Buffer>(0), 0, shape, role};
    nothing.buffer->is_held = false;
    return nothing;
  }
  const std::size_t before = tensor.storage_offset() * element_size(tensor.dtype());
  Operand operand = graph.operand_at(tensor.raw_data(), tensor.storage_bytes() - before, role);
  operand.shape = shape;
  return operand;
}

/// Whether the call has an effect beyond Lazy's tensors: on an object, such as a generator, or another
/// device.
bool reaches_outside(const BoxedCall& call) {
  bool found = false;
  for (std::size_t i = 0; i < call.args().size(); ++i) {
    for_each_leaf(call.arg(i), [&](const ValueView& value) {
      found |= value.tag() == Tag::Object ||
               (is_foreign(value) && (value.tag() == Tag::Device || is_written(call, i)));
    });
  }
  return found;
}

class Recorder {
 public:
  Recorder(Graph& graph, BoxedCall& call) : graph_(graph), call_(call), node_{call.op()} {
    node_.args.reserve(call.args().size());
    for (std::size_t i = 0; i < call.args().size(); ++i) {
      const Role role = is_written(call, i) ? Role::Written : Role::Read;
      node_.args.push_back(map_leaves(call.arg(i), [&](const ValueView& x) { return stand_in(x, role); }));
    }
  }

  /// False, with nothing changed, if only the CPU kernel can tell what the call gives.
  bool try_record() {
    const std::optional<std::vector<Value>> shapes = infer_results();
    if (!shapes) return false;
    const std::vector<Argument>& declared = node_.op.schema().returns;
    for (std::size_t i = 0; i < shapes->size(); ++i) {
      const bool may_alias = i < declared.size() && has_alias_mark(declared[i].type);
      call_.add_result(map_leaves((*shapes)[i], [&](const ValueView& shape) {
        return shape.tag() == Tag::Tensor ? Value(result_like(shape.tensor(), may_alias)) : Value(shape);
      }));
    }
    if (!has_target()) return true;  // It only made views.
    node_.lowering = lower(node_);
    return resize_targets() && graph_.add(std::move(node_));
  }

 private:
  bool has_target() const {
    return std::ranges::any_of(node_.operands, [](const Operand& x) { return x.role != Role::Read; });
  }

  Value stand_in(const ValueView& value, Role role) {
    if (value.tag() == Tag::Device) {
      device_ = value.to<Device>();
      return Device(DeviceType::Meta);
    }
    if (value.tag() != Tag::Tensor) return value;
    // A tensor of another device may be written before the call runs, so its value is taken now.
    const Tensor& tensor = inputs_.emplace_back(
        is_lazy(value.tensor()) ? value.tensor() : copy_to(value.tensor(), lazy_device()));
    return node_.operands.emplace_back(operand_for(graph_, tensor, on_meta(tensor), role)).shape;
  }

  std::optional<std::vector<Value>> infer_results() const {
    std::vector<Value> shapes;
    try {
      shapes = call_kernel(DeviceType::Meta, node_.op, node_.args);
    } catch (const std::exception&) {
      // The call is wrong, or its shapes depend on data, or there is no Meta kernel. The CPU knows which.
      return std::nullopt;
    }
    bool has_tensors = has_target();
    bool has_others = false;
    for (const Value& shape : shapes) {
      for_each_leaf(shape, [&](const ValueView& x) {
        has_tensors |= x.tag() == Tag::Tensor;
        has_others |= x.tag() != Tag::Tensor && !x.is_none();
      });
    }
    // Nothing could stand in for a number, and a call with no result is made for its side effects.
    if (has_others || !has_tensors) return std::nullopt;
    return shapes;
  }

  /// Gives `out=` tensors the shapes that Meta gave them. False if the call could still be refused.
  bool resize_targets() {
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      Operand& operand = node_.operands[i];
      if (operand.role != Role::Written) continue;
      if (inputs_[i].sizes() != operand.shape.sizes() || inputs_[i].strides() != operand.shape.strides()) {
        if (node_.lowering == Lowering::Now) return false;
        resize_tensor(inputs_[i], operand.shape.sizes());
      }
    }
    // A storage that grew has another buffer.
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      Operand& operand = node_.operands[i];
      if (operand.role == Role::Written)
        operand = operand_for(graph_, inputs_[i], operand.shape, Role::Written);
    }
    return true;
  }

  Tensor result_like(const Tensor& shape, bool may_alias) {
    const std::size_t position = results_++;
    for (std::size_t i = 0; may_alias && i < inputs_.size(); ++i) {
      if (shape.is_same(node_.operands[i].shape)) return inputs_[i];
      if (!shape.shares_storage_with(node_.operands[i].shape)) continue;
      const Tensor view =
          make_view_as(inputs_[i], shape.dtype(), shape.sizes(), shape.strides(), shape.storage_offset());
      return shape.base().defined() ? view : make_alias(view);
    }
    Tensor made = make_strided_tensor(shape.sizes(), shape.strides(), shape.dtype(), device_);
    node_.operands.emplace_back(operand_for(graph_, made, shape, Role::Made)).result = position;
    return made;
  }

  Graph& graph_;
  BoxedCall& call_;
  Node node_;
  std::vector<Tensor> inputs_;  // On the device, for the first operands of the node.
  Device device_ = lazy_device();
  std::size_t results_ = 0;
};

/// Runs a view operator's CPU kernel. No copy could stand in for its tensors, so it gets their memory itself.
void view_on_cpu(Graph& graph, BoxedCall& call) {
  std::vector<std::pair<Tensor, Tensor>> storages;  // A tensor of each, and all of its storage on the CPU.
  std::vector<std::pair<Tensor, Tensor>> tensors;   // Each, and its stand-in.
  const auto stand_in = [&](const ValueView& value) -> Value {
    if (value.tag() == Tag::Device && !is_foreign(value)) return Device();
    if (value.tag() != Tag::Tensor || !is_lazy(value.tensor())) return value;
    const Tensor& tensor = value.tensor();
    auto storage =
        std::ranges::find_if(storages, [&](const auto& x) { return x.first.shares_storage_with(tensor); });
    if (storage == storages.end()) {
      const Tensor whole = whole_storage(tensor);
      const Operand operand = operand_for(graph, whole, whole, Role::Written);
      graph.settled(operand);
      storage = storages.insert(storage, {tensor, operand.on_cpu()});
    }
    return tensors
        .emplace_back(tensor, make_view_as(storage->second, tensor.dtype(), tensor.sizes(), tensor.strides(),
                                           tensor.storage_offset()))
        .second;
  };
  std::vector<Value> args;
  args.reserve(call.args().size());
  for (const ValueView& arg : call.args()) args.push_back(map_leaves(arg, stand_in));
  call.redispatch(key("CPU"), std::vector<ValueView>(args.begin(), args.end()));

  const auto for_caller = [&](const ValueView& value) -> Value {
    if (value.tag() != Tag::Tensor) return value;
    const Tensor& result = value.tensor();
    for (const auto& [tensor, on_cpu] : tensors) {
      if (result.is_same(on_cpu)) return tensor;
    }
    for (const auto& [tensor, on_cpu] : storages) {
      if (result.shares_storage_with(on_cpu))
        return make_view_as(tensor, result.dtype(), result.sizes(), result.strides(),
                            result.storage_offset());
    }
    return copy_to(result, lazy_device());
  };
  for (Value& result : call.results()) result = map_leaves(result, for_caller);
}

}  // namespace

void record(Graph& graph, BoxedCall& call) {
  const bool makes_view = call.op().has_tag("view");
  // A built-in view operator calls no other.
  const bool may_wait =
      makes_view ? graph.overrides().is_as_built(call.op()) : graph.overrides().may_wait(call.op());
  if (may_wait && !reaches_outside(call) && Recorder(graph, call).try_record()) return;
  makes_view ? view_on_cpu(graph, call) : run_on_cpu(call);
}

bool crosses_devices(std::span<const ValueView> args) { return std::ranges::any_of(args, is_foreign); }

void transfer(Graph& graph, BoxedCall& call) {
  std::vector<Value> args(call.args().begin(), call.args().end());
  KeySet keys;
  for (std::size_t i = 0; i < args.size(); ++i) {
    if (args[i].tag() != Tag::Tensor) continue;
    Tensor tensor = make_alias(args[i].tensor());  // It has the keys of no layer: those have had their turn.
    if (is_lazy(tensor)) {
      const Operand operand =
          operand_for(graph, tensor, tensor, is_written(call, i) ? Role::Written : Role::Read);
      graph.settled(operand);
      tensor = operand.on_cpu();
    }
    keys = keys | tensor.keys();
    args[i] = std::move(tensor);
  }
  call.redispatch(keys, std::vector<ValueView>(args.begin(), args.end()));
  if (is_written(call, 0)) call.results()[0] = call.arg(0);
}

}  // namespace opyard::lazy
