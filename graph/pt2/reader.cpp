#include "graph/pt2/reader.h"

#include <algorithm>
#include <unordered_set>

#include <opyard/detail/fail.h>
#include <opyard/detail/terminal_safe.h>

#include "graph/buffers.h"
#include "graph/memory_order.h"
#include "graph/memory_uses.h"
#include "graph/needed_operators.h"
#include "graph/pt2/conditions.h"
#include "graph/pt2/literals.h"
#include "graph/pt2/nodes.h"
#include "graph/pt2/weights.h"

namespace opyard::detail::tracer::pt2 {
namespace {

constexpr std::int64_t schema_major = 8;
constexpr std::int64_t newest_opset = 10;

/// A later minor version only adds to the format, and what opyard does not know of that is refused where it
/// is met.
void check_versions(JsonView root) {
  const JsonView version = root["schema_version"];
  if (const std::int64_t major = version["major"].integer(); major != schema_major) {
    fail<Error>("it has version {}.{} of PyTorch's export schema, and this opyard reads version {}. {}",
                major, version["minor"].integer(), schema_major,
                major > schema_major ? "Use a newer opyard." : "Export it again with PyTorch 2.11 or later.");
  }
  if (const auto opset = root["opset_version"].find("aten"); opset && opset->integer() > newest_opset) {
    fail<Error>(
        "it has version {} of the aten operators, and this opyard has version {}. Use a newer opyard.",
        opset->integer(), newest_opset);
  }
}

bool is_mutation(JsonView spec) { return spec.name().ends_with("_mutation"); }

std::set<std::string> operators_of(JsonView root) {
  check_versions(root);
  std::set<std::string> names;
  collect_operators(root["graph_module"]["graph"], names);
  for (const JsonView& spec : root["graph_module"]["signature"]["output_specs"].items()) {
    if (is_mutation(spec.only_member())) names.insert("aten::copy_");
  }
  return names;
}

void check_operators(const std::set<std::string>& names) {
  const auto is_pytorchs_own = [](const std::string& name) {
    const bool is_pytorchs = name.starts_with("aten::") || name.starts_with("higher_order::") ||
                             name.find("::") == std::string::npos;
    return is_pytorchs && !existing_operator(name);
  };
  try {
    require_operators(names);
  } catch (const LookupError& error) {
    if (std::ranges::none_of(names, is_pytorchs_own)) throw;
    fail<LookupError>(
        "{} Or call run_decompositions() before the save, which replaces most of PyTorch's own.",
        error.what());
  }
}

/// The first that is not the CPU, as for the inputs of a replay.
std::string home_of(const Scope& scope) {
  std::vector<JsonView> inputs = scope.graph()["inputs"].items();
  std::ranges::reverse(inputs);  // The caller's own come last.
  for (const JsonView& input : inputs) {
    const std::optional<JsonView> tensor = input.find("as_tensor");
    if (!tensor) continue;
    std::string name = read_device_name(scope.meta_of((*tensor)["name"].text())["device"]);
    if (name != "cpu") return name;
  }
  return "cpu";
}

/// Those of new memory stay if a call addresses it, so that a replay can give it the same order.
void drop_strides_of_results(Program& program, const std::vector<MemoryUse>& uses) {
  for_each_call(program.body, [&](const Call& call) {
    for (const Operand& result : call.results) {
      result.walk([&](const Operand& part) {
        if (part.kind != Operand::Kind::Variable) return;
        Geometry& geometry = program.variables[part.variable].geometry;
        const MemoryUse use = uses[part.variable];
        if (!use.is_addressed || use.is_view || !MemoryOrder(geometry).is_plain()) geometry.strides.clear();
      });
    }
  });
}

class ProgramReader {
 public:
  ProgramReader(Archive& archive, JsonView root)
      : module_(root["graph_module"]), weights_(archive, builder_), conditions_(root, signature_) {}

