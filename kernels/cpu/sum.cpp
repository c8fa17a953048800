// Floats are added in double, and tiles in pairs, so the error grows with the logarithm of the length. How
// the work is cut never depends on the number of threads, so neither does the result.

#include <algorithm>
#include <cstring>
#include <vector>

#include "kernels/common/element.h"
#include "kernels/common/loop_plan.h"
#include "kernels/common/meta.h"
#include "kernels/common/scalar_math.h"
#include "kernels/common/strides.h"
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/parallel.h"
#include "kernels/cpu/patch.h"
#include "kernels/cpu/sum_loops.h"

namespace opyard::kernels::cpu {
namespace {

constexpr std::int64_t max_width = 256;     ///< The most results that are computed together.
constexpr std::int64_t tiles_in_turn = 16;  ///< The most that are added one after another.
constexpr std::int64_t max_slices = 32;     ///< The most threads that share the terms of one result.

/// The loops over the dimensions that are, or are not, reduced. Operand 0 is `self` and operand 1 the result.
LoopPlan plan_over(bool reducing, const Tensor& self, const meta::DimSet& reduced) {
  const std::size_t ndim = self.sizes().size();
  Dims sizes(self.sizes());
  Dims strides[] = {broadcast_strides(self, ndim), Dims(ndim, 0)};
  std::int64_t stride = 1;
  for (std::size_t i = ndim; i-- > 0;) {
    if (reduced[i] != reducing) {
      sizes[i] = 1;
    } else if (!reducing) {
      strides[1][i] = stride;
      stride *= sizes[i];
    }
  }
  return LoopPlan(sizes, strides);
}

/// One call's sums. The results are computed in groups, each a tile of one row in the plan of the kept
/// dimensions.
template <class Total>
class Summation {
 public:
  /// `loops` take elements of `loop_dtype`.
  Summation(const Tensor& out, const Tensor& self, const meta::DimSet& reduced, const SumLoops<Total>& loops,
            ScalarType loop_dtype)
      : out_(out),
        self_(self),
        loops_(loops),
        loop_dtype_(loop_dtype),
        terms_each_(self.numel() / out.numel()),
        kept_(plan_over(false, self, reduced)),
        reduced_(plan_over(true, self, reduced)),
        by_columns_(prefers_columns()),
        groups_(kept_, 1, by_columns_ ? max_width : std::clamp(grain_size / terms_each_, {1}, max_width)),
        terms_(tile_terms()) {}

  void run() const {
    const std::int64_t cost = groups_.tile_area() * terms_each_;
    const std::int64_t slices = std::min({cost / grain_size, terms_.size(), max_slices});
    if (groups_.size() < slices) {
      for (std::int64_t index = 0; index < groups_.size(); ++index) sum_in_slices(groups_[index], slices);
      return;
    }
    parallel_for(groups_.size(), cost, [&](std::int64_t index) {
      const Tile group = groups_[index];
      Total totals[max_width];
      sum_terms(totals, group, 0, terms_.size());
      store(totals, group);
    });
  }

 private:
  /// Whether a vector should hold a term of several results, and not several terms of one.
  bool prefers_columns() const {
    const LoopPlan::Loop& results = kept_.columns();
    const LoopPlan::Loop& terms = reduced_.columns();
    if (results.size == 1) return false;
    return terms_each_ < min_vector_row || (results.strides[0] != 0 && results.strides[0] < terms.strides[0]);
  }

  Tiling tile_terms() const {
    if (by_columns_)
      return Tiling(reduced_, 1, TileBuffer::capacity / std::max(groups_.tile_area(), min_vector_row));
    const std::int64_t columns = std::min(reduced_.columns().size, TileBuffer::capacity);
    return Tiling(reduced_, TileBuffer::capacity / columns, columns);
  }

  /// A patch that the loops can read. PyTorch converts each term to the result's dtype before it adds.
  Patch readable(const Patch& patch, std::int64_t rows, std::int64_t columns, TileBuffer& buffer) const {
    if (patch.dtype == out_.dtype() && patch.dtype == loop_dtype_ && patch.column_stride == 1) return patch;
    return buffer.load(patch, out_.dtype(), loop_dtype_, rows, columns);
  }

