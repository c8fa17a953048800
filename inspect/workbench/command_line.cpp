#include "inspect/workbench/command_line.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <filesystem>

#include <opyard/detail/format.h>
#include <opyard/registry/lookup.h>
#include <opyard/value/containers.h>
#include <opyard/value/leaves.h>

#include "inspect/samples/evaluation.h"
#include "inspect/samples/sampler.h"
#include "inspect/workbench/argument_map.h"
#include "inspect/workbench/subject.h"
#include "support/descriptor.h"
#include "support/json_writer.h"

namespace opyard::workbench {
namespace {

constexpr std::int64_t max_elements_in_line = 72;

std::string shell_word(std::string_view word) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_-+=.,:/@%").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? std::string(R"('\'')") : std::string(1, letter);
  return quoted + "'";
}

std::string json_integers(IntList numbers) {
  return json_array(numbers, [](std::int64_t number) { return std::to_string(number); });
}

std::string json_element(const Tensor& dense, std::int64_t position) {
  std::string text = element_text(dense, position);
  if (dense.dtype() == ScalarType::Bool) return text == "0" ? "false" : "true";
  if (text == "-0") text = "-0.0";
  return is_complex(dense.dtype()) || text.find('n') != std::string::npos ? json_string(text) : text;
}

bool is_default(const Argument& argument, const Value& value) {
  return argument.default_value && samples::value_of_default(argument).to_string() == value.to_string();
}

}  // namespace

std::string call_text(Operator op, const Args& args) {
  std::string text;
  for (std::size_t i = 0; i < args.size(); ++i) {
    const Argument& argument = op.schema().arguments[i];
    if (is_default(argument, args[i])) continue;
    text += fmt::format("{}{}={}", text.empty() ? "" : ", ", argument.name, samples::describe(args[i]));
  }
  return fmt::format("{}({})", op.name(), text);
}

CommandWriter::CommandWriter(const CheckOptions& options) : plugins_(options.plugins) {
  for (const Plugin& plugin : options.loaded) {
    if (std::filesystem::path(plugin.path()).is_absolute()) plugins_.push_back(plugin.path());
  }
}

bool CommandWriter::can_load(const KernelInfo& kernel) const {
  return is_built_in(kernel) || std::ranges::any_of(plugins_, [&](const std::string& path) {
           return load_plugin(path).name() == kernel.plugin;
         });
}

std::string CommandWriter::json_arguments(Operator op, const Args& args) {
  JsonObject keywords;
  for (std::size_t i = 0; i < args.size(); ++i) {
    const Argument& argument = op.schema().arguments[i];
    if (!is_default(argument, args[i])) keywords.json(argument.name, json_of(args[i]));
  }
  if (!saved_.empty()) save_safetensors(saved_, file_);
  return keywords.str();
}

std::string CommandWriter::file_word(const Tensor& tensor) {
  if (file_.empty()) {
    std::string folder = std::filesystem::temp_directory_path() / "check_op-XXXXXX";
    check_system_call(::mkdtemp(folder.data()) != nullptr);
    file_ = folder + "/inputs.safetensors";
  }
  const auto same =
      std::ranges::find_if(saved_, [&](const auto& entry) { return entry.second.is_same(tensor); });
  return file_ + ":" +
         (same != saved_.end() ? same : saved_.emplace(std::to_string(saved_.size()), tensor).first)->first;
}

std::string CommandWriter::json_of_tensor(const Tensor& tensor) {
  JsonObject object;
  if (tensor.numel() > max_elements_in_line) {
    object.text("data", file_word(tensor));
  } else {
    const Tensor dense = dense_copy(tensor);
    std::string data;
    for (std::int64_t i = 0; i < dense.numel(); ++i) data += (i == 0 ? "" : ", ") + json_element(dense, i);
    object.text("dtype", to_string(tensor.dtype()))
        .json("shape", json_integers(tensor.sizes()))
        .json("data", "[" + data + "]");
  }
  if (!tensor.is_contiguous()) object.json("strides", json_integers(tensor.strides()));
  if (tensor.storage_offset() != 0) object.json("offset", std::to_string(tensor.storage_offset()));
  return object.str();
}

std::string CommandWriter::json_of(const ValueView& value) {
  const auto item = [&](const ValueView& one) { return json_of(one); };
  switch (value.tag()) {
    case Tag::None:
    case Tag::Object: return "null";
    case Tag::Bool: return value.to<bool>() ? "true" : "false";
    case Tag::Float: return json_real(value.to<double>());
    case Tag::Str: return json_string(value.to<std::string_view>());
    case Tag::ScalarType: return json_string(to_string(value.to<ScalarType>()));
    case Tag::Layout: return json_string(to_string(value.to<Layout>()));
    case Tag::MemoryFormat: return json_string(to_string(value.to<MemoryFormat>()));
    case Tag::Device: return json_string(value.to<Device>().to_string());
    case Tag::Complex: return json_string(value.to_string());
    case Tag::Tensor: return json_of_tensor(value.tensor());
    case Tag::IntList: return json_integers(value.to<IntList>());
    case Tag::FloatList: return json_array(value.to<Numbers>(), json_real);
    case Tag::BoolList:
      return json_array(value.to<std::vector<bool>>(), [](bool flag) { return flag ? "true" : "false"; });
    case Tag::TensorList:
      return json_array(value.to<TensorList>(), [&](const Tensor& one) { return json_of_tensor(one); });
    case Tag::List:
    case Tag::Tuple: return json_array(value.items(), item);
    default: return value.to_string();
  }
}

std::string CommandWriter::command(const Target& target, const std::vector<Args>& calls) {
  std::string line = "call_op";
  for (const std::string& plugin : plugins_) line += " --plugin " + shell_word(plugin);
  if (!target.kernel.empty()) line += " --kernel " + shell_word(target.kernel);
  if (!target.device.is_cpu()) line += " --device " + shell_word(target.device.to_string());
  if (target.checks_contracts) line += " --check";
  if (!target.gradient_of.empty()) line += " --grad " + shell_word(target.gradient_of);
  for (const Tensor& weight : target.gradient_weights)
    line += " --grad-output " + shell_word(json_of(weight));
  const bool is_alone = find_overloads(target.op.name()).size() == 1;
  const std::string name = is_alone ? std::string(target.op.name()) : exact_name(target.op);

  std::string batch;
  for (const Args& args : calls)
    batch +=
        " " + shell_word(JsonObject().text("op", name).json("kwargs", json_arguments(target.op, args)).str());
  if (calls.size() > 1) return fmt::format("printf '%s\\n'{} | {} --batch -", batch, line);

  line += " " + shell_word(name);
  for (std::size_t i = 0; i < calls[0].size(); ++i) {
    const Argument& argument = target.op.schema().arguments[i];
    if (!is_default(argument, calls[0][i]))
      line += " " + shell_word(argument.name + "=" + json_of(calls[0][i]));
  }
  return line;
}

}  // namespace opyard::workbench