  Program read() {
    builder_.home = home_of(scope_);
    read_inputs();
    conditions_.read_guards();
    nodes_.read_nodes(scope_);
    read_outputs();

    Program& program = builder_.program;
    program.any_sizes = true;
    check_signature(program);
    const std::vector<MemoryUse> uses = memory_uses(program);
    drop_strides_of_results(program, uses);
    std::unordered_set<std::size_t> all_buffers;
    for (const Constant& constant : program.constants) {
      program.buffers[constant.buffer].is_state |= uses[constant.variable].is_written;
      all_buffers.insert(constant.buffer);
    }
    trim_buffers(program, all_buffers);
    return std::move(program);
  }

 private:
  /// After `run_decompositions`, a model's writes to what outlives it are outputs.
  struct Mutation {
    Operand target;
    Operand value;
    bool is_of_input;
  };

  void read_inputs() {
    const std::vector<Leaf> leaves = input_leaves(module_);
    std::size_t position = 0;
    for (const JsonView& item : module_["signature"]["input_specs"].items()) {
      const JsonView spec = item.only_member();
      const std::string_view kind = spec.name();
      if (kind == "token") {
        scope_.bind(spec["arg"], {});
      } else if (kind == "parameter" || kind == "buffer" || kind == "tensor_constant") {
        read_stored(spec[std::string(kind) + "_name"].text(), spec["arg"]["name"].text(),
                    kind == "parameter");
      } else if (kind == "custom_obj") {
        fail<Error>("'{}' is an object, which only a pickle describes, and opyard reads none",
                    spec["custom_obj_name"].text());
      } else {
        if (position == leaves.size()) fail<Error>("it has more inputs than the model has arguments");
        const Leaf& leaf = leaves[position];
        try {
          read_argument(spec, leaf, position++);
        } catch (const Error& error) {
          fail<Error>("input '{}': {}", leaf.name, error.what());
        }
      }
    }
  }

  void read_stored(std::string_view name, std::string_view placeholder, bool is_parameter) {
    try {
      const Operand constant = weights_.constant(name, scope_.describe(placeholder), is_parameter);
      scope_.bind(placeholder, constant);
      stored_.emplace(name, constant);
    } catch (const Error& error) {
      fail<Error>("'{}': {}", name, error.what());
    }
  }

  void read_argument(JsonView spec, const Leaf& leaf, std::size_t position) {
    if (spec.name() == "constant_input") {
      const Operand fixed = scope_.read(spec["value"]);
      if (fixed.kind != Operand::Kind::Literal) fail<Error>("its value is not a plain one");
      signature_.fixed_inputs.push_back({terminal_safe(leaf.name), position, fixed.literal});
      return;
    }
    const std::optional<std::string_view> placeholder = Scope::name_in(spec["arg"]);
    const std::string_view kind = spec["arg"].only_member().name();
    if (!placeholder || (kind != "as_tensor" && kind != "as_sym_int"))
      fail<Error>("it is neither a tensor nor an int");
    Variable variable{.dtype = ScalarType::Int64};
    if (kind == "as_tensor") {
      variable = scope_.describe(*placeholder);
      conditions_.add_tensor(leaf, position, *placeholder, scope_.meta_of(*placeholder));
    } else {
      conditions_.add_integer(leaf, position, *placeholder, scope_.graph()["sym_int_values"][*placeholder]);
    }
    variable.name = leaf.name;
    const Operand input = Operand::of(builder_.define(std::move(variable)));
    builder_.program.body.inputs.push_back(input.variable);
    scope_.bind(*placeholder, kind == "as_tensor" ? input
                                                  : builder_.compute("aten::item", {{"", input}},
                                                                     {.name = leaf.name, .tag = Tag::Int}));
  }

