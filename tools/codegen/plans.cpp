#include "tools/codegen/plans.h"

#include <algorithm>
#include <cctype>
#include <set>

#include <fmt/ranges.h>

#include <opyard/detail/suggest.h>
#include <opyard/tensor/dtype.h>

#include "tools/codegen/cpp_function.h"

namespace opyard::codegen {
namespace {

using Texts = std::vector<std::string>;

constexpr std::string_view set_names[] = {"floating", "integral", "numeric", "standard", "complex", "all"};

bool holds(const Type& type, TypeKind kind) {
  return type.kind == kind ||
         std::ranges::any_of(type.elements, [&](const Type& t) { return holds(t, kind); });
}

std::string joined(const Texts& texts) { return fmt::format("{}", fmt::join(texts, ", ")); }

std::string dtype_set(const Texts& names) {
  Texts terms;
  for (const std::string& name : names) {
    const auto* const row = std::ranges::find(dtype_table, name, &DtypeInfo::name);
    terms.push_back(row == std::end(dtype_table)
                        ? "::opyard::dtypes::" + name
                        : fmt::format("::opyard::ScalarType{{{}}}", static_cast<int>(row->dtype)));
  }
  return fmt::format("{}", fmt::join(terms, " | "));
}

/// The written argument that a result is, or null for a new tensor.
const Argument* returned_argument(const Declaration& op, const Argument& result) {
  const auto& arguments = op.schema.arguments;
  const auto found = std::ranges::find_if(arguments, [&](const Argument& argument) {
    return result.type.marked_written && argument.type.marked_written &&
           argument.type.alias == result.type.alias;
  });
  return found == arguments.end() ? nullptr : &*found;
}

// The names that this makes up end in an underscore, to keep clear of the arguments'.
class KernelWriter {
 public:
  KernelWriter(const Catalog& catalog, const Declaration& op) : catalog_(&catalog), op_(&op) {
    for (const Argument& argument : op.schema.arguments) {
      const std::string type = kernel_parameter_type(op, argument.type);
      names_.push_back(argument.name);
      types_.push_back(type);
      parameters_.push_back(fmt::format("{} {}", type, argument.name));
      if (op.plan && !op.plan->is_pointwise && holds(argument.type, TypeKind::Tensor)) {
        fill_names_.push_back(argument.name);
        fill_types_.push_back(type);
      }
    }
    for (const Argument& result : op.schema.returns)
      new_results_ += returned_argument(op, result) == nullptr ? 1 : 0;
  }

  std::string declaration(const std::string& name) const {
    const std::size_t scope = name.rfind("::");
    return fmt::format("namespace {} {{ {} {}({}); }}\n", name.substr(0, scope), kernel_result_type(*op_),
                       name.substr(scope + 2), joined(types_));
  }

  std::string exported_pointer() const {
    return fmt::format("OPYARD_API extern {} (*{})({});  // NOLINT(readability-identifier-naming)\n",
                       kernel_result_type(*op_), op_->identifier("complex"), joined(types_));
  }

  /// It takes references, so that a plan may point to the arguments of its kernel.
  std::string plan() const {
    Texts parameters;
    for (std::size_t i = 0; i < names_.size(); ++i) {
      const std::string type = types_[i].ends_with('&') ? types_[i] : fmt::format("const {}&", types_[i]);
      parameters.push_back(fmt::format("[[maybe_unused]] {} {}", type, names_[i]));
    }
    return fmt::format("[[gnu::always_inline]] static inline auto {}({}) {{\n{}  return {};\n}}\n",
                       op_->identifier("plan"), joined(parameters), dtype_checks(*op_), op_->plan->call);
  }

  std::string fill_declaration(const std::string& backend) const {
    if (op_->plan->is_pointwise) return {};
    Texts values;
    for (const std::string& type : types_) values.push_back(fmt::format("std::declval<{}>()", type));
    Texts types = {fmt::format("const decltype({}({}))&", op_->identifier("plan"), joined(values))};
    types.insert(types.end(), fill_types_.begin(), fill_types_.end());
    types.insert(types.end(), new_results_, "const opyard::Tensor&");
    return fmt::format("namespace {} {{ void run({}); }}\n", namespace_of(backend), joined(types));
  }

  std::string functional(const std::string& backend) const {
    std::string body;
    Texts outputs;
    Texts returned;
    for (const Argument& result : op_->schema.returns) {
      if (const Argument* argument = returned_argument(*op_, result)) {
        returned.push_back(argument->name);
        continue;
      }
      const std::string name = fmt::format("out{}_", outputs.size());
      body += fmt::format("  opyard::Tensor {} = plan_.{}.allocate();\n", name,
                          new_results_ == 1 ? "result" : fmt::format("results[{}]", outputs.size()));
      outputs.push_back(name);
      returned.push_back(op_->schema.returns.size() == 1 ? name : fmt::format("std::move({})", name));
    }
    if (backend != "Meta") body += fill_call(backend, outputs);
    body += returned.size() > 1 ? fmt::format("  return {{{}}};\n", joined(returned))
                                : fmt::format("  return {};\n", joined(returned));
    return fmt::format("static {} {}({}) {{\n{}{}{}}}\n", kernel_result_type(*op_),
                       op_->identifier("on_" + backend), joined(parameters_), complex_branch(backend),
                       plan_statement(), body);
  }

