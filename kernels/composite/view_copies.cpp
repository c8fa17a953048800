// Each view, as a tensor of its own.

#include <vector>

#include <aten/kernels/view_copies.h>
#include <opyard/aten/ops/as_strided.h>
#include <opyard/aten/ops/clone.h>
#include <opyard/aten/ops/detach.h>
#include <opyard/aten/ops/diagonal.h>
#include <opyard/aten/ops/expand.h>
#include <opyard/aten/ops/narrow.h>
#include <opyard/aten/ops/permute.h>
#include <opyard/aten/ops/select.h>
#include <opyard/aten/ops/slice.h>
#include <opyard/aten/ops/split.h>
#include <opyard/aten/ops/split_with_sizes.h>
#include <opyard/aten/ops/squeeze.h>
#include <opyard/aten/ops/t.h>
#include <opyard/aten/ops/transpose.h>
#include <opyard/aten/ops/unbind.h>
#include <opyard/aten/ops/unfold.h>
#include <opyard/aten/ops/unsqueeze.h>
#include <opyard/aten/ops/view.h>

namespace opyard::kernels::composite {
namespace {

Tensor fresh_copy(const Tensor& view) { return opyard::clone(view, MemoryFormat::Contiguous); }

std::vector<Tensor> fresh_copy(std::vector<Tensor> views) {
  for (Tensor& view : views) view = fresh_copy(view);
  return views;
}

}  // namespace

Tensor alias_copy(const Tensor& self) { return fresh_copy(self); }

Tensor detach_copy(const Tensor& self) { return fresh_copy(opyard::detach(self)); }

Tensor view_copy(const Tensor& self, IntList size) { return opyard::view(fresh_copy(self), size); }

Tensor view_copy(const Tensor& self, ScalarType dtype) { return opyard::view(fresh_copy(self), dtype); }

Tensor expand_copy(const Tensor& self, IntList size, bool implicit) {
  return fresh_copy(opyard::expand(self, size, implicit));
}

Tensor permute_copy(const Tensor& self, IntList dims) { return fresh_copy(opyard::permute(self, dims)); }

Tensor transpose_copy(const Tensor& self, std::int64_t dim0, std::int64_t dim1) {
  return fresh_copy(opyard::transpose(self, dim0, dim1));
}

Tensor t_copy(const Tensor& self) { return fresh_copy(opyard::t(self)); }

Tensor squeeze_copy(const Tensor& self) { return fresh_copy(opyard::squeeze(self)); }

Tensor squeeze_copy(const Tensor& self, std::int64_t dim) { return fresh_copy(opyard::squeeze(self, dim)); }

Tensor squeeze_copy(const Tensor& self, IntList dim) { return fresh_copy(opyard::squeeze(self, dim)); }

Tensor unsqueeze_copy(const Tensor& self, std::int64_t dim) {
  return fresh_copy(opyard::unsqueeze(self, dim));
}

Tensor diagonal_copy(const Tensor& self, std::int64_t offset, std::int64_t dim1, std::int64_t dim2) {
  return fresh_copy(opyard::diagonal(self, offset, dim1, dim2));
}

Tensor unfold_copy(const Tensor& self, std::int64_t dimension, std::int64_t size, std::int64_t step) {
  return fresh_copy(opyard::unfold(self, dimension, size, step));
}

Tensor narrow_copy(const Tensor& self, std::int64_t dim, std::int64_t start, std::int64_t length) {
  return fresh_copy(opyard::narrow(self, dim, start, length));
}

Tensor as_strided_copy(const Tensor& self, IntList size, IntList stride,
                       std::optional<std::int64_t> storage_offset) {
  return fresh_copy(opyard::as_strided(self, size, stride, storage_offset));
}

Tensor slice_copy(const Tensor& self, std::int64_t dim, std::optional<std::int64_t> start,
                  std::optional<std::int64_t> end, std::int64_t step) {
  return fresh_copy(opyard::slice(self, dim, start, end, step));
}

Tensor select_copy(const Tensor& self, std::int64_t dim, std::int64_t index) {
  return fresh_copy(opyard::select(self, dim, index));
}

std::vector<Tensor> unbind_copy(const Tensor& self, std::int64_t dim) {
  return fresh_copy(opyard::unbind(self, dim));
}

std::vector<Tensor> split_copy(const Tensor& self, std::int64_t split_size, std::int64_t dim) {
  return fresh_copy(opyard::split(self, split_size, dim));
}

std::vector<Tensor> split_with_sizes_copy(const Tensor& self, IntList split_sizes, std::int64_t dim) {
  return fresh_copy(opyard::split_with_sizes(self, split_sizes, dim));
}

}  // namespace opyard::kernels::composite
