// The functions of the notation.

#include <algorithm>
#include <initializer_list>

#include <opyard/base/error.h>
#include <opyard/detail/format.h>
#include <opyard/value/containers.h>

#include "inspect/samples/evaluation.h"
#include "inspect/samples/matrices.h"

namespace opyard::samples {
namespace {

/// The expression for each parameter, or null. The first `required` must be given.
std::vector<const Expression*> match(const Expression& call,
                                     std::initializer_list<std::string_view> parameters,
                                     std::size_t required) {
  std::vector<const Expression*> given(parameters.size());
  std::size_t next = 0;
  bool fits = true;
  for (const Expression& part : call.parts) {
    const bool is_named = part.kind == Expression::Kind::Keyword;
    const std::size_t i = is_named ? std::ranges::find(parameters, part.word) - parameters.begin() : next++;
    fits = fits && i < given.size() && given[i] == nullptr;
    if (fits) given[i] = is_named ? part.parts.data() : &part;
  }
  if (fits && std::count(given.begin(), given.begin() + required, nullptr) == 0) return given;
  std::string names;
  for (const std::string_view name : parameters)
    names += fmt::format("{}{}", names.empty() ? "" : ", ", name);
  throw Error(fmt::format("expected {}({}), with at least {} of them", call.word, names, required));
}

Strides strides_named(std::string_view name) {
  if (name == "rows") return Strides::Rows;
  if (name == "dense") return Strides::Dense;
  if (name == "contiguous") return Strides::Contiguous;
  throw Error(fmt::format(R"('strides' must be "rows", "dense" or "contiguous", not "{}")", name));
}

bool is_true(const Value& flag) { return !flag.is_none() && flag.to<bool>(); }

Tensor mask(Draw& draw, const Shape& shape, const Value& first) {
  std::vector<double> numbers = draw.numbers(shape, ScalarType::Bool);
  const std::size_t row = shape.empty() ? 1 : shape.back();
  for (std::size_t i = 0; i < numbers.size() && !first.is_none(); i += row)
    numbers[i] = is_true(first) ? 1 : 0;
  return draw.tensor(shape, ScalarType::Bool, numbers);
}

Tensor indices(Draw& draw, const Shape& shape, std::int64_t size, bool negative) {
  if (size == 0) throw NoCall();
  const Bounds bounds{negative ? -size : 0, size - 1};
  return draw.tensor(shape, ScalarType::Int64, draw.numbers(shape, ScalarType::Int64, bounds));
}

Tensor ascending(Draw& draw, const Shape& shape, ScalarType dtype, Bounds bounds) {
  std::vector<double> numbers = draw.numbers(shape, dtype, bounds);
  const std::int64_t length = shape.empty() ? 1 : shape.back();
  for (auto row = numbers.begin(); row != numbers.end(); row += length) std::sort(row, row + length);
  return draw.tensor(shape, dtype, numbers);
}

Tensor offsets(Draw& draw, std::int64_t count, std::int64_t total, bool closed) {
  if (count < (closed ? 2 : 1)) throw NoCall();
  std::vector<double> numbers = draw.numbers({count}, ScalarType::Int64, {0, static_cast<double>(total)});
  std::ranges::sort(numbers);
  numbers.front() = 0;
  if (closed) numbers.back() = static_cast<double>(total);
  return draw.tensor({count}, ScalarType::Int64, numbers, Strides::Contiguous);
}

Tensor distinct(Draw& draw, const Shape& shape, ScalarType dtype, std::int64_t dim, const Value& size) {
  if (size.is_none() && dtype == ScalarType::Bool) throw NoCall();
  // Narrow dtypes hold few whole numbers.
  const bool grows = draw.is_steered() && !shape.empty() && element_size(dtype) >= 4;
  const std::int64_t least = std::max<std::int64_t>(99, grows ? shape[wrapped(dim, shape.size())] : 0);
  const std::int64_t limit = size.is_none()
                                 ? (draw.is_large() && !shape.empty() ? std::ranges::max(shape) : least)
                                 : size.to<std::int64_t>();
  const std::vector<double> numbers =
      draw.distinct(shape, limit, shape.empty() ? 0 : wrapped(dim, shape.size()));
  return draw.tensor(shape, size.is_none() ? dtype : ScalarType::Int64, numbers);
}

}  // namespace

Value Evaluation::call(const Expression& call) {
  const std::string& name = call.word;
  const auto arguments = [&](std::initializer_list<std::string_view> parameters) {
    std::vector<Value> values;
    for (const Expression* given : match(call, parameters, parameters.size()))
      values.push_back(evaluate(*given));
    return values;
  };
  if (name == "sizes") return list_of(draw_.sizes(arguments({"count"})[0].to<std::int64_t>()));
  if (name == "extent") return draw_.extent(arguments({"low"})[0].to<std::int64_t>());
  if (name == "permutation") return list_of(draw_.permutation(arguments({"count"})[0].to<std::int64_t>()));
  if (name == "broadcast") return list_of(draw_.broadcast(shape_in(arguments({"shape"})[0])));
  if (name == "len") return std::ssize(items_of(arguments({"list"})[0]));
  if (name == "prod") return count_of(shape_in(arguments({"shape"})[0]));
  if (name == "min" || name == "max") {
    const Shape both = shape_in(list_of(arguments({"a", "b"})));
    return name == "min" ? std::min(both[0], both[1]) : std::max(both[0], both[1]);
  }
  if (name == "size") {
    const std::vector<Value> args = arguments({"tensor", "dim"});
    const IntList sizes = args[0].tensor().sizes();
    return sizes.empty() ? 1 : sizes[wrapped(args[1].to<std::int64_t>(), sizes.size())];
  }
  if (name == "resized") {
    const std::vector<Value> args = arguments({"shape", "dim", "size"});
    Shape shape = shape_in(args[0]);
    if (!shape.empty()) shape[wrapped(args[1].to<std::int64_t>(), shape.size())] = args[2].to<std::int64_t>();
    return list_of(shape);
  }
  if (name == "offsets_into") {
    const std::vector<Value> args = arguments({"total", "count", "closed"});
    return offsets(draw_, args[1].to<std::int64_t>(), args[0].to<std::int64_t>(), is_true(args[2]));
  }
  if (name == "constant") return constants_.emplace_back(arguments({"tensor"})[0]);
  return call_for_tensor(call);
}

Value Evaluation::call_for_tensor(const Expression& call) {
  std::vector<Value> args;
  const auto bind = [&](std::initializer_list<std::string_view> parameters, std::size_t required) {
    for (const Expression* given : match(call, parameters, required)) {
      args.push_back(given != nullptr ? evaluate(*given) : Value());
    }
    return args[0].is_none() ? free_shape() : shape_in(args[0]);
  };
  if (call.word == "tensor") {
    const Shape shape = bind({"shape", "low", "high", "dtype", "strides", "mixed", "constant"}, 0);
    return plain_tensor(shape, args);
  }
  if (call.word == "integers") {
    const Shape items = bind({"list", "dtype"}, 1);
    return draw_.tensor(
        {std::ssize(items)},
        args[1].is_none() ? ScalarType::Int64 : parse_scalar_type(args[1].to<std::string_view>()),
        {items.begin(), items.end()}, Strides::Contiguous);
  }
  if (call.word == "matrices") {
    const Shape shape = bind({"shape", "kind", "view"}, 2);
    const MatrixKind kind = matrix_kind_named(args[1].to<std::string_view>());
    Value matrices = draw_matrices(draw_, shape, args[2].is_none() ? shape : shape_in(args[2]), dtype_, kind);
    if (kind == MatrixKind::Hermitian || kind == MatrixKind::Positive) hermitians_.push_back(matrices);
    return matrices;
  }
  if (call.word == "pivots") {
    const Shape shape = bind({"shape", "rows"}, 2);
    return draw_pivots(draw_, shape, args[1].to<std::int64_t>());
  }
  if (call.word == "mask") {
    const Shape shape = bind({"shape", "first"}, 0);
    return mask(draw_, shape, args[1]);
  }
  if (call.word == "index") {
    const Shape shape = bind({"shape", "size", "negative"}, 2);
    return indices(draw_, shape, args[1].to<std::int64_t>(), is_true(args[2]));
  }
  if (call.word == "ascending") return ascending(draw_, bind({"shape"}, 1), dtype_, bounds_of(""));
  if (call.word == "distinct") {
    const Shape shape = bind({"shape", "dim", "size"}, 2);
    return distinct(draw_, shape, dtype_, args[1].to<std::int64_t>(), args[2]);
  }
  throw Error(fmt::format("there is no function '{}'", call.word));
}

Value Evaluation::plain_tensor(const Shape& shape, const std::vector<Value>& args) {
  Bounds bounds = bounds_of("");
  if (!args[1].is_none()) bounds.low = args[1].to<Scalar>().to_double();
  if (!args[2].is_none()) bounds.high = args[2].to<Scalar>().to_double();
  ScalarType dtype = args[3].is_none() ? dtype_ : parse_scalar_type(args[3].to<std::string_view>());
  const Strides strides = args[4].is_none() ? Strides::Any : strides_named(args[4].to<std::string_view>());
  if (is_true(args[5]) && !draw_.is_uniform() && draw_.chance(0.25)) dtype = draw_.dtype();
  Value tensor = draw_.tensor(shape, dtype, draw_.numbers(shape, dtype, bounds), strides);
  draw_.free_elements(args[1].is_none() && args[2].is_none() ? hard_bounds_of("") : bounds);
  if (is_true(args[6])) constants_.push_back(tensor);
  return tensor;
}

}  // namespace opyard::samples
