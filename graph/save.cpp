// Writes the format of docs/graph_format.md, with one line for each constant and each call.

#include <algorithm>
#include <functional>
#include <map>

#include <opyard/detail/elements.h>
#include <opyard/detail/fail.h>
#include <opyard/detail/terminal_safe.h>
#include <opyard/tensor/memory.h>

#include "graph/graph_files.h"
#include "graph/program.h"
#include "support/atomic_file.h"
#include "support/destination.h"
#include "support/json_node.h"
#include "support/json_writer.h"
#include "support/safetensors.h"

namespace opyard::detail::tracer {
namespace {

/// Each level takes two of the JSON reader's 128.
constexpr int max_container_depth = 32;

std::string tagged(std::string_view tag, std::string_view json) { return JsonObject().json(tag, json).str(); }

template <class Items, class ToJson>
std::string on_lines(const Items& items, const ToJson& to_json) {
  std::string text = "[";
  for (const auto& item : items) text.append(text.size() > 1 ? ",\n    " : "\n    ").append(to_json(item));
  return text + (items.empty() ? "]" : "\n  ]");
}

std::string string_json(std::string_view text) {
  std::string quoted = json_string(text);
  if (terminal_safe(text) == text || JsonNode::parse(quoted).text() == text) return quoted;
  return tagged("bytes", json_array(text, [](unsigned char byte) { return std::to_string(byte); }));
}

std::string literal_json(const Value& value) {
  const auto flag = [](bool set) { return set ? "true" : "false"; };
  switch (value.tag()) {
    case Tag::None: return "null";
    case Tag::Bool: return flag(value.to<bool>());
    case Tag::Int: return value.to_string();
    case Tag::Float: return tagged("float", json_real(value.to<double>()));
    case Tag::UInt: return tagged("uint64", json_string(value.to_string()));
    case Tag::Complex: {
      const Complex<double> number = value.to<Scalar>().to_complex();
      return tagged("complex", fmt::format("[{}, {}]", json_real(number.real()), json_real(number.imag())));
    }
    case Tag::ScalarType: return tagged("dtype", json_string(value.to_string()));
    case Tag::Layout: return tagged("layout", json_string(value.to_string()));
    case Tag::MemoryFormat: return tagged("memory_format", json_string(value.to_string()));
    case Tag::Device: return tagged("device", json_string(value.to_string()));
    case Tag::Str: return string_json(value.to<std::string_view>());
    case Tag::BoolList: return tagged("bools", json_array(unbox_array<bool>(value), flag));
    case Tag::IntList: return opyard::to_string(value.to<IntList>());
    case Tag::FloatList: return tagged("floats", json_array(unbox_array<double>(value), json_real));
    default: fail<Error>("is a {}, which no file can hold", class_name(object_in(value)));
  }
}

std::string signature_json(const Signature& signature) {
  const auto size = [](const SymbolicSize& item) {
    JsonObject object;
    object.json("input", std::to_string(item.input)).json("dim", std::to_string(item.dim));
    return object.text("size", format_expression(item.size)).str();
  };
  const auto range = [](const auto& item) {
    JsonObject object;
    object.text("symbol", item.first);
    if (item.second.least) object.json("min", std::to_string(*item.second.least));
    if (item.second.most) object.json("max", std::to_string(*item.second.most));
    return object.str();
  };
  const auto guard = [](const Expression& item) { return json_string(format_expression(item)); };
  const auto fixed = [](const FixedInput& item) {
    JsonObject object;
    object.text("name", item.name).json("position", std::to_string(item.position));
    return object.json("value", literal_json(item.value)).str();
  };
  JsonObject object;
  object.json("sizes", on_lines(signature.sizes, size)).json("ranges", on_lines(signature.ranges, range));
  object.json("guards", on_lines(signature.guards, guard));
  object.json("fixed_inputs", on_lines(signature.fixed_inputs, fixed));
  return object.json("output_names", json_array(signature.output_names, json_string)).str();
}

class Writer {
 public:
  explicit Writer(const Program& program) : program_(program) {}

