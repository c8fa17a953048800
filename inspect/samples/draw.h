#pragma once

// Seeded numbers, shapes and tensors. A seed gives the same ones with any compiler.

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <vector>

#include <opyard/tensor/tensor.h>

namespace opyard::samples {

using Shape = std::vector<std::int64_t>;

/// Thrown where the draws so far leave no call, as for an index into an empty dimension.
struct NoCall {};

/// The strides that a tensor may be given.
enum class Strides : std::uint8_t {
  Any,    ///< Contiguous, channels-last or permuted, or a slice of one of those.
  Rows,   ///< Likewise, with a last stride of 1.
  Dense,  ///< Contiguous, or for a batch of images channels-last.
  Contiguous,
};

struct Bounds {
  std::optional<double> low;
  std::optional<double> high;
};

class Draw {
 public:
  /// See `Options`.
  Draw(std::uint64_t seed, bool smooth, std::int64_t size = 0) : state_(seed), smooth_(smooth), size_(size) {}

  bool is_smooth() const { return smooth_; }
  bool is_large() const { return size_ > 0; }
  /// From 0 to just under 1.
  double fraction();
  bool chance(double probability) { return fraction() < probability; }
  /// Both ends are included.
  std::int64_t integer(std::int64_t low, std::int64_t high);
  template <class T>
  T one_of(std::initializer_list<T> items) {
    return items.begin()[integer(0, std::ssize(items) - 1)];
  }
  ScalarType dtype();

  /// Small, and now and then 0.
  std::int64_t size();
  Shape sizes(std::int64_t count);
  /// A shape that broadcasts to `shape`, and often is it.
  Shape broadcast(const Shape& shape);
  Shape permutation(std::int64_t count);

  /// Multiples of 1/8, which the floating dtypes hold exactly, so that ties and zeros occur. Smooth ones are
  /// any numbers, but keep away from 0 and from the bounds.
  std::vector<double> numbers(const Shape& shape, ScalarType dtype, const Bounds& bounds = {});
  /// Numbers below `limit`, of which none repeats along `dim`.
  std::vector<double> distinct(const Shape& shape, std::int64_t limit, std::size_t dim);

  /// A CPU tensor with these elements in row-major order.
  Tensor tensor(const Shape& shape, ScalarType dtype, const std::vector<double>& numbers,
                Strides strides = Strides::Any);
  /// One with a stride of 0 in some dimensions.
  Tensor expanded(const Shape& shape, ScalarType dtype, const Bounds& bounds);

 private:
  std::uint64_t state_;
  bool smooth_;
  std::int64_t size_;
};

std::int64_t count_of(const Shape& shape);

}  // namespace opyard::samples
