#include "tools/codegen/api_writer.h"

#include <algorithm>
#include <set>

#include <fmt/ranges.h>

namespace opyard::codegen {
namespace {

std::string parameter_list(const std::vector<CppParameter>& parameters, bool with_defaults) {
  std::vector<std::string> items;
  for (const auto& [type, name, value] : parameters) {
    items.push_back(fmt::format("{} {}", type, name));
    if (with_defaults && !value.empty()) items.back() += " = " + value;
  }
  return fmt::format("({})", fmt::join(items, ", "));
}

std::string comment(const Declaration& op) {
  // A backslash at the end would join the next line to the comment.
  return op.doc.empty() ? "" : fmt::format("/// {}{}\n", op.doc, op.doc.ends_with('\\') ? "." : "");
}

/// The overload for the `braced_call` of a function or a method that has these parameters, if it has one.
std::string braced_overload(const CppFunction& function, std::vector<CppParameter> parameters,
                            bool is_method) {
  if (function.braced_call == 0 || function.braced_call < required(function.parameters)) return "";
  parameters.resize(function.braced_call - (is_method ? 1 : 0));
  std::vector<std::string> arguments;
  arguments.reserve(parameters.size());
  for (const CppParameter& p : parameters) arguments.push_back(p.name);
  arguments.back() = fmt::format("{}({})", parameters.back().type, arguments.back());
  parameters.back().type = "std::initializer_list<std::int64_t>";
  return fmt::format("{5}{0} {1}{2}{3} {{ return {1}({4}); }}\n", function.result, function.name,
                     parameter_list(parameters, false), is_method ? " const" : "", fmt::join(arguments, ", "),
                     is_method ? "" : "inline ");
}

std::string function_declaration(const CppFunction& function) {
  return fmt::format("{}OPYARD_API {} {}{};\n{}", comment(*function.op), function.result, function.name,
                     parameter_list(function.parameters, true),
                     braced_overload(function, function.parameters, false));
}

// The names that it makes up end in an underscore, to keep clear of the arguments'.
std::string function_definition(const Catalog& catalog, const CppFunction& function, bool static_dispatch) {
  const Declaration& op = *function.op;
  const std::string name = fmt::format("{}::{}", catalog.name_space, op.schema.name);
  const std::string arguments = fmt::format("{}", fmt::join(function.arguments, ", "));
  std::string text;
  std::string shortcut;
  if (static_dispatch && static_kernel(op) != nullptr) {
    text = fmt::format("\nnamespace kernels {{ {}; }}", direct_call_head(op));
    shortcut = fmt::format(
        "  if (::opyard::detail::may_call_directly({0})) {{\n"
        "    const ::opyard::detail::RunningOperator running_(\"{1}\");\n    return kernels::{2}({0});\n  "
        "}}\n",
        arguments, name, op.identifier("direct_call"));
  }
  return text + fmt::format(
                    "\n{0} {1}{2} {{\n{3}  static constinit ::opyard::detail::FoundSlot slot_;\n"
                    "  return ::opyard::detail::TypedCall<{4}>::call({6}{7}slot_, \"{5}\");\n}}\n",
                    function.result, function.name, parameter_list(function.parameters, false), shortcut,
                    function.signature, name, arguments, arguments.empty() ? "" : ", ");
}

std::vector<CppParameter> method_parameters(const CppFunction& function) {
  std::vector<CppParameter> parameters = function.parameters;
  const auto is_self = [](const CppParameter& p) { return p.name == "self" && p.type == "const Tensor&"; };
  if (std::erase_if(parameters, is_self) == 0)
    function.op->place.fail("a method needs the argument 'Tensor self'");
  return parameters;
}

std::string method_definition(const CppFunction& function) {
  std::vector<std::string> arguments;
  arguments.reserve(function.parameters.size());
  for (const CppParameter& p : function.parameters) arguments.push_back(p.name == "self" ? "*this" : p.name);
  return fmt::format("{0} Tensor::{1}{2} const {{ return opyard::{1}({3}); }}\n", function.result,
                     function.name, parameter_list(method_parameters(function), false),
                     fmt::join(arguments, ", "));
}

std::string source(const Catalog& catalog, const std::vector<CppFunction>& functions, bool static_dispatch) {
  const bool is_selective =
      std::ranges::any_of(functions, [](const CppFunction& function) { return !function.op->selected; });
  std::string declarations;
  std::string calls;
  std::string definitions;
  for (const CppFunction& function : functions) {
    const Declaration& op = *function.op;
    if (op.method && !catalog.is_built_in())
      op.place.fail("only a built-in operator can be a method of Tensor");
    if (!catalog.is_built_in()) definitions += function_definition(catalog, function, static_dispatch);
    if (op.method) definitions += method_definition(function);
    if (!op.selected) continue;
    declarations += registration_head(op) + ";\n";
    calls += fmt::format("  {}(m);\n", op.identifier("registration"));
    if (decomposition_of(op) == nullptr || (is_selective && catalog.is_built_in())) continue;
    declarations += registration_head(op, "decomposition") + ";\n";
    calls += fmt::format("  {}(m);\n", op.identifier("decomposition"));
  }
  return fmt::format(
      "{}\n{}/functions.h>\n#include <opyard/ops/generated_calls.h>\n\nnamespace {} {{\nnamespace kernels "
      "{{\n\n"
      "{}\nOPYARD_LIBRARY({}, m) {{\n{}}}\n\n}}\n{}\n}}\n",
      notice,
      catalog.is_built_in() ? "#undef OPYARD_NO_METHODS\n#include <opyard/aten"
                            : "#include <" + catalog.name_space,
      catalog.cpp_namespace(), declarations, catalog.name_space, calls, definitions);
}

/// The functions of one family of the built-in operators, so that a change compiles no other's again.
std::string family_source(const Catalog& catalog, const Topic& topic,
                          const std::vector<CppFunction>& functions, bool static_dispatch) {
  std::set<std::string> includes;
  std::string definitions;
  for (const CppFunction& function : functions) {
    if (std::ranges::none_of(topic.operators, [&](const Declaration& op) { return &op == function.op; }))
      continue;
    includes.insert(fmt::format("#include <{}>\n", header_of(*function.op)));
    definitions += function_definition(catalog, function, static_dispatch);
  }
  return fmt::format("{}\n{}#include <opyard/ops/generated_calls.h>\n\nnamespace opyard {{\n{}\n}}\n", notice,
                     fmt::join(includes, ""), definitions);
}

std::string header(const Catalog& catalog, std::string_view includes, std::string_view declarations) {
  const bool takes_text = declarations.find("TextArgument") != std::string_view::npos;
  return fmt::format("{}#pragma once\n\n{}{}\nnamespace {} {{\n\n{}\n}}\n", notice, includes,
                     takes_text ? "#include <opyard/ops/text_argument.h>\n" : "", catalog.cpp_namespace(),
                     declarations);
}

}  // namespace

std::map<std::string, std::string> api_files(const Catalog& catalog,
                                             const std::vector<CppFunction>& functions,
                                             bool static_dispatch) {
  std::map<std::string, std::string> texts;
  texts[catalog.name_space + ".functions.cpp"] = source(catalog, functions, static_dispatch);
  if (!catalog.is_built_in()) {
    std::string declarations;
    for (const CppFunction& function : functions) declarations += function_declaration(function);
    texts[fmt::format("include/{}/functions.h", catalog.name_space)] =
        header(catalog, "#include <opyard/library.h>\n#include <opyard/ops/parameters.h>\n", declarations);
    return texts;
  }

  for (const Topic& topic : catalog.topics) {
    texts[fmt::format("functions/{}.cpp", topic.name)] =
        family_source(catalog, topic, functions, static_dispatch);
  }

  // A header for each name, so that a change to one operator recompiles only the sources that call it.
  std::map<std::string, std::string> declarations;
  std::string methods = fmt::format("{}#include <opyard/ops/members.inc>\n", notice);
  for (const CppFunction& function : functions) {
    declarations[header_of(*function.op)] += function_declaration(function);
    if (!function.op->method) continue;
    methods += fmt::format("{}{} {}{} const;\n", comment(*function.op), function.result, function.name,
                           parameter_list(method_parameters(function), true));
    methods += braced_overload(function, method_parameters(function), true);
  }
  std::string all =
      fmt::format("{}#pragma once\n\n#include <opyard/library.h>\n\n// IWYU pragma: begin_exports\n", notice);
  for (const auto& [path, text] : declarations) {
    texts["include/" + path] =
        header(catalog, "#include <opyard/ops/method_types.h>\n#include <opyard/tensor/tensor.h>\n", text);
    all += fmt::format("#include <{}>\n", path);
  }
  texts["include/opyard/aten/functions.h"] = all + "// IWYU pragma: end_exports\n";
  texts["include/opyard/aten/methods.inc"] = methods;
  return texts;
}

std::string header_of(const Declaration& op) {
  std::string name = op.base_name();
  if (name.ends_with('_')) name.pop_back();
  return fmt::format("opyard/aten/ops/{}.h", name);
}

// An operator that writes needs the dispatcher to count versions, and one with a Device argument needs it to
// find the backend. A foreach kernel is boxed.
const KernelDeclaration* static_kernel(const Declaration& op) {
  const auto needs_dispatch = [](const Argument& argument) {
    return argument.type.writes() || argument.type.spelling().starts_with("Device");
  };
  if (!op.selected || !op.foreach.empty() || std::ranges::any_of(op.schema.arguments, needs_dispatch))
    return nullptr;
  for (const std::string_view key : {"CPU", "CompositeExplicitAutograd", "CompositeImplicitAutograd"}) {
    const auto found = std::ranges::find(op.kernels, key, &KernelDeclaration::key);
    if (found != op.kernels.end()) return &*found;
  }
  return nullptr;
}

const KernelDeclaration* decomposition_of(const Declaration& op) {
  if (!op.plan || !op.plan->decomposes) return nullptr;
  const auto found = std::ranges::find(op.kernels, "CompositeExplicitAutograd", &KernelDeclaration::key);
  return found == op.kernels.end() ? nullptr : &*found;
}

std::string registration_head(const Declaration& op, std::string_view role) {
  return fmt::format("[[gnu::cold, gnu::visibility(\"hidden\")]] void {}(::opyard::Library& m)",
                     op.identifier(role));
}

std::string direct_call_head(const Declaration& op) {
  std::vector<std::string> parameters;
  parameters.reserve(op.schema.arguments.size());
  for (const Argument& argument : op.schema.arguments)
    parameters.push_back(
        fmt::format("{} arg{}_", kernel_parameter_type(op, argument.type), parameters.size()));
  return fmt::format("[[gnu::visibility(\"hidden\")]] {} {}({})", kernel_result_type(op),
                     op.identifier("direct_call"), fmt::join(parameters, ", "));
}

}  // namespace opyard::codegen
