// The gradients of attention. The weights of a block of queries are worked out again, over all of their keys.

#include <algorithm>
#include <numeric>

#include <opyard/kernel/parallel.h>

#include "kernels/cpu/attention_blocks.h"
#include "kernels/cpu/gemm.h"
#include "kernels/cpu/staging.h"
#include "kernels/plans/attention.h"

namespace opyard::kernels::cpu {
namespace {

struct AttentionGradients : AttentionInputs {
  Heads of_out;
  Heads of_query;
  Heads of_key;
  Heads of_value;
};

/// The keys or values of a head, and the sums of their gradients over the heads of the queries that share
/// them.
template <class T>
class SharedRows {
 public:
  SharedRows(const Heads& input, const Heads& gradient, Pieces<T>& room)
      : input_(input),
        gradient_(gradient),
        copy_(room.take(input.length() * input.features())),
        sums_{room.take(input.length() * input.features()), input.length(), input.features()} {}

  void enter(std::int64_t head) {
    if (head % input_.sharers() != 0) return;
    rows_ = AttentionBlocks<T>::contiguous(input_[head], copy_);
    std::fill_n(sums_.data, sums_.rows * sums_.columns, 0);
  }
  void leave(std::int64_t head) const {
    if ((head + 1) % input_.sharers() == 0) AttentionBlocks<T>::store(gradient_[head], sums_);
  }
  const Matrix<T>& rows() const { return rows_; }
  const Matrix<T>& sums() const { return sums_; }

 private:
  const Heads& input_;
  const Heads& gradient_;
  T* copy_;
  Matrix<T> sums_;
  Matrix<T> rows_{};
};

/// Works out the gradients of heads of the queries, in their order.
template <class T>
class HeadGradients {
 public:
  explicit HeadGradients(const AttentionGradients& call)
      : call_(call),
        features_(call.query.features() + call.value.features()),
        room_(2 * call.key.length() * (features_ + Blocks::pitch) + 3 * block_queries * features_ +
              Blocks::mask_room),
        keys_(call.key, call.of_key, room_),
        values_(call.value, call.of_value, room_) {}

  void compute(std::int64_t head) {
    keys_.enter(head);
    values_.enter(head);
    for (std::int64_t first = 0; first < call_.query.length(); first += block_queries)
      add_block(head, first, std::min(block_queries, call_.query.length() - first));
    keys_.leave(head);
    values_.leave(head);
  }

 private:
  using Blocks = AttentionBlocks<T>;

