// Embedding bags. One thread reduces each bag, in order. The table is not converted, since a call may read
// little of it.

#include "kernels/plans/embedding_bags.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include <aten/kernels/embedding_bags.h>

#include "kernels/cpu/bag_loops.h"
#include "kernels/cpu/patch.h"
#include "kernels/cpu/shares.h"
#include "kernels/cpu/staging.h"
#include "kernels/cpu/workspace.h"

namespace opyard::kernels::cpu {
namespace {

/// A table of this size stays in the cache, so fetching its rows ahead would only cost.
constexpr std::int64_t cached_elements = 1 << 17;

using BagPositions = std::span<const std::int64_t>;

BagPositions positions_in(const Tensor& staged) {
  return {staged.data<std::int64_t>(), static_cast<std::size_t>(staged.numel())};
}

void check_below(std::string_view name, BagPositions positions, std::int64_t count, std::int64_t least = 0) {
  // A position is out of range if one of its distances to the ends is negative.
  std::uint64_t signs = 0;
  const std::int64_t length = std::ssize(positions);
#pragma omp simd reduction(| : signs)
  for (std::int64_t i = 0; i < length; ++i) {
    const auto bits = static_cast<std::uint64_t>(positions[i]);
    signs |= (bits - least) | (count - 1 - bits);
  }
  if (static_cast<std::int64_t>(signs) < 0) refuse_bag_position(name, count);
}

/// The rows of a matrix as adjacent elements of `T`, for one thread.
template <class T>
class TableRows {
 public:
  explicit TableRows(const Tensor& table)
      : first_{table.raw_data(), table.dtype(), 0, table.strides()[1]},
        row_bytes_(table.strides()[0] * static_cast<std::int64_t>(element_size(table.dtype()))),
        width_(table.size(1)),
        is_direct_(table.dtype() == dtype_of<T> && first_.column_stride == 1),
        buffer_(is_direct_ ? 0 : width_, sizeof(T)) {}

  /// It is valid until the next call.
  const T* operator[](std::int64_t index) const {
    Patch row = first_;
    row.data = start(index);
    if (is_direct_) return static_cast<const T*>(row.data);
    if (width_ > 0) convert({buffer_.data(), dtype_of<T>, width_}, row, 1, width_);
    return buffer_.data<T>();
  }

 private:
  std::byte* start(std::int64_t index) const {
    return static_cast<std::byte*>(first_.data) + index * row_bytes_;
  }

  Patch first_;
  std::int64_t row_bytes_;
  std::int64_t width_;
  bool is_direct_;
  Workspace buffer_;
};

/// The arguments of a call, checked and contiguous.
template <class T>
struct BagCall {
  const EmbeddingBagPlan& plan;
  const Tensor& weight;
  BagPositions indices;
  BagPositions offsets;
  const T* factors;  ///< Null for none.
  std::int64_t width = weight.size(1);
  /// For the sums of rows whose elements are adjacent.
  BagLoop loop = plan.mode != BagMode::Max && weight.strides()[1] == 1 ? bag_loop(weight.dtype()) : nullptr;

  std::int64_t end_of(std::int64_t bag) const {
    return bag + 1 < std::ssize(offsets) ? offsets[bag + 1] : std::ssize(indices);
  }

  /// Returns how many rows count. Only a Max has `sources`.
  std::int64_t reduce(std::int64_t bag, const TableRows<T>& table, T* totals, std::int64_t* sources) const {
    const std::int64_t first = offsets[bag];
    const BagPositions own = indices.subspan(first, end_of(bag) - first);
    const std::int64_t count =
        std::ssize(own) - (plan.padding_idx < 0 ? 0 : std::ranges::count(own, plan.padding_idx));
    if (loop != nullptr) {
      loop(totals, {weight.raw_data(), weight.strides()[0], width, own.data(), std::ssize(own),
                    weight.numel() > cached_elements ? std::ssize(indices) - first : 0, plan.padding_idx,
                    factors != nullptr ? factors + first : nullptr});
    } else {
      reduce_row_by_row(first, own, table, totals, sources);
    }
    if (plan.mode == BagMode::Mean && count > 1) {
      const auto divisor = static_cast<T>(count);
      const std::int64_t length = width;
#pragma omp simd
      for (std::int64_t k = 0; k < length; ++k) totals[k] /= divisor;
    }
    return count;
  }

  void reduce_row_by_row(std::int64_t first, BagPositions own, const TableRows<T>& table, T* totals,
                         std::int64_t* sources) const {
    std::fill_n(totals, width, 0);
    if (sources != nullptr) std::fill_n(sources, width, 0);
    bool is_first = true;
    for (const std::int64_t index : own) {
      const T factor = factors != nullptr ? factors[first++] : 1;
      if (index == plan.padding_idx) continue;
      const T* const row = table[index];
      if (sources != nullptr) {
        keep_larger(totals, sources, row, index, std::exchange(is_first, false));
      } else {
        for (std::int64_t k = 0; k < width; ++k) totals[k] += factor * row[k];
      }
    }
  }

