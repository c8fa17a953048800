#include "tools/codegen/reader.h"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include <set>

#include <fmt/ranges.h>
#include <yaml-cpp/yaml.h>

#include <opyard/detail/suggest.h>

#include "tools/codegen/aliases.h"
#include "tools/codegen/derivatives.h"
#include "tools/codegen/foreach.h"
#include "tools/codegen/forms.h"
#include "tools/codegen/plans.h"

namespace opyard::codegen {
namespace {

bool is_qualified_name(std::string_view text) {
  const auto in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == ':'; };
  return text.find("::") != std::string_view::npos && std::ranges::all_of(text, in_name);
}

class Reader {
 public:
  Reader(std::string path, std::string name_space)
      : path_(std::move(path)), name_space_(std::move(name_space)) {}

  Topic topic(const std::vector<YAML::Node>& documents) const {
    if (documents.size() > 1) place(documents[1]).fail("a file holds one YAML document");
    const YAML::Node root = documents.empty() ? YAML::Node() : documents[0];
    check_fields(root, "a file", {"includes", "declare_kernels", "operators"});
    if (!root["operators"]) place(root).fail("'operators' is missing");

    Topic result{.name = std::filesystem::path(path_).stem(), .includes = texts(root, "includes")};
    for (const YAML::Node& entry : list(root, "operators")) {
      Declaration op = declaration(entry);
      for (KernelDeclaration& kernel : op.kernels)
        kernel.needs_declaration = flag(root, "declare_kernels") && is_qualified_name(kernel.expression);
      result.operators.push_back(op);
      const YAML::Node forms = entry["forms"];
      if (!forms && entry["pointwise"]) {
        for (const Form form : {Form::InPlace, Form::Out})
          result.operators.push_back(derive_form(op, form, {}, op.place));
      }
      if (!forms) continue;
      if (!forms.IsSequence()) add_forms(op, forms, result);
      for (std::size_t i = 0; forms.IsSequence() && i < forms.size(); ++i) add_forms(op, forms[i], result);
    }
    return result;
  }

 private:
  Place place(const YAML::Node& node) const { return {path_, std::max(node.Mark().line, 0) + 1}; }

  /// An empty value has no position of its own, so its fault is reported at its key.
  Place place(const YAML::Node& map, const std::string& field) const {
    for (const auto& entry : map) {
      if (entry.first.Scalar() == field) return place(entry.first);
    }
    return place(map);
  }

  /// With no `known` fields, any are allowed, though each only once.
  void check_fields(const YAML::Node& map, std::string_view what,
                    const std::vector<std::string_view>& known) const {
    if (!map.IsMap()) place(map).fail(fmt::format("{} must be a map, of 'name: value' entries", what));
    std::set<std::string> seen;
    for (const auto& entry : map) {
      const std::string& name = entry.first.Scalar();
      if (!seen.insert(name).second) place(entry.first).fail(fmt::format("'{}' is given twice", name));
      if (known.empty() || std::ranges::count(known, name) != 0) continue;
      place(entry.first)
          .fail(fmt::format("'{}' is not one of: {}.{}", name, fmt::join(known, ", "),
                            detail::did_you_mean(name, known)));
    }
  }

  /// Empty if the field is absent. Line breaks become spaces.
  std::string text(const YAML::Node& map, const std::string& field) const {
    const YAML::Node node = map[field];
    if (!node) return {};
    std::string value = node.Scalar();
    std::ranges::replace_if(value, [](char c) { return c == '\n' || c == '\r'; }, ' ');
    value.erase(value.find_last_not_of(' ') + 1);
    if (value.empty()) {
      place(map, field).fail(fmt::format("'{}' needs text, in quotes if it holds a comma or a colon", field));
    }
    return value;
  }

  bool flag(const YAML::Node& map, const std::string& field) const {
    bool value = false;
    if (map[field] && !YAML::convert<bool>::decode(map[field], value)) {
      place(map, field).fail(fmt::format("'{}' must be true or false", field));
    }
    return value;
  }

  YAML::Node list(const YAML::Node& map, const std::string& field) const {
    if (!map[field]) return {};
    if (!map[field].IsSequence()) place(map, field).fail(fmt::format("'{}' must be a list", field));
    return map[field];
  }

  std::vector<std::string> texts(const YAML::Node& map, const std::string& field) const {
    std::vector<std::string> values;
    for (const YAML::Node& item : list(map, field)) {
      if (item.Scalar().empty()) place(map, field).fail(fmt::format("'{}' must be a list of names", field));
      values.push_back(item.Scalar());
    }
    return values;
  }