  std::string document(std::string_view data_file, const std::vector<std::string>& buffers) const {
    std::map<std::string_view, Operator> used;
    for_each_call(program_.body, [&](const Call& call) {
      if (call.op) used.emplace(call.name(), *call.op);
    });
    const auto schema = [](const auto& entry) { return json_string(entry.second.schema().to_string()); };
    const auto input = [&](VariableId id) { return with_geometry(typed(id), id); };
    const auto constant = [&](const Constant& item) {
      JsonObject object;
      object.json("name", name(item.variable)).text("buffer", program_.buffers[item.buffer].name);
      object.json("shape", opyard::to_string(program_.variables[item.variable].geometry.sizes));
      if (item.is_parameter) object.flag("parameter", true);
      if (item.requires_grad) object.flag("requires_grad", true);
      return with_geometry(object, item.variable);
    };

    std::string text = fmt::format(R"({{"format": "{}", "version": {})", format_name,
                                   program_.exported ? format_version : 1);
    const auto add = [&](std::string_view member, const std::string& json) {
      text += fmt::format(",\n  \"{}\": {}", member, json);
    };
    if (program_.any_sizes) add("any_sizes", "true");
    if (!data_file.empty()) add("data", json_string(data_file));
    add("schemas", on_lines(used, schema));
    add("inputs", on_lines(program_.body.inputs, input));
    if (program_.exported) add("signature", signature_json(*program_.exported));
    add("buffers", on_lines(buffers, std::identity()));
    add("constants", on_lines(program_.constants, constant));
    add("calls", on_lines(program_.body.calls, [&](const Call& call) { return call_json(call); }));
    add("outputs", json_array(program_.body.outputs, [&](const Operand& x) { return name(x.variable); }));
    return text + "\n}\n";
  }

 private:
  std::string name(VariableId id) const { return json_string(program_.variables[id].name); }

  JsonObject typed(VariableId id) const {
    const Variable& variable = program_.variables[id];
    JsonObject object;
    object.json("name", name(id));
    if (variable.tag == Tag::Object) return object.text("class", variable.object_class);
    if (variable.tag != Tag::Tensor) return object.text("type", variable.type());
    object.text("dtype", opyard::to_string(variable.dtype));
    object.json("shape", opyard::to_string(variable.geometry.sizes));
    object.text_if_any("symbolic_shape", variable.symbolic_shape);
    if (variable.same_as) object.json("same_as", name(*variable.same_as));
    return object;
  }

  std::string with_geometry(JsonObject object, VariableId id) const {
    const Geometry& geometry = program_.variables[id].geometry;
    object.json("strides", opyard::to_string(geometry.strides));
    return object.json("offset", std::to_string(geometry.offset)).str();
  }

  std::string result_json(VariableId id) const {
    const bool has_strides = program_.exported && !program_.variables[id].geometry.strides.empty();
    return has_strides ? with_geometry(typed(id), id) : typed(id).str();
  }

  std::string operand_json(const Operand& operand, bool is_result, int depth = 0) const {
    switch (operand.kind) {
      case Operand::Kind::Literal: return literal_json(operand.literal);
      case Operand::Kind::ReplayDevice: return tagged("device", "null");
      case Operand::Kind::Variable:
        return is_result ? result_json(operand.variable) : tagged("ref", name(operand.variable));
      case Operand::Kind::NumberAsTensor: {
        JsonObject number;
        number.json("value", operand_json(operand.items[0], false))
            .text("dtype", operand.literal.to_string());
        return tagged("as_tensor", number.str());
      }
      case Operand::Kind::Container: break;
    }
    if (depth == max_container_depth) fail<Error>("is nested deeper than the limit of {}", depth);
    const auto item_json = [&](const Operand& item) { return operand_json(item, is_result, depth + 1); };
    return tagged(std::ranges::find(container_names, operand.container, &TagName::tag)->name,
                  json_array(operand.items, item_json));
  }

  std::string operands_json(const std::vector<Operand>& operands, bool are_results) const {
    return json_array(operands, [&](const Operand& operand) { return operand_json(operand, are_results); });
  }

  std::string block_json(const Block& block) const {
    JsonObject object;
    object.json("inputs", json_array(block.inputs, [&](VariableId id) { return typed(id).str(); }));
    object.json("calls", on_lines(block.calls, [&](const Call& call) { return call_json(call); }));
    return object.json("outputs", operands_json(block.outputs, false)).str();
  }

  std::string call_json(const Call& call) const {
    JsonObject object = call.op ? operator_call(call, *call.op) : function_call(call);
    if (call.no_grad) object.flag("no_grad", true);
    return object.text_if_any("module", call.module).str();
  }

