// Reads the format of docs/tracing.md. What it returns is safe to replay, whatever the files held.

#include <algorithm>
#include <filesystem>
#include <unordered_map>

#include <opyard/detail/fail.h>
#include <opyard/detail/terminal_safe.h>
#include <opyard/registry/lookup.h>
#include <opyard/tensor/memory.h>

#include "graph/buffers.h"
#include "graph/operand_reader.h"
#include "support/destination.h"
#include "support/safetensors.h"

namespace opyard::detail::tracer {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_message_bytes = 1000;

/// Whether calls that were recorded for `then` mean the same to `now`. Arguments are matched by name.
bool still_serves(const Schema& now, const Schema& then) {
  const auto kept = [&](const Argument& old) {
    const auto found = std::ranges::find(now.arguments, old.name, &Argument::name);
    return found != now.arguments.end() && found->type == old.type;
  };
  const auto has_value = [&](const Argument& argument) {
    return std::ranges::count(then.arguments, argument.name, &Argument::name) > 0 || default_of(argument);
  };
  return std::ranges::all_of(then.arguments, kept) && std::ranges::all_of(now.arguments, has_value) &&
         std::ranges::equal(now.returns, then.returns, {}, &Argument::type, &Argument::type) &&
         now.variadic_arguments == then.variadic_arguments && now.variadic_returns == then.variadic_returns;
}

struct SavedOperator {
  Operator op;
  std::vector<std::optional<Operand>> added;  ///< By argument, the defaults of those that the file lacks.
};

SavedOperator find_saved(const Schema& saved) {
  const std::vector<Operator> overloads = find_overloads(saved.name);
  const auto op = std::ranges::find(overloads, saved.name, &Operator::name);
  if (op == overloads.end())
    fail<LookupError>("it calls {}, and there is no such operator. Load its plugin first.", saved.name);
  if (accesses_files(*op)) fail<Error>("it calls {}, and a graph may not open files", saved.name);
  if (!still_serves(op->schema(), saved)) {
    fail<LookupError>("it calls {}, whose schema is now {}. Load the plugin that it was traced with.",
                      saved.to_string(), op->schema().to_string());
  }
  SavedOperator found{*op};
  for (const Argument& argument : op->schema().arguments) {
    const bool is_new = std::ranges::count(saved.arguments, argument.name, &Argument::name) == 0;
    found.added.push_back(is_new ? std::optional(literal_operand(*default_of(argument))) : std::nullopt);
  }
  return found;
}

/// Checks that it stays within `data`, or without any that it is a possible one.
Geometry read_geometry(const JsonNode& node, ScalarType dtype, const Tensor& data = {}) {
  Geometry geometry{node["shape"].shape(), node["strides"].integers(), node["offset"].integer()};
  try {
    make_strided_tensor(geometry.sizes, geometry.strides, dtype, DeviceType::Meta);
    if (data.defined()) constant_in(data, geometry);
  } catch (const ArgumentError& error) {
    node.refuse(fmt::format("is wrong: {}", error.what()));
  }
  return geometry;
}

fs::path data_path(const JsonNode& name, const std::string& path) {
  const std::string& text = name.text();
  if (text.empty() || text.find('/') != std::string::npos || terminal_safe(text) != text)
    name.refuse("must be the name of a file, with no folder");
  // A save puts them beside the file itself. In a cache of links, they are beside one of the links.
  std::vector<fs::path> places = path == "-" ? std::vector{fs::absolute(path)} : follow_links(path);
  for (; !places.empty(); places.pop_back()) {
    fs::path beside = places.back().parent_path() / text;
    std::error_code ignored;
    const fs::file_status status = fs::status(beside, ignored);
    if (fs::is_regular_file(status)) return beside;
    if (fs::exists(status)) fail<Error>("its constants are in {}, which is not a regular file", text);
  }
  fail<Error>("its constants are in {}, which is not beside it", text);
}

class Reader {
 public:
  /// The constants are in the file that the JSON at `path` names.
  explicit Reader(std::string path) : path_(std::move(path)) {}
  explicit Reader(SafetensorsFile::InMemory constants) : constants_(constants) {}

  Program read(const JsonNode& root) {
    if (!root.has("format") || root["format"].kind() != JsonNode::Kind::Text ||
        root["format"].text() != format_name)
      fail<Error>(R"(it is no graph: it lacks "format": "{}")", format_name);
    if (const std::int64_t version = root["version"].integer(); version != format_version) {
      fail<Error>("it has version {} of the graph format, and this opyard reads version {}{}", version,
                  format_version, version > format_version ? ". Use a newer opyard." : "");
    }
    program_.any_sizes = root.flag("any_sizes");
    for (const JsonNode& node : root["schemas"].items()) {
      const Schema schema = parse_text(node, parse_schema);
      if (!operators_.emplace(schema.name, find_saved(schema)).second) node.refuse("repeats an operator");
    }
    for (const JsonNode& node : root["inputs"].items()) {
      const ScalarType dtype = parse_text(node["dtype"], parse_scalar_type);
      program_.inputs.push_back(
          operands_.define(node["name"], {.dtype = dtype, .geometry = read_geometry(node, dtype)}));
    }
    if (const std::vector<JsonNode> buffers = root["buffers"].items(); !buffers.empty())
      read_buffers(buffers, constants_ ? "its constants" : data_path(root["data"], path_));
    for (const JsonNode& node : root["constants"].items()) read_constant(node);
    for (const JsonNode& node : root["calls"].items()) read_call(node);
    for (const JsonNode& node : root["outputs"].items())
      program_.outputs.push_back(operands_.find_tensor(node));
    return std::move(program_);
  }

