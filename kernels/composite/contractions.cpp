// Products over several dimensions, of several tensors, or in groups.

#include <algorithm>
#include <limits>

#include <aten/kernels/contractions.h>
#include <opyard/aten/ops/add.h>
#include <opyard/aten/ops/addmm.h>
#include <opyard/aten/ops/bmm.h>
#include <opyard/aten/ops/cat.h>
#include <opyard/aten/ops/conj.h>
#include <opyard/aten/ops/expand.h>
#include <opyard/aten/ops/gelu.h>
#include <opyard/aten/ops/matmul.h>
#include <opyard/aten/ops/mm.h>
#include <opyard/aten/ops/mul.h>
#include <opyard/aten/ops/narrow.h>
#include <opyard/aten/ops/relu.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/select.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/unsqueeze.h>
#include <opyard/aten/ops/vdot.h>
#include <opyard/aten/ops/zero.h>
#include <opyard/kernel/broadcast.h>

#include "kernels/composite/einsum.h"
#include "kernels/composite/host_integers.h"
#include "kernels/plans/products.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::composite {
namespace {

using std::int64_t;

/// The cheapest order in which to multiply a chain of matrices.
class MatrixChain {
 public:
  explicit MatrixChain(std::vector<Tensor> matrices)
      : matrices_(std::move(matrices)), count_(matrices_.size()), best_(count_ * count_) {
    const auto size = [&](std::size_t matrix, int64_t dim) {
      return static_cast<double>(matrices_[matrix].size(dim));
    };
    for (std::size_t last = 1; last < count_; ++last) {
      for (std::size_t first = last; first-- > 0;) {
        Choice& choice = best_[first * count_ + last];
        choice.cost = std::numeric_limits<double>::infinity();
        for (std::size_t cut = first; cut < last; ++cut) {
          const double cost = best_[first * count_ + cut].cost + best_[(cut + 1) * count_ + last].cost +
                              size(first, 0) * size(cut, 1) * size(last, 1);
          if (cost < choice.cost) choice = {cost, cut};
        }
      }
    }
  }

  Tensor product(std::size_t first, std::size_t last) const {
    if (first == last) return matrices_[first];
    const std::size_t cut = best_[first * count_ + last].cut;
    const Tensor left = product(first, cut);
    return opyard::mm(left, product(cut + 1, last));
  }

 private:
  struct Choice {
    double cost = 0;
    std::size_t cut = 0;  ///< The last matrix of the left factor.
  };

  std::vector<Tensor> matrices_;
  std::size_t count_;
  std::vector<Choice> best_;
};

/// A product of two of three terms may have a dimension for every label but one, so it is kept near this
/// size.
constexpr double max_partial_product = 1 << 22;

/// `contract`, in slices along a label.
Tensor contract_in_slices(const std::vector<LabelledTensor>& terms, int64_t kept, IntList sizes,
                          int64_t sliced) {
  double all = 1;
  for (const int64_t size : sizes) all *= static_cast<double>(size);
  // The first product sums over the labels that the third term and the result lack.
  for (int64_t label = kept; label < std::ssize(sizes); ++label) {
    if (std::ranges::count(terms[2].labels, label) == 0 && sizes[label] > 0)
      all /= static_cast<double>(sizes[label]);
  }
  if (all <= max_partial_product) return contract(terms, kept, std::ssize(sizes));
  const int64_t length = sizes[sliced];
  const int64_t step =
      std::max<int64_t>(static_cast<int64_t>(static_cast<double>(length) * max_partial_product / all), 1);
  std::vector<Tensor> parts;
  for (int64_t start = 0; start < length; start += step) {
    std::vector<LabelledTensor> slices = terms;
    for (auto& [tensor, labels] : slices) {
      const auto dim = std::ranges::find(labels, sliced) - labels.begin();
      if (dim < tensor.dim() && tensor.size(dim) > 1)
        tensor = opyard::narrow(tensor, dim, start, std::min(step, length - start));
    }
    const Tensor part = contract(std::move(slices), kept, std::ssize(sizes));
    if (sliced < kept || parts.empty()) {
      parts.push_back(part);
    } else {
      parts[0] = opyard::add(parts[0], part);
    }
  }
  return parts.size() == 1 ? parts[0] : opyard::cat(parts, sliced);
}

}  // namespace

