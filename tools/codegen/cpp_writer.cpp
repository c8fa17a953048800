#include "tools/codegen/cpp_writer.h"

#include <algorithm>
#include <filesystem>

#include <fmt/format.h>

#include "tools/codegen/cpp_function.h"
#include "tools/codegen/derivatives.h"
#include "tools/codegen/plans.h"

namespace opyard::codegen {
namespace {

constexpr std::string_view notice = "// Written by opyard_codegen from YAML declarations. Edits are lost.\n";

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

std::string source_line(const Place& place) {
  return fmt::format("{}, {}", string_literal(std::filesystem::path(place.file).filename().string()),
                     place.line);
}

/// The kernel that a plain CPU call runs, if a function may go straight to it. An operator that writes needs
/// the dispatcher to count versions, and one with a Device argument needs it to find the backend.
const KernelDeclaration* static_kernel(const Declaration& op) {
  const auto needs_dispatch = [](const Argument& argument) {
    return argument.type.writes() || argument.type.spelling().starts_with("Device");
  };
  if (!op.selected || std::ranges::any_of(op.schema.arguments, needs_dispatch)) return nullptr;
  for (const std::string_view key : {"CPU", "CompositeExplicitAutograd", "CompositeImplicitAutograd"}) {
    const auto found = std::ranges::find(op.kernels, key, &KernelDeclaration::key);
    if (found != op.kernels.end()) return &*found;
  }
  return nullptr;
}

std::string definition_options(const Declaration& op) {
  std::vector<std::string> tags;
  tags.reserve(op.tags.size());
  for (const std::string& tag : op.tags) tags.push_back(string_literal(tag));
  return fmt::format(".mixes_devices = {}, .tags = {{{}}}", op.mixes_devices, fmt::join(tags, ", "));
}

/// A kernel that the generator declares may share its name with those of other overloads.
std::string kernel_value(const Declaration& op, const KernelDeclaration& kernel) {
  if (!kernel.needs_declaration) return kernel.expression;
  std::vector<std::string> types;
  types.reserve(op.schema.arguments.size());
  for (const Argument& argument : op.schema.arguments)
    types.push_back(kernel_parameter_type(op, argument.type));
  return fmt::format("static_cast<{} (*)({})>({})", kernel_result_type(op), fmt::join(types, ", "),
                     kernel.expression);
}

bool has_pointwise(const Topic& topic) {
  return std::ranges::any_of(topic.operators,
                             [](const Declaration& op) { return op.plan && op.plan->is_pointwise; });
}

class Writer {
 public:
  Writer(const Catalog& catalog, WriterOptions options)
      : catalog_(&catalog),
        functions_(cpp_functions(catalog)),
        cpp_namespace_(catalog.is_built_in() ? "opyard" : catalog.name_space),
        folder_(catalog.is_built_in() ? "opyard/aten" : catalog.name_space),
        options_(std::move(options)) {}

  std::map<std::string, std::string> files() const {
    std::map<std::string, std::string> texts;
    texts[fmt::format("include/{}/functions.h", folder_)] = header();
    if (catalog_->is_built_in()) texts[fmt::format("include/{}/methods.inc", folder_)] = methods();
    for (const Topic& topic : catalog_->topics) {
      texts[topic.name + ".cpp"] = source(topic);
      if (options_.separate_cuda) texts[fmt::format("cuda/{}.cpp", topic.name)] = cuda_source(topic);
    }
    return texts;
  }

 private:
  std::string header() const {
    std::string text = fmt::format(
        "{}#pragma once\n\n#include <opyard/library.h>\n#include <opyard/ops/parameters.h>\n\nnamespace {} "
        "{{\n\n",
        notice, cpp_namespace_);
    for (const CppFunction& function : functions_) {
      text += fmt::format("{}OPYARD_API {} {}{};\n", comment(*function.op), function.result, function.name,
                          parameter_list(function.parameters, true));
    }
    return text + "\n}\n";
  }