 private:
  void read_buffers(const std::vector<JsonNode>& nodes, const fs::path& path) {
    std::vector<std::pair<ScalarType, std::string>> expected;
    for (const JsonNode& node : nodes) {
      parse_text(node["name"], check_name);
      Buffer buffer{.name = node["name"].text(), .per_run = node.flag("per_run")};
      if (node.has("device")) buffer.device = read_device(node["device"]);
      if (!buffers_.emplace(buffer.name, buffers_.size()).second) node.refuse("repeats a name");
      program_.buffers.push_back(std::move(buffer));
      expected.emplace_back(parse_text(node["dtype"], parse_scalar_type), node["checksum"].text());
    }
    try {
      SafetensorsFile file = constants_ ? SafetensorsFile(*constants_) : SafetensorsFile(path);
      for (std::size_t i = 0; i < nodes.size(); ++i)
        program_.buffers[i].data = file.read(program_.buffers[i].name, expected[i].first, expected[i].second);
    } catch (const Error& error) {
      fail<Error>("{}: {}", path.filename().string(), error.what());
    }
  }

  void read_constant(const JsonNode& node) {
    const auto found = buffers_.find(node["buffer"].text());
    if (found == buffers_.end()) node["buffer"].refuse(R"(is not among the "buffers")");
    const Tensor& data = program_.buffers[found->second].data;
    const Variable variable{.dtype = data.dtype(), .geometry = read_geometry(node, data.dtype(), data)};
    program_.constants.push_back({operands_.define(node["name"], variable), found->second});
  }

  void read_call(const JsonNode& node) {
    const auto found = operators_.find(node["op"].text());
    if (found == operators_.end()) node["op"].refuse(R"(is not among the "schemas")");
    const auto& [op, added] = found->second;
    const Schema& schema = op.schema();
    Call call{.op = op, .no_grad = node.flag("no_grad")};

    const JsonNode args = node["args"];
    for (std::size_t i = 0; i < added.size(); ++i) {
      const Argument& argument = schema.arguments[i];
      if (added[i] && !args.has(argument.name)) {
        call.args.push_back(*added[i]);
        continue;
      }
      const JsonNode value = args[argument.name];
      operands_.check(value, call.args.emplace_back(operands_.read(value, false)), argument);
    }
    for (const std::string& name : args.names()) {
      if (name == "..." && schema.variadic_arguments) {
        for (const JsonNode& extra : args[name].items()) call.args.push_back(operands_.read(extra, false));
      } else if (std::ranges::count(schema.arguments, name, &Argument::name) == 0) {
        args[name].refuse(fmt::format("is no argument of {}", op.name()));
      }
    }

    for (const JsonNode& result : node["results"].items())
      call.results.push_back(operands_.read(result, true));
    if (const std::size_t count = schema.variadic_returns ? 1 : schema.returns.size();
        call.results.size() != count)
      node["results"].refuse(fmt::format("must have a length of {}, for {}", count, op.name()));
    program_.calls.push_back(std::move(call));
  }

  std::string path_;
  std::optional<SafetensorsFile::InMemory> constants_;
  Program program_;
  OperandReader operands_{program_.variables};
  std::unordered_map<std::string, SavedOperator> operators_;
  std::unordered_map<std::string, std::size_t> buffers_;
};

/// One short line, whatever the message quotes from the file.
std::string complaint(const std::string& path, std::string_view message) {
  const std::string_view line = message.substr(0, message.find('\n'));
  return fmt::format("{}: {}{}", input_name(path), terminal_safe(line.substr(0, max_message_bytes)),
                     line.size() > max_message_bytes ? "..." : "");
}

}  // namespace

Program from_bytes(std::string_view bytes) {
  const std::string name = "the bytes of a graph";
  try {
    const std::size_t end = bytes.find('\0');
    if (end == std::string_view::npos) fail<Error>("they are cut short, or are no graph");
    return Reader(SafetensorsFile::InMemory{bytes.substr(end + 1)})
        .read(JsonNode::parse(bytes.substr(0, end)));
  } catch (const LookupError& error) {
    throw LookupError(complaint(name, error.what()));
  } catch (const Error& error) {
    throw Error(complaint(name, error.what()));
  }
}

Program load(const std::string& path) {
  while (true) {
    // While it is open, the save that replaces it leaves its constants. The one after that does not.
    InputFile file(path);
    const std::string text = file.read_all();
    try {
      return Reader(path).read(JsonNode::parse(text));
    } catch (const LookupError& error) {
      throw LookupError(complaint(path, error.what()));
    } catch (const Error& error) {
      if (!file.was_replaced()) throw Error(complaint(path, error.what()));
    } catch (const std::system_error& error) {
      throw Error(complaint(path, error.code().message()));
    }
  }
}

}  // namespace opyard::detail::tracer
