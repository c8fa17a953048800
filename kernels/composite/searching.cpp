// Searches in sorted rows, and the operators that find equal elements by sorting.

#include "kernels/plans/searching.h"

#include <algorithm>

#include <aten/kernels/searching.h>
#include <opyard/aten/ops/_unique2.h>
#include <opyard/aten/ops/any.h>
#include <opyard/aten/ops/arange.h>
#include <opyard/aten/ops/argsort.h>
#include <opyard/aten/ops/cat.h>
#include <opyard/aten/ops/clamp.h>
#include <opyard/aten/ops/constant_pad_nd.h>
#include <opyard/aten/ops/contiguous.h>
#include <opyard/aten/ops/cumsum.h>
#include <opyard/aten/ops/div.h>
#include <opyard/aten/ops/empty.h>
#include <opyard/aten/ops/gather.h>
#include <opyard/aten/ops/index_select.h>
#include <opyard/aten/ops/isnan.h>
#include <opyard/aten/ops/logical_and.h>
#include <opyard/aten/ops/logical_not.h>
#include <opyard/aten/ops/logical_or.h>
#include <opyard/aten/ops/minimum.h>
#include <opyard/aten/ops/movedim.h>
#include <opyard/aten/ops/nonzero.h>
#include <opyard/aten/ops/ones.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/scalar_tensor.h>
#include <opyard/aten/ops/scatter.h>
#include <opyard/aten/ops/searchsorted.h>
#include <opyard/aten/ops/select.h>
#include <opyard/aten/ops/slice.h>
#include <opyard/aten/ops/sort.h>
#include <opyard/aten/ops/stack.h>
#include <opyard/aten/ops/sub.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/unique_consecutive.h>
#include <opyard/aten/ops/unsqueeze.h>
#include <opyard/aten/ops/view.h>
#include <opyard/aten/ops/where.h>
#include <opyard/aten/ops/zeros.h>
#include <opyard/kernel/check.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/composite/indexing.h"
#include "kernels/composite/precision.h"
#include "kernels/composite/verdict.h"

namespace opyard::kernels::composite {
namespace {

/// A number to look for among `elements`. It is rounded to those only if they are floating point.
Tensor sought_number(Scalar number, const Tensor& elements) {
  OPYARD_CHECK(!number.is_complex(), "'self' is {}, but complex numbers have no order", number);
  ScalarType dtype = number.is_float() ? ScalarType::Float64 : ScalarType::Int64;
  // In a wider dtype than theirs, all the elements would be converted.
  const auto fits = [&]<class T>() { return std::in_range<T>(number.to_int()); };
  if (!number.is_float() && !number.exceeds_int64() && dtypes::integral.contains(elements.dtype()) &&
      visit_dtype<dtypes::integral>(elements.dtype(), fits))
    dtype = elements.dtype();
  return opyard::scalar_tensor(number, {dtype, elements.device()});
}

void check_boundaries(const Tensor& boundaries) {
  OPYARD_CHECK(boundaries.dim() == 1, "'boundaries' must be a vector, but has shape {}", boundaries.sizes());
}

Tensor no_positions(const Tensor& like) { return opyard::empty({0}, {ScalarType::Int64, like.device()}); }

/// The runs of equal items in a sequence, whose items are the elements of a vector or the rows of a matrix.
class EqualRuns {
 public:
  explicit EqualRuns(const Tensor& items) : length_(items.size(0)) {
    const Tensor differs = opyard::slice(items, 0, 1) != opyard::slice(items, 0, 0, -1);
    const Tensor first =
        opyard::ones({std::min<std::int64_t>(length_, 1)}, {ScalarType::Bool, items.device()});
    opens_ = opyard::cat({first, items.dim() == 1 ? differs : opyard::any(differs, 1)});
    starts_ = opyard::select(opyard::nonzero(opens_), 1, 0);
  }

  const Tensor& starts() const { return starts_; }

  /// The run of each item.
  Tensor inverse() const { return opyard::sub_(opyard::cumsum(opens_, 0), 1); }

