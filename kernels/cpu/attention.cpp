// Attention for a block of queries at a time, so that their scores never leave the cache.

#include <algorithm>
#include <cmath>

#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/parallel.h>
#include <opyard/tensor/memory.h>

#include "kernels/cpu/attention_loops.h"
#include "kernels/cpu/gemm.h"
#include "kernels/cpu/staging.h"
#include "kernels/cpu/tiles.h"
#include "kernels/cpu/workspace.h"
#include "kernels/plans/attention.h"

namespace opyard::kernels::cpu {
namespace {

constexpr std::int64_t block_queries = 48;
/// The keys that a block takes at a time, which stay in the first-level cache.
constexpr std::int64_t block_keys = 64;
/// With this many queries, a transposed copy of the keys pays for itself.
constexpr std::int64_t min_queries_to_transpose = 12;

/// All in the dtype that is computed in, and with four dimensions.
struct Attention {
  Tensor out;
  Tensor logsumexp;
  Tensor query;
  Tensor key_columns;  ///< The keys, transposed.
  Tensor value;
  Tensor mask;  ///< With the shape of the scores, and dense rows. Undefined if there is none.
  bool is_causal;
  double scale;
};

/// It keeps its strides if it has that dtype.
Tensor widened(const Tensor& tensor, ScalarType dtype) {
  return dtype == tensor.dtype() ? tensor : staged_input(tensor, dtype);
}

/// The last two dimensions of `tensor`, `offset` elements after its first.
template <class T>
Matrix<T> matrix_of(const Tensor& tensor, std::int64_t offset) {
  // An empty one has a null pointer, to which nothing may be added.
  if (tensor.numel() == 0) return {nullptr, tensor.size(-2), tensor.size(-1), 0, 0};
  return {tensor.data<T>() + offset, tensor.size(-2), tensor.size(-1), tensor.stride(-2), tensor.stride(-1)};
}

Tensor key_columns_of(const Tensor& key, std::int64_t queries, ScalarType dtype) {
  const Tensor columns =
      make_view(key, {key.size(0), key.size(1), key.size(3), key.size(2)},
                {key.stride(0), key.stride(1), key.stride(3), key.stride(2)}, key.storage_offset());
  if (queries < min_queries_to_transpose || key.numel() == 0) return widened(columns, dtype);
  // The gaps keep rows whose length is a power of two from competing for one set of the cache.
  const Tensor padded =
      make_tensor({key.size(0), key.size(1), key.size(3), padded_score_count(key.size(2))}, dtype);
  Tensor copy = make_view(padded, columns.sizes(), padded.strides(), 0);
  copy_converting(copy, columns);
  return copy;
}

Tensor expanded(const Tensor& tensor, IntList sizes) {
  return make_view(tensor, sizes, broadcast_strides(tensor, sizes.size()), tensor.storage_offset());
}

Tensor prepared_mask(const Tensor& mask, IntList scores, ScalarType dtype) {
  Tensor whole = expanded(mask, scores);
  if (mask.dtype() == dtype && whole.stride(3) == 1) return whole;
  Dims distinct(scores);
  for (std::size_t i = 0; i < 3; ++i) {
    if (whole.strides()[i] == 0) distinct[i] = 1;
  }
  return expanded(staged_input(make_view(mask, distinct, whole.strides(), mask.storage_offset()), dtype),
                  scores);
}

/// `head` counts those of the queries, through the whole batch.
template <class T>
void attend(const Attention& call, std::int64_t head, std::int64_t first, std::int64_t count) {
  const std::int64_t heads = call.query.size(1);
  const auto head_of = [&](const Tensor& tensor) {
    return matrix_of<T>(
        tensor, head / heads * tensor.stride(0) + head % heads / (heads / tensor.size(1)) * tensor.stride(1));
  };
  const std::int64_t keys = call.is_causal ? std::min(call.value.size(2), first + count) : call.value.size(2);
  const Workspace buffer(count * padded_score_count(keys), sizeof(T));
  const Matrix<T> scores{buffer.data<T>(), count, keys, padded_score_count(keys)};
  const Matrix<T> queries = head_of(call.query).some_rows(first, count);
  const Matrix<T> key_columns = head_of(call.key_columns);
  const std::int64_t step = key_columns.column_stride == 1 ? block_keys : keys;
  for (std::int64_t key = 0; key < keys; key += step) {
    const std::int64_t width = std::min(step, keys - key);
    gemm(scores.some_columns(key, width), queries, key_columns.some_columns(key, width));
  }

  const ScoreLoop<T> exponentiate = score_loop<T>();
  const Matrix<T> mask = call.mask.defined() ? head_of(call.mask).some_rows(first, count) : Matrix<T>{};
  T* const logsumexp =
      call.logsumexp.data<T>() + (head / heads * call.query.size(2) + first) * heads + head % heads;
  T factors[block_queries];
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t seen = call.is_causal ? std::min(keys, first + i + 1) : keys;
    T* const row = &scores.at(i, 0);
    const auto [shift, total] =
        exponentiate(row, seen, static_cast<T>(call.scale), mask.data ? &mask.at(i, 0) : nullptr);
    std::fill(row + seen, row + keys, 0);
    logsumexp[i * heads] = total == 0 ? 0 : shift + std::log(total);
    factors[i] = total == 0 ? 0 : 1 / total;
  }

  // The results are fewer to normalise than the weights.
  const Matrix<T> out = head_of(call.out).some_rows(first, count);
  gemm(out, scores, head_of(call.value).some_rows(0, keys));
  for (std::int64_t i = 0; i < count; ++i) {
    T* const row = out.some_rows(i, 1).data;
    for (std::int64_t j = 0; j < out.columns; ++j) row[j] *= factors[i];
  }
}

}  // namespace

// Its operator has no out= form, so both results have the strides of the plan.
void run(const AttentionPlan& plan, const Tensor& query, const Tensor& key, const Tensor& value,
         OptionalTensor attn_mask, const Tensor& out, const Tensor& logsumexp) {
  if (logsumexp.numel() == 0) return;
  const ScalarType dtype = logsumexp.dtype();
  const std::int64_t queries = query.size(2);
  const std::int64_t keys = key.size(2);
  const Attention call{staged_result(out, dtype),
                       logsumexp,
                       widened(query, dtype),
                       key_columns_of(key, queries, dtype),
                       widened(value, dtype),
                       attn_mask && keys > 0
                           ? prepared_mask(*attn_mask, {query.size(0), query.size(1), queries, keys}, dtype)
                           : Tensor(),
                       plan.is_causal,
                       plan.scale};

  const std::int64_t blocks = (queries - 1) / block_queries + 1;
  const std::int64_t cost = gemm_cost(std::min(queries, block_queries), keys, query.size(3) + value.size(3));
  parallel_tasks(query.size(0) * query.size(1) * blocks, cost, [&](std::int64_t task) {
    const std::int64_t first = task % blocks * block_queries;
    const auto attend_to = dtype == ScalarType::Float32 ? attend<float> : attend<double>;
    attend_to(call, task / blocks, first, std::min(block_queries, queries - first));
  });
  unstage(out, call.out);
}

}  // namespace opyard::kernels::cpu
