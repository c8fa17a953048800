// `repeat_interleave`, for every backend.

#include "kernels/plans/repeats.h"

#include <aten/kernels/joins.h>
#include <opyard/aten/ops/clone.h>
#include <opyard/aten/ops/cumsum.h>
#include <opyard/aten/ops/expand.h>
#include <opyard/aten/ops/index_select.h>
#include <opyard/aten/ops/ones_like.h>
#include <opyard/aten/ops/repeat_interleave.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/scatter_add.h>
#include <opyard/aten/ops/slice.h>
#include <opyard/aten/ops/unsqueeze.h>
#include <opyard/aten/ops/zeros.h>
#include <opyard/kernel/check.h>

#include "kernels/composite/indexing.h"
#include "kernels/composite/precision.h"
#include "kernels/plans/factories.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::composite {
namespace {

/// What is repeated: the slices of a tensor along one dimension.
struct Slices {
  Slices(const Tensor& self, std::optional<std::int64_t> along)
      : tensor(along ? self : opyard::reshape(self, {self.numel()})) {
    OPYARD_CHECK(tensor.dim() > 0, "'self' has no dimensions, so 'dim' must be None");
    dim = static_cast<std::int64_t>(checked_dim("dim", along.value_or(0), tensor.dim()));
  }

  std::int64_t count() const { return tensor.size(dim); }

  Tensor tensor;
  std::int64_t dim = 0;
};

}  // namespace

Tensor repeated_indices(const Tensor& repeats, std::optional<std::int64_t> output_size) {
  check_repeats(repeats);
  if (repeats.device().type() == DeviceType::Meta) {
    OPYARD_CHECK(output_size.has_value(),
                 "the elements of 'repeats' decide the shape, and meta has none. Give 'output_size'.");
    return Factory{.dtype = repeats.dtype(), .device = repeats.device()}.make({*output_size});
  }
  const Tensor counts = opyard::contiguous(as(repeats, ScalarType::Int64));
  const Tensor on_cpu = copy_to(counts, Device());
  const std::int64_t total =
      sum_of_repeats({on_cpu.data<std::int64_t>(), static_cast<std::size_t>(on_cpu.numel())});
  check_output_size(output_size, total);
  // The index at a position is the number of runs that end at it or before.
  const Tensor none = opyard::zeros({checked_sum(total, 1)}, {ScalarType::Int64, repeats.device()});
  const Tensor ends = opyard::scatter_add(none, 0, opyard::cumsum(counts, 0), opyard::ones_like(counts));
  return opyard::cumsum(opyard::slice(ends, 0, 0, total), 0, repeats.dtype());
}

Tensor repeat_interleave(const Tensor& self, const Tensor& repeats, std::optional<std::int64_t> dim,
                         std::optional<std::int64_t> output_size) {
  const Slices slices(self, dim);
  OPYARD_CHECK(
      repeats.dim() <= 1 && (repeats.numel() == 1 || repeats.numel() == slices.count()),
      "'repeats' has shape {}, but needs one count, or a vector of {}: one for each that is repeated",
      repeats.sizes(), slices.count());
  const Tensor counts = opyard::expand(moved_beside(repeats, self), {slices.count()});
  return opyard::index_select(slices.tensor, slices.dim, opyard::repeat_interleave(counts, output_size));
}

Tensor repeat_interleave_evenly(const Tensor& self, std::int64_t repeats, std::optional<std::int64_t> dim,
                                std::optional<std::int64_t> output_size) {
  const Slices slices(self, dim);
  OPYARD_CHECK(repeats >= 0, "'repeats' is {}, but must not be negative", repeats);
  Dims sizes(slices.tensor.sizes());
  sizes[slices.dim] = checked_sum(0, slices.count(), repeats);
  check_output_size(output_size, sizes[slices.dim]);
  const Tensor single = opyard::unsqueeze(slices.tensor, slices.dim + 1);
  Dims spread(single.sizes());
  spread[slices.dim + 1] = repeats;
  return opyard::view(opyard::clone(opyard::expand(single, spread), MemoryFormat::Contiguous), sizes);
}

}  // namespace opyard::kernels::composite
