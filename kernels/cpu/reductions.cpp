// The one driver of reductions. Results are computed in groups, and the terms of a group in tiles, whose
// totals are merged in pairs: the error of a sum grows with the logarithm of its length. How the work is cut
// never depends on the number of threads, so neither does the result.

#include "kernels/cpu/reductions.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

#include <opyard/kernel/element.h>
#include <opyard/kernel/loop_plan.h>
#include <opyard/kernel/parallel.h>

#include "kernels/cpu/extended_moments.h"
#include "kernels/cpu/patch.h"
#include "kernels/cpu/reduction_tiles.h"
#include "kernels/cpu/shares.h"
#include "kernels/cpu/staging.h"
#include "kernels/cpu/workspace.h"

namespace opyard::kernels::cpu {
namespace {

constexpr std::int64_t max_slices = 32;  ///< The most threads that share the terms of one result.
constexpr std::int64_t total_bytes = 8;  ///< The most that a value or an extra takes.

/// The dtype that the elements are read as. Any byte but 0 is a true bool, so bytes need no conversion to
/// that.
ScalarType read_dtype(Statistic statistic, ScalarType of_self) {
  const bool tests = statistic == Statistic::Any || statistic == Statistic::All;
  return tests && (of_self == ScalarType::UInt8 || of_self == ScalarType::Int8) ? ScalarType::Bool : of_self;
}

/// The dtype of the terms. A conversion that only widens them is left to the loops.
ScalarType narrowest_term_dtype(Statistic statistic, ScalarType of_self, ScalarType of_result) {
  const ScalarType dtype = term_dtype(statistic, of_self, of_result);
  if (statistic == Statistic::Product) return dtype;  // Integers are multiplied in their own width.
  return dtypes::standard.contains(of_self) && dtype == staging_dtype(of_self) ? of_self : dtype;
}

/// One call, whose `self` has elements. Either result may be undefined.
class Driver {
 public:
  Driver(const Reduction& reduction, const Tensor& self, const Tensor& values, const Tensor& indices,
         Term term = Term::Element)
      : reduction_(reduction),
        term_(term),
        self_(self),
        values_(values),
        indices_(indices),
        counts_terms_(indices.defined() && reduction.dims.all() && !self.is_contiguous()),
        terms_each_(self.numel() / (values.defined() ? values : indices).numel()),
        term_dtype_(narrowest_term_dtype(reduction.statistic, self.dtype(),
                                         (values.defined() ? values : self).dtype())),
        loops_(term == Term::Element ? reduction_loops(reduction.statistic, indices.defined(), term_dtype_)
                                     : term_loops(reduction.statistic, term, term_dtype_)),
        kept_(kept_loops(self, reduction.dims, values, indices)),
        reduced_(reduced_loops(self, reduction.dims, counts_terms_)),
        reducer_(loops_, kept_, reduced_, self.raw_data(), read_dtype(reduction.statistic, self.dtype()),
                 term_dtype_),
        groups_(kept_, reducer_.cut().group_rows, reducer_.cut().group_columns),
        tiles_(reduced_, reducer_.cut().term_rows, reducer_.cut().term_columns),
        array_bytes_(whole_cache_lines(groups_.tile_area() * total_bytes) + 64),
        room_bytes_(2 * array_bytes_ * (1 + std::bit_width(static_cast<std::uint64_t>(tiles_.size() - 1)))) {}