Tensor tensordot(const Tensor& self, const Tensor& other, IntList dims_self, IntList dims_other) {
  OPYARD_CHECK(dims_self.size() == dims_other.size(),
               "'dims_self' is {} and 'dims_other' is {}, but they must be equally long", dims_self,
               dims_other);
  check_same_dtype("self", self, "other", other);
  OPYARD_CHECK(dims_self.empty() || (self.dim() > 0 && other.dim() > 0),
               "'self' has shape {} and 'other' has shape {}, but each needs a dimension to sum over",
               self.sizes(), other.sizes());
  const auto own_summed = checked_dims("dims_self", dims_self, self.dim());
  const auto other_summed = checked_dims("dims_other", dims_other, other.dim());
  LabelledTensor a{self, Labels(self.dim())};
  LabelledTensor b{other, Labels(other.dim())};
  int64_t kept = 0;
  for (int64_t dim = 0; dim < self.dim(); ++dim) a.labels[dim] = own_summed[dim] ? 0 : kept++;
  for (int64_t dim = 0; dim < other.dim(); ++dim) b.labels[dim] = other_summed[dim] ? 0 : kept++;
  int64_t count = kept;
  for (std::size_t i = 0; i < dims_self.size(); ++i, ++count) {
    const int64_t own = self.size(dims_self[i]);
    const int64_t theirs = other.size(dims_other[i]);
    OPYARD_CHECK(
        own == theirs || own == 1 || theirs == 1,
        "dimension {} of 'self' has the size {} and dimension {} of 'other' {}, which do not broadcast",
        dims_self[i], own, dims_other[i], theirs);
    a.labels[checked_dim("dims_self", dims_self[i], self.dim())] = count;
    b.labels[checked_dim("dims_other", dims_other[i], other.dim())] = count;
  }
  return opyard::contiguous(as(contract({a, b}, kept, count), self.dtype()));
}

Tensor inner(const Tensor& self, const Tensor& other) {
  if (self.dim() == 0 || other.dim() == 0) return opyard::mul(self, other);
  OPYARD_CHECK(self.size(-1) == other.size(-1),
               "'self' has shape {} and 'other' has shape {}, but their last sizes must be equal",
               self.sizes(), other.sizes());
  return tensordot(self, other, {-1}, {-1});
}

Tensor kron(const Tensor& self, const Tensor& other) {
  Dims blocks;
  Dims within;
  Dims sizes;
  for (int64_t dim = -std::max(self.dim(), other.dim()); dim < 0; ++dim) {
    const int64_t count = -dim <= self.dim() ? self.size(dim) : 1;
    const int64_t length = -dim <= other.dim() ? other.size(dim) : 1;
    for (const int64_t size : {count, int64_t{1}}) blocks.push_back(size);
    for (const int64_t size : {int64_t{1}, length}) within.push_back(size);
    sizes.push_back(count_of({count, length}));
  }
  Tensor left = opyard::view(opyard::contiguous(self), blocks);
  Tensor right = opyard::view(opyard::contiguous(other), within);
  // Small copies that hold whole rows of the result make the loop's runs as long as those.
  const auto has_many_rows = [](const Tensor& factor) {
    return factor.dim() > 1 && factor.numel() > 0 && factor.numel() / factor.size(-1) >= 8;
  };
  if (has_many_rows(self) && has_many_rows(other)) {
    blocks[blocks.size() - 1] = other.size(-1);
    within[within.size() - 2] = self.size(-1);
    left = opyard::contiguous(opyard::expand(left, blocks));
    right = opyard::contiguous(opyard::expand(right, within));
  }
  return opyard::reshape(opyard::mul(left, right), sizes);
}

