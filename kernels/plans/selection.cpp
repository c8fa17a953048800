#include "kernels/plans/selection.h"

#include <algorithm>
#include <utility>

#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/check.h>

#include "kernels/plans/functors.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels {
namespace {

/// Lays out contiguous arrays in one workspace.
class Arena {
 public:
  static std::int64_t room_for(IntList sizes, ScalarType dtype) {
    return checked_sum(alignment - 1, count_of(sizes), static_cast<std::int64_t>(element_size(dtype))) /
           alignment * alignment;
  }

  explicit Arena(void* memory) : next_(static_cast<std::byte*>(memory)) {}

  Strided take(IntList sizes, ScalarType dtype) {
    return {std::exchange(next_, next_ + room_for(sizes, dtype)), dtype, row_major_strides(sizes)};
  }

 private:
  static constexpr std::int64_t alignment = 64;

  std::byte* next_;
};

/// The real parts of complex elements, or with 1 the imaginary ones.
Strided one_part(Strided whole, std::size_t part) {
  whole.dtype = real_dtype(whole.dtype);
  whole.data = static_cast<std::byte*>(whole.data) + part * element_size(whole.dtype);
  for (std::size_t dim = whole.strides.size(); dim-- > 0;) whole.strides[dim] *= 2;
  return whole;
}

/// The steps of `merge_values`.
class Merger {
 public:
  Merger(Picker& picker, const Selection& selection, ScatterMode mode, bool include_self)
      : picker_(picker), sizes_(selection.sizes), mode_(mode), include_self_(include_self) {}

  void merge(const Strided& table, const Strided& values) const {
    if (!include_self_ && (mode_ == ScatterMode::Max || mode_ == ScatterMode::Min)) {
      // Meeting one of the values twice changes no extreme.
      picker_.put(table, values, ScatterMode::Replace);
    } else if (!include_self_) {
      put_number(table, mode_ == ScatterMode::Product ? 1 : 0, ScatterMode::Replace);
    }
    picker_.put(table, values, mode_);
  }

  /// In a table of `dtype`. If few elements are picked, the rest of that is never touched.
  void merge_in_workspace(const Tensor& tensor, const Strided& values, ScalarType dtype) const {
    using enum ScalarType;
    const Strided table = Strided::of(tensor);
    const IntList whole = tensor.sizes();
    const bool is_mean = mode_ == ScatterMode::Mean;
    const bool is_sparse = count_of(sizes_) < tensor.numel() / 8;
    Dims distinct(sizes_);
    for (std::size_t dim = 0; dim < distinct.size(); ++dim) {
      if (values.strides[dim] == 0) distinct[dim] = 1;
    }
    Arena arena(picker_.workspace(
        Arena::room_for(whole, dtype) + (is_mean ? Arena::room_for(whole, Int64) : 0) +
            Arena::room_for(distinct, dtype) + (is_sparse ? 3 * Arena::room_for(sizes_, Int64) : 0),
        is_sparse));
    const bool works_in_place = dtype == table.dtype && !is_sparse && tensor.is_contiguous();
    const Strided work = works_in_place ? table : arena.take(whole, dtype);
    const Strided counts = is_mean ? arena.take(whole, Int64) : work;
    const Strided terms =
        values.dtype == dtype ? values : converted(values, distinct, arena.take(distinct, dtype));
    if (!is_sparse) {
      if (!works_in_place) picker_.copy(whole, work, table);
      merge(work, terms);
      if (is_mean) {
        picker_.copy(whole, counts,
                     {picker_.element(include_self_ ? 1 : 0, Int64), Int64, Dims(whole.size(), 0)});
        put_number(counts, 1, ScatterMode::Sum);
        picker_.divide(work, counts, tensor.numel());
      }
      if (!works_in_place) picker_.copy(whole, table, work);
      return;
    }
    const Strided narrow = arena.take(sizes_, table.dtype);
    const Strided wide = arena.take(sizes_, dtype);
    picker_.take(narrow, table);
    picker_.put(work, converted(narrow, sizes_, wide), ScatterMode::Replace);
    merge(work, terms);
    picker_.take(wide, work);
    if (is_mean) {
      const Strided divisors = arena.take(sizes_, Int64);
      put_number(counts, include_self_ ? 1 : 0, ScatterMode::Replace);
      put_number(counts, 1, ScatterMode::Sum);
      picker_.take(divisors, counts);
      picker_.divide(wide, divisors, count_of(sizes_));
    }
    picker_.put(table, converted(wide, sizes_, narrow), ScatterMode::Replace);
  }

 private:
  /// Copies `source` to `room`, and returns that as it broadcasts to the selection.
  Strided converted(const Strided& source, IntList sizes, Strided room) const {
    picker_.copy(sizes, room, source);
    for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
      if (sizes[dim] == 1) room.strides[dim] = 0;
    }
    return room;
  }

  void put_number(const Strided& table, std::int64_t number, ScatterMode mode) const {
    picker_.put(table, {picker_.element(number, table.dtype), table.dtype, Dims(sizes_.size(), 0)}, mode);
  }

  Picker& picker_;
  IntList sizes_;
  ScatterMode mode_;
  bool include_self_;
};

}  // namespace

bool Selection::is_empty() const { return std::ranges::find(sizes, 0) != sizes.end(); }

Dims Selection::strides_of(const Strided& table) const {
  Dims strides;
  for (const std::int64_t dim : table_dims) strides.push_back(dim == no_dim ? 0 : table.strides[dim]);
  return strides;
}

Dims Selection::strides_of_positions(const Tensor& positions) const {
  // The vector of one position into a 0-dim table has no dimension in the shape.
  Dims strides = sizes.empty() ? Dims() : broadcast_strides(positions, positions_end);
  while (strides.size() < sizes.size()) strides.push_back(0);
  return strides;
}

bool Selection::may_repeat() const {
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    if (table_dims[dim] == no_dim && sizes[dim] > 1) return true;
  }
  return false;
}

void merge_values(Picker& picker, const Selection& selection, const Tensor& table, const Strided& values,
                  ScatterMode mode, bool include_self) {
  const Merger merger(picker, selection, mode, include_self);
  const ScalarType dtype = computed_dtype(table.dtype());
  const bool rounds = dtype != table.dtype() && (mode == ScatterMode::Sum || mode == ScatterMode::Product);
  if (mode == ScatterMode::Mean || (rounds && selection.may_repeat())) {
    merger.merge_in_workspace(table, values, dtype);
  } else if (is_complex(dtype) && mode == ScatterMode::Sum) {
    for (const std::size_t part : {0, 1})
      merger.merge(one_part(Strided::of(table), part), one_part(values, part));
  } else {
    merger.merge(Strided::of(table), values);
  }
}

void refuse_index(std::string_view name, std::int64_t index, std::size_t dim, std::int64_t size) {
  OPYARD_FAIL("'{}' holds {}, which is out of bounds for dimension {}, of size {}", name, index, dim, size);
}

void refuse_short_source(std::int64_t picked, std::int64_t available) {
  OPYARD_FAIL("'mask' picks {} elements, but 'source' has only {}", picked, available);
}

}  // namespace opyard::kernels
