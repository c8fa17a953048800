#include "inspect/suite/tensors.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

using opyard::IntList;
using opyard::ScalarType;
using opyard::Tensor;

namespace {

template <class T>
T to_element(double number) {
  if constexpr (std::integral<T>) {
    return static_cast<T>(static_cast<std::int64_t>(number));
  } else {
    return T(static_cast<std::conditional_t<std::same_as<T, double>, double, float>>(number));
  }
}

/// The offset of each element of `tensor`, broadcast to `shape`, in row-major order.
Shape offsets_of(const Tensor& tensor, IntList shape) {
  Shape offsets{0};
  for (std::int64_t dim = -std::ssize(shape); dim < 0; ++dim) {
    const std::int64_t stride = dim < -tensor.dim() || tensor.size(dim) == 1 ? 0 : tensor.stride(dim);
    const std::int64_t size = shape[shape.size() + dim];
    Shape finer;
    for (const std::int64_t offset : offsets) {
      for (std::int64_t i = 0; i < size; ++i) finer.push_back(offset + i * stride);
    }
    offsets = std::move(finer);
  }
  return offsets;
}

/// A complex tensor as real numbers, with a last dimension for the two parts.
Tensor parts_of(const Tensor& tensor) {
  Shape shape = shape_of(tensor);
  Shape strides = strides_of(tensor);
  for (std::int64_t& stride : strides) stride *= 2;
  shape.push_back(2);
  strides.push_back(1);
  return opyard::make_view_as(tensor, part_dtype(tensor.dtype()), shape, strides,
                              2 * tensor.storage_offset());
}

Tensor filled(Tensor tensor, const Numbers& numbers) {
  if (is_complex(tensor.dtype())) {
    filled(parts_of(tensor), numbers);
    return tensor;
  }
  opyard::visit_dtype(tensor.dtype(), [&]<class T>() {
    T* const data = tensor.data<T>();
    std::size_t next = 0;
    for (const std::int64_t offset : offsets_of(tensor, tensor.sizes())) {
      data[offset] = to_element<T>(numbers[next++ % numbers.size()]);
    }
  });
  return tensor;
}

}  // namespace

ScalarType part_dtype(ScalarType dtype) {
  if (dtype == ScalarType::Complex64) return ScalarType::Float32;
  return dtype == ScalarType::Complex128 ? ScalarType::Float64 : dtype;
}

Tensor arranged(const Shape& shape, ScalarType dtype, Arrangement arrangement, opyard::Device device) {
  const bool gaps = arrangement == Arrangement::WithGaps;
  Shape strides(shape.size());
  std::int64_t extent = gaps ? 2 : 1;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const std::size_t dim = arrangement == Arrangement::ColumnMajor ? i : shape.size() - 1 - i;
    strides[dim] = extent;
    extent = extent * std::max<std::int64_t>(shape[dim], 1) + (gaps ? 1 : 0);
  }
  return opyard::make_view(opyard::make_tensor({extent + 1}, dtype, device), shape, strides, 1);
}

Tensor sample(const Shape& shape, ScalarType dtype, Arrangement arrangement, unsigned seed) {
  const Tensor tensor = arranged(shape, dtype, arrangement);
  std::minstd_rand random(seed);
  Numbers numbers(tensor.numel());
  for (double& number : numbers) {
    number = dtype == ScalarType::Bool ? static_cast<double>(random() % 2)
                                       : static_cast<double>(random() % 201) - 100;
  }
  return filled(tensor, numbers);
}

Tensor uniform_tensor(const Shape& shape, ScalarType dtype, double low, double high, unsigned seed) {
  std::mt19937 random(seed);
  Numbers numbers(count_of(shape) * (is_complex(dtype) ? 2 : 1));
  for (double& number : numbers) {
    const double fraction = static_cast<double>(random()) * 0x1p-32;
    number = low + (is_floating_point(part_dtype(dtype)) ? fraction * (high - low)
                                                         : std::floor(fraction * (high - low + 1)));
  }
  return tensor_of(numbers, shape, dtype);
}

Tensor tensor_of(const Numbers& numbers, const Shape& shape, ScalarType dtype) {
  return filled(opyard::make_tensor(shape, dtype), numbers);
}

Numbers elements(const Tensor& tensor, IntList shape) {
  Numbers numbers;
  opyard::visit_dtype(tensor.dtype(), [&]<class T>() {
    // A view of another dtype may give a bool any byte.
    constexpr bool is_bool = std::is_same_v<T, bool>;
    const auto* const data = static_cast<std::conditional_t<is_bool, std::uint8_t, T>*>(tensor.raw_data());
    for (const std::int64_t offset : offsets_of(tensor, shape)) {
      const auto number = static_cast<double>(data[offset]);
      numbers.push_back(is_bool && number != 0 ? 1 : number);
    }
  });
  return numbers;
}

Numbers elements(const Tensor& tensor) {
  return is_complex(tensor.dtype()) ? elements(parts_of(tensor)) : elements(tensor, tensor.sizes());
}

Shape shape_of(const Tensor& tensor) { return {tensor.sizes().begin(), tensor.sizes().end()}; }
Shape strides_of(const Tensor& tensor) { return {tensor.strides().begin(), tensor.strides().end()}; }

Tensor channels_last(const Tensor& images) {
  const std::int64_t row = images.size(3) * images.size(1);
  Tensor copy = opyard::make_strided_tensor(images.sizes(), {images.size(2) * row, 1, row, images.size(1)},
                                            images.dtype());
  opyard::copy_into(copy, images);
  return copy;
}

std::int64_t count_of(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
}

std::int64_t position_of(const Shape& index, const Shape& shape) {
  std::int64_t position = 0;
  for (std::size_t dim = 0; dim < shape.size(); ++dim) position = position * shape[dim] + index[dim];
  return position;
}

void for_each_index(const Shape& shape, const std::function<void(const Shape&)>& visit) {
  Shape index(shape.size());
  for (std::int64_t left = count_of(shape); left > 0; --left) {
    visit(index);
    for (std::size_t dim = shape.size(); dim-- > 0;) {
      if (++index[dim] < shape[dim]) break;
      index[dim] = 0;
    }
  }
}

double stored_as(ScalarType dtype, double number) {
  return opyard::visit_dtype(dtype, [&]<class T>() { return static_cast<double>(to_element<T>(number)); });
}