Tensor linalg_vecdot(const Tensor& x, const Tensor& y, int64_t dim) {
  check_dtype("x", x.dtype(), dtypes::floating | dtypes::complex);
  check_same_dtype("x", x, "y", y);
  const Dims sizes = broadcast_shape("x", x, "y", y);
  checked_dim("dim", dim, std::ssize(sizes));
  if (sizes.size() == 1 && x.sizes() == y.sizes()) return opyard::vdot(x, y);
  const Tensor left = opyard::conj(widened(x));
  return as(opyard::sum(opyard::mul(left, widened(y)), {dim}), x.dtype());
}

Tensor linalg_matmul(const Tensor& self, const Tensor& other) { return opyard::matmul(self, other); }

Tensor linalg_multi_dot(TensorList tensors) {
  OPYARD_CHECK(tensors.size() >= 2, "'tensors' needs at least 2, but has {}", tensors.size());
  check_dtype("tensors", tensors[0].dtype(), dtypes::standard | dtypes::complex);
  const std::size_t last = tensors.size() - 1;
  std::vector<Tensor> matrices;
  for (std::size_t i = 0; i <= last; ++i) {
    const Tensor& tensor = tensors[i];
    OPYARD_CHECK(tensor.dim() == 2 || (tensor.dim() == 1 && (i == 0 || i == last)),
                 "tensor {} has shape {}, but must be a matrix, or at either end a vector", i,
                 tensor.sizes());
    OPYARD_CHECK(tensor.dtype() == tensors[0].dtype(),
                 "tensor 0 is {} and tensor {} is {}, but they must agree", tensors[0].dtype(), i,
                 tensor.dtype());
    OPYARD_CHECK(i == 0 || tensor.size(0) == tensors[i - 1].size(-1),
                 "tensor {} has shape {}, so it cannot be multiplied by the next, of shape {}", i - 1,
                 tensors[i - 1].sizes(), tensor.sizes());
    matrices.push_back(widened(tensor.dim() == 2 ? tensor : opyard::unsqueeze(tensor, i == 0 ? 0 : 1)));
  }
  Dims sizes;
  if (tensors[0].dim() == 2) sizes.push_back(tensors[0].size(0));
  if (tensors[last].dim() == 2) sizes.push_back(tensors[last].size(1));
  return packed(MatrixChain(std::move(matrices)).product(0, last), sizes, tensors[0].dtype());
}

Tensor trilinear(const Tensor& i1, const Tensor& i2, const Tensor& i3, IntList expand1, IntList expand2,
                 IntList expand3, IntList sumdim, int64_t unroll_dim) {
  const int64_t count = i1.dim() + std::ssize(expand1);
  check_rank(count);
  check_dtype("i1", i1.dtype(), dtypes::standard | dtypes::complex);
  OPYARD_CHECK(unroll_dim >= 0 && unroll_dim < count, "'unroll_dim' is {}, but there are {} dimensions",
               unroll_dim, count);
  const auto summed = checked_dims("sumdim", sumdim, count);
  const int64_t kept = count - std::ssize(sumdim);
  Labels labels;
  for (int64_t dim = 0, early = 0, late = kept; dim < count; ++dim)
    labels.push_back(summed[dim] ? late++ : early++);

  Dims sizes(count, 1);
  const auto term = [&](std::string_view name, const Tensor& tensor, std::string_view list, IntList expand) {
    check_same_dtype("i1", i1, name, tensor);
    OPYARD_CHECK(tensor.dim() + std::ssize(expand) == count,
                 "'{}' has shape {} and '{}' is {}, but together they need {} dimensions", name,
                 tensor.sizes(), list, expand, count);
    const auto absent = checked_dims(list, expand, count);
    LabelledTensor labelled{widened(tensor), {}};
    Dims own(count, 1);
    for (int64_t dim = 0; dim < count; ++dim) {
      if (absent[dim]) continue;
      own[labels[dim]] = tensor.size(std::ssize(labelled.labels));
      labelled.labels.push_back(labels[dim]);
    }
    OPYARD_CHECK(broadcast_with(sizes, own), "'{}' has shape {}, which does not broadcast with the others",
                 name, tensor.sizes());
    return labelled;
  };
  const std::vector terms{term("i1", i1, "expand1", expand1), term("i2", i2, "expand2", expand2),
                          term("i3", i3, "expand3", expand3)};
  return packed(contract_in_slices(terms, kept, sizes, labels[unroll_dim]), IntList(sizes).first(kept),
                i1.dtype());
}

