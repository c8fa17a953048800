// Binary searches, runs of equal elements, and the order of the slices of `unique_dim`.

#include "kernels/plans/searching.h"

#include <algorithm>
#include <cmath>
#include <compare>
#include <numeric>
#include <span>

#include <aten/kernels/searching.h>
#include <opyard/aten/ops/clone.h>
#include <opyard/aten/ops/gather.h>
#include <opyard/aten/ops/index_select.h>
#include <opyard/aten/ops/movedim.h>
#include <opyard/aten/ops/resize.h>
#include <opyard/aten/ops/scatter.h>
#include <opyard/aten/ops/unique_consecutive.h>
#include <opyard/kernel/check.h>
#include <opyard/kernel/parallel.h>

#include "kernels/cpu/patch.h"
#include "kernels/cpu/staging.h"
#include "kernels/plans/sort_key.h"

namespace opyard::kernels::cpu {
namespace {

/// So many searches advance together, and so wait for memory together.
constexpr std::int64_t search_batch = 16;

/// Whether `sought` belongs after `element`. NaN is the largest.
template <bool right, class T>
bool belongs_after(T element, T sought) {
  const bool by_value = right ? element <= sought : element < sought;
  return std::isnan(sought) ? right || !std::isnan(element) : by_value;
}

/// `row` has elements, and `count` is at most `search_batch`. No branch depends on an element.
template <bool right, class T>
void search_row(std::int64_t* places, const void* row, std::int64_t length, const void* sought,
                std::int64_t count) {
  const auto element = [](const void* elements, std::int64_t i) {
    return static_cast<Computed<T>>(load_element(static_cast<const T*>(elements) + i));
  };
  std::int64_t lows[search_batch] = {};
  std::int64_t spans[search_batch];
  std::ranges::fill(spans, length);
  // The spans differ by at most 1, so once the least is 0, one more step ends them all.
  for (std::int64_t least = length; least > 0; least = (least - 1) / 2) {
    for (std::int64_t i = 0; i < count; ++i) {
      const std::int64_t half = spans[i] >> 1;
      const auto moves =
          static_cast<std::int64_t>(belongs_after<right>(element(row, lows[i] + half), element(sought, i)));
      lows[i] += (half + 1) & -moves;
      spans[i] = (spans[i] - moves) >> 1;
    }
  }
  for (std::int64_t i = 0; i < count; ++i) {
    const bool moves = belongs_after<right>(element(row, std::min(lows[i], length - 1)), element(sought, i));
    places[i] = lows[i] + (spans[i] & -static_cast<std::int64_t>(moves));
  }
}

/// The same search in fewer steps, for a row that is in order and has no NaN. `Count` searches advance
/// together.
template <bool right, int Count, class T>
[[gnu::always_inline]] inline void search_in_order(std::int64_t* places, const T* row, std::int64_t length,
                                                   const T* sought) {
  const auto step_past = [](T element, T number, std::int64_t step) {
    return step & (static_cast<std::int64_t>(right ? element > number : element >= number) - 1);
  };
  std::int64_t lows[Count] = {};
  for (; length > 1; length -= length / 2) {
#pragma GCC unroll 8
    for (int i = 0; i < Count; ++i) lows[i] += step_past(row[lows[i] + length / 2], sought[i], length / 2);
  }
#pragma GCC unroll 8
  for (int i = 0; i < Count; ++i) places[i] = lows[i] + step_past(row[lows[i]], sought[i], 1);
}

/// Returns false, having done nothing, unless the row suits `search_in_order`.
template <bool right, class T>
bool search_one_row(std::int64_t* places, const T* row, std::int64_t length, const Tensor& sought) {
  for (std::int64_t i = 0; i < length; ++i) {
    if (!(row[std::max<std::int64_t>(i - 1, 0)] <= row[i])) return false;
  }
  parallel_for(0, sought.numel(), grain_size / 8, [&](std::int64_t first, std::int64_t end) {
    TileBuffer buffer;
    for (; first < end; first += TileBuffer::capacity) {
      const std::int64_t count = std::min(TileBuffer::capacity, end - first);
      const auto* const numbers = static_cast<const T*>(
          buffer.load({element_at(sought, first), sought.dtype(), 0}, dtype_of<T>, dtype_of<T>, 1, count)
              .data);
      std::int64_t i = 0;
      for (; i + 8 <= count; i += 8) search_in_order<right, 8>(places + first + i, row, length, numbers + i);
      for (; i < count; ++i) search_in_order<right, 1>(places + first + i, row, length, numbers + i);
    }
  });
  return true;
}

Tensor rows_in_order(const Tensor& rows, const Tensor& sorter) {
  const std::span<const std::int64_t> places(sorter.data<std::int64_t>(), sorter.numel());
  const std::int64_t length = rows.sizes().back();
  OPYARD_CHECK(
      std::ranges::all_of(places, [length](std::int64_t place) { return place >= 0 && place < length; }),
      "each element of 'sorter' must be from 0 to {}", length - 1);
  return opyard::gather(rows, -1, sorter);
}

void search_rows(const Tensor& places, const Tensor& rows, const Tensor& sought, bool right) {
  const std::int64_t length = rows.sizes().back();
  const std::int64_t each = sought.numel() / (rows.numel() / length);
  const auto search_all = [&]<class T>() {
    const Tensor row = staged_input(rows, dtype_of<T>);
    return (right ? search_one_row<true, T> : search_one_row<false, T>)(places.data<std::int64_t>(),
                                                                        row.data<T>(), length, sought);
  };
  if (rows.numel() == length && each >= std::max<std::int64_t>(length / 4, 64) &&
      visit_staging_dtype(rows.dtype(), search_all))
    return;
  const std::int64_t batches = (each - 1) / search_batch + 1;
  const auto search = visit_dtype<dtypes::standard>(
      rows.dtype(), [right]<class T>() { return right ? search_row<true, T> : search_row<false, T>; });
  auto* const to = places.data<std::int64_t>();
  parallel_for_each(sought.numel() / each * batches, 8 * std::min(each, search_batch),
                    [&](std::int64_t batch) {
                      const std::int64_t row = batch / batches;
                      const std::int64_t first = batch % batches * search_batch;
                      search(to + row * each + first, element_at(rows, row * length), length,
                             element_at(sought, row * each + first), std::min(search_batch, each - first));
                    });
}

/// Keeps the first element of each run of equal ones, and returns how many there are. Unless they are null,
/// it sets where each run starts, and the run of each element. No branch depends on an element.
template <class T>
std::int64_t collapse_runs(void* values, std::int64_t* starts, std::int64_t* inverse, const void* items,
                           std::int64_t length) {
  std::int64_t runs = 0;
  T earlier{};
  for (std::int64_t i = 0; i < length; ++i) {
    const T item = load_element(static_cast<const T*>(items) + i);
    static_cast<T*>(values)[runs] = item;
    if (starts != nullptr) starts[runs] = i;
    runs += static_cast<std::int64_t>(i == 0 || Computed<T>(item) != Computed<T>(earlier));
    if (inverse != nullptr) inverse[i] = runs - 1;
    earlier = item;
  }
  return runs;
}

/// The order of two runs of elements, by the first that differ.
template <class T>
std::strong_ordering compare_slices(const void* elements, std::int64_t a, std::int64_t b,
                                    std::int64_t width) {
  const auto key = [elements](std::int64_t i) {
    return sort_key(load_element(static_cast<const T*>(elements) + i));
  };
  for (std::int64_t i = 0; i < width; ++i) {
    if (key(a + i) != key(b + i)) return key(a + i) <=> key(b + i);
  }
  return std::strong_ordering::equal;
}

/// The start of a new vector. It keeps the memory of that only if it uses most of it.
Tensor shortened(const Tensor& vector, std::int64_t length) {
  const bool wastes = length < vector.numel() / 2;
  opyard::resize_(vector, {length});
  return wastes ? opyard::clone(vector) : vector;
}

}  // namespace

void run(const SearchPlan& plan, const Tensor& sorted_sequence, const Tensor& self, OptionalTensor sorter,
         const Tensor& out) {
  Tensor rows = staged_input(sorted_sequence, plan.compared);
  if (sorter) rows = rows_in_order(rows, staged_input(*sorter, ScalarType::Int64));
  if (out.numel() == 0 || rows.numel() == 0) {
    set_all(out, 0);
    return;
  }
  const Tensor places = staged_result(out, ScalarType::Int64, MemoryFormat::Contiguous);
  search_rows(places, rows, staged_input(self, plan.compared), plan.right);
  unstage(out, places);
}

std::tuple<Tensor, Tensor, Tensor> unique_consecutive(const Tensor& self, bool return_inverse,
                                                      bool return_counts, std::optional<std::int64_t> dim) {
  if (dim || self.numel() == 0)
    return composite::unique_consecutive(self, return_inverse, return_counts, dim);
  check_dtype("self", self.dtype(), dtypes::standard);
  const std::int64_t length = self.numel();
  const Tensor values = make_tensor({length}, self.dtype());
  const Tensor counts = make_tensor({return_counts ? length : 0}, ScalarType::Int64);
  const Tensor inverse =
      return_inverse ? make_tensor(self.sizes(), ScalarType::Int64) : make_tensor({0}, ScalarType::Int64);
  auto* const starts = return_counts ? counts.data<std::int64_t>() : nullptr;
  const auto collapse =
      visit_dtype<dtypes::standard>(self.dtype(), []<class T>() { return collapse_runs<T>; });
  const std::int64_t runs =
      collapse(values.raw_data(), starts, return_inverse ? inverse.data<std::int64_t>() : nullptr,
               staged_input(self, self.dtype()).raw_data(), length);
  if (!return_counts) return {shortened(values, runs), inverse, counts};
  for (std::int64_t run = 0; run < runs; ++run)
    starts[run] = (run + 1 < runs ? starts[run + 1] : length) - starts[run];
  return {shortened(values, runs), inverse, shortened(counts, runs)};
}

std::tuple<Tensor, Tensor, Tensor> unique_slices(const Tensor& self, std::int64_t dim, bool /*sorted*/,
                                                 bool /*return_inverse*/, bool /*return_counts*/) {
  check_compared_slices(self, dim);
  const Tensor slices = staged_input(opyard::movedim(self, dim, 0), self.dtype());
  const std::int64_t count = slices.size(0);
  const std::int64_t width = slices.numel() / std::max<std::int64_t>(count, 1);
  const Tensor order = make_tensor({count}, ScalarType::Int64);
  const std::span indices(order.data<std::int64_t>(), order.numel());
  std::iota(indices.begin(), indices.end(), 0);
  const auto compare =
      visit_dtype<dtypes::standard>(self.dtype(), []<class T>() { return compare_slices<T>; });
  std::ranges::sort(indices, [=, data = slices.raw_data()](std::int64_t a, std::int64_t b) {
    const std::strong_ordering relation = compare(data, a * width, b * width, width);
    return std::is_eq(relation) ? a < b : std::is_lt(relation);
  });
  const auto [values, runs, counts] =
      opyard::unique_consecutive(opyard::index_select(slices, 0, order), true, true, 0);
  return {opyard::movedim(values, 0, dim), opyard::scatter(runs, 0, order, runs), counts};
}

}  // namespace opyard::kernels::cpu