  std::vector<CppParameter> method_parameters(const CppFunction& function) const {
    const Place& place = function.op->place;
    if (!catalog_->is_built_in()) place.fail("only a built-in operator can be a method of Tensor");
    std::vector<CppParameter> parameters = function.parameters;
    const auto is_self = [](const CppParameter& p) { return p.name == "self" && p.type == "const Tensor&"; };
    if (std::erase_if(parameters, is_self) == 0) place.fail("a method needs the argument 'Tensor self'");
    return parameters;
  }

  std::string methods() const {
    std::string text = fmt::format("{}#include <opyard/ops/members.inc>\n", notice);
    for (const CppFunction& function : functions_) {
      if (!function.op->method) continue;
      text += fmt::format("{}{} {}{} const;\n", comment(*function.op), function.result, function.name,
                          parameter_list(method_parameters(function), true));
    }
    return text;
  }

  std::string source(const Topic& topic) const {
    std::string text = fmt::format(
        "{}\n#include <{}/functions.h>\n#include <opyard/ops/generated_calls.h>\n\n", notice, folder_);
    if (std::ranges::any_of(topic.operators, [](const Declaration& op) { return !op.formulas.empty(); }))
      text += "#include <opyard/layers/derivative.h>\n#include <opyard/ops/arithmetic.h>\n\n";
    const std::string definitions = definitions_of(topic, false);
    if (!definitions.empty()) text += "#include <opyard/detail/planned_kernels.h>\n\n";
    if (has_pointwise(topic)) text += "#include \"kernels/cpu/elementwise.h\"\n";
    for (const std::string& path : topic.includes) {
      if (!options_.separate_cuda || !path.starts_with("kernels/cuda/"))
        text += fmt::format("#include \"{}\"\n", path);
    }
    text += fmt::format("\nnamespace {} {{\nnamespace kernels {{\n\n{}{}\n}}\n", cpp_namespace_, definitions,
                        registrations(topic));
    for (const CppFunction& function : functions_) {
      if (function.topic != &topic) continue;
      text += function_definition(function);
      if (function.op->method) text += method_definition(function);
    }
    return text + "\n}\n";
  }

  std::string registrations(const Topic& topic) const {
    // By key, and the definitions under none.
    std::map<std::string, std::string> blocks;
    for (const Declaration& op : topic.operators) {
      if (!op.selected) continue;
      blocks[""] +=
          fmt::format("  m.def({}, ::opyard::DefinitionOptions{{{}}}, {{{}}});\n",
                      string_literal(op.schema.to_string()), definition_options(op), source_line(op.place));
      for (const KernelDeclaration& kernel : op.kernels) {
        if (is_separate(kernel.key)) continue;
        blocks[kernel.key] +=
            fmt::format("  m.impl(\"{}\", {}, ::opyard::KernelOptions{{}}, {{{}}});\n", op.schema.name,
                        kernel_value(op, kernel), source_line(kernel.place));
      }
      if (!op.formulas.empty()) blocks["Autograd"] += derivative_registration(topic, op);
    }
    std::string text;
    for (const auto& [key, body] : blocks) {
      text += key.empty() ? fmt::format("\nOPYARD_LIBRARY({}, m)", catalog_->name_space)
                          : fmt::format("\nOPYARD_LIBRARY_IMPL({}, {}, m)", catalog_->name_space, key);
      text += fmt::format(" {{\n{}}}\n", body);
    }
    return text;
  }

  std::string derivative_registration(const Topic& topic, const Declaration& op) const {
    std::string names = string_literal(op.schema.name);
    for (const Declaration& form : topic.operators) {
      if (form.selected && form.form == Form::InPlace && form.functional == op.schema.name)
        names += ", " + string_literal(form.schema.name);
    }
    return fmt::format("  ::opyard::detail::register_for_all(m, {{{}}}, {}, {{{}}});\n", names,
                       derivative_kernel(op, catalog_->is_built_in()), source_line(op.formulas[0].place));
  }

