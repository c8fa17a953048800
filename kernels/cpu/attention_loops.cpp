#include "kernels/cpu/attention_loops.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <numeric>

#include "kernels/cpu/patch.h"
#include "kernels/plans/scalar_math.h"

// Transposing takes arrays of vectors, which the scalable instruction sets do not have.
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS \
  (OPYARD_SKIPPED_TARGETS | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/attention_loops.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opyard::kernels::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;  // NOLINT(misc-unused-alias-decls): the included files use it.

#include "kernels/cpu/vector_math.inc"
// Each builds on the one before.
#include "kernels/cpu/vector_functions.inc"
#include "kernels/cpu/vector_rows.inc"

namespace {

#include "kernels/cpu/gemm_tiles.inc"
// It builds on the one before.
#include "kernels/cpu/gemm_packing.inc"

template <class T>
HWY_FLATTEN Powers<T> exponentiate_row(T* row, std::int64_t count, T scale, const T* mask) {
  using M = VectorRows<T>;
  using V = typename M::Value;
  constexpr T hidden = -std::numeric_limits<T>::infinity();
  const V filler = M::splat(hidden);
  const V most = M::template fold<M::larger>(count, filler, [&](V so_far, auto at) HWY_ATTR {
    V score = M::fused(at.load(row), M::splat(scale), mask != nullptr ? at.load(mask) : M::zero());
    // The lanes past the last score are hidden, so that the next pass can take whole vectors.
    if constexpr (std::same_as<decltype(at), typename M::Rest>) {
      M::store(row + at.index, score);
      score = at.load(row, filler);
    }
    M::store(row + at.index, score);
    return M::larger(so_far, score);
  });
  const T largest = M::first(M::largest(most));
  const T shift = largest == hidden ? 0 : largest;

  V totals = M::zero();
  for (std::int64_t i = 0; i < count; i += M::lanes()) {
    const V power = M::exp(M::sub(M::load(row + i), M::splat(shift)));
    M::store(row + i, power);
    totals = M::add(totals, power);
  }
  return {shift, M::total(totals)};
}

/// Turns a vector's worth of columns into exponents, and gives the largest of each. `bias(key)` is the
/// mask's.
template <class T, class Bias>
HWY_INLINE auto take_exponents(const ScoreBlock<T>& block, std::int64_t column, const Bias& bias) {
  using M = VectorRows<T>;
  using V = typename M::Value;
  const V hidden = M::splat(-std::numeric_limits<T>::infinity());
  const V scale = M::splat(block.scale);
  T* const first = block.products.data + column;
  const std::int64_t pitch = block.products.row_stride;
  const std::int64_t keys = block.products.rows;
  const auto exponent = [&](std::int64_t key)
                            HWY_ATTR { return M::fused(M::load(first + key * pitch), scale, bias(key)); };
  const auto kept = [&](std::int64_t key, V value) HWY_ATTR {
    M::store(first + key * pitch, value);
    return value;
  };
  const std::int64_t seen_by_all = std::clamp<std::int64_t>(column + block.diagonal + 1, 0, keys);
  V even = hidden;
  V odd = hidden;
  std::int64_t key = 0;
  for (; key + 2 <= seen_by_all; key += 2) {
    even = M::larger(even, kept(key, exponent(key)));
    odd = M::larger(odd, kept(key + 1, exponent(key + 1)));
  }
  static constexpr auto lane_numbers = [] {
    std::array<T, max_vector_bytes / sizeof(T)> numbers{};
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
  }();
  for (; key < keys; ++key) {
    const auto is_early = M::less(M::load(lane_numbers.data()), M::splat(key - column - block.diagonal));
    even = M::larger(even, kept(key, M::select(is_early, hidden, exponent(key))));
  }
  return M::larger(even, odd);
}

template <class T>
HWY_FLATTEN void exponentiate_block(const ScoreBlock<T>& block, RunningSoftmax<T>& softmax) {
  using M = VectorRows<T>;
  using V = typename M::Value;
  const Matrix<T> scores = block.products;
  static constexpr T no_bias = 0;
  const T* const mask = block.mask.data != nullptr ? block.mask.data : &no_bias;
  const std::int64_t pitch = block.mask.data != nullptr ? block.mask.row_stride : 0;
  for (std::int64_t j = 0; j < scores.columns; j += M::lanes()) {
    const V own =
        block.mask.data != nullptr && block.mask.column_stride == 1
            ? take_exponents(block, j,
                             [&](std::int64_t key) HWY_ATTR { return M::load(mask + key * pitch + j); })
            : take_exponents(block, j,
                             [&](std::int64_t key) HWY_ATTR { return M::splat(mask[key * pitch]); });
    const V before = M::load(softmax.largest + j);
    const V largest = M::larger(before, own);
    const V shift =
        M::select(M::equal(largest, M::splat(-std::numeric_limits<T>::infinity())), M::zero(), largest);
    V totals = M::zero();
    for (std::int64_t key = 0; key < scores.rows; ++key) {
      T* const place = scores.data + key * scores.row_stride + j;
      const V power = M::exp(M::sub(M::load(place), shift));
      M::store(place, power);
      totals = M::add(totals, power);
    }
    const V factor = M::exp(M::sub(before, shift));
    M::store(softmax.largest + j, largest);
    M::store(softmax.totals + j, M::fused(M::load(softmax.totals + j), factor, totals));
    M::store(softmax.factors + j, factor);
  }
}

template <class T>
void finish(RunningSoftmax<T>& softmax, std::int64_t count) {
  using M = VectorRows<T>;
  for (std::int64_t j = 0; j < count; j += M::lanes()) {
    const auto totals = M::load(softmax.totals + j);
    const auto is_blind = M::equal(totals, M::zero());
    M::store(softmax.largest + j,
             M::select(is_blind, M::zero(), M::add(M::load(softmax.largest + j), M::log(totals))));
    M::store(softmax.factors + j, M::select(is_blind, M::zero(), M::div(M::splat(1), totals)));
  }
}

template <class T>
void add_weighted(T* sums, const T* factors, const Matrix<T>& powers, const Matrix<T>& gradients) {
  using M = VectorRows<T>;
  for (std::int64_t j = 0; j < powers.columns; j += M::lanes()) {
    auto total = M::zero();
    for (std::int64_t key = 0; key < powers.rows; ++key)
      total = M::add(total, M::mul(M::load(&powers.at(key, j)), M::load(&gradients.at(key, j))));
    M::store(sums + j, M::fused(M::load(sums + j), M::load(factors + j), total));
  }
}

template <class T>
void differentiate_block(const Matrix<T>& powers, const T* factors, const Matrix<T>& gradients,
                         const T* means, T scale) {
  using M = VectorRows<T>;
  // Copies, which no store can change.
  const Matrix<T> weights = powers;
  const Matrix<T> slopes = gradients;
  for (std::int64_t j = 0; j < weights.columns; j += M::lanes()) {
    const auto factor = M::load(factors + j);
    const auto mean = M::load(means + j);
    for (std::int64_t key = 0; key < weights.rows; ++key) {
      const auto weight = M::mul(M::load(&weights.at(key, j)), factor);
      M::store(&weights.at(key, j), weight);
      const auto excess = M::sub(M::load(&slopes.at(key, j)), mean);
      M::store(&slopes.at(key, j), M::mul(M::mul(weight, excess), M::splat(scale)));
    }
  }
}

template <class T>
void scale_rows(const Matrix<T>& to, const Matrix<T>& from, const T* factors) {
  using M = VectorRows<T>;
  for (std::int64_t i = 0; i < from.rows; ++i) {
    T* const target = to.data + i * to.row_stride;
    const T* const source = from.data + i * from.row_stride;
    const auto factor = M::splat(factors != nullptr ? factors[i] : 1);
    // The rows of a head are too short and too far apart for the hardware to prefetch.
    const std::int64_t ahead = std::min<std::int64_t>(12, from.rows - 1 - i);
    const T* const next_source = source + ahead * from.row_stride;
    const T* const next_target = target + ahead * to.row_stride;
    M::for_each(from.columns, [&](auto at) HWY_ATTR {
      hwy::Prefetch(next_source + at.index);
      hwy::Prefetch(next_target + at.index);
      at.store(target, M::mul(at.load(source), factor));
    });
  }
}

template <class T>
bool is_zero(const Matrix<T>& matrix) {
  using M = VectorRows<T>;
  for (std::int64_t i = 0; i < matrix.rows; ++i) {
    const T* const row = matrix.data + i * matrix.row_stride;
    auto found = M::nonzero(M::zero());
    M::for_each(matrix.columns,
                [&](auto at) HWY_ATTR { found = M::either(found, M::nonzero(at.load(row))); });
    if (M::any(found)) return false;
  }
  return true;
}

template <class T>
void transpose(const Matrix<T>& to, const Matrix<T>& from) {
  std::int64_t j = 0;
  for (; j + lanes<T> <= from.rows; j += lanes<T>)
    transpose_columns(to.some_columns(j, lanes<T>), from.some_rows(j, lanes<T>).transposed());
  for (; j < from.rows; ++j) {
    for (std::int64_t k = 0; k < from.columns; ++k) to.at(k, j) = from.at(j, k);
  }
}

template <class T>
constexpr AttentionLoops<T> target_loops{
    exponentiate_row<T>,    exponentiate_block<T>, finish<T>,  add_weighted<T>,
    differentiate_block<T>, scale_rows<T>,         is_zero<T>, transpose<T>};

const AttentionLoops<float>* float_attention_loops() { return &target_loops<float>; }
const AttentionLoops<double>* double_attention_loops() { return &target_loops<double>; }

}  // namespace
}  // namespace opyard::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opyard::kernels::cpu {

HWY_EXPORT(float_attention_loops);
HWY_EXPORT(double_attention_loops);

template <>
const AttentionLoops<float>& attention_loops() {
  return *HWY_DYNAMIC_DISPATCH(float_attention_loops)();
}

template <>
const AttentionLoops<double>& attention_loops() {
  return *HWY_DYNAMIC_DISPATCH(double_attention_loops)();
}

}  // namespace opyard::kernels::cpu
#endif
