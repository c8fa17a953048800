#include "graph/optimizer/no_ops.h"

#include <algorithm>

#include "graph/optimizer/layouts.h"

namespace opyard::detail::tracer::optimizer {
namespace {

class PassedOn final : public LaidOutFusion {
 public:
  PassedOn(VariableId source, std::optional<VariableId> result, ScalarType dtype, bool is_copy)
      : source_(source), result_(result), dtype_(dtype), is_copy_(is_copy) {}

  bool run(std::span<Value> values, std::span<const VariableId> /*last_uses*/) const override {
    if (values[source_].tag() != Tag::Tensor) return false;
    const Tensor& tensor = values[source_].tensor();
    if (!is_plain_cpu(tensor) || tensor.dtype() != dtype_) return false;
    if (is_copy_ &&
        !(keeps_strides ? is_row_major(tensor) && tensor.storage_offset() == 0 : tensor.is_contiguous()))
      return false;
    if (result_) values[*result_] = tensor;
    return true;
  }

 private:
  VariableId source_;
  std::optional<VariableId> result_;
  ScalarType dtype_;
  bool is_copy_;
};

/// The tensor of which the call's result is a copy, with the same strides if that is contiguous.
std::optional<VariableId> copied_by(const Draft& draft, Position position) {
  const Dataflow& flow = draft.flow;
  const Call& call = flow.call(position);
  if (aten_name(call) == "clone") {
    const std::optional<ValueView> format = literal_of(call, "memory_format");
    const bool keeps_order = format == ValueView() || format == ValueView(MemoryFormat::Preserve) ||
                             format == ValueView(MemoryFormat::Contiguous);
    return keeps_order ? flow.tensor_of(call.args[0]) : std::nullopt;
  }
  // An attention cache starts as a tensor of the shape [0], which `cat` passes over.
  if (aten_name(call) != "cat" || call.args[0].items.size() != 2) return std::nullopt;
  const std::optional<VariableId> empty = flow.tensor_of(call.args[0].items[0]);
  const std::optional<VariableId> rest = flow.tensor_of(call.args[0].items[1]);
  if (!empty || !rest || draft.constants[*empty].tag() != Tag::Tensor) return std::nullopt;
  const Tensor& first = draft.constants[*empty].tensor();
  const auto rank = static_cast<double>(flow.variable(*rest).geometry.sizes.size());
  const double dim = draft.number(call.args[1]).value_or(rank);
  const bool adds_nothing = first.sizes() == IntList{0} && first.dtype() == flow.variable(*rest).dtype;
  return adds_nothing && dim >= -rank && dim < rank ? rest : std::nullopt;
}

}  // namespace

bool asks_only_for(const Call& call, ScalarType dtype) {
  const auto is_absent_or = [&](std::string_view name, ValueView usual) {
    const std::optional<ValueView> given = literal_of(call, name);
    return given && (given->is_none() || *given == usual);
  };
  const Operand* const device = argument_of(call, "device");
  return ((device != nullptr && device->kind == Operand::Kind::ReplayDevice) ||
          is_absent_or("device", Device())) &&
         is_absent_or("dtype", dtype) && is_absent_or("layout", Layout::Strided) &&
         is_absent_or("memory_format", MemoryFormat::Preserve) && is_absent_or("copy", false) &&
         is_absent_or("pin_memory", false) && is_absent_or("size", {}) && is_absent_or("stride", {}) &&
         is_absent_or("other", {});
}

bool is_no_op(const Dataflow& flow, Position position) {
  const Call& call = flow.call(position);
  const std::string_view name = flow.facts(position).name;
  const std::optional<VariableId> source = call.args.empty() ? std::nullopt : flow.tensor_of(call.args[0]);
  if (name.empty() || !source) return false;
  if (name == "_assert_tensor_metadata") return asks_only_for(call, flow.variable(*source).dtype);
  const std::optional<VariableId> result = flow.result_of(position);
  if (!result || flow.variable(*result).dtype != flow.variable(*source).dtype) return false;
  if (name == "to") return asks_only_for(call, flow.variable(*source).dtype);
  if (!is_among(name, {"dropout", "feature_dropout", "alpha_dropout", "feature_alpha_dropout"}))
    return aten_name(call) == "detach_";
  const ValueView chance = literal_of(call, "p").value_or(ValueView());
  return !flow.facts(position).is_random && chance.tag() == Tag::Float && chance.to<double>() >= 0 &&
         chance.to<double>() <= 1;
}

void skip_no_ops(Draft& draft) {
  const Dataflow& flow = draft.flow;
  for (Position position = 0; position < flow.size(); ++position) {
    if (draft.free_name(position).empty()) continue;
    const bool is_copy = !is_no_op(flow, position);
    const std::optional<VariableId> source =
        is_copy ? copied_by(draft, position) : flow.tensor_of(flow.call(position).args[0]);
    if (!source) continue;
    const std::optional<VariableId> result = flow.result_of(position);
    if (is_copy && (!result || flow.is_written(*result) || flow.escapes(*result) ||
                    flow.is_written_after(*source, position)))
      continue;
    draft.add(
        {{position}, std::make_unique<PassedOn>(*source, result, flow.variable(*source).dtype, is_copy)});
  }
}

}  // namespace opyard::detail::tracer::optimizer
