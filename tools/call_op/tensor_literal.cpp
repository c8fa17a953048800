#include "tools/call_op/tensor_literal.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include <opyard/detail/fail.h>
#include <opyard/tensor/memory.h>
#include <opyard/value/boxing.h>

namespace opyard::tools {
namespace {

using detail::fail;

/// The shape that the first item at each depth sets.
std::vector<std::int64_t> shape_of(ValueView lists) {
  std::vector<std::int64_t> shape;
  for (; lists.tag() == Tag::List; lists = lists.items().empty() ? ValueView() : lists.items()[0]) {
    shape.push_back(std::ssize(lists.items()));
  }
  return shape;
}

Scalar number_of(ValueView value) {
  if (const std::optional<double> real = non_finite(value)) return *real;
  if (value.tag() != Tag::Bool && value.tag() != Tag::Int && value.tag() != Tag::Float) {
    fail<ArgumentError>("a tensor holds numbers, not {}", value.to_string());
  }
  return value.to<Scalar>();
}

void flatten(ValueView value, IntList shape, std::vector<Scalar>& numbers) {
  const bool is_list = value.tag() == Tag::List;
  if (shape.empty() ? is_list : !is_list || std::ssize(value.items()) != shape[0]) {
    fail<ArgumentError>("the lists are ragged: expected {}, like the first at its depth, but got {}",
                        shape.empty() ? "a number" : fmt::format("a list of {}", shape[0]),
                        value.to_string());
  }
  if (!is_list) numbers.push_back(number_of(value));
  for (const ValueView& item : value.items()) flatten(item, shape.subspan(1), numbers);
}

void check_fits_float32(Scalar number) {
  const double real = number.to_double();
  if (std::isinf(real) || !std::isinf(static_cast<float>(real))) return;
  fail<ArgumentError>(R"(float32 cannot hold {}. Write {{"dtype": "float64", "data": ...}})", real);
}

ScalarType natural_dtype(const std::vector<Scalar>& numbers) {
  if (numbers.empty() || std::ranges::any_of(numbers, &Scalar::is_float)) return ScalarType::Float32;
  return std::ranges::any_of(numbers, &Scalar::is_int) ? ScalarType::Int64 : ScalarType::Bool;
}

template <class T>
T element_of(Scalar number) {
  if constexpr (std::integral<T>) {
    const auto element = static_cast<T>(number.to_int());
    const bool is_whole = !number.is_float() || static_cast<double>(number.to_int()) == number.to_double();
    if (!is_whole || static_cast<std::int64_t>(element) != number.to_int()) {
      fail<ArgumentError>("{} cannot hold {}", to_string(dtype_of<T>), ValueView(number).to_string());
    }
    return element;
  } else {
    return T(static_cast<std::conditional_t<std::same_as<T, double>, double, float>>(number.to_double()));
  }
}

}  // namespace

std::optional<double> non_finite(ValueView value) {
  if (value.tag() != Tag::Str) return std::nullopt;
  const auto text = value.to<std::string_view>();
  if (text == "nan") return std::numeric_limits<double>::quiet_NaN();
  if (text == "inf") return std::numeric_limits<double>::infinity();
  if (text == "-inf") return -std::numeric_limits<double>::infinity();
  return std::nullopt;
}

std::optional<ValueView> bare_data(ValueView value) {
  if (value.tag() != Tag::Dict || value.items().size() != 2 || value.items()[0] != "data")
    return std::nullopt;
  return value.items()[1];
}

Tensor tensor_from_lists(ValueView lists, std::optional<ScalarType> dtype) {
  const std::vector<std::int64_t> shape = shape_of(lists);
  std::vector<Scalar> numbers;
  flatten(lists, shape, numbers);
  if (!dtype) std::ranges::for_each(numbers, check_fits_float32);
  Tensor tensor = make_tensor(shape, dtype ? *dtype : natural_dtype(numbers));
  visit_dtype(tensor.dtype(),
              [&]<class T>() { std::ranges::transform(numbers, tensor.data<T>(), element_of<T>); });
  return tensor;
}

}  // namespace opyard::tools
