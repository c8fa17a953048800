#pragma once

// Seeded numbers, shapes and tensors. A seed gives the same ones with any compiler.

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <vector>

#include <opyard/base/error.h>
#include <opyard/tensor/tensor.h>

namespace opyard::samples {

using Shape = std::vector<std::int64_t>;

/// Thrown where the draws so far leave no call, as for an index into an empty dimension.
struct NoCall {};

/// A shape that no sample may have.
struct TooLarge : Error {
  using Error::Error;
};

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

/// What may be changed about a drawn tensor, and the call stay one that its description allows.
struct Leeway {
  Tensor tensor;
  Strides strides = Strides::Any;
  bool has_free_elements = false;  ///< Any within `bounds` will do, as they will not for indices.
  Bounds bounds = {};
};

/// For drawing one call again at other sizes, with all other choices the same.
struct Steering {
  Shape sizes;         ///< In the order in which they are drawn. Those that are negative or absent are small.
  bool plain = false;  ///< Defaults, the last dimension, one dtype and no broadcasting.
  std::int64_t max_elements = std::int64_t{1} << 20;

  // What the draw leaves.
  Shape drawn_sizes = {};
  std::vector<Leeway> leeways = {};
};

class Draw {
 public:
  /// See `Options`.
  Draw(std::uint64_t seed, bool smooth, std::int64_t size = 0, Steering* steering = nullptr)
      : state_(seed), smooth_(smooth), size_(size), steering_(steering) {}

  bool is_smooth() const { return smooth_; }
  bool is_large() const { return size_ > 0; }
  /// The steering of a large call gives its large sizes, and changes no other choice.
  bool is_steered() const { return steering_ != nullptr && !is_large(); }
  bool is_plain() const { return is_steered() && steering_->plain; }
  /// Whether all tensors have one dtype, and broadcast no dimension.
  bool is_uniform() const { return is_large() || is_plain(); }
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
  /// A size of at least `low`, which stays small in a large call.
  std::int64_t extent(std::int64_t low);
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
  /// Notes that the elements of the last tensor could be any within `bounds`.
  void free_elements(const Bounds& bounds);

 private:
  std::int64_t steered(std::int64_t size);
  /// For elements, so that later draws do not depend on how many there are.
  Draw offshoot(const Shape& shape);
  Tensor laid_out(const Tensor& values, Strides strides);

  std::uint64_t state_;
  bool smooth_;
  std::int64_t size_;
  Steering* steering_;
};

std::int64_t count_of(const Shape& shape);

}  // namespace opyard::samples