  /// The library's own namespace may be written or left out.
  std::string unqualified(const std::string& name) const {
    return name.starts_with(name_space_ + "::") ? name.substr(name_space_.size() + 2) : name;
  }

  Declaration declaration(const YAML::Node& entry) const {
    check_fields(entry, "an operator",
                 {"schema", "doc",     "method",   "mixes_devices", "forms",     "kernels", "derivative",
                  "calls",  "plan",    "backends", "form_backends", "pointwise", "dtypes",  "tags",
                  "inputs", "out_via", "complex",  "decomposes",    "alias_of",  "foreach"});
    if (!entry["schema"]) place(entry).fail("'schema' is missing");
    Declaration op{.place = place(entry, "schema"),
                   .doc = text(entry, "doc"),
                   .method = entry["method"] ? flag(entry, "method") : entry["pointwise"].IsDefined(),
                   .mixes_devices = flag(entry, "mixes_devices"),
                   .tags = texts(entry, "tags")};
    try {
      op.schema = parse_schema(text(entry, "schema"));
    } catch (const SchemaError& error) {
      op.place.fail(error.what());
    }
    op.schema.name = unqualified(op.schema.name);
    if (op.schema.name.find("::") != std::string::npos) {
      op.place.fail(fmt::format("{} is not in the namespace {}", op.schema.name, name_space_));
    }
    for (const std::string& name : texts(entry, "calls")) op.calls.push_back(unqualified(name));

    if (const YAML::Node kernels = entry["kernels"]) {
      if (kernels.IsNull()) place(entry, "kernels").fail("'kernels' is empty");
      check_fields(kernels, "'kernels'", {});
      for (const auto& kernel : kernels) {
        const std::string& key = kernel.first.Scalar();
        op.kernels.push_back({key, text(kernels, key), place(kernel.first)});
        check_key(op.kernels.back());
      }
    }
    if (const YAML::Node dtypes = entry["dtypes"]) {
      op.dtypes = dtypes.IsSequence() ? texts(entry, "dtypes") : std::vector{text(entry, "dtypes")};
      check_dtype_names(op.dtypes, place(entry, "dtypes"));
    }
    op.inputs = text(entry, "inputs");
    if (entry["alias_of"]) return alias(entry, std::move(op));
    if (entry["plan"] || entry["pointwise"] || entry["backends"] || entry["form_backends"])
      add_plan(entry, op);
    if (entry["foreach"]) make_foreach(op, text(entry, "foreach"), place(entry, "foreach"));
    op.out_via = text(entry, "out_via");
    if (!op.out_via.empty() && (op.plan || !entry["forms"] || op.schema.returns.size() != 1))
      place(entry, "out_via").fail("'out_via' needs an out form, one result and no plan");
    op.complex = text(entry, "complex");
    if (!op.complex.empty() && (!op.plan || !is_qualified_name(op.complex)))
      place(entry, "complex").fail("'complex' needs a plan, and is a name such as composite::complex_mm");
    if (entry["derivative"]) add_derivative(entry, op);
    return op;
  }

  Declaration alias(const YAML::Node& entry, Declaration op) const {
    for (const char* field : {"kernels", "plan", "backends", "form_backends", "derivative", "out_via"}) {
      if (entry[field]) place(entry, field).fail(fmt::format("an alias has no '{}' of its own", field));
    }
    if (flag(entry, "pointwise")) op.tags.emplace_back("pointwise");
    make_alias(op, text(entry, "alias_of"), place(entry, "alias_of"));
    return op;
  }

