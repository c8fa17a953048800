#include "tools/call_op/tensor_literal.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include <opyard/detail/fail.h>
#include <opyard/ops/elements.h>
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
  if (const std::optional<Scalar> number = quoted_number(value)) return *number;
  if (!value.is_in(tag_sets::numbers)) {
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
  for (const double part : {number.to_complex().real(), number.to_complex().imag()}) {
    if (std::isinf(part) || !std::isinf(static_cast<float>(part))) continue;
    fail<ArgumentError>(R"(float32 cannot hold {}. Write {{"dtype": "{}", "data": ...}})", part,
                        number.is_complex() ? "complex128" : "float64");
  }
}

ScalarType natural_dtype(const std::vector<Scalar>& numbers) {
  if (std::ranges::any_of(numbers, &Scalar::is_complex)) return ScalarType::Complex64;
  if (numbers.empty() || std::ranges::any_of(numbers, &Scalar::is_float)) return ScalarType::Float32;
  return std::ranges::any_of(numbers, &Scalar::is_int) ? ScalarType::Int64 : ScalarType::Bool;
}

/// Whether an integer type holds exactly this number.
template <std::integral T>
bool holds(Scalar number) {
  if (number.exceeds_int64()) return std::same_as<T, std::uint64_t>;
  if (number.is_int() || number.is_bool()) {
    return std::cmp_greater_equal(number.to_int(), +std::numeric_limits<T>::min()) &&
           std::cmp_less_equal(number.to_int(), +std::numeric_limits<T>::max());
  }
  const double real = number.to_double();
  return real == std::trunc(real) && real >= static_cast<double>(std::numeric_limits<T>::min()) &&
         real < std::ldexp(1.0, std::numeric_limits<T>::digits);
}

template <class T>
T element_of(Scalar number) {
  if constexpr (std::integral<T>) {
    if (!holds<T>(number))
      fail<ArgumentError>("{} cannot hold {}", to_string(dtype_of<T>), ValueView(number).to_string());
  }
  return detail::checked_cast<T>(number);
}

/// Removes a float, with its sign, from the start of `text`.
std::optional<double> take_real(std::string_view& text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double real = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), real);
  if (error != std::errc{}) return std::nullopt;
  text.remove_prefix(end - text.data());
  return real;
}

}  // namespace

std::optional<Scalar> quoted_number(ValueView value) {
  if (value.tag() != Tag::Str) return std::nullopt;
  auto text = value.to<std::string_view>();
  if (text == "nan" || text == "inf" || text == "-inf") return take_real(text);
  const std::optional<double> first = take_real(text);
  if (!first) return std::nullopt;
  if (text == "j") return Complex<double>(0, *first);
  const std::optional<double> second = text.find_first_of("+-") == 0 ? take_real(text) : std::nullopt;
  if (!second || text != "j") return std::nullopt;
  return Complex<double>(*first, *second);
}

std::optional<ValueView> bare_data(ValueView value) {
  if (value.tag() != Tag::Dict || value.items().size() != 2 || value.items()[0] != "data")
    return std::nullopt;
  return value.items()[1];
}

Tensor tensor_from_lists(ValueView lists, std::optional<ScalarType> dtype) {
  if (lists.tag() == Tag::Tensor) return lists.tensor();
  const std::vector<std::int64_t> shape = shape_of(lists);
  std::vector<Scalar> numbers;
  flatten(lists, shape, numbers);
  if (!dtype) std::ranges::for_each(numbers, check_fits_float32);
  Tensor tensor = make_tensor(shape, dtype ? *dtype : natural_dtype(numbers));
  visit_dtype<dtypes::all>(
      tensor.dtype(), [&]<class T>() { std::ranges::transform(numbers, tensor.data<T>(), element_of<T>); });
  return tensor;
}

}  // namespace opyard::tools