  /// The first NaN beats all else.
  void keep_larger(T* largest, std::int64_t* sources, const T* row, std::int64_t index, bool is_first) const {
    for (std::int64_t k = 0; k < width; ++k) {
      if (is_first || (!(row[k] <= largest[k]) && !std::isnan(largest[k]))) {
        largest[k] = row[k];
        sources[k] = index;
      }
    }
  }
};

/// The results are contiguous, of `T` and of int64.
template <class T>
void reduce_bags(const BagCall<T>& call, std::span<const Tensor, 4> results) {
  const std::int64_t bags = results[2].numel();
  auto* const offset2bag = results[1].data<std::int64_t>();
  std::fill(offset2bag + (bags > 0 ? call.end_of(bags - 1) : 0), offset2bag + call.indices.size(), -1);
  if (bags == 0) return;
  const Shares shares(
      bags, (std::ssize(call.indices) / bags + 1) * std::clamp<std::int64_t>(call.width, 1, grain_size));
  shares.run([&](std::int64_t /*share*/, std::int64_t first, std::int64_t end) {
    const TableRows<T> table(call.weight);
    T* const totals = results[0].data<T>();
    auto* const sizes = results[2].data<std::int64_t>();
    auto* const sources = results[3].data<std::int64_t>();
    const bool is_max = call.plan.mode == BagMode::Max;
    for (std::int64_t bag = first; bag < end; ++bag) {
      const std::int64_t last = call.end_of(bag);
#pragma omp simd
      for (std::int64_t i = call.offsets[bag]; i < last; ++i) offset2bag[i] = bag;
      const std::int64_t count =
          call.reduce(bag, table, totals + bag * call.width, is_max ? sources + bag * call.width : nullptr);
      sizes[bag] = call.plan.mode == BagMode::Sum ? 0 : count;
      if (!is_max) sources[bag] = sizes[bag];
    }
  });
}

template <class T>
T product_of_rows(const T* a, const T* b, std::int64_t count) {
  T total = 0;
#pragma omp simd reduction(+ : total)
  for (std::int64_t k = 0; k < count; ++k) total += a[k] * b[k];
  return total;
}

}  // namespace

void run(const EmbeddingBagPlan& plan, const Tensor& weight, const Tensor& indices, const Tensor& offsets,
         OptionalTensor per_sample_weights, const Tensor& out, const Tensor& offset2bag,
         const Tensor& bag_size, const Tensor& max_indices) {
  const Tensor listed = staged_input(indices, ScalarType::Int64);
  const Tensor starts = staged_input(offsets, ScalarType::Int64);
  const BagPositions bounds = positions_in(starts);
  if (!bounds.empty() &&
      (bounds.front() != 0 || bounds.back() > listed.numel() || !std::ranges::is_sorted(bounds)))
    refuse_bag_offsets(listed.numel());
  check_below("indices", positions_in(listed), weight.size(0));

  const ScalarType dtype = computed_dtype(weight.dtype());
  const Tensor factors = per_sample_weights ? staged_input(*per_sample_weights, dtype) : Tensor();
  // Elements that are not adjacent are gathered once, if each row is read once on average.
  const bool gathers = weight.strides()[1] != 1 && listed.numel() >= weight.size(0);
  const Tensor table = gathers ? staged_input(weight, weight.dtype()) : weight;
  const Tensor* const targets[] = {&out, &offset2bag, &bag_size, &max_indices};
  Tensor results[4];
  for (std::size_t i = 0; i < 4; ++i)
    results[i] = staged_result(*targets[i], i == 0 ? dtype : ScalarType::Int64, MemoryFormat::Contiguous);
  visit_dtype<wide_floats>(dtype, [&]<class T>() {
    reduce_bags<T>(
        {plan, table, positions_in(listed), bounds, factors.defined() ? factors.data<T>() : nullptr},
        results);
  });
  for (std::size_t i = 0; i < 4; ++i) unstage(*targets[i], results[i]);
}

Tensor sample_weights_backward(const Tensor& grad, const Tensor& weight, const Tensor& indices,
                               const Tensor& offsets, const Tensor& offset2bag, std::int64_t mode,
                               std::int64_t padding_idx) {
  if (offset2bag.numel() == 0)
    return composite::sample_weights_backward(grad, weight, indices, offsets, offset2bag, mode, padding_idx);
  check_sample_weights_backward(grad, weight, indices, offsets, offset2bag, mode);
  const Tensor staged[] = {staged_input(indices, ScalarType::Int64),
                           staged_input(offset2bag, ScalarType::Int64),
                           staged_input(grad, computed_dtype(grad.dtype()))};
  const BagPositions listed = positions_in(staged[0]);
  const BagPositions bags = positions_in(staged[1]);
  check_below("indices", listed, weight.size(0));
  check_below("offset2bag", bags, grad.size(0), -1);
  const Tensor products = make_tensor(indices.sizes(), staged[2].dtype());
  const std::int64_t width = weight.size(1);
  visit_dtype<wide_floats>(products.dtype(), [&]<class T>() {
    parallel_for(0, indices.numel(), grain_size / (width + 1), [&](std::int64_t first, std::int64_t end) {
      const TableRows<T> table(weight);
      const T* const of_bags = staged[2].data<T>();
      T* const to = products.data<T>();
      for (std::int64_t i = first; i < end; ++i) {
        const bool counts = bags[i] >= 0 && listed[i] != padding_idx;
        to[i] = counts ? product_of_rows(of_bags + bags[i] * width, table[listed[i]], width) : 0;
      }
    });
  });
  return staged_input(products, grad.dtype());
}

}  // namespace opyard::kernels::cpu