  void add_plan(const YAML::Node& entry, Declaration& op) const {
    const std::string functor = text(entry, "pointwise");
    const std::string backends = entry["form_backends"] ? "form_backends" : "backends";
    PlanDeclaration plan{.place = place(entry, functor.empty() ? "plan" : "pointwise"),
                         .backends = texts(entry, backends),
                         .is_pointwise = !functor.empty(),
                         .serves_only_forms = backends != "backends"};
    if (plan.serves_only_forms &&
        (entry["backends"] || plan.is_pointwise || !entry["forms"] || !entry["kernels"]))
      place(entry, backends)
          .fail("'form_backends' needs 'forms' and 'kernels', and neither 'backends' nor 'pointwise'");
    if (plan.is_pointwise) {
      if (name_space_ != "aten")
        plan.place.fail(
            "only the built-in operators have functors. Give it a plan, and 'tags: [pointwise]'.");
      if (!entry["backends"]) plan.backends = {"CPU", "CUDA"};
      op.tags.emplace_back("pointwise");
    }
    plan.decomposes = flag(entry, "decomposes");
    if (plan.decomposes) plan.backends.emplace_back("CompositeExplicitAutograd");
    if (plan.is_pointwise && functor != "true") {
      if (entry["plan"]) plan.place.fail("beside a plan, write 'pointwise: true'");
      plan.call = pointwise_call(op, functor);
    } else {
      if (!entry["plan"]) op.place.fail("'plan' is missing");
      if (!entry[backends] && !plan.is_pointwise) plan.place.fail("'backends' is missing");
      plan.call = plan_call(op, text(entry, "plan"));
    }
    for (const std::string& backend : plan.backends) check_key({backend, {}, place(entry, backends)});
    op.plan = plan;
    add_planned_kernels(op);
  }

  void add_derivative(const YAML::Node& entry, Declaration& op) const {
    const YAML::Node derivative = entry["derivative"];
    const Place where = place(entry, "derivative");
    if (std::ranges::count(op.kernels, "Autograd", &KernelDeclaration::key) != 0)
      where.fail("give a derivative or a kernel for Autograd, not both");
    if (derivative.Scalar() == "none") {
      op.kernels.push_back({"Autograd", "::opyard::Kernel::fallthrough()", where});
      return;
    }
    if (!derivative.IsMap() || derivative.size() == 0)
      where.fail("'derivative' must be none, or a map of 'argument: formula' entries");
    check_fields(derivative, "'derivative'", {});
    for (const auto& formula : derivative) {
      const std::string& of = formula.first.Scalar();
      const std::string expression = text(derivative, of);
      op.formulas.push_back({of, expression == "none" ? "" : expression, place(formula.first)});
    }
    check_formulas(op);
    // These only move elements, and such a formula is the same for complex ones.
    const bool moves =
        op.dtypes == std::vector<std::string>{"all"} || std::ranges::count(op.tags, "pointwise_copy") != 0;
    if (name_space_ == "aten" && moves) op.tags.emplace_back("complex_gradient");
  }

  /// A plugin may bring any key, so only what cannot be one, or is a slip for a built-in one, is refused.
  static void check_key(const KernelDeclaration& kernel) {
    const auto in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    if (kernel.key.empty() || !std::ranges::all_of(kernel.key, in_name)) {
      kernel.place.fail(fmt::format("'{}' is not the name of a key", kernel.key));
    }
    const auto alike = [](unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); };
    for (const std::string_view key :
         {"CPU", "CUDA", "Meta", "Autograd", "CompositeExplicitAutograd", "CompositeImplicitAutograd"}) {
      if (kernel.key != key && std::ranges::equal(kernel.key, key, alike)) {
        kernel.place.fail(fmt::format("the key '{}' is spelt {}", kernel.key, key));
      }
    }
  }

  /// `forms` is the word for one form, or a map from such words to names.
  void add_forms(const Declaration& op, const YAML::Node& forms, Topic& result) const {
    const auto add = [&](const YAML::Node& word, const std::string& name) {
      const std::string& form = word.Scalar();
      if (form != "inplace" && form != "out") {
        (word.IsNull() ? op.place : place(word))
            .fail(fmt::format("a form is inplace or out, not '{}'", form));
      }
      if (form == "inplace" && !op.out_via.empty())
        place(word).fail("'out_via' cannot serve an in-place form");
      result.operators.push_back(
          derive_form(op, form == "out" ? Form::Out : Form::InPlace, name, place(word)));
    };
    if (!forms.IsMap()) {
      add(forms, {});
      return;
    }
    for (const auto& entry : forms) add(entry.first, unqualified(entry.second.Scalar()));
  }

  std::string path_;
  std::string name_space_;
};

}  // namespace

Topic read_topic(const std::string& path, const std::string& name_space) {
  try {
    return Reader(path, name_space).topic(YAML::LoadAllFromFile(path));
  } catch (const YAML::BadFile&) {
    throw Error(fmt::format("{}: cannot be opened", path));
  } catch (const YAML::Exception& error) {
    Place{path, std::max(error.mark.line, 0) + 1}.fail("not valid YAML: " + error.msg);
  }
}

}  // namespace opyard::codegen
