#include "kernels/cpu/norm_gradient_loops.h"

#include <algorithm>

#include "kernels/cpu/column_blocks.h"
#include "kernels/cpu/patch.h"
#include "kernels/plans/scalar_math.h"

// SSE4 is left out because each target adds seconds to the build.
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (OPYARD_SKIPPED_TARGETS | HWY_SSE4)

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/norm_gradient_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opyard::kernels::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;  // NOLINT(misc-unused-alias-decls): the files below use it.

#include "kernels/cpu/vector_math.inc"
#include "kernels/cpu/widened_loads.inc"
// Each builds on the one before.
#include "kernels/cpu/vector_functions.inc"
#include "kernels/cpu/vector_rows.inc"

namespace {

/// A copy, since a vector store could change whatever is behind a reference.
template <class S>
struct TypedRows : GradientRows {
  S* out_at(std::int64_t row) const { return static_cast<S*>(out) + row * stride; }
  const S* g_at(std::int64_t row) const { return static_cast<const S*>(g) + row * stride; }
  const S* x_at(std::int64_t row) const { return static_cast<const S*>(x) + row * stride; }
};

/// `gradient(start, at)` loads from the block at `start`. Blocks keep long sums accurate.
template <class S, class T, class Gradient>
HWY_INLINE GradientSums<double> sums_of(const S* x, std::int64_t count, T centre, const Gradient& gradient) {
  using M = VectorRows<T>;
  constexpr std::int64_t block = 2048;
  const auto centres = M::splat(centre);
  GradientSums<double> sums{};
  for (std::int64_t start = 0; start < count; start += block) {
    auto plain = M::zero();
    auto centred = M::zero();
    M::for_each(std::min(block, count - start), [&](auto at) HWY_ATTR {
      const auto g = gradient(start, at);
      plain = M::add(plain, g);
      centred = M::fused(g, M::sub(at.load(x + start, centres), centres), centred);
    });
    sums.plain += M::total(plain);
    sums.centred += M::total(centred);
  }
  return sums;
}

template <class S, class T>
HWY_FLATTEN void sum_rows(GradientSums<double>* sums, const GradientRows& given, T centre) {
  const TypedRows<S> matrix{given};
  for (std::int64_t row = 0; row < matrix.rows; ++row) {
    sums[row] =
        sums_of(matrix.x_at(row), matrix.columns, centre,
                [g = matrix.g_at(row)](std::int64_t start, auto at) HWY_ATTR { return at.load(g + start); });
  }
}

template <class S, class T>
HWY_FLATTEN void combine_rows(const GradientRows& given, const GradientTerms<T>& terms, const T* weights) {
  using M = VectorRows<T>;
  const TypedRows<S> matrix{given};
  const auto centre = M::splat(terms.centre);
  const auto slope = M::splat(terms.slope);
  const auto shift = M::splat(terms.shift);
  for (std::int64_t row = 0; row < matrix.rows; ++row) {
    const auto scale = M::splat(weights != nullptr ? terms.scale * weights[row] : terms.scale);
    M::fill(matrix.out_at(row), matrix.columns, [&](auto at) HWY_ATTR {
      const auto correction =
          matrix.x == nullptr ? shift : M::fused(M::sub(at.load(matrix.x_at(row)), centre), slope, shift);
      return M::fused(at.load(matrix.g_at(row)), scale, correction);
    });
  }
}

template <class S, class T>
HWY_FLATTEN void sum_columns(const GradientSums<T*>& sums, const GradientRows& given, const T* centres) {
  using M = VectorRows<T>;
  const TypedRows<S> matrix{given};
  HWY_ALIGN T plains[ColumnBlocks::max_columns];
  HWY_ALIGN T centreds[ColumnBlocks::max_columns];
  M::for_each_in_bands(matrix.rows, matrix.columns, [&](std::int64_t row, auto at, auto count) HWY_ATTR {
    const auto centre = at.load(centres);
    auto plain = row == 0 ? M::zero() : M::load(plains + at.index);
    auto centred = row == 0 ? M::zero() : M::load(centreds + at.index);
    HWY_UNROLL(4) for (int k = 0; k < decltype(count)::value; ++k) {
      const auto gradient = at.load(matrix.g_at(row + k));
      plain = M::add(plain, gradient);
      centred = M::fused(gradient, M::sub(at.load(matrix.x_at(row + k)), centre), centred);
    }
    M::store(plains + at.index, plain);
    M::store(centreds + at.index, centred);
  });
  std::copy_n(plains, matrix.columns, sums.plain);
  std::copy_n(centreds, matrix.columns, sums.centred);
}

template <class S, class T>
HWY_FLATTEN void combine_columns(const GradientRows& given, const GradientTerms<const T*>& given_terms) {
  using M = VectorRows<T>;
  const TypedRows<S> matrix{given};
  const GradientTerms<const T*> terms = given_terms;
  for (std::int64_t row = 0; row < matrix.rows; ++row) {
    M::for_each(matrix.columns, [&](auto at) HWY_ATTR {
      const auto distance =
          matrix.x == nullptr ? M::zero() : M::sub(at.load(matrix.x_at(row)), at.load(terms.centre));
      at.store(matrix.out_at(row), M::fused(at.load(matrix.g_at(row)), at.load(terms.scale),
                                            M::fused(distance, at.load(terms.slope), at.load(terms.shift))));
    });
  }
}

// Each pass takes several short rows, so that the waits for their sums overlap.
template <class S, class T>
HWY_FLATTEN void layer_norm(const GradientRows& given, const LayerGradientArrays<T>& given_arrays) {
  using M = VectorRows<T>;
  constexpr std::int64_t most = 8;
  const TypedRows<S> matrix{given};
  const LayerGradientArrays<T> arrays = given_arrays;
  const std::int64_t count = matrix.columns;
  const std::int64_t batch = std::clamp<std::int64_t>(1024 / count, 1, most);
  const double share = -1 / static_cast<double>(count);
  const auto after = [&](std::int64_t group) { return group + 1 == arrays.groups ? 0 : group + 1; };
  T shifts[most];
  T slopes[most];
  for (std::int64_t first = 0, group = 0; first < matrix.rows; first += batch) {
    const std::int64_t end = std::min(first + batch, matrix.rows);
    for (std::int64_t row = first, own = group; row < end; ++row, own = after(own)) {
      const auto weighted = [&](std::int64_t start, auto at) HWY_ATTR {
        const auto gradient = at.load(matrix.g_at(row) + start);
        return arrays.weight == nullptr ? gradient
                                        : M::mul(gradient, at.load(arrays.weight + own * count + start));
      };
      const GradientSums<double> sums = sums_of(matrix.x_at(row), count, arrays.means[row], weighted);
      shifts[row - first] = static_cast<T>(sums.plain * share);
      slopes[row - first] = static_cast<T>(sums.centred * share * arrays.inverse_deviations[row]);
    }
    for (std::int64_t row = first; row < end; ++row, group = after(group)) {
      const auto mean = M::splat(arrays.means[row]);
      const auto rstd = M::splat(arrays.inverse_deviations[row]);
      const auto slope = M::splat(slopes[row - first]);
      const auto shift = M::splat(shifts[row - first]);
      M::for_each(count, [&](auto at) HWY_ATTR {
        const auto gradient = at.load(matrix.g_at(row));
        const auto normalized = M::mul(M::sub(at.load(matrix.x_at(row)), mean), rstd);
        const auto correction = M::fused(normalized, slope, shift);
        const auto weight = arrays.weight == nullptr ? M::splat(1) : at.load(arrays.weight + group * count);
        at.store(matrix.out_at(row), M::mul(M::fused(gradient, weight, correction), rstd));
        if (arrays.sums.plain == nullptr) return;
        T* const plain = arrays.sums.plain + group * arrays.padded;
        T* const centred = arrays.sums.centred + group * arrays.padded;
        M::store(plain + at.index, M::add(M::load(plain + at.index), gradient));
        M::store(centred + at.index, M::fused(gradient, normalized, M::load(centred + at.index)));
      });
    }
  }
}

template <class S, class T = Computed<S>>
constexpr NormGradientLoops<T> loops{sum_rows<S, T>, combine_rows<S, T>, sum_columns<S, T>,
                                     combine_columns<S, T>, layer_norm<S, T>};

const NormGradientLoops<float>* float_gradient_loops(ScalarType dtype) {
  if (dtype == ScalarType::BFloat16) return &loops<BFloat16>;
  return dtype == ScalarType::Float16 ? &loops<Float16> : &loops<float>;
}
const NormGradientLoops<double>* double_gradient_loops() { return &loops<double>; }

}  // namespace
}  // namespace opyard::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opyard::kernels::cpu {

HWY_EXPORT(float_gradient_loops);
HWY_EXPORT(double_gradient_loops);

template <>
const NormGradientLoops<float>& norm_gradient_loops(ScalarType dtype) {
  return *HWY_DYNAMIC_DISPATCH(float_gradient_loops)(dtype);
}
template <>
const NormGradientLoops<double>& norm_gradient_loops(ScalarType /*dtype*/) {
  return *HWY_DYNAMIC_DISPATCH(double_gradient_loops)();
}

}  // namespace opyard::kernels::cpu
#endif
