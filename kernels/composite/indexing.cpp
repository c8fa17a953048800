#include "kernels/composite/indexing.h"

#include <aten/kernels/indexing.h>
#include <opyard/aten/ops/_to_copy.h>
#include <opyard/aten/ops/add.h>
#include <opyard/aten/ops/clamp.h>
#include <opyard/aten/ops/complex.h>
#include <opyard/aten/ops/div.h>
#include <opyard/aten/ops/eq.h>
#include <opyard/aten/ops/expand.h>
#include <opyard/aten/ops/imag.h>
#include <opyard/aten/ops/index.h>
#include <opyard/aten/ops/index_put.h>
#include <opyard/aten/ops/index_select.h>
#include <opyard/aten/ops/masked_fill.h>
#include <opyard/aten/ops/ones.h>
#include <opyard/aten/ops/real.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/scatter.h>
#include <opyard/aten/ops/scatter_add.h>
#include <opyard/aten/ops/scatter_reduce.h>
#include <opyard/aten/ops/view.h>
#include <opyard/aten/ops/zeros.h>
#include <opyard/aten/ops/zeros_like.h>
#include <opyard/kernel/check.h>
#include <opyard/tensor/memory.h>

#include "kernels/composite/precision.h"
#include "kernels/plans/arithmetic.h"
#include "kernels/plans/gradients.h"
#include "kernels/plans/indexing.h"
#include "kernels/plans/scalar_cast.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::composite {
namespace {

/// `value` is 0-dim, and the arguments have been checked.
Tensor filled_slices(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& value) {
  std::vector<std::optional<Tensor>> indices(checked_dim("dim", dim, self.dim()));
  indices.emplace_back(moved_beside(index, self));
  const Tensor table = self.dim() == 0 ? opyard::view(self, {1}) : self;
  const Tensor result = opyard::index_put(table, indices, as(moved_beside(value, self), self.dtype()));
  return self.dim() == 0 ? opyard::view(result, self.sizes()) : result;
}

/// `value`, for each of `index`.
Tensor scattered_number(const Tensor& self, std::int64_t dim, const Tensor& index, Scalar value) {
  Tensor element =
      checked_element("value", plan_scatter_value(self, dim, index, value).values.number, self.dtype());
  if (!self.device().is_cpu()) element = opyard::_to_copy(element, {.device = self.device()});
  return make_view(element, index.sizes(), Dims(index.dim(), 0), 0);
}

/// Checks the arguments of `index_add`, and returns what it adds.
Tensor added_slices(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& source,
                    Scalar alpha) {
  check_dtype("self", self.dtype(), dtypes::standard | dtypes::complex);
  plan_put_slices(self, dim, index, source, ScatterMode::Sum);
  if (is_integer_one(alpha)) return source;
  return opyard::add(opyard::zeros_like(source), source, checked_alpha(alpha, self.dtype(), false));
}

}  // namespace

Tensor embedding(const Tensor& weight, const Tensor& indices, std::int64_t /*padding_idx*/,
                 bool /*scale_grad_by_freq*/, bool /*sparse*/) {
  const Dims sizes = plan_embedding(weight, indices).result.sizes;
  const Tensor list = indices.dim() <= 1 ? indices : opyard::reshape(indices, {indices.numel()});
  return opyard::view(opyard::index_select(weight, 0, list), sizes);
}

Tensor scatter_value(const Tensor& self, std::int64_t dim, const Tensor& index, Scalar value) {
  return opyard::scatter(self, dim, index, scattered_number(self, dim, index, value));
}

Tensor scatter_older_reduce(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& src,
                            std::string_view reduce) {
  if (older_scatter_mode(reduce) == ScatterMode::Sum) return opyard::scatter_add(self, dim, index, src);
  return opyard::scatter_reduce(self, dim, index, src, "prod");
}

Tensor scatter_value_reduce(const Tensor& self, std::int64_t dim, const Tensor& index, Scalar value,
                            std::string_view reduce) {
  older_scatter_mode(reduce);
  return opyard::scatter(self, dim, index, scattered_number(self, dim, index, value), reduce);
}

Tensor index_add(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& source,
                 Scalar alpha) {
  const Tensor terms = added_slices(self, dim, index, source, alpha);
  return scatter_sums("index", self, checked_dim("dim", dim, self.dim()),
                      slice_positions(self, dim, index, source), terms);
}