  Tensor counts() const {
    return opyard::slice(opyard::constant_pad_nd(starts_, {0, 1}, length_), 0, 1) - starts_;
  }

 private:
  std::int64_t length_;
  Tensor opens_;
  Tensor starts_;
};

/// A matrix with a row for each slice along the first dimension of a contiguous tensor.
Tensor slices_as_rows(const Tensor& slices) {
  return opyard::view(slices, {slices.size(0), slices.numel() / std::max<std::int64_t>(slices.size(0), 1)});
}

/// As in PyTorch, each slice of the result is contiguous.
std::tuple<Tensor, Tensor, Tensor> runs_of_slices(const Tensor& self, std::int64_t dim) {
  check_compared_slices(self, dim);
  const Tensor slices = opyard::contiguous(opyard::movedim(self, dim, 0));
  const EqualRuns runs(slices_as_rows(slices));
  return {opyard::movedim(opyard::index_select(slices, 0, runs.starts()), 0, dim), runs.inverse(),
          runs.counts()};
}

/// `_unique2` of bools, which need no sorting.
std::tuple<Tensor, Tensor, Tensor> unique_bools(const Tensor& self, bool return_inverse, bool return_counts) {
  const Tensor trues = opyard::sum(self);
  const Tensor counts = opyard::stack({self.numel() - trues, trues});
  const Tensor present = opyard::select(opyard::nonzero(counts), 1, 0);
  return {as(present, ScalarType::Bool),
          return_inverse
              ? opyard::contiguous(as(opyard::logical_and(self, trues < self.numel()), ScalarType::Int64))
              : no_positions(self),
          return_counts ? opyard::index_select(counts, 0, present) : no_positions(self)};
}

}  // namespace

Tensor searchsorted(const Tensor& sorted_sequence, const Tensor& self, bool out_int32, bool right,
                    std::optional<std::string_view> side, OptionalTensor sorter) {
  const SearchPlan plan = plan_search(sorted_sequence, self, out_int32, right, side, sorter);
  const std::int64_t length = sorted_sequence.size(-1);
  Tensor rows = as(sorted_sequence, plan.compared);
  if (sorter) {
    OPYARD_CHECK(passes_everywhere(opyard::logical_and(*sorter >= 0, *sorter < length)),
                 "each element of 'sorter' must be from 0 to {}", length - 1);
    rows = opyard::gather(rows, -1, *sorter);
  }
  Tensor sought = as(moved_beside(self, rows), plan.compared);
  if (rows.dim() == 1) sought = opyard::reshape(sought, {sought.numel()});
  // Each answer lies from `low` to `high`.
  Tensor low = opyard::zeros(sought.sizes(), {ScalarType::Int64, rows.device()});
  Tensor high = low + length;
  for (std::int64_t span = length; span > 0; span /= 2) {
    const Tensor place = opyard::div(low + high, 2, "trunc");
    const Tensor middle = opyard::gather(rows, -1, opyard::clamp(place, std::nullopt, length - 1));
    // NaN is the largest.
    const Tensor stays =
        plan.right ? opyard::logical_not(opyard::logical_or(middle <= sought, opyard::isnan(sought)))
                   : opyard::logical_or(middle >= sought, opyard::isnan(middle));
    low = opyard::where(stays, low, opyard::minimum(place + 1, high));
    high = opyard::where(stays, place, high);
  }
  return packed(low, self.sizes(), plan.result.dtype);
}

Tensor searchsorted(const Tensor& sorted_sequence, Scalar self, bool out_int32, bool right,
                    std::optional<std::string_view> side, OptionalTensor sorter) {
  return opyard::searchsorted(sorted_sequence, sought_number(self, sorted_sequence), out_int32, right, side,
                              sorter);
}

Tensor bucketize(const Tensor& self, const Tensor& boundaries, bool out_int32, bool right) {
  check_boundaries(boundaries);
  return opyard::searchsorted(boundaries, self, out_int32, right);
}

Tensor bucketize(Scalar self, const Tensor& boundaries, bool out_int32, bool right) {
  check_boundaries(boundaries);
  return opyard::searchsorted(boundaries, self, out_int32, right);
}

Tensor isin(const Tensor& elements, const Tensor& test_elements, bool /*assume_unique*/, bool invert) {
  constexpr std::int64_t few = 16;  // Up to so many passes cost less than a sort and a search.
  const ScalarType dtype = compared_dtype("elements", elements, "test_elements", test_elements);
  const Tensor sought = as(opyard::reshape(elements, {elements.numel()}), dtype);
  const Tensor known = as(opyard::reshape(test_elements, {test_elements.numel()}), dtype);
  Tensor found;
  if (known.numel() <= few) {
    found = opyard::any(opyard::unsqueeze(known, 1) == sought, 0);
  } else if (sought.numel() <= few) {
    found = opyard::any(opyard::unsqueeze(sought, 1) == known, 1);
  } else {
    const Tensor sorted = std::get<0>(opyard::sort(known));
    const Tensor places = opyard::searchsorted(opyard::slice(sorted, 0, 0, -1), sought);
    found = opyard::index_select(sorted, 0, places) == sought;
  }
  return opyard::view(invert ? opyard::logical_not(found) : found, elements.sizes());
}

std::tuple<Tensor, Tensor> unique(const Tensor& self, bool /*sorted*/, bool return_inverse) {
  const auto [values, inverse, counts] = opyard::_unique2(self, true, return_inverse);
  return {values, inverse};
}

std::tuple<Tensor, Tensor, Tensor> unique(const Tensor& self, bool /*sorted*/, bool return_inverse,
                                          bool return_counts) {
  if (self.dtype() == ScalarType::Bool) return unique_bools(self, return_inverse, return_counts);
  const auto [sorted, order] = opyard::sort(opyard::reshape(self, {self.numel()}));
  const auto [values, runs, counts] = opyard::unique_consecutive(sorted, return_inverse, return_counts);
  return {values, return_inverse ? opyard::view(opyard::scatter(runs, 0, order, runs), self.sizes()) : runs,
          counts};
}

std::tuple<Tensor, Tensor, Tensor> unique_consecutive(const Tensor& self, bool return_inverse,
                                                      bool return_counts, std::optional<std::int64_t> dim) {
  if (dim) checked_dim("dim", *dim, self.dim());
  if (dim && self.dim() > 0 && (self.dim() > 1 || dim != 0)) return runs_of_slices(self, *dim);
  check_dtype("self", self.dtype(), dtypes::standard);
  const Tensor items = opyard::reshape(self, {self.numel()});
  const EqualRuns runs(items);
  return {opyard::index_select(items, 0, runs.starts()),
          return_inverse ? opyard::view(runs.inverse(), self.sizes()) : no_positions(self),
          return_counts ? runs.counts() : no_positions(self)};
}

std::tuple<Tensor, Tensor, Tensor> unique_slices(const Tensor& self, std::int64_t dim, bool /*sorted*/,
                                                 bool /*return_inverse*/, bool /*return_counts*/) {
  check_compared_slices(self, dim);
  const Tensor slices = opyard::contiguous(opyard::movedim(self, dim, 0));
  const Tensor rows = slices_as_rows(slices);
  // Stable sorts, from the last column to the first.
  Tensor order = opyard::arange(rows.size(0), {ScalarType::Int64, rows.device()});
  for (std::int64_t column = rows.size(1); column-- > 0;) {
    const Tensor keys = opyard::index_select(opyard::select(rows, 1, column), 0, order);
    order = opyard::index_select(order, 0, opyard::argsort(keys));
  }
  const auto [values, runs, counts] =
      opyard::unique_consecutive(opyard::index_select(slices, 0, order), true, true, 0);
  return {opyard::movedim(values, 0, dim), opyard::scatter(runs, 0, order, runs), counts};
}

}  // namespace opyard::kernels::composite