  JsonObject function_call(const Call& call) const {
    JsonObject object;
    object.text("function", call.name());
    object.json("args", operands_json(call.args, false)).json("results", operands_json(call.results, true));
    if (call.blocks.empty()) return object;
    object.json("carried", std::to_string(call.carried)).json("sliced", std::to_string(call.sliced));
    return object.json("blocks",
                       json_array(call.blocks, [&](const Block& block) { return block_json(block); }));
  }

  JsonObject operator_call(const Call& call, Operator op) const {
    const std::vector<Argument>& declared = op.schema().arguments;
    const auto part = [&](const Operand& operand, bool is_result, std::string_view what) {
      try {
        return operand_json(operand, is_result);
      } catch (const Error& error) {
        fail<Error>("{} of {} {}", what, op.name(), error.what());
      }
    };
    JsonObject args;
    for (std::size_t i = 0; i < declared.size(); ++i)
      args.json(declared[i].name, part(call.args[i], false, fmt::format("argument '{}'", declared[i].name)));
    if (call.args.size() > declared.size()) {
      args.json("...", json_array(std::span(call.args).subspan(declared.size()),
                                  [&](const Operand& extra) { return part(extra, false, "an argument"); }));
    }
    JsonObject object;
    object.text("op", op.name()).json("args", args.str());
    object.json("results",
                json_array(call.results, [&](const Operand& item) { return part(item, true, "a result"); }));
    return object;
  }

  const Program& program_;
};

struct SavedBuffers {
  SafetensorsContent data;
  std::vector<std::string> entries;  ///< The JSON of each.
};

SavedBuffers saved_buffers(const Program& program) {
  program.check_mapping();
  std::vector<SafetensorsContent::Entry> tensors;
  std::vector<std::string> entries;
  for (const Buffer& buffer : program.buffers) {
    const Device device = buffer.data.device();
    if (device.type() == DeviceType::Meta)
      fail<Error>("constant '{}' is on meta, and has no data", buffer.name);
    const Tensor data = device.is_cpu() ? buffer.data : copy_to(buffer.data, Device());
    if (data.version() != 0) fail<Error>("constant '{}' was overwritten by a replay", buffer.name);
    tensors.emplace_back(buffer.name, data);
    JsonObject entry;
    entry.text("name", buffer.name).text("dtype", opyard::to_string(data.dtype()));
    entry.text("checksum", checksum(bytes_of(data)));
    if (buffer.device) entry.text("device", buffer.device->to_string());
    if (buffer.per_run) entry.flag("per_run", true);
    if (buffer.is_state) entry.flag("state", true);
    entries.push_back(entry.str());
  }
  return {SafetensorsContent(std::move(tensors)), std::move(entries)};
}

void save_pair(const Program& program, const std::string& path) {
  check_extension(path, ".json");
  const Destination destination(path);
  if (destination.is_stream && !program.buffers.empty())
    fail<Error>(
        "it is not a regular file, so the constants cannot go beside it. Save to a file in a folder.");

  const auto [data, entries] = saved_buffers(program);
  const std::string data_file = entries.empty() ? "" : data_file_name(destination.path, data.digest());
  const std::string text = Writer(program).document(data_file, entries);
  if (text.size() > max_input_bytes)
    fail<Error>("the JSON is over the limit of {} MiB", max_input_bytes >> 20U);
  destination.is_stream ? write_atomically(path, text)
                        : replace_graph(destination.path, text, data_file, data.parts());
}

}  // namespace

std::string to_bytes(const Program& program) {
  try {
    const auto [data, entries] = saved_buffers(program);
    std::string bytes = Writer(program).document("", entries) + '\0';
    const std::vector<std::string_view> parts = data.parts();
    std::size_t size = bytes.size();
    for (const std::string_view part : parts) size += part.size();
    bytes.reserve(size);
    for (const std::string_view part : parts) bytes += part;
    return bytes;
  } catch (const Error& error) {
    fail<Error>("cannot save the graph: {}", terminal_safe(error.what()));
  }
}

void save(const Program& program, const std::string& path) {
  try {
    save_pair(program, path);
  } catch (const Error& error) {
    fail<Error>("cannot save the graph to {}: {}", terminal_safe(path), terminal_safe(error.what()));
  } catch (const std::system_error& error) {
    fail<Error>("cannot save the graph to {}: {}", terminal_safe(path), error.code().message());
  }
}

}  // namespace opyard::detail::tracer