  /// With no backend, the forms follow `out_via`, or else call the operator and copy.
  std::string forms(const std::string& backend) const {
    std::string fill = "nullptr";
    std::string text;
    if (!backend.empty() || !op_->out_via.empty()) {
      fill = op_->identifier("into_" + (backend.empty() ? "other" : backend));
      text = fmt::format(
          "static void {}(const opyard::ValueView* args_, opyard::detail::Destination& outs_) {{\n", fill);
      for (std::size_t i = 0; i < names_.size(); ++i)
        text +=
            fmt::format("  {} = opyard::detail::from_wire<{}>(args_[{}]);\n", parameters_[i], types_[i], i);
      Texts outputs;
      while (outputs.size() < new_results_) outputs.push_back(fmt::format("outs_[{}]", outputs.size()));
      text += backend.empty() ? fmt::format("{}  const opyard::Tensor& out = outs_[0];\n  {};\n}}\n",
                                            dtype_checks(*op_), op_->out_via)
                              : fmt::format("{}  outs_.prepare({});\n{}}}\n", plan_statement(),
                                            new_results_ == 1 ? "{&plan_.result, 1}" : "plan_.results",
                                            fill_call(backend, outputs));
    }
    const auto& arguments = op_->schema.arguments;
    const auto dtype = std::ranges::find_if(arguments, [](const Argument& argument) {
      return argument.name == "dtype" && argument.type.spelling() == "ScalarType?";
    });
    return text + fmt::format("static constinit opyard::detail::Forms {}{{\"{}::{}\", {}, {}, {}, {}}};\n",
                              op_->identifier(backend.empty() ? "forms" : "forms_on_" + backend),
                              catalog_->name_space, op_->schema.name, fill,
                              dtype == arguments.end() ? -1 : dtype - arguments.begin(),
                              op_->plan && op_->plan->serves_only_forms, !op_->complex.empty());
  }

 private:
  static std::string namespace_of(std::string backend) {
    if (backend.starts_with("Composite")) return "composite";
    for (char& c : backend) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    return backend;
  }

  std::string complex_branch(const std::string& backend) const {
    if (op_->complex.empty()) return {};
    const bool is_elsewhere = backend == "CUDA" && exports_complex(*catalog_, *op_);
    return fmt::format(
        "  if (opyard::detail::has_complex({0})) [[unlikely]] {{\n{1}  return {2}({0});\n  }}\n",
        joined(names_), dtype_checks(*op_), is_elsewhere ? op_->identifier("complex") : op_->complex);
  }

  std::string plan_statement() const {
    return fmt::format("  [[maybe_unused]] const auto plan_ = {}({});\n", op_->identifier("plan"),
                       joined(names_));
  }

  std::string fill_call(const std::string& backend, const Texts& outputs) const {
    Texts arguments = {"plan_"};
    arguments.insert(arguments.end(), fill_names_.begin(), fill_names_.end());
    arguments.insert(arguments.end(), outputs.begin(), outputs.end());
    return fmt::format("  {}::run({});\n", namespace_of(backend), joined(arguments));
  }

