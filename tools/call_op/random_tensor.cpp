#include "tools/call_op/random_tensor.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <random>
#include <utility>

#include <opyard/detail/fail.h>
#include <opyard/kernel/element.h>
#include <opyard/tensor/memory.h>

#include "tools/common/program.h"

namespace opyard::tools {
namespace {

constinit std::uint64_t input_seed = 0;

/// The standard fixes the numbers of its engines, but not those of its distributions, which would make a
/// command line give other inputs with another C++ library.
class RandomElements {
 public:
  explicit RandomElements(std::seed_seq& seeds) : engine_(seeds) {}

  template <class T>
  T next() {
    if constexpr (std::integral<T>) {
      return static_cast<T>(engine_() % (std::same_as<T, bool> ? 2 : 10));
    } else if constexpr (detail::ComplexLike<T>) {
      const double real = normal();
      return element_cast<T>(Complex<double>(real, normal()));
    } else {
      return element_cast<T>(normal());
    }
  }

 private:
  double within_one() { return (static_cast<double>(engine_() >> 11U) * 0x1p-52) - 1; }

  /// Marsaglia's polar method, which gives two at a time.
  double normal() {
    if (const std::optional<double> spare = std::exchange(spare_, std::nullopt)) return *spare;
    while (true) {
      const double x = within_one();
      const double y = within_one();
      const double square = std::fma(x, x, y * y);
      if (square >= 1 || square == 0) continue;
      const double scale = std::sqrt(-2 * std::log(square) / square);
      spare_ = y * scale;
      return x * scale;
    }
  }

  std::mt19937_64 engine_;
  std::optional<double> spare_;
};

}  // namespace

std::uint64_t parse_seed(std::string_view text) {
  std::uint64_t seed = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seed);
  if (error != std::errc{} || end != text.data() + text.size())
    detail::fail<UsageError>("--seed takes an integer from 0 to 2^64 - 1, not '{}'", text);
  return seed;
}

void set_input_seed(std::uint64_t seed) { input_seed = seed; }

Tensor random_tensor(IntList sizes, ScalarType dtype, std::uint32_t ordinal,
                     std::optional<std::uint64_t> own_seed) {
  const std::uint64_t seed = own_seed.value_or(input_seed);
  Tensor tensor = make_tensor(sizes, dtype);
  std::seed_seq seeds{static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32U), ordinal};
  RandomElements elements(seeds);
  visit_dtype<dtypes::all>(dtype, [&]<class T>() {
    std::generate_n(tensor.data<T>(), tensor.numel(), [&] { return elements.next<T>(); });
  });
  return tensor;
}

}  // namespace opyard::tools