  bool is_separate(std::string_view key) const { return options_.separate_cuda && key == "CUDA"; }

  std::string definitions_of(const Topic& topic, bool separate) const {
    std::string text;
    for (const Declaration& op : topic.operators) {
      if (!op.selected || op.form != Form::Declared) continue;
      text += kernel_definitions(*catalog_, topic, op,
                                 [&](std::string_view key) { return is_separate(key) == separate; });
    }
    return text;
  }

  /// For the CUDA plugin, whose kernels each run in the scope of their device.
  std::string cuda_source(const Topic& topic) const {
    std::string body;
    for (const Declaration& op : topic.operators) {
      const auto kernel = std::ranges::find(op.kernels, "CUDA", &KernelDeclaration::key);
      if (!op.selected || kernel == op.kernels.end()) continue;
      body += fmt::format("  cuda::add_kernel(m, \"{}::{}\", {}, {{{}}});\n", catalog_->name_space,
                          op.schema.name,
                          op.form == Form::Declared ? kernel_value(op, *kernel)
                                                    : identifier_for(op.functional, "forms_on_CUDA"),
                          source_line(kernel->place));
    }
    std::string text(notice);
    if (body.empty()) return text;
    text += "\n#include \"kernels/cuda/registration.h\"\n";
    if (has_pointwise(topic)) text += "#include \"kernels/cuda/elementwise.h\"\n";
    for (const std::string& path : topic.includes) {
      if (path.starts_with("kernels/plans/") || path.starts_with("kernels/cuda/"))
        text += fmt::format("#include \"{}\"\n", path);
    }
    return text +
           fmt::format(
               "\nnamespace opyard::kernels {{\n\n{}\nOPYARD_LIBRARY_IMPL(aten, CUDA, m) {{\n{}}}\n\n}}\n",
               definitions_of(topic, true), body);
  }

  // The names that it makes up end in an underscore, to keep clear of the arguments'.
  std::string function_definition(const CppFunction& function) const {
    const std::string arguments = fmt::format("{}", fmt::join(function.arguments, ", "));
    std::string text;
    std::string shortcut;
    if (const KernelDeclaration* kernel = options_.static_dispatch ? static_kernel(*function.op) : nullptr) {
      const std::string name = fmt::format("kernel_{}_", &function - functions_.data());
      text = fmt::format("\nnamespace kernels {{ constexpr auto {} = {}; }}", name,
                         kernel_value(*function.op, *kernel));
      shortcut = fmt::format("  if (::opyard::detail::are_plain_cpu({0})) return kernels::{1}({0});\n",
                             arguments, name);
    }
    return text + fmt::format(
                      "\n{} {}{} {{\n{}"
                      "  static const auto op_ = ::opyard::detail::find_typed<{}>(\"{}::{}\");\n"
                      "  return ::opyard::detail::TypedCall<{}>::run({}{}op_);\n}}\n",
                      function.result, function.name, parameter_list(function.parameters, false), shortcut,
                      function.signature, catalog_->name_space, function.op->schema.name, function.signature,
                      arguments, arguments.empty() ? "" : ", ");
  }

  std::string method_definition(const CppFunction& function) const {
    std::vector<std::string> arguments;
    arguments.reserve(function.parameters.size());
    for (const CppParameter& p : function.parameters)
      arguments.push_back(p.name == "self" ? "*this" : p.name);
    return fmt::format("{0} Tensor::{1}{2} const {{ return opyard::{1}({3}); }}\n", function.result,
                       function.name, parameter_list(method_parameters(function), false),
                       fmt::join(arguments, ", "));
  }

  const Catalog* catalog_;
  std::vector<CppFunction> functions_;
  std::string cpp_namespace_;
  std::string folder_;
  WriterOptions options_;
};

}  // namespace

std::map<std::string, std::string> cpp_files(const Catalog& catalog, const WriterOptions& options) {
  return Writer(catalog, options).files();
}

}  // namespace opyard::codegen
