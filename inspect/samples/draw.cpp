#include "inspect/samples/draw.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include <opyard/base/error.h>
#include <opyard/tensor/memory.h>

namespace opyard::samples {
namespace {

bool is_unsigned(ScalarType dtype) {
  return dtype == ScalarType::Bool || to_string(dtype).starts_with("uint");
}

bool has_fractions(ScalarType dtype) { return is_floating_point(dtype) || is_complex(dtype); }

template <class T>
T to_element(double number, double imaginary) {
  if constexpr (std::integral<T>) {
    return static_cast<T>(static_cast<std::int64_t>(number));
  } else if constexpr (is_complex(dtype_of<T>)) {
    return T(static_cast<typename T::value_type>(number), static_cast<typename T::value_type>(imaginary));
  } else {
    return T(static_cast<std::conditional_t<std::same_as<T, double>, double, float>>(number));
  }
}

Tensor contiguous_tensor(const Shape& shape, ScalarType dtype, const std::vector<double>& numbers) {
  Tensor tensor = make_tensor(shape, dtype);
  visit_dtype<dtypes::all>(dtype, [&]<class T>() {
    T* const data = tensor.data<T>();
    const std::size_t count = numbers.size();
    for (std::size_t i = 0; i < count; ++i) data[i] = to_element<T>(numbers[i], numbers[count - 1 - i]);
  });
  return tensor;
}

}  // namespace

std::int64_t count_of(const Shape& shape) {
  std::int64_t count = 1;
  for (const std::int64_t size : shape) {
    if (size < 0) throw NoCall();
    if (__builtin_mul_overflow(count, size, &count) || count > std::int64_t{1} << 28) {
      throw TooLarge("the shape " + to_string(IntList(shape)) + " is too large for a sample");
    }
  }
  return count;
}

double Draw::fraction() {
  // SplitMix64
  std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111eb;
  return static_cast<double>((bits ^ (bits >> 31U)) >> 11U) * 0x1p-53;
}

std::int64_t Draw::integer(std::int64_t low, std::int64_t high) {
  if (high < low) throw NoCall();
  return low + static_cast<std::int64_t>(fraction() * (static_cast<double>(high - low) + 1));
}

ScalarType Draw::dtype() {
  using enum ScalarType;
  if (smooth_) return one_of({Float64, Float64, Int64});
  return one_of(
      {Float32, Float32, Float64, Float64, Float16, BFloat16, Bool, UInt8, Int8, Int16, Int32, Int64});
}

std::int64_t Draw::steered(std::int64_t size) {
  const std::size_t position = steering_->drawn_sizes.size();
  const bool is_given = position < steering_->sizes.size() && steering_->sizes[position] >= 0;
  return steering_->drawn_sizes.emplace_back(is_given ? steering_->sizes[position] : size);
}

Draw Draw::offshoot(const Shape& shape) {
  if (is_steered() && count_of(shape) > steering_->max_elements) throw NoCall();
  return {static_cast<std::uint64_t>(integer(0, 1 << 30)), smooth_};
}

void Draw::free_elements(const Bounds& bounds) {
  if (!is_steered()) return;
  steering_->leeways.back().has_free_elements = true;
  steering_->leeways.back().bounds = bounds;
}

std::int64_t Draw::extent(std::int64_t low) {
  const std::int64_t size = integer(0, 1) == 0 ? integer(low, 5) : 9;
  if (!is_steered()) return size;
  const std::int64_t chosen = steered(size);
  if (chosen < low) throw NoCall();
  return chosen;
}

std::int64_t Draw::size() {
  if (is_large()) return steering_ != nullptr ? steered(size_) : size_;
  if (is_steered()) return steered(one_of({1, 2, 3, 4, 5, 8, 9}));
  if (chance(0.015)) return 0;
  return smooth_ ? integer(1, 5) : one_of({1, 2, 3, 4, 5, 9});
}

Shape Draw::sizes(std::int64_t count) {
  Shape shape;
  while (std::ssize(shape) < count) shape.push_back(size());
  return shape;
}

Shape Draw::broadcast(const Shape& shape) {
  if (is_uniform() || chance(0.6)) return shape;
  Shape last(shape.begin() + integer(0, std::ssize(shape)), shape.end());
  for (std::int64_t& size : last) size = chance(0.33) ? 1 : size;
  return last;
}

Shape Draw::permutation(std::int64_t count) {
  Shape order;
  for (std::int64_t i = 0; i < count; ++i) {
    order.push_back(i);
    std::swap(order[i], order[integer(0, i)]);
  }
  return order;
}

std::vector<double> Draw::numbers(const Shape& shape, ScalarType dtype, const Bounds& bounds) {
  if (is_steered()) return offshoot(shape).numbers(shape, dtype, bounds);
  std::vector<double> numbers(count_of(shape));
  // So that the draws after these do not depend on the size.
  Draw own(is_large() ? integer(0, 1 << 30) : 0, /*smooth=*/true);
  if (is_large()) return own.numbers(shape, dtype, bounds);
  const double reach = smooth_ ? 2 : 4;
  double low = bounds.low.value_or(std::min(-reach, bounds.high.value_or(0) - 1));
  double high = bounds.high.value_or(std::max(reach, low + 1));
  if (smooth_ && has_fractions(dtype)) {
    const double margin = std::min((high - low) / 10, 0.3);
    for (double& number : numbers) {
      do {
        number = low + margin + fraction() * (high - low - 2 * margin);
      } while (std::abs(number) < margin);
    }
    return numbers;
  }
  if (is_unsigned(dtype)) low = std::max(low, 0.0);
  if (dtype == ScalarType::Bool) high = std::min(high, 1.0);
  const double steps = has_fractions(dtype) ? 8 : 1;
  const auto first = static_cast<std::int64_t>(std::ceil(low * steps));
  const std::int64_t last = std::max(first, static_cast<std::int64_t>(std::floor(high * steps)));
  for (double& number : numbers) number = static_cast<double>(integer(first, last)) / steps;
  return numbers;
}

std::vector<double> Draw::distinct(const Shape& shape, std::int64_t limit, std::size_t dim) {
  if (is_steered()) {
    // Each line takes a permutation of all the numbers.
    if (!shape.empty() && shape[dim] > 0 &&
        count_of(shape) / shape[dim] > steering_->max_elements / (limit + 1))
      throw NoCall();
    return offshoot(shape).distinct(shape, limit, dim);
  }
  std::vector<double> numbers(count_of(shape));
  if (shape.empty() || numbers.empty()) return numbers;
  if (is_large()) return Draw(integer(0, 1 << 30), smooth_).distinct(shape, limit, dim);
  const std::int64_t length = shape[dim];
  if (length > limit) throw NoCall();
  const std::int64_t step = count_of(Shape(shape.begin() + dim + 1, shape.end()));
  for (std::int64_t line = 0; line < std::ssize(numbers) / length; ++line) {
    const Shape order = permutation(limit);
    const std::int64_t start = line / step * step * length + line % step;
    for (std::int64_t i = 0; i < length; ++i) numbers[start + i * step] = static_cast<double>(order[i]);
  }
  return numbers;
}

Tensor Draw::tensor(const Shape& shape, ScalarType dtype, const std::vector<double>& numbers,
                    Strides strides) {
  Tensor tensor = laid_out(contiguous_tensor(shape, dtype, numbers), strides);
  if (steering_ != nullptr) steering_->leeways.push_back({tensor, strides});
  return tensor;
}

Tensor Draw::laid_out(const Tensor& values, Strides strides) {
  const IntList shape = values.sizes();
  const std::int64_t rank = std::ssize(shape);
  if (is_uniform() || strides == Strides::Contiguous || (strides == Strides::Dense && rank != 4))
    return values;

  Shape order(rank);  // The dimensions, from the outermost in memory.
  std::iota(order.begin(), order.end(), 0);
  const bool is_free = strides != Strides::Dense;
  if (chance(0.5)) {
    if (is_free && chance(0.5)) {
      order = permutation(rank);
    } else if (rank > 2) {
      std::rotate(order.begin() + 1, order.begin() + 2, order.end());
    }
  }
  const bool is_sliced = is_free && chance(0.25);
  Shape steps(rank);
  std::int64_t extent = 1;
  std::int64_t offset = 0;
  for (std::int64_t i = rank; i-- > 0;) {
    const std::int64_t step = is_sliced ? integer(1, 2) : 1;
    offset += (step - 1) * extent;
    steps[order[i]] = extent *= step;
    extent *= std::max<std::int64_t>(shape[order[i]], 1);
  }
  if (strides == Strides::Rows && rank > 0 && steps.back() != 1) return values;

  const Tensor storage = make_tensor({extent}, values.dtype());
  std::memset(storage.raw_data(), 0, storage.storage_bytes());
  Tensor tensor = make_alias(make_view(storage, shape, steps, offset));
  copy_into(tensor, values);
  return tensor;
}

Tensor Draw::expanded(const Shape& shape, ScalarType dtype, const Bounds& bounds) {
  Shape own = shape;
  for (std::int64_t& size : own) size = chance(0.5) ? 1 : size;
  const Tensor source = tensor(own, dtype, numbers(own, dtype, bounds));
  Shape steps(source.strides().begin(), source.strides().end());
  for (std::size_t dim = 0; dim < shape.size(); ++dim) steps[dim] = own[dim] == shape[dim] ? steps[dim] : 0;
  return make_alias(make_view(source, shape, steps, source.storage_offset()));
}

}  // namespace opyard::samples
