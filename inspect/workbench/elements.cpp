#include "inspect/workbench/elements.h"

#include <cstring>
#include <limits>

#include <opyard/detail/format.h>
#include <opyard/tensor/memory.h>
#include <opyard/value/leaves.h>

namespace opyard::workbench {
namespace {

constexpr DtypeSet real_dtypes =
    dtypes_in(DtypeCategory::Bool) | dtypes_in(DtypeCategory::Integer) | dtypes_in(DtypeCategory::Floating);

ScalarType dtype_of_parts(ScalarType dtype) {
  if (!is_complex(dtype)) return dtype;
  return dtype == ScalarType::Complex64 ? ScalarType::Float32 : ScalarType::Float64;
}

/// A bool may hold any byte.
template <class T>
using Stored = std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>;

/// The narrow floats convert only to and from float.
template <class T>
using Wide = std::conditional_t<std::is_arithmetic_v<T>, T, float>;

}  // namespace

Precision precision_of(ScalarType dtype) {
  using Float = std::numeric_limits<float>;
  using Double = std::numeric_limits<double>;
  switch (dtype_of_parts(dtype)) {
    case ScalarType::Float64: return {Double::epsilon(), Double::min(), Double::max()};
    case ScalarType::Float32: return {Float::epsilon(), Float::min(), Float::max()};
    case ScalarType::BFloat16: return {0x1p-7, Float::min(), 0x1.fep127};
    case ScalarType::Float16: return {0x1p-10, 0x1p-14, 65504};
    case ScalarType::Float8E4M3FN: return {0x1p-3, 0x1p-6, 448};
    case ScalarType::Float8E5M2: return {0x1p-2, 0x1p-14, 57344};
    default: return {};
  }
}

Shape shape_of(const Tensor& tensor) { return {tensor.sizes().begin(), tensor.sizes().end()}; }

std::string type_text(const Tensor& tensor) {
  return std::string(to_string(tensor.dtype())) + to_string(tensor.sizes());
}

std::string index_text(const Tensor& tensor, std::int64_t position) {
  Shape index = shape_of(tensor);
  for (std::int64_t dim = tensor.dim(); dim-- > 0; position /= tensor.size(dim))
    index[dim] = position % tensor.size(dim);
  return to_string(IntList(index));
}

std::string element_text(const Tensor& dense, std::int64_t position) {
  const auto part = [&](std::int64_t at) {
    return visit_dtype<real_dtypes>(dtype_of_parts(dense.dtype()), [&]<class T>() {
      const std::string text =
          fmt::format("{}", +static_cast<Wide<Stored<T>>>(static_cast<Stored<T>*>(dense.raw_data())[at]));
      return text == "-nan" ? "nan" : text;
    });
  };
  if (!is_complex(dense.dtype())) return part(position);
  const std::string imaginary = part(2 * position + 1);
  return part(2 * position) + (imaginary.starts_with('-') ? "" : "+") + imaginary + "j";
}

Tensor dense_copy(const Tensor& tensor) {
  Tensor copy = make_tensor(tensor.sizes(), tensor.dtype());
  copy_into(copy, tensor);
  return copy;
}

Numbers numbers_in(const Tensor& dense) {
  Numbers numbers(dense.numel() * (is_complex(dense.dtype()) ? 2 : 1));
  visit_dtype<real_dtypes>(dtype_of_parts(dense.dtype()), [&]<class T>() {
    const auto* const data = static_cast<const Stored<T>*>(dense.raw_data());
    for (std::size_t i = 0; i < numbers.size(); ++i)
      numbers[i] = static_cast<double>(static_cast<Wide<Stored<T>>>(data[i]));
  });
  return numbers;
}

Tensor tensor_with(const Numbers& numbers, IntList shape, ScalarType dtype) {
  Tensor tensor = make_tensor(shape, dtype);
  visit_dtype<real_dtypes>(dtype_of_parts(dtype), [&]<class T>() {
    T* const data = static_cast<T*>(tensor.raw_data());
    for (std::size_t i = 0; i < numbers.size(); ++i) data[i] = T(static_cast<Wide<T>>(numbers[i]));
  });
  return tensor;
}

bool have_same_bytes(const Tensor& a, const Tensor& b) {
  return a.dtype() == b.dtype() && a.sizes() == b.sizes() &&
         (a.numel() == 0 ||
          std::memcmp(a.raw_data(), b.raw_data(), a.numel() * element_size(a.dtype())) == 0);
}

Tensor storage_of(const Tensor& tensor) {
  return make_view(tensor, {static_cast<std::int64_t>(tensor.storage_bytes() / element_size(tensor.dtype()))},
                   {1}, 0);
}

Tensors tensors_in(std::span<const Value> values) {
  Tensors tensors;
  for (const Value& value : values)
    for_each_tensor(value, [&](const Tensor& tensor) { tensors.push_back(tensor); });
  return tensors;
}

Args with_tensors(const Args& args, const Tensors& tensors) {
  Args changed;
  auto next = tensors.begin();
  for (const Value& argument : args) {
    changed.push_back(map_leaves(argument, [&](const ValueView& leaf) {
      return leaf.tag() == Tag::Tensor ? Value(*next++) : Value(leaf);
    }));
  }
  return changed;
}

}  // namespace opyard::workbench
