#include "tools/codegen/cpp_writer.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include <fmt/ranges.h>

#include "tools/codegen/aliases.h"
#include "tools/codegen/api_writer.h"
#include "tools/codegen/cpp_function.h"
#include "tools/codegen/derivatives.h"
#include "tools/codegen/inputs.h"
#include "tools/codegen/plans.h"

namespace opyard::codegen {
namespace {

std::string source_line(const Place& place) {
  return fmt::format("{}, {}", string_literal(std::filesystem::path(place.file).filename().string()),
                     place.line);
}

std::string definition_options(const Declaration& op, bool with_inputs) {
  std::vector<std::string> tags;
  tags.reserve(op.tags.size());
  for (const std::string& tag : op.tags) tags.push_back(string_literal(tag));
  const std::string inputs = with_inputs ? inputs_option(op) : "";
  return fmt::format(".mixes_devices = {}, .tags = {{{}}}{}", op.mixes_devices, fmt::join(tags, ", "),
                     inputs.empty() ? "" : ", .inputs = " + string_literal(inputs));
}

/// A kernel that the generator declares may share its name with those of other overloads.
std::string kernel_value(const Declaration& op, const KernelDeclaration& kernel) {
  if (!kernel.needs_declaration) return kernel.expression;
  std::vector<std::string> types;
  types.reserve(op.schema.arguments.size());
  for (const Argument& argument : op.schema.arguments)
    types.push_back(kernel_parameter_type(op, argument.type));
  if (!op.complex.empty() && kernel.key == "CompositeExplicitAutograd") {
    std::vector<std::string> names;
    for (std::string& type : types) type += " " + names.emplace_back(fmt::format("arg{}_", names.size()));
    return fmt::format("+[]({0}) -> {1} {{ return opyard::detail::has_complex({2}) ? {3}({2}) : {4}({2}); }}",
                       fmt::join(types, ", "), kernel_result_type(op),
                       fmt::format("{}", fmt::join(names, ", ")), op.complex, kernel.expression);
  }
  return fmt::format("static_cast<{} (*)({})>({})", kernel_result_type(op), fmt::join(types, ", "),
                     kernel.expression);
}

/// An in-place form has the derivative of its operator.
const Declaration& owner_of_formulas(const Topic& topic, const Declaration& op) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): it is one of `topic`.
  if (op.form != Form::InPlace) return op;
  return *std::ranges::find_if(topic.operators,
                               [&](const Declaration& other) { return other.schema.name == op.functional; });
}

bool has_pointwise(const Topic& topic) {
  return std::ranges::any_of(topic.operators,
                             [](const Declaration& op) { return op.plan && op.plan->is_pointwise; });
}

class Writer {
 public:
  Writer(const Catalog& catalog, WriterOptions options)
      : catalog_(&catalog), functions_(cpp_functions(catalog)), options_(options) {}

  std::map<std::string, std::string> files() const {
    std::map<std::string, std::string> texts = api_files(*catalog_, functions_, options_.static_dispatch);
    for (const Topic& topic : catalog_->topics) {
      texts[topic.name + ".cpp"] = source(topic);
      texts["include/" + kernels_header(topic)] = declarations(topic);
      if (options_.separate_cuda) texts[fmt::format("cuda/{}.cpp", topic.name)] = cuda_source(topic);
    }
    return texts;
  }

 private:
  std::string kernels_header(const Topic& topic) const {
    return fmt::format("{}/kernels/{}.h", catalog_->name_space, topic.name);
  }

  /// A kernel's own source includes these too, so that the compiler checks its result type.
  std::string declarations(const Topic& topic) const {
    std::string text;
    for (const Declaration& op : topic.operators) text += kernel_declarations(*catalog_, op);
    return fmt::format(
        "{}#pragma once\n\n#include <opyard/ops/method_types.h>\n#include "
        "<opyard/tensor/tensor.h>\n\nnamespace {}::kernels {{\n{}}}\n",
        notice, catalog_->cpp_namespace(), text);
  }

  std::string source(const Topic& topic) const {
    const bool is_built_in = catalog_->is_built_in();
    std::string text = fmt::format("{}\n#include <opyard/ops/generated_calls.h>\n", notice);
    text += is_built_in ? "#include <opyard/ops/method_types.h>\n" + operator_includes(topic)
                        : fmt::format("#include <{}/functions.h>\n", catalog_->name_space);
    if (std::ranges::any_of(topic.operators, [](const Declaration& op) { return !op.formulas.empty(); })) {
      text += "#include <opyard/layers/derivative.h>\n#include <opyard/ops/arithmetic.h>\n";
      if (!is_built_in) text += "#include <opyard/aten/functions.h>\n";
    }
    text += fmt::format("#include <{}>\n", kernels_header(topic));
    const std::string definitions = definitions_of(topic, false);
    if (!definitions.empty()) text += "#include <opyard/detail/planned_kernels.h>\n\n";
    if (has_pointwise(topic))
      text += "#include \"kernels/composite/tensor_math.h\"\n#include \"kernels/cpu/elementwise.h\"\n";
    for (const std::string& path : topic.includes) {
      if (!options_.separate_cuda || !path.starts_with("kernels/cuda/"))
        text += fmt::format("#include \"{}\"\n", path);
    }
    return text + fmt::format("\nnamespace {}::kernels {{\n\n{}{}\n}}\n", catalog_->cpp_namespace(),
                              definitions, registrations(topic));
  }