  [[gnu::noinline]] void add_tile(Total* totals, const Tile& group, const Tile& terms) const {
    const std::int64_t offset = group.offsets[0] + terms.offsets[0];
    const std::int64_t result_step = kept_.columns().strides[0];
    const std::int64_t term_step = reduced_.columns().strides[0];
    TileBuffer buffer;
    if (by_columns_) {
      const Patch patch{element_at(self_, offset), self_.dtype(), term_step, result_step};
      loops_.sum_columns(totals, readable(patch, terms.columns, group.columns, buffer), terms.columns,
                         group.columns);
      return;
    }
    for (std::int64_t i = 0; i < group.columns; ++i) {
      const Patch patch{element_at(self_, offset + i * result_step), self_.dtype(),
                        reduced_.rows().strides[0], term_step};
      const Patch source = readable(patch, terms.rows, terms.columns, buffer);
      totals[i] = ScalarMath<Total>::add(totals[i], loops_.sum_all(source, terms.rows, terms.columns));
    }
  }

  static void add_totals(Total* totals, const Total* more, std::int64_t count) {
    for (std::int64_t i = 0; i < count; ++i) totals[i] = ScalarMath<Total>::add(totals[i], more[i]);
  }

  /// Sets the totals of a group to the sums of these tiles of its terms.
  void sum_terms(Total* totals, const Tile& group, std::int64_t begin, std::int64_t end) const {
    if (end - begin <= tiles_in_turn) {
      std::fill_n(totals, group.columns, 0);
      for (std::int64_t index = begin; index < end; ++index) add_tile(totals, group, terms_[index]);
      return;
    }
    const std::int64_t middle = begin + (end - begin) / 2;
    Total second_half[max_width];
    sum_terms(totals, group, begin, middle);
    sum_terms(second_half, group, middle, end);
    add_totals(totals, second_half, group.columns);
  }

  void sum_in_slices(const Tile& group, std::int64_t slices) const {
    std::vector<Total> totals(slices * group.columns);
    const auto start = [&](std::int64_t slice) { return terms_.size() * slice / slices; };
    parallel_for(slices, grain_size, [&](std::int64_t slice) {
      // Summed on this thread's stack, since neighbouring slices share cache lines.
      Total own[max_width];
      sum_terms(own, group, start(slice), start(slice + 1));
      std::copy_n(own, group.columns, &totals[slice * group.columns]);
    });
    for (std::int64_t slice = 1; slice < slices; ++slice) {
      add_totals(totals.data(), &totals[slice * group.columns], group.columns);
    }
    store(totals.data(), group);
  }

  void store(Total* totals, const Tile& group) const {
    const Patch results{element_at(out_, group.offsets[1]), out_.dtype(), kept_.columns().strides[1]};
    convert(results, {totals, dtype_of<Total>, 1}, group.columns, 1);
  }

  const Tensor& out_;
  const Tensor& self_;
  const SumLoops<Total>& loops_;
  ScalarType loop_dtype_;
  std::int64_t terms_each_;
  LoopPlan kept_;
  LoopPlan reduced_;
  bool by_columns_;
  Tiling groups_;
  Tiling terms_;
};

}  // namespace

Tensor sum(const Tensor& self, std::optional<ScalarType> dtype) {
  return cpu::sum_dims(self, std::nullopt, false, dtype);
}

Tensor sum_dims(const Tensor& self, std::optional<IntList> dim, bool keepdim,
                std::optional<ScalarType> dtype) {
  Tensor out = meta::sum_dims(self, dim, keepdim, dtype);
  const meta::DimSet reduced = meta::reduced_dims("aten::sum.dim_IntList", self, dim);
  if (out.numel() == 0) return out;
  if (self.numel() == 0) {
    std::memset(out.raw_data(), 0, out.storage_bytes());
  } else if (!is_floating_point(out.dtype())) {
    Summation(out, self, reduced, int64_sum_loops(), ScalarType::Int64).run();
  } else if (out.dtype() == ScalarType::Float64) {
    Summation(out, self, reduced, float64_sum_loops(), ScalarType::Float64).run();
  } else {
    Summation(out, self, reduced, float32_sum_loops(), ScalarType::Float32).run();
  }
  return out;
}

}  // namespace opyard::kernels::cpu
