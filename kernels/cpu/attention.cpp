// Attention for a block of queries and keys at a time, so that their scores never leave the cache.

#include "kernels/plans/attention.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <opyard/kernel/parallel.h>

#include "kernels/cpu/attention_blocks.h"
#include "kernels/cpu/gemm.h"
#include "kernels/cpu/half_gemm.h"
#include "kernels/cpu/staging.h"

namespace opyard::kernels::cpu {
namespace {

/// Fewer queries would leave most lanes of a block empty.
constexpr std::int64_t min_block_queries = 8;
/// So many blocks of queries share each copy of a block of keys and values.
constexpr std::int64_t max_task_blocks = 4;

struct Attention : AttentionInputs {
  Heads out;
  const Tensor& logsumexp;
};

/// Where the logarithm of a query's denominator goes. Those of a head lie as many apart as there are heads.
template <class T>
T* logarithm_of(const Attention& call, std::int64_t head, std::int64_t query) {
  const std::int64_t heads = call.logsumexp.size(1);
  return call.logsumexp.data<T>() + (head / heads * call.query.length() + query) * heads + head % heads;
}

/// `count` queries from `first`, with a softmax that is updated by each block of keys.
template <class T>
void attend_by_blocks(const Attention& call, std::int64_t head, std::int64_t first, std::int64_t count) {
  using Blocks = AttentionBlocks<T>;
  const std::int64_t features = call.query.features();
  const std::int64_t width = call.value.features();
  const std::int64_t padded = in_whole_vectors(count);
  Pieces<T> room((padded + Blocks::block_keys) * (features + width) + Blocks::block_keys * Blocks::pitch +
                 Blocks::mask_room);
  T* const query_room = room.take(padded * features);
  T* const key_room = room.take(Blocks::block_keys * features);
  T* const value_room = room.take(Blocks::block_keys * width);
  T* const score_room = room.take(Blocks::block_keys * Blocks::pitch);
  T* const mask_room = room.take(Blocks::mask_room);
  const Matrix<T> sums{room.take(count * width), count, width};

  RunningSoftmax<T> softmaxes[max_task_blocks];
  Matrix<T> query_columns[max_task_blocks] = {};
  for (std::int64_t i = 0; i < count; i += block_queries) {
    const HeadRows queries = call.query[head].some_rows(first + i, std::min(block_queries, count - i));
    query_columns[i / block_queries] =
        Blocks::as_columns(Blocks::dense(queries, key_room), query_room + i * features);
    Blocks::start(softmaxes[i / block_queries]);
  }

  const std::int64_t keys = call.keys_seen(first + count);
  const std::int64_t step = call.is_causal ? Blocks::block_keys : even_block(keys, Blocks::block_keys, 2);
  for (std::int64_t key = 0; key < keys; key += step) {
    const std::int64_t most = std::min(step, keys - key);
    const Matrix<T> key_rows = Blocks::dense(call.key[head].some_rows(key, most), key_room);
    const Matrix<T> value_rows = Blocks::contiguous(call.value[head].some_rows(key, most), value_room);
    for (std::int64_t i = 0; i < count; i += block_queries) {
      const std::int64_t queries = std::min(block_queries, count - i);
      const std::int64_t seen = std::min(most, call.keys_seen(first + i + queries) - key);
      if (seen <= 0) continue;
      RunningSoftmax<T>& softmax = softmaxes[i / block_queries];
      const Matrix<T> scores{score_room, seen, in_whole_vectors(queries), Blocks::pitch};
      Blocks::multiply(scores, key_rows.some_rows(0, seen), query_columns[i / block_queries], Write::Replace);
      Blocks::exponentiate(call, head, first + i, queries, key, scores, softmax, mask_room);
      const Matrix<T> own = sums.some_rows(i, queries);
      if (key > 0) attention_loops<T>().scale_rows(own, own, softmax.factors);
      Blocks::multiply(own, scores.some_columns(0, queries).transposed(), value_rows.some_rows(0, seen),
                       key == 0 ? Write::Replace : Write::Add);
    }
  }

  // The results are fewer to normalise than the weights.
  const std::int64_t heads = call.logsumexp.size(1);
  for (std::int64_t i = 0; i < count; i += block_queries) {
    const std::int64_t queries = std::min(block_queries, count - i);
    RunningSoftmax<T>& softmax = softmaxes[i / block_queries];
    attention_loops<T>().finish(softmax, queries);
    Blocks::store(call.out[head].some_rows(first + i, queries), sums.some_rows(i, queries), softmax.factors);
    T* const logarithms = logarithm_of<T>(call, head, first + i);
    for (std::int64_t j = 0; j < queries; ++j) logarithms[j * heads] = softmax.largest[j];
  }
}

/// All the few queries of a head, or the only one of each of `heads` that share their keys and values. Each
/// has a row of scores, and the keys and values are read once, where they lie.
template <class T>
void attend_by_rows(const Attention& call, std::int64_t head, std::int64_t heads) {
  using Blocks = AttentionBlocks<T>;
  const auto rows_of = [&](const Heads& tensor) {
    return heads > 1 ? tensor.across(head, heads) : tensor[head];
  };
  const HeadRows queries = rows_of(call.query);
  const std::int64_t count = queries.rows;
  const std::int64_t keys = call.keys_seen(call.query.length());
  const HeadRows key_rows = call.key[head].some_rows(0, keys);
  const HeadRows value_rows = call.value[head].some_rows(0, keys);
  const std::int64_t pitch = padded_score_count(keys);
  Pieces<T> room(count * (pitch + value_rows.columns) + keys);
  const Matrix<T> scores{room.take(count * pitch), count, keys, pitch};
  const Matrix<T> sums{room.take(count * value_rows.columns), count, value_rows.columns};
  T* const mask_room = room.take(keys);

  const ScalarType dtype = queries.patch.dtype;
  if (dtype == dtype_of<T> || queries.columns == 0) {
    gemm(scores, queries.as<T>(), key_rows.as<T>().transposed());
  } else if constexpr (std::same_as<T, float>) {
    half_gemm(scores, queries.as<std::uint16_t>(), key_rows.as<std::uint16_t>().transposed(), dtype);
  }

  T factors[min_block_queries];
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t query = heads > 1 ? 0 : i;
    const std::int64_t seen = call.keys_seen(query + 1);
    const T* const mask =
        call.mask.is_empty()
            ? nullptr
            : Blocks::dense(rows_of(call.mask).some_rows(i, 1).some_columns(0, seen), mask_room).data;
    T* const row = &scores.at(i, 0);
    const Powers<T> powers =
        attention_loops<T>().exponentiate_row(row, seen, static_cast<T>(call.scale), mask);
    std::fill(row + seen, row + keys, 0);
    *logarithm_of<T>(call, head + i - query, query) =
        powers.total == 0 ? 0 : powers.shift + std::log(powers.total);
    factors[i] = powers.total == 0 ? 0 : 1 / powers.total;
  }