  void run() const {
    const std::int64_t cost = groups_.tile_area() * terms_each_;
    // A slice has enough terms that merging its totals costs little.
    const std::int64_t slices =
        std::min({cost / grain_size, terms_each_ / 128, tiles_.size(), max_slices / groups_.size()});
    if (slices > 1) {
      run_in_slices(slices);
      return;
    }
    const Shares shares(groups_.size(), cost);
    Workspace memory(shares.size() * room_bytes_);
    shares.run([&](std::int64_t share, std::int64_t first, std::int64_t end) {
      std::byte* const room = memory.data() + share * room_bytes_;
      for (std::int64_t index = first; index < end; ++index) {
        const Tile group = groups_[index];
        Totals totals = totals_at(room);
        if (void* const place = place_in(values_, 1, loops_.dtype, group)) totals.values = place;
        if (void* const place = place_in(indices_, 2, ScalarType::Int64, group)) totals.extras = place;
        reduce_tiles(totals, group, 0, tiles_.size(), room + 2 * array_bytes_);
        store(totals, group);
      }
    });
  }

 private:
  /// Where the totals of a group can be worked out in a result, which is that operand. Otherwise null.
  void* place_in(const Tensor& result, std::size_t operand, ScalarType dtype, const Tile& group) const {
    // The total of bools may be any byte.
    if (!result.defined() || result.dtype() != dtype || dtype == ScalarType::Bool) return nullptr;
    const Patch to = patch_of(result, operand, kept_, group);
    return to.column_stride == 1 && (group.rows == 1 || to.row_stride == group.columns) ? to.data : nullptr;
  }

  /// For when there are too few groups to share out, so that threads share the tiles of each.
  void run_in_slices(std::int64_t slices) const {
    const std::int64_t groups = groups_.size();
    Workspace memory(groups * slices * room_bytes_);
    const auto totals_of = [&](std::int64_t part) { return totals_at(memory.data() + part * room_bytes_); };
    std::int64_t terms[max_slices];
    parallel_for_each(groups * slices, grain_size, [&](std::int64_t part) {
      const std::int64_t slice = part / groups;
      terms[part] = reduce_tiles(totals_of(part), groups_[part % groups], tiles_.size() * slice / slices,
                                 tiles_.size() * (slice + 1) / slices,
                                 memory.data() + part * room_bytes_ + 2 * array_bytes_);
    });
    for (std::int64_t index = 0; index < groups; ++index) {
      const Tile group = groups_[index];
      for (std::int64_t gap = groups; gap < groups * slices; gap *= 2) {
        for (std::int64_t part = index; part + gap < groups * slices; part += 2 * gap) {
          merge(totals_of(part), totals_of(part + gap), group, terms[part], terms[part + gap]);
          terms[part] += terms[part + gap];
        }
      }
      store(totals_of(index), group);
    }
  }

  Totals totals_at(std::byte* room) const { return {room, room + array_bytes_}; }

  void merge(Totals totals, Totals later, const Tile& group, std::int64_t terms,
             std::int64_t later_terms) const {
    // Of equal extremes the loops keep that in `totals`, so it must be the one with the lower index.
    if (counts_terms_ &&
        *static_cast<std::int64_t*>(later.extras) < *static_cast<std::int64_t*>(totals.extras)) {
      auto* const value = static_cast<std::byte*>(totals.values);
      std::swap_ranges(value, value + element_size(loops_.dtype), static_cast<std::byte*>(later.values));
      std::swap(*static_cast<std::int64_t*>(totals.extras), *static_cast<std::int64_t*>(later.extras));
    }
    loops_.merge(totals, later, group.rows * group.columns, counts_terms_ ? 0 : terms, later_terms);
  }

  /// Sets the totals of a group from these tiles of its terms, and returns how many terms each has. Each
  /// level of the recursion keeps the totals of its later half in `room`.
  std::int64_t reduce_tiles(Totals totals, const Tile& group, std::int64_t begin, std::int64_t end,
                            std::byte* room) const {
    if (end - begin == 1) return reduce_tile(totals, group, tiles_[begin]);
    const std::int64_t middle = begin + (end - begin) / 2;
    const Totals later = totals_at(room);
    const std::int64_t terms = reduce_tiles(totals, group, begin, middle, room);
    const std::int64_t later_terms = reduce_tiles(later, group, middle, end, room + 2 * array_bytes_);
    merge(totals, later, group, terms, later_terms);
    return terms + later_terms;
  }