  Mutation read_mutation(JsonView spec) {
    const bool is_of_input = spec.name() == "user_input_mutation";
    const std::string_view name =
        spec[std::string(spec.name().substr(0, spec.name().rfind('_'))) + "_name"].text();
    if (!is_of_input && !stored_.contains(name)) fail<Error>("it updates '{}', which it does not have", name);
    Mutation mutation{is_of_input ? scope_.find(name) : stored_.at(name), scope_.read(spec["arg"]),
                      is_of_input};
    if (!builder_.is_tensor(mutation.target) || !builder_.is_tensor(mutation.value))
      fail<Error>("it updates '{}' with no tensor", name);
    return mutation;
  }

  /// An output or a new value that is one of the targets means what that held before any was written.
  void apply(std::vector<Mutation> mutations) {
    if (mutations.empty()) return;
    const std::vector<MemoryUse> uses = memory_uses(builder_.program);
    std::unordered_set<VariableId> written;
    for (const Mutation& mutation : mutations) written.insert(uses[mutation.target.variable].family);
    const auto keep = [&](Operand& tensor) {
      if (written.contains(uses[tensor.variable].family))
        tensor = builder_.compute("aten::clone", {{"", tensor}}, builder_.variable(tensor));
    };
    for (Operand& output : builder_.program.body.outputs) keep(output);
    for (Mutation& mutation : mutations) keep(mutation.value);
    for (const auto& [target, value, is_of_input] : mutations) {
      builder_.context.no_grad = !is_of_input;
      builder_.compute("aten::copy_", {{"", target}, {"", value}}, builder_.variable(target));
    }
  }

  /// A number becomes a tensor of no dimensions. None and text are left out.
  void add_output(Operand output, const std::string& name) {
    const Tag tag = tag_of(output, builder_.program.variables);
    if (tag == Tag::None || tag == Tag::Str) return;
    if (tag != Tag::Tensor) {
      const ScalarType dtype = tag == Tag::Int    ? ScalarType::Int64
                               : tag == Tag::Bool ? ScalarType::Bool
                                                  : ScalarType::Float64;
      output = builder_.compute("aten::scalar_tensor", {{"", output}, {"dtype", {.literal = dtype}}},
                                {.name = name, .dtype = dtype});
    }
    builder_.program.body.outputs.push_back(output);
    signature_.output_names.push_back(terminal_safe(name));
  }

  void read_outputs() {
    const std::vector<Leaf> leaves = output_leaves(module_);
    std::vector<Mutation> mutations;
    std::size_t position = 0;
    for (const JsonView& item : module_["signature"]["output_specs"].items()) {
      const JsonView spec = item.only_member();
      if (is_mutation(spec)) {
        mutations.push_back(read_mutation(spec));
      } else if (spec.name() == "gradient_to_parameter" || spec.name() == "gradient_to_user_input") {
        const JsonView of =
            spec[spec.name() == "gradient_to_parameter" ? "parameter_name" : "user_input_name"];
        add_output(scope_.read(spec["arg"]), fmt::format("gradient['{}']", of.text()));
      } else if (spec.name() == "user_output" || spec.name() == "loss_output") {
        if (position == leaves.size()) fail<Error>("it has more outputs than the model has results");
        add_output(scope_.read(spec["arg"]), leaves[position++].name);
      } else if (spec.name() != "token") {
        fail<Error>("opyard knows no output of the kind {}", spec.name());
      }
    }
    apply(std::move(mutations));
  }

  JsonView module_;
  Builder builder_;
  Signature& signature_ = builder_.program.exported.emplace();
  NodeReader nodes_{builder_};
  Scope scope_ = nodes_.open(module_["graph"]);
  Weights weights_;
  Conditions conditions_;
  std::unordered_map<std::string_view, Operand> stored_;  ///< By the model's own names.
};

}  // namespace

Program read(const Source& source) {
  Archive archive(source);
  const JsonDocument document = archive.program();
  check_operators(operators_of(document.root()));
  Program program = ProgramReader(archive, document.root()).read();
  program.mapped = archive.mapped();
  return program;
}

std::set<std::string> operators_in(const Source& source) {
  return operators_of(Archive(source).program().root());
}

}  // namespace opyard::detail::tracer::pt2
