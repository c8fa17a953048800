#include <opyard/kernel/check.h>

#include <algorithm>

#include <fmt/args.h>
#include <fmt/format.h>

#include <opyard/dispatcher/thread_state.h>

namespace opyard {
namespace {

using Store = fmt::dynamic_format_arg_store<fmt::format_context>;

void push(Store& store, Scalar value) {
  if (value.is_bool()) {
    store.push_back(value.to_bool());
  } else if (value.is_complex()) {
    store.push_back(fmt::format("({}{:+}j)", value.to_complex().real(), value.to_complex().imag()));
  } else if (value.exceeds_int64()) {
    store.push_back(value.to_uint());
  } else if (value.is_int()) {
    store.push_back(value.to_int());
  } else {
    store.push_back(value.to_double());
  }
}

}  // namespace

void detail::throw_failed_check(std::string_view format, std::initializer_list<FormatArgument> arguments) {
  using Kind = FormatArgument::Kind;
  Store store;
  for (const FormatArgument& argument : arguments) {
    switch (argument.kind) {
      case Kind::Scalar: push(store, argument.scalar); break;
      case Kind::Float: store.push_back(static_cast<float>(argument.scalar.to_double())); break;
      case Kind::Text: store.push_back(argument.text); break;
      case Kind::IntList: store.push_back(to_string(argument.list)); break;
      case Kind::Device: store.push_back(argument.device.to_string()); break;
    }
  }
  const std::string_view op = running_operator();
  throw ArgumentError(fmt::format("{}{}{}", op, op.empty() ? "" : ": ", fmt::vformat(format, store)));
}

void check_same_dtype(std::string_view name, const Tensor& tensor, std::string_view other_name,
                      const Tensor& other) {
  OPYARD_CHECK(tensor.dtype() == other.dtype(), "'{}' is {} and '{}' is {}, but they must have one dtype",
               name, tensor.dtype(), other_name, other.dtype());
}

void check_shape(std::string_view name, const Tensor& tensor, IntList sizes) {
  OPYARD_CHECK(tensor.sizes() == sizes, "'{}' must have shape {}, not {}", name, sizes, tensor.sizes());
}

std::size_t checked_dim(std::string_view name, std::int64_t dim, std::int64_t ndim) {
  const std::int64_t count = std::max<std::int64_t>(ndim, 1);
  OPYARD_CHECK(dim >= -count && dim < count, "'{}' names dimension {}, which is out of the range {} to {}",
               name, dim, -count, count - 1);
  return static_cast<std::size_t>(dim < 0 ? dim + count : dim);
}

std::bitset<max_dims> checked_dims(std::string_view name, IntList dims, std::int64_t ndim) {
  std::bitset<max_dims> named;
  for (const std::int64_t dim : dims) {
    const std::size_t index = checked_dim(name, dim, ndim);
    OPYARD_CHECK(!named[index], "'{}' is {}, which names dimension {} twice", name, dims, index);
    named[index] = true;
  }
  return named;
}

void check_rank(std::size_t ndim) {
  OPYARD_CHECK(ndim <= max_dims, "the result would have {} dimensions, and the limit is {}", ndim, max_dims);
}

}  // namespace opyard
