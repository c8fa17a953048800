#include "graph/json_graph.h"

#include <algorithm>
#include <filesystem>
#include <unordered_map>

#include <opyard/detail/fail.h>
#include <opyard/detail/terminal_safe.h>
#include <opyard/registry/lookup.h>

#include "graph/needed_operators.h"
#include "graph/operand_reader.h"
#include "support/destination.h"

namespace opyard::detail::tracer {
namespace {

namespace fs = std::filesystem;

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
  const Operator op = find_operator(saved.name);
  if (!still_serves(op.schema(), saved)) {
    fail<LookupError>("it calls {}, whose schema is now {}. Load the plugin that it was traced with.",
                      saved.to_string(), op.schema().to_string());
  }
  SavedOperator found{op};
  for (const Argument& argument : op.schema().arguments) {
    const bool is_new = std::ranges::count(saved.arguments, argument.name, &Argument::name) == 0;
    found.added.push_back(is_new ? std::optional(literal_operand(*default_of(argument))) : std::nullopt);
  }
  return found;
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

void check_format(const JsonNode& root) {
  if (!root.has("format") || root["format"].kind() != JsonNode::Kind::Text ||
      root["format"].text() != format_name)
    fail<Error>(R"(it is no graph: it lacks "format": "{}")", format_name);
  if (const std::int64_t version = root["version"].integer(); version < 1 || version > format_version) {
    fail<Error>("it has version {} of the graph format, and this opyard reads versions 1 to {}{}", version,
                format_version, version > format_version ? ". Use a newer opyard." : "");
  }
}

std::size_t read_count(const JsonNode& node) {
  if (node.integer() < 0) node.refuse("must not be negative");
  return static_cast<std::size_t>(node.integer());
}

std::string read_name(const JsonNode& node) {
  parse_text(node, check_name);
  return node.text();
}

class Reader {
 public:
  /// The constants are in the file that the JSON at `path` names.
  explicit Reader(std::string path) : path_(std::move(path)) {}
  explicit Reader(SafetensorsFile::InMemory constants) : constants_(constants) {}

  Program read(const JsonNode& root) {
    require_operators(operators_in_json(root));
    program_.any_sizes = root.flag("any_sizes");
    for (const JsonNode& node : root["schemas"].items()) {
      const Schema schema = parse_text(node, parse_schema);
      if (!operators_.emplace(schema.name, find_saved(schema)).second) node.refuse("repeats an operator");
    }
    for (const JsonNode& node : root["inputs"].items()) {
      const ScalarType dtype = parse_text(node["dtype"], parse_scalar_type);
      Variable input{.dtype = dtype, .geometry = read_geometry(node, dtype)};
      if (node.has("symbolic_shape")) input.symbolic_shape = node["symbolic_shape"].text();
      program_.body.inputs.push_back(operands_.define(node["name"], std::move(input)));
    }
    if (const std::vector<JsonNode> buffers = root["buffers"].items(); !buffers.empty())
      read_buffers(buffers, constants_ ? "its constants" : data_path(root["data"], path_));
    for (const JsonNode& node : root["constants"].items()) read_constant(node);
    for (const JsonNode& node : root["calls"].items()) program_.body.calls.push_back(read_call(node));
    for (const JsonNode& node : root["outputs"].items())
      program_.body.outputs.push_back(Operand::of(operands_.find_tensor(node)));
    if (root["version"].integer() > 1) read_signature(root["signature"]);
    return std::move(program_);
  }