Tensor bilinear(const Tensor& input1, const Tensor& input2, const Tensor& weight, OptionalTensor bias) {
  OPYARD_CHECK(input1.dim() > 0 && input1.dim() == input2.dim() && rows_of(input1) == rows_of(input2),
               "'input1' has shape {} and 'input2' has shape {}, but only their last sizes may differ",
               input1.sizes(), input2.sizes());
  OPYARD_CHECK(weight.dim() == 3 && weight.size(1) == input1.size(-1) && weight.size(2) == input2.size(-1),
               "'weight' must have shape [out_features, {}, {}], not {}", input1.size(-1), input2.size(-1),
               weight.sizes());
  check_dtype("input1", input1.dtype(), dtypes::standard | dtypes::complex);
  check_same_dtype("input1", input1, "input2", input2);
  check_same_dtype("input1", input1, "weight", weight);
  if (bias) {
    check_shape("bias", *bias, {weight.size(0)});
    check_same_dtype("input1", input1, "bias", *bias);
  }
  const auto as_matrix = [](const Tensor& input) {
    return widened(opyard::reshape(input, {count_of(rows_of(input)), input.size(-1)}));
  };
  Tensor result =
      trilinear(as_matrix(input1), widened(weight), as_matrix(input2), {1, 3}, {0}, {1, 2}, {2, 3}, 1);
  if (bias) result = opyard::add(result, *bias);
  Dims sizes(rows_of(input1));
  sizes.push_back(weight.size(0));
  return packed(result, sizes, input1.dtype());
}

Tensor addmm_activation(const Tensor& self, const Tensor& mat1, const Tensor& mat2, Scalar beta, Scalar alpha,
                        bool use_gelu) {
  const Tensor sums = opyard::addmm(self, mat1, mat2, beta, alpha);
  return use_gelu ? opyard::gelu(sums) : opyard::relu(sums);
}

// NOLINTNEXTLINE(misc-use-internal-linkage): the generated kernel declares it.
void run(const GroupedProductPlan& /*plan*/, const Tensor& self, const Tensor& mat2, OptionalTensor offs,
         OptionalTensor /*bias*/, const Tensor& out) {
  if (out.device().type() == DeviceType::Meta) return;
  if (!offs) {
    opyard::bmm_out(out, self, mat2);
    return;
  }
  const bool cuts_depth = self.dim() == mat2.dim();
  const int64_t out_dim = self.dim() == 2 ? 0 : 1;
  const int64_t length = cuts_depth ? self.size(1) : out.size(out_dim);
  int64_t start = 0;
  int64_t group = 0;
  for (const int64_t end : host_integers("offs", *offs)) {
    OPYARD_CHECK(end >= start && end <= length,
                 "'offs' has {} at {}, but its elements must rise from 0 to at most {}", end, group, length);
    const auto part = [&](const Tensor& tensor, int64_t dim) {
      return tensor.dim() == 3 ? opyard::select(tensor, 0, group)
                               : opyard::narrow(tensor, dim, start, end - start);
    };
    opyard::mm_out(part(out, out_dim), part(self, cuts_depth ? 1 : 0), part(mat2, cuts_depth ? 0 : 1));
    start = end;
    ++group;
  }
  if (!cuts_depth && start < length) opyard::zero_(opyard::narrow(out, out_dim, start, length - start));
}

}  // namespace opyard::kernels::composite
