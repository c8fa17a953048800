#pragma once

#include <concepts>
#include <cstdint>
#include <optional>

#include <opyard/value/scalar.h>

namespace opyard {

/// Python's `start:end:step`, with a positive step. `Slice{}` is a whole dimension.
struct Slice {
  std::optional<std::int64_t> start = {};
  std::optional<std::int64_t> end = {};
  std::int64_t step = 1;
};

/// What `Tensor::operator[]` takes for one dimension: a position, which removes the dimension, or a Slice.
class Index {
 public:
  template <std::integral T>
    requires(!std::same_as<T, bool>)
  constexpr Index(T at) : position_(detail::to_int64(at)) {}
  constexpr Index(Slice range) noexcept : slice_(range) {}

 private:
  friend class Tensor;

  std::optional<std::int64_t> position_;
  Slice slice_;
};

}  // namespace opyard
