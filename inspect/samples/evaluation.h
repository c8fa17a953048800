#pragma once

// Making one call from a recipe. A name gets its value when it is first needed, so statements have no order.

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <opyard/dispatcher/operator.h>
#include <opyard/schema/schema.h>

#include "inspect/samples/draw.h"
#include "inspect/samples/recipe.h"

namespace opyard::samples {

struct DescribedOperator {
  Operator op;
  Recipe recipe;
  /// Its domains say only where gradients are checked, and an argument that it leaves out is never guessed.
  bool is_built_in = false;
};

/// Its functions throw NoCall, or Error for a fault in the recipe.
class Evaluation {
 public:
  /// `chain` has the operator, then the one that it is `like`, and so on.
  Evaluation(std::span<const DescribedOperator> chain, Draw draw, ScalarType dtype, bool may_expand);

  /// One value of exactly the right type for each argument of `op`, which is in the chain.
  std::vector<Value> arguments_of(Operator op);
  /// Whether the recipe made this tensor a constant.
  bool is_constant(const ValueView& value) const;
  /// Whether it made these matrices Hermitian.
  bool is_hermitian(const ValueView& value) const;

 private:
  // evaluation.cpp
  Value lookup(const std::string& name);
  Value first_value(const std::string& name);
  Value evaluate(const Expression& expression);
  Value evaluate_list(const Expression& list);
  Value evaluate_binary(const Expression& binary);
  Value evaluate_subscript(const Expression& subscript);
  Value result(std::size_t index);

  // functions.cpp
  Value call(const Expression& call);
  Value call_for_tensor(const Expression& call);
  Value plain_tensor(const Shape& shape, const std::vector<Value>& args);

  // arguments.cpp
  Value by_type(const Argument& argument);
  std::optional<Value> any_of_kind(const Argument& argument, TypeKind kind);
  Value with_tensors(const Value& value, const Argument& argument, const Type& type);
  Tensor tensor_for(const Argument& argument, const Shape& shape, ScalarType dtype);
  Bounds bounds_of(const std::string& name);
  /// Those outside which the operator promises nothing.
  Bounds hard_bounds_of(const std::string& name) const;
  const Shape& free_shape();
  Shape leading_shape();

  // guesses.cpp
  std::optional<Value> guess(const Argument& argument, const Type& type);

  std::span<const DescribedOperator> chain_;
  Draw draw_;
  ScalarType dtype_;
  bool may_expand_;
  const Argument* leading_ = nullptr;  ///< The tensor from whose shape other arguments follow by default.
  std::optional<Shape> free_shape_;
  std::map<std::string, std::optional<Value>> values_;  ///< None while it is being evaluated.
  std::map<std::string, Value> loop_variables_;
  std::optional<std::vector<Value>> results_;
  std::vector<Value> constants_;
  std::vector<Value> hermitians_;
};

/// Of an argument that has a default.
Value value_of_default(const Argument& argument);
Value list_of(const std::vector<Value>& items);
Value list_of(const Shape& numbers);
std::vector<Value> items_of(const Value& list);
Shape shape_in(const Value& list);
/// Counts a negative `index` from the end. Throws NoCall if it is out of range.
std::size_t wrapped(std::int64_t index, std::size_t size);

}  // namespace opyard::samples
