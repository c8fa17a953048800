#include "kernels/cpu/attention_blocks.h"

#include <algorithm>
#include <limits>

#include <opyard/kernel/broadcast.h>

#include "kernels/cpu/gemm_loops.h"

namespace opyard::kernels::cpu {

Heads::Heads(const Tensor& tensor, std::int64_t heads)
    : first_{{nullptr, tensor.dtype(), 0, 0}, tensor.size(2), tensor.size(3)},
      heads_(heads),
      sharers_(heads / tensor.size(1)) {
  // An empty one has a null pointer, to which nothing may be added.
  if (tensor.numel() == 0) return;
  first_.patch = {tensor.raw_data(), tensor.dtype(), tensor.stride(2),
                  first_.columns == 1 ? 1 : tensor.stride(3)};
  batch_stride_ = tensor.stride(0);
  head_stride_ = tensor.stride(1);
}

Heads::Heads(const Tensor& mask, std::int64_t heads, std::int64_t queries, std::int64_t keys)
    : heads_(heads) {
  if (!mask.defined()) return;
  const Dims strides = broadcast_strides(mask, 4);
  first_ = {{mask.raw_data(), mask.dtype(), strides[2], strides[3]}, queries, keys};
  batch_stride_ = strides[0];
  head_stride_ = strides[1];
}

template <class T>
Matrix<T> AttentionBlocks<T>::copied(const HeadRows& rows, T* room) {
  const Matrix<T> copy{room, rows.rows, rows.columns};
  if (rows.has_dense_rows_of<T>()) {
    attention_loops<T>().scale_rows(copy, rows.as<T>(), nullptr);
  } else if (rows.rows > 0 && rows.columns > 0) {
    convert({room, dtype_of<T>, rows.columns}, rows.patch, rows.rows, rows.columns);
  }
  return copy;
}

template <class T>
Matrix<T> AttentionBlocks<T>::as_columns(const Matrix<T>& rows, T* room) {
  const Matrix<T> columns{room, rows.columns, in_whole_vectors(rows.rows)};
  for (std::int64_t k = 0; rows.rows < columns.columns && k < columns.rows; ++k)
    std::fill_n(&columns.at(k, columns.columns - 16), 16, 0);
  attention_loops<T>().transpose(columns, rows);
  return columns;
}

template <class T>
void AttentionBlocks<T>::store(const HeadRows& to, const Matrix<T>& from, const T* factors) {
  if (to.has_dense_rows_of<T>()) {
    attention_loops<T>().scale_rows(to.as<T>(), from, factors);
  } else if (from.rows > 0 && from.columns > 0) {
    if (factors != nullptr) attention_loops<T>().scale_rows(from, from, factors);
    convert(to.patch, {from.data, dtype_of<T>, from.row_stride}, from.rows, from.columns);
  }
}

template <class T>
void AttentionBlocks<T>::multiply(const Matrix<T>& out, const Matrix<T>& a, const Matrix<T>& b, Write write) {
  if (out.rows == 0 || out.columns == 0) return;
  if (b.rows > 0) {
    gemm_loops<T>().by_rows(out, a, b, write);
  } else if (write == Write::Replace) {
    for (std::int64_t i = 0; i < out.rows; ++i) std::fill_n(&out.at(i, 0), out.columns, 0);
  }
}

template <class T>
void AttentionBlocks<T>::start(RunningSoftmax<T>& softmax) {
  std::ranges::fill(softmax.largest, -std::numeric_limits<T>::infinity());
  std::ranges::fill(softmax.totals, 0);
}

template <class T>
void AttentionBlocks<T>::exponentiate(const AttentionInputs& call, std::int64_t head,
                                      std::int64_t first_query, std::int64_t queries, std::int64_t first_key,
                                      const Matrix<T>& products, RunningSoftmax<T>& softmax, T* room) {
  const AttentionLoops<T>& loops = attention_loops<T>();
  ScoreBlock<T> block{
      products, static_cast<T>(call.scale), {}, call.is_causal ? first_query - first_key : products.rows};
  if (!call.mask.is_empty()) {
    const HeadRows own = call.mask[head].some_columns(first_key, products.rows);
    const Matrix<T> mask = dense(own.some_rows(first_query, own.patch.row_stride == 0 ? 1 : queries), room);
    if (mask.rows == 1) {
      block.mask = {mask.data, products.rows, products.columns, 1, 0};
    } else if (!loops.is_zero(mask)) {  // Most masks hide nothing in most blocks.
      block.mask = as_columns(mask, room + mask_room / 2);
    }
  }
  loops.exponentiate_block(block, softmax);
}

template struct AttentionBlocks<float>;
template struct AttentionBlocks<double>;

}  // namespace opyard::kernels::cpu