  std::int64_t reduce_tile(Totals totals, const Tile& group, const Tile& tile) const {
    reducer_.reduce(totals, group, tile);
    if (counts_terms_) {
      const auto [outer, inner] = reducer_.outer_and_inner(tile);
      std::int64_t& index = *static_cast<std::int64_t*>(totals.extras);
      index = tile.offsets[1] + index / inner.size * outer.strides[1] + index % inner.size * inner.strides[1];
    }
    return tile.rows * tile.columns;
  }

  double divisor() const { return std::max(0.0, static_cast<double>(terms_each_) - reduction_.correction); }

  /// Turns the floating-point totals of a sum, a mean or a variance into its results.
  template <class T>
  void finish(T* totals, const Tile& group) const {
    const std::span values(totals, group.rows * group.columns);
    T least = 0;
    if (reduction_.takes_root) {
      // The squares of smaller terms underflow, unless they are taken in a wider dtype.
      if (self_.dtype() == ScalarType::Float64) least = static_cast<T>(0x1p-480);
      if (std::same_as<T, float> && self_.dtype() != ScalarType::Float16) least = 0x1p-48F;
    }
    const Finishing finishing{reduction_.statistic == Statistic::Sum ? 1 : divisor(), reduction_.takes_root,
                              least};
    if (finish_totals(totals, dtype_of<T>, std::ssize(values), finishing)) return;
    const auto is_sound = [least](T value) {
      return std::abs(value) >= least && std::abs(value) <= std::numeric_limits<T>::max();
    };

    // Norms of zeros are common, and their sums of magnitudes show that nothing underflowed.
    const bool is_norm = term_ == Term::Square;
    const Workspace magnitudes(is_norm ? room_bytes_ : 0);
    if (is_norm) {
      Driver(reduction_, self_, values_, indices_, Term::Magnitude)
          .reduce_tiles(totals_at(magnitudes.data()), group, 0, tiles_.size(),
                        magnitudes.data() + 2 * array_bytes_);
    }
    for (std::int64_t i = 0; i < std::ssize(values); ++i) {
      if (is_sound(values[i]) || (is_norm && magnitudes.data<T>()[i] == 0)) continue;
      const std::int64_t start = group.offsets[0] + i / group.columns * kept_.rows().strides[0] +
                                 i % group.columns * kept_.columns().strides[0];
      if (const std::optional<Extended> exact = redone(start)) values[i] = static_cast<T>(*exact);
    }
  }

  /// Whether `visit` holds for each element of the result whose terms lie from `start` on.
  template <class Visit>
  bool holds_for_elements(std::int64_t start, const Visit& visit) const {
    constexpr std::int64_t batch = 64;  // Short, since the first term is often the infinite one.
    TileBuffer buffer;
    for (std::int64_t index = 0; index < tiles_.size(); ++index) {
      Tile tile = tiles_[index];
      tile.offsets[0] += start;
      const Patch all = patch_of(self_, 0, reduced_, tile);
      for (std::int64_t row = 0; row < tile.rows; ++row) {
        for (std::int64_t column = 0; column < tile.columns; column += batch) {
          const std::int64_t count = std::min(batch, tile.columns - column);
          Patch part = all;
          part.data = element_at(self_, tile.offsets[0] + row * all.row_stride + column * all.column_stride);
          const void* const terms = buffer.load(part, term_dtype_, ScalarType::Float64, 1, count).data;
          if (!std::ranges::all_of(std::span(static_cast<const double*>(terms), count), visit)) return false;
        }
      }
    }
    return true;
  }

  /// The root of the sum of the squares from `start` on, if they are finite.
  std::optional<Extended> redone_norm(std::int64_t start) const {
    Extended squares = 0;
    const bool are_finite = holds_for_elements(start, [&](double x) {
      squares += Extended{x} * x;
      return std::isfinite(x);
    });
    return are_finite ? std::optional(std::sqrt(squares)) : std::nullopt;
  }

