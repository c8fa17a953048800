#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels {

/// Sizes or strides on the stack. The caller keeps their count within `max_dims`.
class Dims {
 public:
  Dims() = default;
  Dims(std::size_t count, std::int64_t value) : count_(count) { std::fill_n(values_, count, value); }
  explicit Dims(IntList values) {
    for (const std::int64_t value : values) push_back(value);
  }

  constexpr std::size_t size() const { return count_; }
  std::int64_t& operator[](std::size_t index) { return values_[index]; }
  constexpr std::int64_t operator[](std::size_t index) const { return values_[index]; }
  /// New values are not initialised.
  void resize(std::size_t count) { count_ = count; }
  void push_back(std::int64_t value) { values_[count_++] = value; }

  // With these it converts to an IntList, which borrows from it.
  const std::int64_t* begin() const { return values_; }
  const std::int64_t* end() const { return values_ + count_; }

 private:
  std::size_t count_ = 0;
  std::int64_t values_[max_dims];
};

}  // namespace opyard::kernels
