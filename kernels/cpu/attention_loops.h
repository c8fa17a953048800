#pragma once

// The softmax inside attention, for one thread.

#include <cstdint>

#include "kernels/cpu/matrix.h"

namespace opyard::kernels::cpu {

template <class T>
struct Powers {
  T shift;  ///< What was taken from each exponent, so that none overflows.
  T total;  ///< 0 only if every exponent is minus infinity.
};

/// The most queries in a block.
inline constexpr std::int64_t block_queries = 64;

/// A whole number of the widest vectors.
constexpr std::int64_t in_whole_vectors(std::int64_t count) { return (count + 15) / 16 * 16; }
/// Likewise, with one to spare.
constexpr std::int64_t padded_score_count(std::int64_t count) { return in_whole_vectors(count) + 16; }

/// The products of some keys with a block of queries. Each query has a column, so that a softmax works within
/// the lanes of a vector. The columns are a whole number of vectors.
template <class T>
struct ScoreBlock {
  Matrix<T> products;
  T scale;
  /// What the mask adds, or null. Its column stride is 1 or 0.
  Matrix<T> mask;
  /// The query in column j sees the keys up to row `j + diagonal`.
  std::int64_t diagonal;
};

/// The softmax of each query of a block over the keys so far.
template <class T>
struct RunningSoftmax {
  T largest[block_queries];
  T totals[block_queries];  ///< Of the powers, with `largest` taken from each exponent unless it is infinite.
  T factors[block_queries];  ///< By which the last keys shrank the powers of those before.
};

template <class T>
struct AttentionLoops {
  /// Replaces each product of a row by `exp(scale * product + mask - shift)`. `mask` may be null. The row
  /// must have room for `padded_score_count(count)` elements.
  Powers<T> (*exponentiate_row)(T* row, std::int64_t count, T scale, const T* mask);
  /// Likewise for a block, which it adds to `softmax`.
  void (*exponentiate_block)(const ScoreBlock<T>& block, RunningSoftmax<T>& softmax);
  /// After the last keys, replaces `largest` by the logarithms of the denominators, and `factors` by what
  /// normalises the powers. Both are 0 for a query that sees no key.
  void (*finish)(RunningSoftmax<T>& softmax, std::int64_t count);
  /// Multiplies each of `sums` by its factor, and adds the products in its column of `powers` and
  /// `gradients`.
  void (*add_weighted)(T* sums, const T* factors, const Matrix<T>& powers, const Matrix<T>& gradients);
  /// Multiplies each column of `powers` by its factor, which gives the weights. Then replaces their
  /// gradients, whose weighted `means` are known, by those of the products.
  void (*differentiate_block)(const Matrix<T>& powers, const T* factors, const Matrix<T>& gradients,
                              const T* means, T scale);

  // The rows of these matrices are dense.

  /// Copies each row times its factor, or as it is if `factors` is null.
  void (*scale_rows)(const Matrix<T>& to, const Matrix<T>& from, const T* factors);
  bool (*is_zero)(const Matrix<T>& matrix);
  /// Makes the rows of `from` the first columns of `to`.
  void (*transpose)(const Matrix<T>& to, const Matrix<T>& from);
};

/// Those for float or double, compiled for the widest vectors that this CPU has.
template <class T>
const AttentionLoops<T>& attention_loops();
template <>
const AttentionLoops<float>& attention_loops();
template <>
const AttentionLoops<double>& attention_loops();

}  // namespace opyard::kernels::cpu
