#pragma once

// For writing small float32 kernels, right or wrong, in a line or two.

#include <cstdint>
#include <functional>
#include <span>

#include <opyard/kernel.h>

using Row = std::span<const float>;

/// A contiguous copy. It refuses any dtype but float32.
inline opyard::Tensor dense(const opyard::Tensor& x) {
  opyard::check_dtype("x", x.dtype(), opyard::ScalarType::Float32);
  opyard::Tensor copy = opyard::make_tensor(x.sizes());
  opyard::copy_into(copy, x);
  return copy;
}

inline std::span<float> floats(const opyard::Tensor& x) {
  return {x.data<float>(), static_cast<std::size_t>(x.numel())};
}

inline opyard::Tensor each(const opyard::Tensor& x, float (*function)(float)) {
  opyard::Tensor y = dense(x);
  for (float& element : floats(y)) element = function(element);
  return y;
}

inline opyard::Tensor each(const opyard::Tensor& x, const opyard::Tensor& y,
                           float (*function)(float, float)) {
  opyard::check_shape("y", y, x.sizes());
  opyard::Tensor z = dense(x);
  const opyard::Tensor other = dense(y);
  const Row second = floats(other);
  for (std::size_t i = 0; float& element : floats(z)) element = function(element, second[i++]);
  return z;
}

/// Changes each row of a copy in place.
inline opyard::Tensor each_row(const opyard::Tensor& x, const std::function<void(std::span<float>)>& change) {
  OPYARD_CHECK(x.dim() > 0 && x.size(-1) > 0, "'x' needs rows");
  opyard::Tensor y = dense(x);
  for (std::int64_t start = 0; start < y.numel(); start += y.size(-1))
    change(floats(y).subspan(start, y.size(-1)));
  return y;
}

/// One number for each row.
inline opyard::Tensor reduce_rows(const opyard::Tensor& x, float (*function)(Row)) {
  OPYARD_CHECK(x.dim() > 0 && x.size(-1) > 0, "'x' needs rows");
  opyard::Tensor y = opyard::make_tensor(std::span(x.sizes().data(), x.dim() - 1));
  std::size_t next = 0;
  each_row(x, [&](Row row) { floats(y)[next++] = function(row); });
  return y;
}
