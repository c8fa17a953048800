// Indexing, flips and triangles on a backend that has only the primitives.

#include <aten/kernels/indexing.h>
#include <aten/kernels/joins.h>
#include <opyard/aten/ops/arange.h>
#include <opyard/aten/ops/complex.h>
#include <opyard/aten/ops/copy.h>
#include <opyard/aten/ops/cumsum.h>
#include <opyard/aten/ops/div.h>
#include <opyard/aten/ops/expand.h>
#include <opyard/aten/ops/gather.h>
#include <opyard/aten/ops/gt.h>
#include <opyard/aten/ops/imag.h>
#include <opyard/aten/ops/index_put.h>
#include <opyard/aten/ops/index_select.h>
#include <opyard/aten/ops/item.h>
#include <opyard/aten/ops/lt.h>
#include <opyard/aten/ops/mul.h>
#include <opyard/aten/ops/narrow.h>
#include <opyard/aten/ops/real.h>
#include <opyard/aten/ops/remainder.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/scatter.h>
#include <opyard/aten/ops/scatter_add.h>
#include <opyard/aten/ops/scatter_reduce.h>
#include <opyard/aten/ops/select.h>
#include <opyard/aten/ops/sub.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/zeros.h>

#include "kernels/composite/precision.h"
#include "kernels/plans/indexing.h"
#include "kernels/plans/joins.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::composite {
namespace {

/// `value` with the strides that a plan describes.
Tensor laid_out_as(const TensorSpec& spec, const Tensor& value) {
  Tensor result = spec.allocate();
  opyard::copy_(result, opyard::reshape(value, spec.sizes));
  return result;
}

Tensor positions_below(std::int64_t count, const Tensor& beside) {
  return opyard::arange(count, {.device = beside.device()});
}

}  // namespace

Tensor decomposed_index_select(const Tensor& self, std::int64_t dim, const Tensor& index) {
  const TakePlan plan = plan_index_select(self, dim, index);
  const Tensor table = self.dim() == 0 ? opyard::view(self, {1}) : self;
  const std::size_t along = checked_dim("dim", dim, table.dim());
  Dims shape(table.sizes().size(), 1);
  Dims sizes(table.sizes());
  shape[along] = sizes[along] = index.numel();
  const Tensor positions = opyard::reshape(as(index, ScalarType::Int64), shape);
  if (count_of(sizes) == 0 && index.numel() > 0) {
    // Nothing is picked, but the positions must be in bounds all the same.
    opyard::gather(positions_below(table.sizes()[along], self), 0, opyard::reshape(positions, {-1}));
  }
  return laid_out_as(plan.result, opyard::gather(table, dim, opyard::expand(positions, sizes)));
}

Tensor decomposed_scatter_add(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& src) {
  if (!is_complex(self.dtype())) return opyard::scatter_reduce(self, dim, index, src, "sum");
  const TensorSpec result = plan_scatter(self, dim, index, src, ScatterMode::Sum).result;
  return laid_out_as(result,
                     opyard::complex(opyard::scatter_add(opyard::real(self), dim, index, opyard::real(src)),
                                     opyard::scatter_add(opyard::imag(self), dim, index, opyard::imag(src))));
}

Tensor decomposed_nonzero(const Tensor& self) {
  check_dtype("self", self.dtype(), dtypes::standard | dtypes::complex);
  if (self.numel() == 0) return make_positions(self, 0);
  const Tensor mask = opyard::reshape(as(self, ScalarType::Bool), {-1});
  const Tensor ranks = opyard::cumsum(mask, 0);
  const std::int64_t count = opyard::item(opyard::select(ranks, 0, -1)).to_int();
  // The zeros all land in a first place that is then cut off.
  const Tensor places = opyard::zeros({count + 1}, {.dtype = ScalarType::Int64, .device = self.device()});
  const Tensor filled =
      opyard::scatter(places, 0, opyard::mul(ranks, mask), positions_below(self.numel(), self));
  Tensor rest = opyard::narrow(filled, 0, 1, count);
  Tensor result = make_positions(self, count);
  for (std::int64_t dim = self.dim(); dim-- > 0;) {
    opyard::copy_(opyard::select(result, 1, dim), opyard::remainder(rest, self.size(dim)));
    rest = opyard::div(rest, self.size(dim), "trunc");
  }
  return result;
}

void run(const MaskedScatterPlan& plan, const Tensor& self, const Tensor& mask, const Tensor& source,
         const Tensor& out) {
  const auto in_line = [&](const Tensor& tensor) {
    return opyard::reshape(opyard::expand(tensor, plan.result.sizes), {out.numel()});
  };
  const Tensor picks = in_line(mask);
  const std::int64_t count = opyard::item(opyard::sum(picks)).to_int();
  if (count > source.numel()) refuse_short_source(count, source.numel());
  const Tensor values = opyard::narrow(opyard::reshape(source, {source.numel()}), 0, 0, count);
  opyard::copy_(out, opyard::reshape(opyard::index_put(in_line(self), {picks}, values), out.sizes()));
}

Tensor decomposed_flip(const Tensor& self, IntList dims) {
  const FlipPlan plan = plan_flip(self, dims);
  Tensor flipped = self;
  for (const std::int64_t dim : dims) {
    if (self.numel() < 2) break;
    flipped = opyard::index_select(flipped, dim,
                                   opyard::arange(self.size(dim) - 1, -1, -1, {.device = self.device()}));
  }
  return laid_out_as(plan.result, flipped);
}

void run(const TrianglePlan& plan, const Tensor& self, const Tensor& out) {
  if (out.numel() == 0) return;
  const Tensor diagonals = opyard::sub(positions_below(self.size(-1), self),
                                       opyard::view(positions_below(self.size(-2), self), {-1, 1}));
  const Tensor dropped =
      plan.keeps_lower ? opyard::gt(diagonals, plan.diagonal) : opyard::lt(diagonals, plan.diagonal);
  const Tensor zero = opyard::zeros({}, {.dtype = self.dtype(), .device = self.device()});
  opyard::copy_(out, opyard::index_put(self, {opyard::expand(dropped, self.sizes())}, zero));
}

}  // namespace opyard::kernels::composite