  /// The headers of the built-in operators that the topic's C++ expressions call.
  std::string operator_includes(const Topic& topic) const {
    std::set<std::string> headers;
    const auto add = [&](std::string_view expression) {
      for (const std::string& name : functions_called(expression)) {
        const auto found = std::ranges::find(functions_, name, &CppFunction::name);
        if (found != functions_.end()) headers.insert(fmt::format("#include <{}>\n", header_of(*found->op)));
      }
    };
    for (const Declaration& op : topic.operators) {
      for (const FormulaDeclaration& formula : op.formulas) add(formula.expression);
      for (const KernelDeclaration& kernel : op.kernels) add(kernel.expression + "(");
      add(op.out_via);
      add(op.alias_of);
    }
    return fmt::format("{}", fmt::join(headers, ""));
  }

  /// Each operator has a function of its own, so that the linker can tell what it alone needs.
  std::string registrations(const Topic& topic) const {
    // Several topics may share a translation unit.
    const auto key_function = [&](const std::string& key) {
      return topic.operators[0].identifier("key_" + key);
    };
    std::set<std::string> keys;
    std::string text;
    for (const Declaration& op : topic.operators) {
      if (!op.selected) continue;
      const bool exports = exports_complex(*catalog_, op);
      if (exports) text += fmt::format("\ndecltype({0}) {0} = nullptr;", op.identifier("complex"));
      text += fmt::format("\n{} {{\n  m.def({}, ::opyard::DefinitionOptions{{{}}}, {{{}}});\n",
                          registration_head(op), string_literal(op.schema.to_string()),
                          definition_options(op, catalog_->name_space != "aten"), source_line(op.place));
      if (exports) text += fmt::format("  {} = {};\n", op.identifier("complex"), op.complex);
      const auto add = [&](const std::string& key, const std::string& kernel, const Place& place) {
        keys.insert(key);
        text += fmt::format("  m.impl(\"{}\", {}(), {}, ::opyard::KernelOptions{{}}, {{{}}});\n",
                            op.schema.name, key_function(key), kernel, source_line(place));
      };
      const KernelDeclaration* const decomposition = decomposition_of(op);
      for (const KernelDeclaration& kernel : op.kernels) {
        if (!is_separate(kernel.key) && &kernel != decomposition)
          add(kernel.key, kernel_value(op, kernel), kernel.place);
      }
      if (const Declaration& owner = owner_of_formulas(topic, op); !owner.formulas.empty())
        add("Autograd", owner.identifier("derivative") + "()", owner.formulas[0].place);
      if (decomposition != nullptr) {
        text += fmt::format("}}\n{} {{\n", registration_head(op, "decomposition"));
        add(decomposition->key, kernel_value(op, *decomposition), decomposition->place);
      }
      text += "}\n" + direct_call(op);
    }
    std::string shared;
    for (const std::string& key : keys) {
      shared += fmt::format(
          "[[gnu::noinline]] static ::opyard::Key {}() {{\n"
          "  static const ::opyard::Key key = ::opyard::key(\"{}\");\n  return key;\n}}\n",
          key_function(key), key);
    }
    for (const Declaration& op : topic.operators) {
      if (!op.selected || op.formulas.empty()) continue;
      shared += fmt::format("[[gnu::noinline]] static ::opyard::Kernel {}() {{\n  return {};\n}}\n",
                            op.identifier("derivative"), derivative_kernel(op, catalog_->is_built_in()));
    }
    return shared + text;
  }

  /// The built-in operators always have theirs, so that every kind of build shares these sources.
  std::string direct_call(const Declaration& op) const {
    const KernelDeclaration* const kernel = static_kernel(op);
    if (kernel == nullptr || !(options_.static_dispatch || catalog_->is_built_in())) return {};
    std::vector<std::string> arguments;
    while (arguments.size() < op.schema.arguments.size())
      arguments.push_back(fmt::format("arg{}_", arguments.size()));
    return fmt::format("{} {{\n  constexpr auto kernel_ = {};\n  return kernel_({});\n}}\n",
                       direct_call_head(op), kernel_value(op, *kernel), fmt::join(arguments, ", "));
  }

  bool is_separate(std::string_view key) const { return options_.separate_cuda && key == "CUDA"; }

  std::string definitions_of(const Topic& topic, bool separate) const {
    std::string text;
    for (const Declaration& op : topic.operators) {
      if (op.selected && !op.alias_of.empty() && !separate) text += alias_kernel(op);
      if (!op.selected || op.form != Form::Declared || !op.alias_of.empty()) continue;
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
      if (!op.selected) continue;
      if (kernel == op.kernels.end()) {
        // A form that only calls and copies must be guarded too, if its operator can have a fault.
        if (op.form == Form::Declared || std::ranges::count(op.tags, "checks_elements") == 0) continue;
        body += fmt::format(
            "  static constinit detail::Forms {0}{{\"aten::{1}\"}};\n  cuda::add_kernel(m, \"aten::{2}\", "
            "{0}, {{{3}}});\n",
            op.identifier("forms"), op.functional, op.schema.name, source_line(op.place));
        continue;
      }
      body += fmt::format("  cuda::add_kernel(m, \"{}::{}\", {}, {{{}}});\n", catalog_->name_space,
                          op.schema.name,
                          op.form == Form::Declared ? kernel_value(op, *kernel)
                                                    : identifier_for(op.functional, "forms_on_CUDA"),
                          source_line(kernel->place));
    }
    std::string text(notice);
    if (body.empty()) return text;
    text +=
        fmt::format("\n#include <{}>\n\n#include \"kernels/cuda/registration.h\"\n", kernels_header(topic));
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

  const Catalog* catalog_;
  std::vector<CppFunction> functions_;
  WriterOptions options_;
};

}  // namespace

std::map<std::string, std::string> cpp_files(const Catalog& catalog, const WriterOptions& options) {
  return Writer(catalog, options).files();
}

}  // namespace opyard::codegen
