// The vectors here are the compiler's, which come in every width and multiply any integers. A row is covered
// by vectors that are no longer than it and may overlap, so nothing is masked or padded.

#include "kernels/cpu/small_product_loops.h"

#include <algorithm>
#include <cstring>
#include <tuple>

// The scalable instruction sets would only repeat the loops of NEON.
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS \
  (OPYARD_SKIPPED_TARGETS | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/small_product_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opyard::kernels::cpu::HWY_NAMESPACE {
namespace {

using std::int64_t;

template <class T>
constexpr int most_lanes = std::max<int>(HWY_MAX_BYTES, 16) / sizeof(T);

template <class T, int Width>
struct Lanes {
  using Vector [[gnu::vector_size(Width * sizeof(T))]] = T;
};
template <class T>
struct Lanes<T, 1> {
  using Vector = T;
};

template <class V, class T>
HWY_INLINE V load(const T* from) {
  V vector;
  std::memcpy(&vector, from, sizeof(V));
  return vector;
}

/// `Rows` rows of two vectors of columns, the second of which starts `second` after the first. The pointers
/// are to its first column, and to each of its rows.
template <int Rows, int Width, class T>
HWY_INLINE void multiply_tile(const SmallProducts<T>& sizes, T* const (&out)[Rows],
                              const T* const (&left)[Rows], const T* right, const T* const (&addend)[Rows],
                              int64_t column, int64_t second) {
  using V = typename Lanes<T, Width>::Vector;
  constexpr int vectors = Width == 1 ? 1 : 2;
  V sums[Rows * vectors] = {};
  right += column;
  for (int64_t k = 0; k < sizes.right.rows; ++k) {
#pragma GCC unroll 8
    for (int i = 0; i < Rows * vectors; ++i) {
      sums[i] += left[i / vectors][k * sizes.left.column_stride] *
                 load<V>(right + k * sizes.right.row_stride + i % vectors * second);
    }
  }
#pragma GCC unroll 8
  for (V& sum : sums) sum *= sizes.alpha;
  // All the addends are read first, since results may overwrite them.
  if (sizes.beta != 0 && sizes.addend.column_stride == 0) {
#pragma GCC unroll 8
    for (int i = 0; i < Rows * vectors; ++i) sums[i] += sizes.beta * *addend[i / vectors];
  } else if (sizes.beta != 0) {
#pragma GCC unroll 8
    for (int i = 0; i < Rows * vectors; ++i)
      sums[i] += sizes.beta * load<V>(addend[i / vectors] + column + i % vectors * second);
  }
#pragma GCC unroll 8
  for (int i = 0; i < Rows * vectors; ++i) {
    const V sum = sums[i];
    std::memcpy(out[i / vectors] + column + i % vectors * second, &sum, sizeof(V));
  }
}

/// The last tile must have more than `Width` columns, unless that is 1.
template <int Rows, int Width, class T>
void multiply_tiles(const SmallProducts<T>& given) {
  const SmallProducts<T> all = given;  // A copy, which no store can change.
  for (int64_t index = 0; index < all.count; ++index) {
    const SmallProducts<T> one = all.some(index, 1);
    for (int64_t first = 0; first < all.out.rows; first += Rows) {
      // A row past the last repeats it.
      T* out[Rows];
      const T* left[Rows];
      const T* addend[Rows];
#pragma GCC unroll 4
      for (int i = 0; i < Rows; ++i) {
        const int64_t row = std::min(first + i, all.out.rows - 1);
        out[i] = one.out.data + row * all.out.row_stride;
        left[i] = one.left.data + row * all.left.row_stride;
        addend[i] = one.addend.data + row * all.addend.row_stride;
      }
      for (int64_t j = 0; j < all.out.columns; j += 2 * Width) {
        multiply_tile<Rows, Width>(all, out, left, one.right.data, addend, j,
                                   std::min<int64_t>(Width, all.out.columns - j - Width));
      }
    }
  }
}

template <class T, int Width = most_lanes<T>>
void by_rows(const SmallProducts<T>& products) {
  const int64_t columns = products.out.columns;
  // What is left after the last tile goes to narrower ones.
  const int64_t rest = Width > 1 && columns % (2 * Width) <= Width ? columns % (2 * Width) : 0;
  if (rest < columns) {
    (products.out.rows <= 2 ? multiply_tiles<1, Width, T>
                            : multiply_tiles<4, Width, T>)(products.some_columns(0, columns - rest));
  }
  if constexpr (Width > 1) {
    if (rest > 0) by_rows<T, Width / 2>(products.some_columns(columns - rest, rest));
  }
}

/// Adds the products from `k` on to `sums`, in ever narrower vectors, and gives the total.
template <int Width, class T>
HWY_INLINE T finish_dot(typename Lanes<T, Width>::Vector sums, const T* a, const T* b, int64_t k,
                        int64_t depth) {
  using V = typename Lanes<T, Width>::Vector;
  if (k + Width <= depth) {
    sums += load<V>(a + k) * load<V>(b + k);
    k += Width;
  }
  if constexpr (Width == 1) {
    return sums;
  } else {
    typename Lanes<T, Width / 2>::Vector halves[2];
    std::memcpy(halves, &sums, sizeof(V));
    return finish_dot<Width / 2>(halves[0] + halves[1], a, b, k, depth);
  }
}

template <class T>
void by_dots(const SmallProducts<T>& given) {
  constexpr int width = most_lanes<T>;
  using V = typename Lanes<T, width>::Vector;
  const SmallProducts<T> all = given;
  const int64_t depth = all.right.rows;
  for (int64_t index = 0; index < all.count; ++index) {
    const SmallProducts<T> one = all.some(index, 1);
    for (int64_t i = 0; i < all.out.rows; ++i) {
      for (int64_t j = 0; j < all.out.columns; ++j) {
        const T* const a = &one.left.at(i, 0);
        const T* const b = &one.right.at(0, j);
        V even = {};
        V odd = {};
        int64_t k = 0;
        for (; k + 2 * width <= depth; k += 2 * width) {
          even += load<V>(a + k) * load<V>(b + k);
          odd += load<V>(a + k + width) * load<V>(b + k + width);
        }
        const T product = all.alpha * finish_dot<width>(even + odd, a, b, k, depth);
        one.out.at(i, j) = all.beta != 0 ? product + all.beta * one.addend.at(i, j) : product;
      }
    }
  }
}

template <class... Types>
constexpr std::tuple<SmallProductLoops<Types>...> loops_of{{by_rows<Types>, by_dots<Types>}...};

const auto* all_small_product_loops() { return &loops_of<float, double, std::uint32_t, std::uint64_t>; }

}  // namespace
}  // namespace opyard::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opyard::kernels::cpu {

HWY_EXPORT(all_small_product_loops);

template <class T>
SmallProductLoops<T> small_product_loops() {
  return std::get<SmallProductLoops<T>>(*HWY_DYNAMIC_DISPATCH(all_small_product_loops)());
}

template SmallProductLoops<float> small_product_loops();
template SmallProductLoops<double> small_product_loops();
template SmallProductLoops<std::uint32_t> small_product_loops();
template SmallProductLoops<std::uint64_t> small_product_loops();

}  // namespace opyard::kernels::cpu
#endif
