#pragma once

#include <cstddef>
#include <cstdint>

#include <opyard/kernel/check.h>
#include <opyard/tensor/tensor.h>

namespace opyard {

/// Sizes or strides on the stack. Making or copying one costs only as much as it holds. Growing it past
/// `max_dims` throws ArgumentError.
class Dims {
 public:
  // NOLINTNEXTLINE(modernize-use-equals-default): that would have `Dims{}` clear every value.
  Dims() noexcept {}
  Dims(std::size_t count, std::int64_t value) {
    resize(count);
    for (std::size_t i = 0; i < count; ++i) values_[i] = value;
  }
  explicit Dims(IntList values) { assign(values); }
  Dims(const Dims& other) : Dims(IntList(other)) {}
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): each value is then copied to itself.
  Dims& operator=(const Dims& other) {
    assign(other);
    return *this;
  }
  ~Dims() = default;

  constexpr std::size_t size() const { return count_; }
  constexpr bool empty() const { return count_ == 0; }
  std::int64_t& operator[](std::size_t index) { return values_[index]; }
  constexpr std::int64_t operator[](std::size_t index) const { return values_[index]; }

  /// New values are not initialised.
  void resize(std::size_t count) {
    if (OPYARD_UNLIKELY(count > max_dims)) {
      check_rank(count);
      __builtin_unreachable();
    }
    count_ = count;
  }
  void push_back(std::int64_t value) {
    resize(count_ + 1);
    values_[count_ - 1] = value;
  }
  [[gnu::always_inline]] void assign(IntList values) {
    resize(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      values_[i] = values[i];
      asm("");  // Keeps this a loop: for a few values, memcpy takes longer to start.
    }
  }

  // With these it converts to an IntList, which borrows from it.
  const std::int64_t* begin() const { return values_; }
  const std::int64_t* end() const { return values_ + count_; }

 private:
  std::size_t count_ = 0;
  std::int64_t values_[max_dims];
};

}  // namespace opyard