  const Catalog* catalog_;
  const Declaration* op_;
  Texts names_;
  Texts types_;
  Texts parameters_;
  Texts fill_names_;  ///< The arguments that hold tensors. A fill finds the others in its plan.
  Texts fill_types_;
  std::size_t new_results_ = 0;
};

}  // namespace

void check_dtype_names(const Texts& names, const Place& place) {
  std::vector<std::string_view> known(std::begin(set_names), std::end(set_names));
  for (const DtypeInfo& row : dtype_table) known.push_back(row.name);
  for (const std::string& name : names) {
    if (std::ranges::count(known, name) != 0) continue;
    place.fail(fmt::format("'{}' is neither a dtype nor one of: {}.{}", name, fmt::join(set_names, ", "),
                           detail::did_you_mean(name, known)));
  }
}

std::string dtype_checks(const Declaration& op) {
  if ((op.plan && op.plan->is_pointwise) || op.dtypes == Texts{"all"}) return {};
  const std::string own = dtype_set(op.dtypes.empty() ? Texts{"standard"} : op.dtypes);
  std::string text;
  for (const Argument& argument : op.schema.arguments) {
    if (!holds(argument.type, TypeKind::Tensor) && !holds(argument.type, TypeKind::ScalarType)) continue;
    text += fmt::format("  opyard::detail::check_dtypes(\"{0}\", {0}, {1}{2});\n", argument.name, own,
                        text.empty() ? "" : " | ::opyard::dtypes::standard");
  }
  return text;
}

std::string plan_call(const Declaration& op, const std::string& text) {
  if (text.ends_with(')')) return text;
  Texts names;
  for (const Argument& argument : op.schema.arguments) names.push_back(argument.name);
  return fmt::format("{}({})", text, joined(names));
}

std::string pointwise_call(const Declaration& op, const std::string& functor) {
  Texts operands;
  for (const Argument& argument : op.schema.arguments) {
    if (argument.type.kind != TypeKind::Tensor && argument.type.kind != TypeKind::Scalar) {
      op.place.fail(
          fmt::format("a functor takes only tensors and Scalars, but '{}' is {}. Write 'pointwise: true' "
                      "and a plan.",
                      argument.name, argument.type.spelling()));
    }
    operands.push_back(fmt::format("{{\"{0}\", {0}}}", argument.name));
  }
  return fmt::format("plan_pointwise<functors::{}>({{{}}})", functor, joined(operands));
}

void add_planned_kernels(Declaration& op) {
  const Place& place = op.plan->place;
  for (const Argument& result : op.schema.returns) {
    if (result.type.kind != TypeKind::Tensor ||
        (!result.type.alias.empty() && returned_argument(op, result) == nullptr))
      place.fail(fmt::format("{} cannot have a plan: each result must be a new tensor or a written argument",
                             op.schema.name));
  }
  const auto has_kernel = [&](std::string_view prefix) {
    return std::ranges::any_of(
        op.kernels, [&](const KernelDeclaration& kernel) { return kernel.key.starts_with(prefix); });
  };
  // A composite fill beside the CPU's is a decomposition, which has nothing to tell Meta that the plan lacks.
  const bool has_composite = has_kernel("Composite");
  const bool has_cpu_fill = std::ranges::count(op.plan->backends, "CPU") != 0;
  for (const std::string& backend : op.plan->backends) {
    if (backend == "Meta") place.fail("Meta needs no fill, so leave it out of 'backends'");
    if (std::ranges::count(op.kernels, backend, &KernelDeclaration::key) != 0)
      place.fail(fmt::format("{} is given twice, in 'backends' or in 'kernels'", backend));
    if (!op.plan->serves_only_forms) op.kernels.push_back({backend, op.identifier("on_" + backend), place});
  }
  if (!has_kernel("Meta") && !has_composite && (has_cpu_fill || !has_kernel("Composite")))
    op.kernels.push_back({"Meta", op.identifier("on_Meta"), place});
}

bool exports_complex(const Catalog& catalog, const Declaration& op) {
  return catalog.is_built_in() && !op.complex.empty() && std::ranges::count(op.plan->backends, "CUDA") != 0;
}

std::string kernel_declarations(const Catalog& catalog, const Declaration& op) {
  std::set<std::string> names;
  for (const KernelDeclaration& kernel : op.kernels) {
    if (kernel.needs_declaration) names.insert(kernel.expression);
  }
  if (!op.complex.empty()) names.insert(op.complex);
  std::string text;
  for (const std::string& name : names) text += KernelWriter(catalog, op).declaration(name);
  if (exports_complex(catalog, op)) text += KernelWriter(catalog, op).exported_pointer();
  return text;
}

std::string kernel_definitions(const Catalog& catalog, const Topic& topic, const Declaration& op,
                               const std::function<bool(std::string_view key)>& is_wanted) {
  const KernelWriter writer(catalog, op);
  const bool has_forms = std::ranges::any_of(topic.operators, [&](const Declaration& form) {
    return form.selected && form.functional == op.schema.name && form.foreach.empty();
  });
  std::string text;
  std::string planned;
  for (const KernelDeclaration& kernel : op.kernels) {
    if (!is_wanted(kernel.key)) continue;
    if (!op.plan || kernel.expression != op.identifier("on_" + kernel.key)) continue;
    if (kernel.key != "Meta") planned += writer.fill_declaration(kernel.key);
    planned += writer.functional(kernel.key);
    if (kernel.key != "Meta" && !kernel.key.starts_with("Composite") && has_forms)
      planned += writer.forms(kernel.key);
  }
  if (has_forms && op.plan && op.plan->serves_only_forms) {
    for (const std::string& backend : op.plan->backends) {
      if (is_wanted(backend)) planned += writer.fill_declaration(backend) + writer.forms(backend);
    }
  }
  if (!planned.empty()) text += writer.plan() + planned;
  if (has_forms && is_wanted("CompositeExplicitAutograd")) text += writer.forms({});
  return text;
}

}  // namespace opyard::codegen
