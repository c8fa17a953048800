#pragma once

// From a schema to the C++ function that calls it.

#include <string>
#include <vector>

#include "tools/codegen/declaration.h"

namespace opyard::codegen {

struct CppParameter {
  std::string type;
  std::string name;
  std::string default_value;  ///< Empty when there is none.
};

struct CppFunction {
  const Topic* topic = nullptr;
  const Declaration* op = nullptr;
  std::string name;
  std::string result;
  std::vector<CppParameter> parameters;
  std::string signature;               ///< For `Operator::typed`.
  std::vector<std::string> arguments;  ///< One expression for each argument of the schema.
  /// If not 0, a call with this many arguments ends in a list, which in braces another overload would take
  /// for a bool or a number: the `{1}` of `var(x, {1})`. Such a call gets an overload of its own.
  std::size_t braced_call = 0;
};

/// How many arguments a call needs.
std::size_t required(const std::vector<CppParameter>& parameters);

/// One for each operator, in order. An overload loses the defaults that would make a call ambiguous. Fails at
/// an operator that C++ cannot express, or cannot tell from another.
std::vector<CppFunction> cpp_functions(const Catalog& catalog);

/// The type of a variable, in any namespace, that holds an argument of `op`.
std::string value_type(const Declaration& op, const Type& type);

/// The types of a kernel of `op`, in any namespace.
std::string kernel_parameter_type(const Declaration& op, const Type& type);
std::string kernel_result_type(const Declaration& op);

/// `text` as a C++ string literal.
std::string string_literal(std::string_view text);

}  // namespace opyard::codegen
