#pragma once

// What the YAML files declare. docs/codegen.md describes the format.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <opyard/base/error.h>
#include <opyard/detail/format.h>
#include <opyard/schema/schema.h>

namespace opyard::codegen {

struct Place {
  std::string file;
  int line = 1;

  /// Throws an Error that starts with "file:line: ".
  [[noreturn]] void fail(std::string_view cause) const {
    throw Error(fmt::format("{}:{}: {}", file, line, cause));
  }
};

struct KernelDeclaration {
  std::string key;
  std::string expression;  ///< In C++.
  Place place;
  bool needs_declaration = false;  ///< The expression names a function that no header declares.
};

struct FormulaDeclaration {
  std::string of;          ///< Names of arguments, separated by commas.
  std::string expression;  ///< In C++. Empty for constants.
  Place place;
};

/// How an operator's kernels follow from a plan and each backend's fill.
struct PlanDeclaration {
  std::string call;  ///< In C++, with the names of the arguments.
  Place place;
  std::vector<std::string> backends;  ///< Those that have a fill.
  bool is_pointwise = false;          ///< Its fill is each backend's one for functors.
  bool decomposes = false;            ///< Its composite fill serves only backends that have no other.
  bool serves_only_forms = false;     ///< The functional operator stays a composite.
};

enum class Form : std::uint8_t { Declared, InPlace, Out };

inline std::string identifier_for(std::string name, std::string_view role) {
  // Not a bare underscore, with which `norm.backward` would be `norm_backward`.
  if (const std::size_t dot = name.find('.'); dot != std::string::npos) name.replace(dot, 1, "_dot_");
  return fmt::format("{}_{}", name, role);
}

/// One overload. Names have no namespace.
struct Declaration {
  Schema schema;
  Place place;
  std::string doc;
  Form form = Form::Declared;
  bool method = false;
  bool mixes_devices = false;
  bool selected = true;  ///< Whether this build registers it.
  std::vector<KernelDeclaration> kernels;
  std::vector<FormulaDeclaration> formulas;  ///< They serve its in-place form too.
  std::vector<std::string> calls;
  std::vector<std::string> tags;
  std::vector<std::string> dtypes;  ///< Names of sets and of dtypes. Empty for the standard ones.
  std::string inputs;               ///< The description of its test inputs.
  std::optional<PlanDeclaration> plan;
  std::string complex;     ///< The function that stands for its plan and fill if an argument is complex.
  std::string out_via;     ///< In C++, a call of another operator's out= form that stands for its own.
  std::string alias_of;    ///< In C++, the call of another operator that is all that it does.
  std::string foreach;     ///< In C++, the call that it makes for each item of its lists.
  std::string functional;  ///< For a form, its operator.

  /// "add" for add.Tensor.
  std::string base_name() const { return schema.name.substr(0, schema.name.find('.')); }
  /// What the generated code calls its `role`, such as "add_dot_Tensor_plan".
  std::string identifier(std::string_view role) const { return identifier_for(schema.name, role); }
};

/// One YAML file.
struct Topic {
  std::string name;  ///< The file's, less its folder and extension.
  std::vector<std::string> includes;
  std::vector<Declaration> operators;
};

/// All the files of one operator namespace.
struct Catalog {
  std::string name_space;
  std::vector<Topic> topics;

  bool is_built_in() const { return name_space == "aten"; }
  std::string cpp_namespace() const { return is_built_in() ? "opyard" : name_space; }
};

}  // namespace opyard::codegen
