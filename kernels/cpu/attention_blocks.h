#pragma once

// What attention and its gradient share: the heads of their tensors, and the scores of a block of queries.

#include <utility>

#include <opyard/tensor/tensor.h>

#include "kernels/cpu/attention_loops.h"
#include "kernels/cpu/patch.h"
#include "kernels/cpu/workspace.h"

namespace opyard::kernels::cpu {

/// Some rows of one head of a tensor, in the tensor's dtype.
struct HeadRows {
  Patch patch;
  std::int64_t rows;
  std::int64_t columns;

  HeadRows some_rows(std::int64_t first, std::int64_t count) const {
    return {moved(first * patch.row_stride), count, columns};
  }
  HeadRows some_columns(std::int64_t first, std::int64_t count) const {
    return {moved(first * patch.column_stride), rows, count};
  }
  /// `T` must have the size of an element.
  template <class T>
  Matrix<T> as() const {
    return {static_cast<T*>(patch.data), rows, columns, patch.row_stride, patch.column_stride};
  }
  template <class T>
  bool has_dense_rows_of() const {
    return patch.dtype == dtype_of<T> && patch.column_stride == 1;
  }
  Patch moved(std::int64_t offset) const {
    return {
        static_cast<std::byte*>(patch.data) + offset * static_cast<std::int64_t>(element_size(patch.dtype)),
        patch.dtype, patch.row_stride, patch.column_stride};
  }
};

/// A tensor of shape [batch, heads, length, features] that it borrows, or a mask that broadcasts to one.
class Heads {
 public:
  /// `heads` are those of the queries, of which neighbours share one of this tensor's.
  Heads(const Tensor& tensor, std::int64_t heads);
  /// A mask, which may be undefined.
  Heads(const Tensor& mask, std::int64_t heads, std::int64_t queries, std::int64_t keys);

  /// What goes with a head of the queries, counted through the whole batch.
  HeadRows operator[](std::int64_t head) const {
    return {first_.moved(head / heads_ * batch_stride_ + head % heads_ / sharers_ * head_stride_),
            first_.rows, first_.columns};
  }
  /// The first rows of `count` heads, none of which is shared unless all are.
  HeadRows across(std::int64_t head, std::int64_t count) const {
    HeadRows rows = (*this)[head].some_rows(0, count);
    rows.patch.row_stride = head_stride_;
    return rows;
  }
  bool is_empty() const { return first_.patch.data == nullptr; }
  std::int64_t length() const { return first_.rows; }
  std::int64_t features() const { return first_.columns; }
  std::int64_t sharers() const { return sharers_; }

 private:
  HeadRows first_{};
  std::int64_t heads_;
  std::int64_t sharers_ = 1;
  std::int64_t batch_stride_ = 0;
  std::int64_t head_stride_ = 0;
};

/// The inputs of a call.
struct AttentionInputs {
  Heads query;
  Heads key;
  Heads value;
  Heads mask;
  bool is_causal;
  double scale;

  /// How many keys the queries before `end` see.
  std::int64_t keys_seen(std::int64_t end) const {
    return is_causal && end < key.length() ? end : key.length();
  }
};

/// Deals out a Workspace, in pieces that are aligned to cache lines.
template <class T>
class Pieces {
 public:
  /// The pieces are at most 16, and have that many elements in all.
  explicit Pieces(std::int64_t count) : room_(count + 16 * 16, sizeof(T)), next_(room_.data<T>()) {}

  T* take(std::int64_t count) { return std::exchange(next_, next_ + in_whole_vectors(count)); }

 private:
  Workspace room_;
  T* next_;
};

/// Converts rows for the loops, and back. It exists for float and double.
template <class T>
struct AttentionBlocks {
  /// The distance between the rows of a block of scores, which keeps them in different sets of the cache.
  static constexpr std::int64_t pitch = padded_score_count(block_queries);
  /// The most keys that `exponentiate` takes.
  static constexpr std::int64_t block_keys = 128;
  /// The elements in its `room`.
  static constexpr std::int64_t mask_room = 2 * block_keys * block_queries;

  /// A contiguous copy in `room`.
  static Matrix<T> copied(const HeadRows& rows, T* room);
  /// The rows themselves if they are dense and of that type, and otherwise such a copy.
  static Matrix<T> dense(const HeadRows& rows, T* room) {
    return rows.has_dense_rows_of<T>() ? rows.as<T>() : copied(rows, room);
  }
  /// Likewise if they are also contiguous, as a factor whose rows are loaded as vectors should be.
  static Matrix<T> contiguous(const HeadRows& rows, T* room) {
    return rows.patch.row_stride == rows.columns ? dense(rows, room) : copied(rows, room);
  }
  /// A transposed copy in `room`, which zeros pad to whole vectors.
  static Matrix<T> as_columns(const Matrix<T>& rows, T* room);
  /// Writes each row of `from` times its factor, if there are `factors`. It may change `from`.
  static void store(const HeadRows& to, const Matrix<T>& from, const T* factors = nullptr);

  /// On the calling thread, and for any sizes.
  static void multiply(const Matrix<T>& out, const Matrix<T>& a, const Matrix<T>& b, Write write);

  static void start(RunningSoftmax<T>& softmax);
  /// Turns the products of the keys from `first_key` with `queries` queries from `first_query` into powers.
  static void exponentiate(const AttentionInputs& call, std::int64_t head, std::int64_t first_query,
                           std::int64_t queries, std::int64_t first_key, const Matrix<T>& products,
                           RunningSoftmax<T>& softmax, T* room);
};

/// The size of each of the fewest blocks of `size` that are at most `most`, which is a multiple of `unit`.
constexpr std::int64_t even_block(std::int64_t size, std::int64_t most, std::int64_t unit) {
  return size <= most ? most : ((size - 1) / ((size - 1) / most + 1) / unit + 1) * unit;
}

}  // namespace opyard::kernels::cpu
