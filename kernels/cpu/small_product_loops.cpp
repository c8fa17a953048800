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

/// How far each row of a tile lies from its first. A row past the last repeats it.
template <int Rows>
struct RowOffsets {
  HWY_INLINE RowOffsets(int64_t rows, int64_t stride) {
#pragma GCC unroll 4
    for (int i = 0; i < Rows; ++i) of[i] = std::min<int64_t>(i, rows - 1) * stride;
  }

  int64_t of[Rows];
};

/// Applies `alpha`, and adds the addends of a tile, whose second vector starts `second` after its first.
template <int Rows, int Vectors, class V, class T>
HWY_INLINE void scale_tile(V (&sums)[Rows * Vectors], const SmallProducts<T>& all, const T* addend,
                           const RowOffsets<Rows>& rows, int64_t second) {
  if (all.alpha != 1) {
#pragma GCC unroll 8
    for (V& sum : sums) sum *= all.alpha;
  }
  if (all.beta != 0 && all.addend.column_stride == 0) {
#pragma GCC unroll 8
    for (int i = 0; i < Rows * Vectors; ++i) sums[i] += all.beta * addend[rows.of[i / Vectors]];
  } else if (all.beta != 0) {
#pragma GCC unroll 8
    for (int i = 0; i < Rows * Vectors; ++i)
      sums[i] += all.beta * load<V>(addend + rows.of[i / Vectors] + i % Vectors * second);
  }
}

/// In tiles of `Rows` rows and two vectors of columns, which may overlap. The rows are whole tiles, or fewer
/// than one. The last tile across has at least `Width` columns.
template <int Rows, int Width, class T>
HWY_NOINLINE HWY_FLATTEN void multiply_tiles(const SmallProducts<T>& given, int64_t first_row, int64_t rows,
                                             int64_t first_column, int64_t columns) {
  using V = typename Lanes<T, Width>::Vector;
  constexpr int vectors = Width == 1 ? 1 : 2;
  const SmallProducts<T> all = given;  // A copy, which no store can change.
  const RowOffsets<Rows> out_rows(rows, all.out.row_stride);
  const RowOffsets<Rows> left_rows(rows, all.left.row_stride);
  const RowOffsets<Rows> addend_rows(rows, all.addend.row_stride);
  const auto multiply_tile = [&](T* out, const T* left, const T* right, const T* addend,
                                 int64_t second) HWY_ATTR {
    V sums[Rows * vectors];
#pragma GCC unroll 8
    for (V& sum : sums) sum = V{};
    for (int64_t k = 0; k < all.right.rows; ++k) {
      const T* const column = left + k * all.left.column_stride;
      const T* const row = right + k * all.right.row_stride;
#pragma GCC unroll 8
      for (int i = 0; i < Rows * vectors; ++i)
        sums[i] += column[left_rows.of[i / vectors]] * load<V>(row + i % vectors * second);
    }
    // All the addends are read first, since results may overwrite them.
    scale_tile<Rows, vectors>(sums, all, addend, addend_rows, second);
#pragma GCC unroll 8
    for (int i = 0; i < Rows * vectors; ++i) {
      const V sum = sums[i];
      std::memcpy(out + out_rows.of[i / vectors] + i % vectors * second, &sum, sizeof(V));
    }
  };
  // Narrower vectors than the widest only ever make one tile across.
  const int64_t end = Width == most_lanes<T> ? first_column + columns : first_column + 1;
  for (int64_t index = 0; index < all.count; ++index) {
    for (int64_t i = first_row; i < first_row + rows; i += Rows) {
      T* const out = all.out.data + index * all.steps[0] + i * all.out.row_stride;
      const T* const left = all.left.data + index * all.steps[1] + i * all.left.row_stride;
      const T* const right = all.right.data + index * all.steps[2];
      const T* const addend = all.addend.data + index * all.steps[3] + i * all.addend.row_stride;
      for (int64_t j = first_column; j < end; j += 2 * Width) {
        multiply_tile(out + j, left, right + j, addend + j * all.addend.column_stride,
                      std::min<int64_t>(Width, first_column + columns - j - Width));
      }
    }
  }
}

/// The columns from `first` on.
template <int Width, class T>
HWY_INLINE void multiply_columns(const SmallProducts<T>& products, int64_t first) {
  const int64_t rows = products.out.rows;
  const int64_t columns = products.out.columns - first;
  // What is left after the last tile goes to narrower ones.
  const int64_t odd = columns % (2 * Width);
  const int64_t rest = odd < Width + (Width > 2 ? 1 : 0) ? odd : 0;
  if (rest < columns) {
    const int64_t whole = rows - rows % 4;
    if (whole > 0) multiply_tiles<4, Width>(products, 0, whole, first, columns - rest);
    if (whole < rows)
      (rows % 4 == 1 ? multiply_tiles<1, Width, T> : multiply_tiles<4, Width, T>)(products, whole, rows % 4,
                                                                                  first, columns - rest);
  }
  if constexpr (Width > 1) {
    if (rest > 0) multiply_columns<Width / 2>(products, first + columns - rest);
  }
}

template <class T>
void by_rows(const SmallProducts<T>& products) {
  multiply_columns<most_lanes<T>>(products, 0);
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
    for (int64_t i = 0; i < all.out.rows; ++i) {
      for (int64_t j = 0; j < all.out.columns; ++j) {
        const T* const a = &all.left.at(i, 0) + index * all.steps[1];
        const T* const b = &all.right.at(0, j) + index * all.steps[2];
        V even = {};
        V odd = {};
        int64_t k = 0;
        for (; k + 2 * width <= depth; k += 2 * width) {
          even += load<V>(a + k) * load<V>(b + k);
          odd += load<V>(a + k + width) * load<V>(b + k + width);
        }
        const T product = all.alpha * finish_dot<width>(even + odd, a, b, k, depth);
        const T* const addend = &all.addend.at(i, j) + index * all.steps[3];
        (&all.out.at(i, j))[index * all.steps[0]] = all.beta != 0 ? product + all.beta * *addend : product;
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