  if (dtype == dtype_of<T> || sums.columns == 0) {
    gemm(sums, scores, value_rows.as<T>());
  } else if constexpr (std::same_as<T, float>) {
    half_gemm(sums, scores, value_rows.as<std::uint16_t>(), dtype);
  }
  Blocks::store(rows_of(call.out), sums, factors);
}

template <class T>
void attend(const Attention& call, std::int64_t heads) {
  const std::int64_t queries = call.query.length();
  const auto cost_of = [&](std::int64_t rows) {
    return gemm_cost(rows, call.key.length(), call.query.features() + call.value.features());
  };
  if (queries < min_block_queries) {
    std::int64_t together = 1;
    for (std::int64_t count = 2; queries == 1 && count <= min_block_queries; ++count) {
      if (std::gcd(call.key.sharers(), call.value.sharers()) % count == 0) together = count;
    }
    parallel_tasks(heads / together, cost_of(queries * together),
                   [&](std::int64_t task) { attend_by_rows<T>(call, task * together, together); });
    return;
  }
  // Smaller tasks keep the threads busy where the heads are few.
  const std::int64_t most_blocks = heads >= 4 * get_num_threads() ? max_task_blocks : 1;
  const std::int64_t size = even_block(queries, most_blocks * block_queries, block_queries);
  const std::int64_t parts = (queries - 1) / size + 1;
  parallel_for_each(heads * parts, cost_of(std::min(size, queries)), [&](std::int64_t task) {
    // Early and late queries take turns, since in causal attention the late ones see more keys.
    const std::int64_t turn = task % parts;
    const std::int64_t first = (turn % 2 == 0 ? parts - 1 - turn / 2 : turn / 2) * size;
    attend_by_blocks<T>(call, task / parts, first, std::min(size, queries - first));
  });
}

}  // namespace

// Its operator has no out= form, so both results have the strides of the plan.
void run(const AttentionPlan& plan, const Tensor& query, const Tensor& key, const Tensor& value,
         OptionalTensor attn_mask, const Tensor& out, const Tensor& logsumexp) {
  if (logsumexp.numel() == 0) return;
  if (key.size(2) == 0) {
    set_all(out, 0);
    set_all(logsumexp, 0);
    return;
  }
  const std::int64_t heads = query.size(1);
  const Attention call{{{query, heads},
                        {key, heads},
                        {value, heads},
                        {*attn_mask, heads, query.size(2), key.size(2)},
                        plan.is_causal,
                        plan.scale},
                       {out, heads},
                       logsumexp};
  (logsumexp.dtype() == ScalarType::Float32 ? attend<float> : attend<double>)(call, query.size(0) * heads);
}

}  // namespace opyard::kernels::cpu
