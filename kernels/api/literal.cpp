// Elements read and written one at a time, with no operator: literals and printing.

#include <opyard/ops/literal.h>

#include <algorithm>
#include <ostream>
#include <vector>

#include <opyard/base/error.h>
#include <opyard/detail/format.h>
#include <opyard/detail/layout.h>
#include <opyard/kernel/check.h>
#include <opyard/kernel/element.h>
#include <opyard/layers/autograd.h>
#include <opyard/ops/elements.h>
#include <opyard/tensor/memory.h>
#include <opyard/value/boxing.h>

#include "layers/tracer/hooks.h"

namespace opyard {
namespace {

/// `offset` counts elements from the first of a tensor on the CPU.
Scalar element_at(const Tensor& tensor, std::int64_t offset) {
  return visit_dtype<dtypes::all>(
      tensor.dtype(), [&]<class T>() { return detail::to_scalar(load_element(tensor.data<T>() + offset)); });
}

/// `path` leads to `list`, for the message.
void flatten(const detail::Nested& list, IntList sizes, std::vector<std::int64_t>& path,
             std::vector<Scalar>& numbers) {
  if (list.number && sizes.empty()) {
    numbers.push_back(*list.number);
    return;
  }
  if (list.number || sizes.empty() || std::ssize(list.items) != sizes[0]) {
    OPYARD_FAIL("tensor: the lists are ragged: the item at {} is {}, but the first at that depth is {}",
                to_string(path), list.number ? "a number" : fmt::format("a list of {}", list.items.size()),
                sizes.empty() ? "a number" : fmt::format("a list of {}", sizes[0]));
  }
  for (std::int64_t i = 0; i < sizes[0]; ++i) {
    path.push_back(i);
    flatten(detail::contents(list.items[i]), sizes.subspan(1), path, numbers);
    path.pop_back();
  }
}

ScalarType default_dtype(const std::vector<Scalar>& numbers) {
  if (std::ranges::any_of(numbers, &Scalar::is_complex)) return ScalarType::Complex64;
  if (numbers.empty() || std::ranges::any_of(numbers, &Scalar::is_float)) return ScalarType::Float32;
  return std::ranges::all_of(numbers, &Scalar::is_bool) ? ScalarType::Bool : ScalarType::Int64;
}

/// With the digits that a part of `bytes` bytes has.
std::string real_text(double value, std::size_t bytes) {
  if (bytes == sizeof(double)) return fmt::format("{}", value);
  return bytes == sizeof(float) ? fmt::format("{}", static_cast<float>(value)) : fmt::format("{:.5g}", value);
}

std::string element_text(const Tensor& tensor, std::int64_t offset) {
  const Scalar value = element_at(tensor, offset);
  const std::size_t bytes = element_size(tensor.dtype());
  if (value.is_bool()) return value.to_bool() ? "true" : "false";
  if (value.is_int()) return ValueView(value).to_string();
  if (value.is_float()) return real_text(value.to_double(), bytes);
  const std::string imag = real_text(value.to_complex().imag(), bytes / 2);
  return real_text(value.to_complex().real(), bytes / 2) + (imag.starts_with('-') ? "" : "+") + imag + 'j';
}

/// Lays out the elements of a tensor on the CPU. `width` grows to that of the widest, to which they are
/// padded.
std::string rows(const Tensor& tensor, std::int64_t dim, std::int64_t offset, std::size_t& width) {
  constexpr std::int64_t edge = 3;
  constexpr std::int64_t most = 1000;
  constexpr std::size_t indent = std::string_view("tensor([").size();
  if (dim == tensor.dim()) {
    const std::string text = element_text(tensor, offset);
    width = std::max(width, text.size());
    return std::string(width - text.size(), ' ') + text;
  }
  const std::int64_t inner = tensor.dim() - dim - 1;
  const std::string separator =
      inner == 0 ? ", " : "," + std::string(inner, '\n') + std::string(indent + dim, ' ');
  std::string text = "[";
  for (std::int64_t i = 0; i < tensor.size(dim); ++i) {
    if (i > 0) text += separator;
    if (i == edge && tensor.numel() > most && tensor.size(dim) > 2 * edge) {
      text += "..." + separator;
      i = tensor.size(dim) - edge;
    }
    text += rows(tensor, dim + 1, offset + (i * tensor.stride(dim)), width);
  }
  return text + "]";
}

}  // namespace

void detail::throw_out_of_range(std::int64_t value, bool is_signed, std::size_t bytes) {
  throw ArgumentError(fmt::format("{}int{} cannot hold {}", is_signed ? "" : "u", 8 * bytes, value));
}

Tensor tensor(const NestedList& values, TensorOptions options) {
  if (options.layout.value_or(Layout::Strided) != Layout::Strided || options.pin_memory.value_or(false)) {
    OPYARD_FAIL("tensor: it makes only strided tensors, in memory that is not pinned");
  }
  std::vector<std::int64_t> sizes;
  for (detail::Nested list = detail::contents(values); !list.number; list = detail::contents(list.items[0])) {
    sizes.push_back(std::ssize(list.items));
    if (list.items.empty()) break;
  }
  std::vector<std::int64_t> path;
  std::vector<Scalar> numbers;
  flatten(detail::contents(values), sizes, path, numbers);

  const Tensor result = make_tensor(sizes, options.dtype.value_or(default_dtype(numbers)));
  visit_dtype<dtypes::all>(result.dtype(), [&]<class T>() {
    std::ranges::transform(numbers, result.data<T>(), detail::checked_cast<T>);
  });
  Tensor placed = options.device && !options.device->is_cpu() ? copy_to(result, *options.device) : result;
  detail::tracer::note_new_constant(placed);
  return placed;
}

std::ostream& operator<<(std::ostream& stream, const Tensor& tensor) {
  if (!tensor.defined()) return stream << "tensor(undefined)";
  const detail::tracer::AccessScope printing(detail::tracer::Access::Ignored);
  const NoGrad printing_loses_no_gradient;
  std::string text = "shape=" + to_string(tensor.sizes());
  if (!tensor.is_strided()) {
    text += ", layout=" + detail::layout_key_name(tensor);
  } else if (tensor.numel() > 0 && tensor.device().type() != DeviceType::Meta) {
    const Tensor elements = tensor.device().is_cpu() ? tensor : copy_to(tensor, DeviceType::CPU);
    std::size_t width = 0;
    rows(elements, 0, 0, width);  // Only to find the width.
    text = rows(elements, 0, 0, width);
  }
  stream << "tensor(" << text << ", dtype=" << to_string(tensor.dtype());
  if (!tensor.device().is_cpu()) stream << ", device=" << tensor.device().to_string();
  return stream << ')';
}

}  // namespace opyard
