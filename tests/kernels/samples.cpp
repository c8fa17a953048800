#include "kernels/samples.h"

#include <algorithm>
#include <cmath>
#include <random>

#include <hwy/targets.h>

#include "support/catch.h"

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

Tensor filled(Tensor tensor, const Numbers& numbers) {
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

Tensor sample(const Shape& shape, ScalarType dtype, Arrangement arrangement, unsigned seed) {
  const bool gaps = arrangement == Arrangement::WithGaps;
  Shape strides(shape.size());
  std::int64_t extent = gaps ? 2 : 1;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const std::size_t dim = arrangement == Arrangement::ColumnMajor ? i : shape.size() - 1 - i;
    strides[dim] = extent;
    extent = extent * std::max<std::int64_t>(shape[dim], 1) + (gaps ? 1 : 0);
  }
  // One element in, so that nothing can rely on aligned data.
  const Tensor tensor = opyard::make_view(opyard::make_tensor({extent + 1}, dtype), shape, strides, 1);

  std::minstd_rand random(seed);
  Numbers numbers(tensor.numel());
  for (double& number : numbers) {
    number = dtype == ScalarType::Bool ? static_cast<double>(random() % 2)
                                       : static_cast<double>(random() % 201) - 100;
  }
  return filled(tensor, numbers);
}

Tensor tensor_of(const Numbers& numbers, const Shape& shape, ScalarType dtype) {
  return filled(opyard::make_tensor(shape, dtype), numbers);
}

Numbers elements(const Tensor& tensor, IntList shape) {
  Numbers numbers;
  opyard::visit_dtype(tensor.dtype(), [&]<class T>() {
    const T* const data = tensor.data<T>();
    for (const std::int64_t offset : offsets_of(tensor, shape))
      numbers.push_back(static_cast<double>(data[offset]));
  });
  return numbers;
}

Numbers elements(const Tensor& tensor) { return elements(tensor, tensor.sizes()); }

Shape shape_of(const Tensor& tensor) { return {tensor.sizes().begin(), tensor.sizes().end()}; }
Shape strides_of(const Tensor& tensor) { return {tensor.strides().begin(), tensor.strides().end()}; }

double stored_as(ScalarType dtype, double number) {
  return opyard::visit_dtype(dtype, [&]<class T>() { return static_cast<double>(to_element<T>(number)); });
}

void check_elements(const Tensor& tensor, const Numbers& expected) {
  const Numbers got = elements(tensor);
  REQUIRE(got.size() == expected.size());
  const ScalarType dtype = tensor.dtype();
  for (std::size_t index = 0; index < got.size(); ++index) {
    const double wanted = stored_as(dtype, expected[index]);
    if (got[index] == wanted || (std::isnan(got[index]) && std::isnan(wanted))) continue;
    CAPTURE(index);
    REQUIRE(got[index] == wanted);
  }
}

void on_every_target(const std::function<void()>& body) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    INFO("with " << hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    body();
  }
  hwy::SetSupportedTargetsForTest(0);
}
