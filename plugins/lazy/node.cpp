#include "lazy/node.h"

#include <algorithm>

#include <opyard/dispatcher/layers.h>
#include <opyard/schema/schema.h>

namespace opyard::lazy {
namespace {

constexpr ValueView none;

/// Makes a kernel's result the value of an operand, without a copy if it has the strides that Meta gave.
void deliver(Operator op, const Operand& made, const Tensor& result, bool is_shared) {
  if (result.dtype() != made.shape.dtype() || result.sizes() != made.shape.sizes()) {
    throw DispatchError(std::string(op.name()) + ": the CPU kernel gave " + describe(result) +
                        ", but the Meta kernel gave " + describe(made.shape));
  }
  if (!is_shared && result.device().is_cpu() && result.strides() == made.shape.strides()) {
    made.buffer->cells = make_alias(result);
  } else {
    copy_into(made.on_cpu(), result);
  }
}

}  // namespace

std::byte* Buffer::data() {
  if (!cells.defined()) cells = make_tensor({static_cast<std::int64_t>(bytes)}, ScalarType::UInt8);
  return static_cast<std::byte*>(cells.raw_data());
}

Tensor Operand::on_cpu() const {
  std::byte* const first = buffer->data() + offset;
  return from_blob(first, shape.sizes(), {.dtype = shape.dtype(), .strides = shape.strides()},
                   [owner = buffer->cells](void* /*data*/) {});
}

const ValueView& Node::input(std::size_t position) const {
  return position < args.size() ? args[position] : none;
}

const ValueView& Node::input(std::string_view name) const {
  const std::vector<Argument>& declared = op.schema().arguments;
  const auto found = std::ranges::find(declared, name, &Argument::name);
  return found == declared.end() ? none : input(found - declared.begin());
}

const Tensor& Node::target() const {
  return std::ranges::find_if(operands, [](const Operand& x) { return x.role != Role::Read; })->shape;
}

void Node::run() const {
  std::vector<Tensor> inputs;
  std::vector<Value> cpu_args;
  cpu_args.reserve(args.size());
  for (const Value& arg : args) {
    cpu_args.push_back(map_leaves(arg, [&](const ValueView& value) -> Value {
      if (value.tag() == Tag::Tensor) return inputs.emplace_back(operands[inputs.size()].on_cpu());
      return value.tag() == Tag::Device ? ValueView(Device()) : value;
    }));
  }

  std::vector<Tensor> results;
  for (const Value& result : call_kernel(DeviceType::CPU, op, cpu_args)) {
    for_each_tensor(result, [&](const Tensor& tensor) { results.push_back(tensor); });
  }
  for (const Operand& made : std::span(operands).subspan(inputs.size())) {
    if (made.result >= results.size())
      throw DispatchError(std::string(op.name()) +
                          ": the CPU kernel gave fewer tensors than the Meta kernel");
    const Tensor& result = results[made.result];
    const auto shares = [&](const Tensor& other) { return other.shares_storage_with(result); };
    deliver(op, made, result,
            std::ranges::any_of(inputs, shares) || std::ranges::count_if(results, shares) > 1);
  }
}

void call_kernel(DeviceType backend, Operator op, std::span<const ValueView> args, std::span<Value> results) {
  static const KeySet cpu = key("CPU");
  static const KeySet meta = key("Meta");
  const ExcludeKeys unseen(all_layers());
  if (backend == DeviceType::CPU && is_update(op.name())) {
    run_update(op, args);
  } else {
    op.redispatch_boxed(backend == DeviceType::Meta ? meta : cpu, args, results);
  }
}

std::vector<Value> call_kernel(DeviceType backend, Operator op, const std::vector<Value>& args) {
  std::vector<Value> results(op.schema().variadic_returns ? 1 : op.schema().returns.size());
  call_kernel(backend, op, std::vector<ValueView>(args.begin(), args.end()), results);
  return results;
}

std::string describe(const Tensor& tensor) {
  return std::string(to_string(tensor.dtype())) + to_string(tensor.sizes());
}

}  // namespace opyard::lazy
