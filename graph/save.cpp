// Writes the format of docs/tracing.md, with one line for each constant and each call.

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

class Writer {
 public:
  explicit Writer(const Program& program) : program_(program) {}

  std::string document(std::string_view data_file, const std::vector<std::string>& buffers) const {
    std::map<std::string_view, Operator> used;
    for (const Call& call : program_.calls) used.emplace(call.op.name(), call.op);
    const auto schema = [](const auto& entry) { return json_string(entry.second.schema().to_string()); };
    const auto input = [&](VariableId id) { return with_geometry(typed(id), id); };
    const auto constant = [&](const Constant& item) {
      JsonObject object;
      object.json("name", name(item.variable)).text("buffer", program_.buffers[item.buffer].name);
      object.json("shape", opyard::to_string(program_.variables[item.variable].geometry.sizes));
      return with_geometry(object, item.variable);
    };

    std::string text = fmt::format(R"({{"format": "{}", "version": {})", format_name, format_version);
    const auto add = [&](std::string_view member, const std::string& json) {
      text += fmt::format(",\n  \"{}\": {}", member, json);
    };
    if (program_.any_sizes) add("any_sizes", "true");
    if (!data_file.empty()) add("data", json_string(data_file));
    add("schemas", on_lines(used, schema));
    add("inputs", on_lines(program_.inputs, input));
    add("buffers", on_lines(buffers, std::identity()));
    add("constants", on_lines(program_.constants, constant));
    add("calls", on_lines(program_.calls, [&](const Call& call) { return call_json(call); }));
    add("outputs", json_array(program_.outputs, [&](VariableId id) { return name(id); }));
    return text + "\n}\n";
  }

 private:
  std::string name(VariableId id) const { return json_string(program_.variables[id].name); }

  JsonObject typed(VariableId id) const {
    const Variable& variable = program_.variables[id];
    JsonObject object;
    object.json("name", name(id));
    if (variable.object_class) return object.text("class", *variable.object_class);
    object.text("dtype", opyard::to_string(variable.dtype));
    object.json("shape", opyard::to_string(variable.geometry.sizes));
    if (variable.same_as) object.json("same_as", name(*variable.same_as));
    return object;
  }

  std::string with_geometry(JsonObject object, VariableId id) const {
    const Geometry& geometry = program_.variables[id].geometry;
    object.json("strides", opyard::to_string(geometry.strides));
    return object.json("offset", std::to_string(geometry.offset)).str();
  }

  std::string operand_json(const Operand& operand, bool is_result, int depth = 0) const {
    switch (operand.kind) {
      case Operand::Kind::Literal: return literal_json(operand.literal);
      case Operand::Kind::ReplayDevice: return tagged("device", "null");
      case Operand::Kind::Variable:
        return is_result ? typed(operand.variable).str() : tagged("ref", name(operand.variable));
      case Operand::Kind::Container: break;
    }
    if (depth == max_container_depth) fail<Error>("is nested deeper than the limit of {}", depth);
    const auto item_json = [&](const Operand& item) { return operand_json(item, is_result, depth + 1); };
    return tagged(std::ranges::find(container_names, operand.container, &ContainerName::tag)->name,
                  json_array(operand.items, item_json));
  }

  std::string call_json(const Call& call) const {
    const std::vector<Argument>& declared = call.op.schema().arguments;
    const auto part = [&](const Operand& operand, bool is_result, std::string_view what) {
      try {
        return operand_json(operand, is_result);
      } catch (const Error& error) {
        fail<Error>("{} of {} {}", what, call.op.name(), error.what());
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
    object.text("op", call.op.name()).json("args", args.str());
    object.json("results",
                json_array(call.results, [&](const Operand& item) { return part(item, true, "a result"); }));
    if (call.no_grad) object.flag("no_grad", true);
    return object.str();
  }

  const Program& program_;
};

struct SavedBuffers {
  SafetensorsContent data;
  std::vector<std::string> entries;  ///< The JSON of each.
};

SavedBuffers saved_buffers(const Program& program) {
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