const Tensor& index_add_in_place(const Tensor& self, std::int64_t dim, const Tensor& index,
                                 const Tensor& source, Scalar alpha) {
  const Tensor terms = added_slices(self, dim, index, source, alpha);
  opyard::scatter_add_(self, dim, slice_positions(self, dim, index, source), terms);
  return self;
}

Tensor index_copy(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& source) {
  plan_put_slices(self, dim, index, source, ScatterMode::Replace);
  return opyard::scatter(self, dim, slice_positions(self, dim, index, source), source);
}

Tensor index_reduce(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& source,
                    std::string_view reduce, bool include_self) {
  plan_index_reduce(self, dim, index, source, reduce, include_self);
  return opyard::scatter_reduce(self, dim, slice_positions(self, dim, index, source), source, reduce,
                                include_self);
}

Tensor index_fill_scalar(const Tensor& self, std::int64_t dim, const Tensor& index, Scalar value) {
  plan_index_fill(self, dim, index, value);
  return filled_slices(self, dim, index, checked_element("value", value, self.dtype()));
}

Tensor index_fill_tensor(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& value) {
  plan_index_fill(self, dim, index, value);
  return filled_slices(self, dim, index, value);
}

Tensor masked_select(const Tensor& self, const Tensor& mask) {
  Dims sizes = check_masked_select(self, mask);
  if (sizes.empty()) sizes.push_back(1);
  return opyard::index(opyard::expand(self, sizes), {opyard::expand(moved_beside(mask, self), sizes)});
}

Tensor embedding_backward(const Tensor& grad_output, const Tensor& indices, std::int64_t num_weights,
                          std::int64_t padding_idx, bool scale_grad_by_freq) {
  check_positions("indices", indices, grad_output);
  Dims sizes(indices.sizes());
  sizes.push_back(grad_output.dim() == 0 ? 1 : grad_output.size(-1));
  if (is_complex(grad_output.dtype())) {
    const auto of_part = [&](const Tensor& part) {
      return embedding_backward(part, indices, num_weights, padding_idx, scale_grad_by_freq);
    };
    return opyard::complex(of_part(opyard::real(grad_output)), of_part(opyard::imag(grad_output)));
  }
  check_gradient("grad_output", grad_output, sizes);
  OPYARD_CHECK(num_weights >= 0, "'num_weights' is {}, but must not be negative", num_weights);

  const Tensor rows = opyard::reshape(moved_beside(indices, grad_output), {indices.numel(), 1});
  const auto sum_by_row = [&](const Tensor& terms) {
    // These zeros take no memory, since whatever is scattered into is copied first.
    const Tensor blank =
        opyard::expand(opyard::zeros({}, {terms.dtype(), terms.device()}), {num_weights, terms.size(1)});
    return scatter_sums("indices", blank, 0, opyard::expand(rows, terms.sizes()), terms);
  };
  Tensor terms = opyard::reshape(widened(grad_output), {indices.numel(), grad_output.size(-1)});
  if (padding_idx >= 0 && padding_idx < num_weights) {
    terms = opyard::masked_fill(terms, opyard::eq(rows, padding_idx), 0);
  }
  Tensor sums = sum_by_row(terms);
  if (scale_grad_by_freq) {
    const Tensor counts = sum_by_row(opyard::ones(rows.sizes(), {ScalarType::Int64, rows.device()}));
    sums = opyard::div(sums, opyard::clamp(counts, 1));
  }
  return as(sums, grad_output.dtype());
}

Tensor scatter_sums(std::string_view name, const Tensor& self, std::size_t dim, const Tensor& index,
                    const Tensor& src) {
  try {
    return opyard::scatter_add(self, static_cast<std::int64_t>(dim), index, src);
  } catch (const ArgumentError& error) {
    OPYARD_FAIL("each element of '{}' must be from 0 to {}.\n  {}", name, extent_of(self, dim) - 1,
                error.what());
  }
}

Tensor slice_positions(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& source) {
  Dims sizes(source.sizes().size(), 1);
  if (source.dim() > 0) sizes[checked_dim("dim", dim, source.dim())] = index.numel();
  return opyard::expand(opyard::reshape(moved_beside(index, self), sizes), source.sizes());
}

Tensor moved_beside(const Tensor& index, const Tensor& indexed) {
  return index.device() == indexed.device() ? index : opyard::_to_copy(index, {.device = indexed.device()});
}

}  // namespace opyard::kernels::composite
