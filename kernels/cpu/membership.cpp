// `isin`, by a hash table of the test elements.

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>
#include <vector>

#include <aten/kernels/searching.h>
#include <opyard/kernel/parallel.h>
#include <opyard/tensor/memory.h>

#include "kernels/cpu/staging.h"
#include "kernels/plans/searching.h"

namespace opyard::kernels::cpu {
namespace {

/// Open addressing, at most a quarter full. A slot of 0 is free, so that key is kept apart.
class WordSet {
 public:
  // Small sets get more room, so that nearly every miss ends at its first slot and is predicted.
  explicit WordSet(std::size_t most)
      : slots_(
            std::bit_ceil(std::max<std::size_t>(4 * most, std::min<std::size_t>(64 * most + 2, 1U << 16U)))),
        shift_(64 - std::countr_zero(slots_.size())) {}

  void insert(std::uint64_t key) {
    has_zero_ |= key == 0;
    slots_[place_of(key)] = key;
  }

  bool contains(std::uint64_t key) const { return key == 0 ? has_zero_ : slots_[place_of(key)] == key; }

 private:
  std::size_t place_of(std::uint64_t key) const {
    constexpr std::uint64_t odd = 0x9E3779B97F4A7C15;
    std::uint64_t mixed = key * odd;
    mixed = (mixed ^ (mixed >> 32U)) * odd;
    std::size_t place = mixed >> shift_;
    while (slots_[place] != 0 && slots_[place] != key) place = (place + 1) & (slots_.size() - 1);
    return place;
  }

  std::vector<std::uint64_t> slots_;
  unsigned shift_;
  bool has_zero_ = false;
};

/// Equal numbers have equal words. Adding 0 turns -0 into 0.
std::uint64_t word_of(double number) { return std::bit_cast<std::uint64_t>(number + 0.0); }
std::uint64_t word_of(std::int64_t number) { return static_cast<std::uint64_t>(number); }

template <class T>
void find_members(const Tensor& elements, const Tensor& tests, bool invert, const Tensor& out) {
  const Tensor wide_tests = staged_input(tests, dtype_of<T>);
  WordSet set(tests.numel());
  for (const T test : std::span(wide_tests.data<T>(), tests.numel())) {
    if (!std::isnan(test)) set.insert(word_of(test));
  }
  const Tensor wide = staged_input(elements, dtype_of<T>);
  const T* const numbers = wide.data<T>();
  bool* const found = out.data<bool>();
  parallel_for(0, out.numel(), grain_size, [&](std::int64_t first, std::int64_t end) {
    for (std::int64_t i = first; i < end; ++i) found[i] = set.contains(word_of(numbers[i])) != invert;
  });
}

}  // namespace

Tensor isin(const Tensor& elements, const Tensor& test_elements, bool /*assume_unique*/, bool invert) {
  const ScalarType dtype = compared_dtype("elements", elements, "test_elements", test_elements);
  Tensor out = make_tensor(elements.sizes(), ScalarType::Bool);
  const auto find = is_floating_point(dtype) ? find_members<double> : find_members<std::int64_t>;
  find(staged_input(elements, dtype), staged_input(test_elements, dtype), invert, out);
  return out;
}

}  // namespace opyard::kernels::cpu
