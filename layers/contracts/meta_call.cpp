#include "layers/contracts/meta_call.h"

#include <algorithm>

#include <opyard/detail/elements.h>
#include <opyard/detail/format.h>
#include <opyard/detail/type_predicates.h>
#include <opyard/schema/schema.h>
#include <opyard/tensor/memory.h>
#include <opyard/value/generator.h>

namespace opyard::detail {
namespace {

constexpr std::string_view advice =
    "Compute shapes and dtypes in one function for both. If they depend on the data, make the Meta kernel "
    "throw.";

/// Over a storage as large, for kernels that look beyond the tensor.
Tensor on_meta(const Tensor& tensor) {
  const auto length = static_cast<std::int64_t>(tensor.storage_bytes() / element_size(tensor.dtype()));
  return make_view(make_tensor({length}, tensor.dtype(), DeviceType::Meta), tensor.sizes(), tensor.strides(),
                   tensor.storage_offset());
}

[[noreturn]] void report_difference(const BoxedCall& call, const std::string& name, const std::string& real,
                                    const std::string& meta) {
  report_breach(call, fmt::format("gave {} for {}, but the Meta kernel gives {}", real, name, meta), advice);
}

void compare(const BoxedCall& call, const Operands& real, const Operands& meta) {
  const auto [mine, its] = std::ranges::mismatch(real, meta, {}, &Operand::name, &Operand::name);
  if (mine != real.end() && std::ranges::count(meta, mine->name, &Operand::name) == 0)
    report_difference(call, mine->name, dtype_and_shape(mine->tensor), "no tensor");
  if (its != meta.end()) report_difference(call, its->name, "no tensor", dtype_and_shape(its->tensor));
  for (std::size_t i = 0; i < real.size(); ++i) {
    const Tensor& a = real[i].tensor;
    const Tensor& b = meta[i].tensor;
    if (a.is_strided() && b.is_strided() && (a.sizes() != b.sizes() || a.dtype() != b.dtype()))
      report_difference(call, real[i].name, dtype_and_shape(a), dtype_and_shape(b));
  }
}

Operands written_arguments(const Schema& schema, std::span<const ValueView> args) {
  Operands operands = arguments_of(schema, args);
  std::erase_if(operands, [](const Operand& operand) { return !operand.written; });
  return operands;
}

}  // namespace

MetaCall::MetaCall(const BoxedCall& call) {
  const std::vector<Argument>& declared = call.op().schema().arguments;
  for (std::size_t i = 0; i < call.args().size(); ++i) {
    const bool names_device = i < declared.size() && is_optional_device(declared[i].type);
    args_.push_back(names_device ? Value(Device(DeviceType::Meta)) : twin_of(call.args()[i]));
  }
}

Value MetaCall::twin_of(const ValueView& value) {
  return map_leaves(value, [&](const ValueView& item) -> Value {
    if (item.tag() == Tag::Device) return Device(DeviceType::Meta);
    if (item.tag() == Tag::Tensor) {
      is_possible_ &= item.tensor().is_strided();
      return is_possible_ ? on_meta(item.tensor()) : item.tensor();
    }
    if (item.tag() == Tag::Object) {
      // A second run must not change the caller's objects, and only a generator is known to have a stand-in.
      if (dynamic_cast<const GeneratorState*>(&object_in(item)) != nullptr) return Generator(0);
      is_possible_ = false;
    }
    return item;
  });
}

void MetaCall::check(const BoxedCall& call, const Operands& results) const {
  if (!is_possible_) return;
  const Schema& schema = call.op().schema();
  const std::vector<ValueView> args(args_.begin(), args_.end());
  std::vector<Value> meta_results(schema.variadic_returns ? 1 : schema.returns.size());
  try {
    // It is no call of the program's, so no layer may see the calls that it makes.
    const ExcludeKeys unseen(KeyAccess::set(layer_bits));
    call.op().redispatch_boxed(key("Meta"), args, meta_results);
  } catch (const std::exception&) {
    return;
  }
  // An argument first: it has a name, and the result that it also is has none.
  compare(call, written_arguments(schema, call.args()), written_arguments(schema, args));
  compare(call, results, results_of(schema, meta_results));
}

}  // namespace opyard::detail
