#pragma once

// What the YAML files declare. docs/codegen.md describes the format.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/core.h>

#include <opyard/base/error.h>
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
};

struct FormulaDeclaration {
  std::string of;          ///< Names of arguments, separated by commas.
  std::string expression;  ///< In C++. Empty for constants.
  Place place;
};

enum class Form : std::uint8_t { Declared, InPlace, Out };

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

  /// "add" for add.Tensor.
  std::string base_name() const { return schema.name.substr(0, schema.name.find('.')); }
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
};

}  // namespace opyard::codegen