 private:
  void read_buffers(const std::vector<JsonNode>& nodes, const fs::path& path) {
    std::vector<std::pair<ScalarType, std::string>> expected;
    for (const JsonNode& node : nodes) {
      Buffer buffer{
          .name = read_name(node["name"]), .per_run = node.flag("per_run"), .is_state = node.flag("state")};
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
    program_.constants.push_back({operands_.define(node["name"], variable), found->second,
                                  node.flag("parameter"), node.flag("requires_grad")});
  }

  void read_signature(const JsonNode& node) {
    Signature& signature = program_.exported.emplace();
    for (const JsonNode& size : node["sizes"].items()) {
      signature.sizes.push_back(
          {read_count(size["input"]), read_count(size["dim"]),
           parse_text(size["size"], [](const std::string& text) { return parse_expression(text); })});
    }
    for (const JsonNode& range : node["ranges"].items()) {
      const auto bound = [&](const char* name) {
        return range.has(name) ? std::optional(range[name].integer()) : std::nullopt;
      };
      signature.ranges[range["symbol"].text()] = {bound("min"), bound("max")};
    }
    for (const JsonNode& guard : node["guards"].items()) {
      const InputFinder by_position = [&](std::span<const std::string_view> path) {
        if (path.size() != 1) guard.refuse("must name an input as L[position]");
        return read_count(JsonNode::parse(path[0]));
      };
      signature.guards.push_back(
          parse_text(guard, [&](const std::string& text) { return parse_expression(text, by_position); }));
    }
    for (const JsonNode& input : node["fixed_inputs"].items()) {
      signature.fixed_inputs.push_back({read_name(input["name"]), read_count(input["position"]),
                                        operands_.read(input["value"], false).literal});
    }
    for (const JsonNode& name : node["output_names"].items())
      signature.output_names.push_back(read_name(name));
    check_signature(program_);
  }

  Block read_block(const JsonNode& node) {
    const std::size_t outer = operands_.begin_block();
    Block block;
    for (const JsonNode& input : node["inputs"].items())
      block.inputs.push_back(operands_.define_result(input));
    for (const JsonNode& call : node["calls"].items()) block.calls.push_back(read_call(call));
    for (const JsonNode& output : node["outputs"].items())
      block.outputs.push_back(operands_.read(output, false));
    operands_.end_block(outer);
    return block;
  }

  Call read_call(const JsonNode& node) {
    Call call = node.has("function") ? read_function_call(node) : read_operator_call(node);
    call.no_grad = node.flag("no_grad");
    if (node.has("module")) call.module = read_name(node["module"]);
    return call;
  }

  Call read_function_call(const JsonNode& node) {
    const std::string& name = node["function"].text();
    Call call{.kind = Call::Kind::Arithmetic};
    if (const auto* const control = std::ranges::find(control_names, name);
        control != std::end(control_names)) {
      call.kind = static_cast<Call::Kind>(static_cast<int>(Call::Kind::Cond) + (control - control_names));
      call.carried = read_count(node["carried"]);
      call.sliced = read_count(node["sliced"]);
      for (const JsonNode& block : node["blocks"].items()) call.blocks.push_back(read_block(block));
    } else {
      call.function = find_arithmetic(name);
      if (call.function == nullptr) node["function"].refuse("is none that opyard has");
    }
    for (const JsonNode& argument : node["args"].items())
      call.args.push_back(operands_.read(argument, false));
    for (const JsonNode& result : node["results"].items())
      call.results.push_back(operands_.read(result, true));
    parse_text(node["function"], [&](const std::string&) { call.check_form(); });
    return call;
  }

  Call read_operator_call(const JsonNode& node) {
    const auto found = operators_.find(node["op"].text());
    if (found == operators_.end()) node["op"].refuse(R"(is not among the "schemas")");
    const auto& [op, added] = found->second;
    const Schema& schema = op.schema();
    Call call{.op = op};

    const JsonNode args = node["args"];
    for (std::size_t i = 0; i < added.size(); ++i) {
      const Argument& argument = schema.arguments[i];
      if (added[i] && !args.has(argument.name)) {
        call.args.push_back(*added[i]);
        continue;
      }
      const JsonNode value = args[argument.name];
      call.args.push_back(operands_.read(value, false));
      if (const std::string fault = type_fault(call.args.back(), argument, program_.variables);
          !fault.empty())
        value.refuse(fault);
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
    return call;
  }

  std::string path_;
  std::optional<SafetensorsFile::InMemory> constants_;
  Program program_;
  OperandReader operands_{program_.variables};
  std::unordered_map<std::string, SavedOperator> operators_;
  std::unordered_map<std::string, std::size_t> buffers_;
};

}  // namespace

std::set<std::string> operators_in_json(const JsonNode& root) {
  check_format(root);
  std::set<std::string> names;
  for (const JsonNode& node : root["schemas"].items()) names.insert(parse_text(node, parse_schema).name);
  return names;
}

Program read_json_graph(const JsonNode& root, const std::string& path) { return Reader(path).read(root); }

Program read_json_graph(const JsonNode& root, SafetensorsFile::InMemory constants) {
  return Reader(constants).read(root);
}

}  // namespace opyard::detail::tracer