  /// The result whose terms lie from `start` on, if they are finite.
  [[gnu::noinline]] std::optional<Extended> redone(std::int64_t start) const {
    if (term_ == Term::Square) return redone_norm(start);
    if (term_ == Term::Magnitude || term_ == Term::Nonzero)
      return std::nullopt;  // No partial sum is larger than the whole.
    const std::optional<ExtendedMoments> moments = extended_moments([&](const auto& visit) {
      return holds_for_elements(
          start, [&](double x) { return visit(term_ == Term::Number && std::isnan(x) ? 0 : x); });
    });
    if (!moments) return std::nullopt;
    if (reduction_.statistic == Statistic::Sum) return moments->sum;
    if (reduction_.statistic == Statistic::Mean) return moments->sum / moments->count;
    const Extended variance = moments->squares / divisor();
    return reduction_.takes_root ? std::sqrt(variance) : variance;
  }

  void store(Totals totals, const Tile& group) const {
    using enum Statistic;
    if (reduction_.statistic == Sum || reduction_.statistic == Mean || reduction_.statistic == Variance) {
      if (loops_.dtype == ScalarType::Float32) finish(static_cast<float*>(totals.values), group);
      if (loops_.dtype == ScalarType::Float64) finish(static_cast<double*>(totals.values), group);
    }
    if (values_.defined()) write(patch_of(values_, 1, kept_, group), group, totals.values, loops_.dtype);
    if (indices_.defined())
      write(patch_of(indices_, 2, kept_, group), group, totals.extras, ScalarType::Int64);
  }

  static void write(const Patch& to, const Tile& group, void* data, ScalarType dtype) {
    // A copy would keep a true byte as it is, where a conversion makes it 1.
    if (dtype == ScalarType::Bool && to.dtype == dtype) dtype = ScalarType::UInt8;
    if (to.data != data) convert(to, {data, dtype, group.columns}, group.rows, group.columns);
  }

  const Reduction& reduction_;
  Term term_;
  const Tensor& self_;
  const Tensor& values_;
  const Tensor& indices_;
  /// Whether an index is wanted among terms that are not visited in row-major order. Totals then hold the
  /// index among all the terms.
  bool counts_terms_;
  std::int64_t terms_each_;
  ScalarType term_dtype_;
  ReductionLoops loops_;
  LoopPlan kept_;
  LoopPlan reduced_;
  TileReducer reducer_;
  Tiling groups_;
  Tiling tiles_;
  /// For the values of a group, or for its extras. A gap keeps the arrays out of each other's cache sets.
  std::int64_t array_bytes_;
  std::int64_t room_bytes_;  ///< For the totals of a group at each level of `reduce_tiles`.
};

void reduce(const Reduction& reduction, const Tensor& self, const Tensor& values, const Tensor& indices) {
  if (!values.defined() && indices.numel() == self.numel()) {
    set_all(indices, 0);
  } else if (self.numel() > 0) {
    Driver(reduction, self, values, indices).run();
  } else if (values.defined()) {
    set_all(values, of_no_terms(reduction.statistic));
  }
}

}  // namespace

Tensor reduced_terms(const ReducePlan& plan, Term term, const Tensor& self) {
  Tensor out = plan.result.allocate();
  if (self.numel() > 0) {
    Driver(plan.reduction, self, out, {}, term).run();
  } else {
    set_all(out, 0);
  }
  return out;
}

void run(const ReducePlan& plan, const Tensor& self, const Tensor& out) {
  reduce(plan.reduction, self, out, {});
}

void run(const ArgReducePlan& plan, const Tensor& self, const Tensor& out) {
  reduce(plan.reduction, self, {}, out);
}

void run(const IndexedReducePlan& plan, const Tensor& self, const Tensor& values, const Tensor& indices) {
  reduce(plan.reduction, self, values, indices);
}

}  // namespace opyard::kernels::cpu