  void add_block(std::int64_t head, std::int64_t first, std::int64_t count) {
    const std::int64_t keys = call_.keys_seen(first + count);
    const Matrix<T> queries = Blocks::contiguous(call_.query[head].some_rows(first, count), row_room_);
    const Matrix<T> of_out = Blocks::contiguous(call_.of_out[head].some_rows(first, count),
                                                row_room_ + block_queries * queries.columns);
    const Matrix<T> query_columns = Blocks::as_columns(queries, column_room_);
    const Matrix<T> of_out_columns =
        Blocks::as_columns(of_out, column_room_ + block_queries * queries.columns);
    const Matrix<T> weights{weight_room_, keys, query_columns.columns, Blocks::pitch};
    const Matrix<T> slopes{slope_room_, keys, query_columns.columns, Blocks::pitch};
    const Matrix<T> of_queries{sum_room_, count, queries.columns};

    // The first pass leaves powers, each block of which has its own shift.
    RunningSoftmax<T> softmax;
    Blocks::start(softmax);
    T means[block_queries] = {};
    const std::int64_t step = even_block(keys, Blocks::block_keys, 2);
    const std::int64_t blocks = (keys - 1) / step + 1;
    const Workspace shrinkage(blocks * block_queries, sizeof(T));
    for (std::int64_t key = 0; key < keys; key += step) {
      const auto some = [&](const Matrix<T>& rows) {
        return rows.some_rows(key, std::min(step, keys - key));
      };
      Blocks::multiply(some(weights), some(keys_.rows()), query_columns, Write::Replace);
      Blocks::exponentiate(call_, head, first, count, key, some(weights), softmax, mask_room_);
      Blocks::multiply(some(slopes), some(values_.rows()), of_out_columns, Write::Replace);
      attention_loops<T>().add_weighted(means, softmax.factors, some(weights), some(slopes));
      std::copy_n(softmax.factors, weights.columns, shrinkage.data<T>() + key / step * block_queries);
    }

    // The second goes back, and so meets the factors by which later blocks have shrunk each one.
    attention_loops<T>().finish(softmax, weights.columns);
    T* const factors = softmax.factors;
    for (std::int64_t j = 0; j < weights.columns; ++j) means[j] *= factors[j];
    for (std::int64_t block = blocks - 1; block >= 0; --block) {
      const auto some = [&](const Matrix<T>& rows) {
        return rows.some_rows(block * step, std::min(step, keys - block * step));
      };
      attention_loops<T>().differentiate_block(some(weights), factors, some(slopes), means,
                                               static_cast<T>(call_.scale));
      const Matrix<T> of_products = some(slopes).some_columns(0, count);
      Blocks::multiply(some(values_.sums()), some(weights).some_columns(0, count), of_out, Write::Add);
      Blocks::multiply(some(keys_.sums()), of_products, queries, Write::Add);
      Blocks::multiply(of_queries, of_products.transposed(), some(keys_.rows()),
                       block == blocks - 1 ? Write::Replace : Write::Add);
      for (std::int64_t j = 0; j < weights.columns; ++j)
        factors[j] *= shrinkage.data<T>()[block * block_queries + j];
    }
    Blocks::store(call_.of_query[head].some_rows(first, count), of_queries);
  }

  const AttentionGradients& call_;
  std::int64_t features_;  ///< Of a key and a value together.
  Pieces<T> room_;
  SharedRows<T> keys_;
  SharedRows<T> values_;
  T* weight_room_ = room_.take(call_.key.length() * Blocks::pitch);
  T* slope_room_ = room_.take(call_.key.length() * Blocks::pitch);
  T* row_room_ = room_.take(block_queries * features_);
  T* column_room_ = room_.take(block_queries * features_);
  T* sum_room_ = room_.take(block_queries * features_);
  T* mask_room_ = room_.take(Blocks::mask_room);
};

template <class T>
void compute_attention_gradients(const AttentionGradients& call, std::int64_t heads) {
  // Heads that add to the same gradient are one task.
  const std::int64_t together = std::lcm(call.key.sharers(), call.value.sharers());
  const std::int64_t cost = gemm_cost(together * call.query.length(), call.key.length(),
                                      2 * (call.query.features() + call.value.features()));
  parallel_for(0, heads / together, grain_size / cost, [&](std::int64_t from, std::int64_t to) {
    HeadGradients<T> gradients(call);
    for (std::int64_t head = from * together; head < to * together; ++head) gradients.compute(head);
  });
}

}  // namespace

void run(const AttentionBackwardPlan& plan, const Tensor& grad_out, const Tensor& query, const Tensor& key,
         const Tensor& value, const Tensor& /*out*/, const Tensor& /*logsumexp*/, OptionalTensor attn_mask,
         const Tensor& grad_query, const Tensor& grad_key, const Tensor& grad_value) {
  if (grad_out.numel() == 0 || key.size(2) == 0) {
    for (const Tensor* gradient : {&grad_query, &grad_key, &grad_value}) set_all(*gradient, 0);
    return;
  }
  const std::int64_t heads = query.size(1);
  const AttentionGradients call{{{query, heads},
                                 {key, heads},
                                 {value, heads},
                                 {*attn_mask, heads, query.size(2), key.size(2)},
                                 plan.is_causal,
                                 plan.scale},
                                {grad_out, heads},
                                {grad_query, heads},
                                {grad_key, heads},
                                {grad_value, heads}};
  (query.dtype() == ScalarType::Float64 ? compute_attention_gradients<double>
                                        : compute_attention_gradients<float>)(call, query.size(0) * heads);
}

}  // namespace opyard::kernels::cpu
