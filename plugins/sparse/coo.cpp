// Making sparse tensors, and taking them apart.

#include "sparse/coo.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <optional>

#include <opyard/aten/ops/_to_copy.h>
#include <opyard/aten/ops/add.h>
#include <opyard/aten/ops/any.h>
#include <opyard/aten/ops/constant_pad_nd.h>
#include <opyard/aten/ops/contiguous.h>
#include <opyard/aten/ops/index_put.h>
#include <opyard/aten/ops/index_select.h>
#include <opyard/aten/ops/item.h>
#include <opyard/aten/ops/max.h>
#include <opyard/aten/ops/ne.h>
#include <opyard/aten/ops/nonzero.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/select.h>
#include <opyard/aten/ops/set_data.h>
#include <opyard/aten/ops/sort.h>
#include <opyard/aten/ops/to.h>
#include <opyard/aten/ops/view.h>
#include <opyard/aten/ops/zeros.h>
#include <opyard/layers/autograd.h>

namespace opyard::plugins::sparse {
namespace {

using std::optional;

struct Attached final : Object {
  explicit Attached(Coo entries) : coo(std::move(entries)) {}
  Coo coo;
};

Key sparse_key() {
  static const Key sparse = key("SparseCPU");
  return sparse;
}

/// How many places the first dimensions have. Throws ArgumentError for a shape that no tensor can have.
int64_t place_count(IntList sizes, int64_t sparse_dim) {
  return make_tensor(sizes.first(sparse_dim), ScalarType::Bool, DeviceType::Meta).numel();
}

/// It has no layer's key and a shape of its own. Unlike an alias, it tells autograd that the memory is
/// shared, with a tensor that cannot follow a gradient.
Tensor whole_view(const Tensor& tensor) {
  const NoGrad unfollowed;
  return make_view(tensor, tensor.sizes(), tensor.strides(), tensor.storage_offset());
}

bool ascend(std::span<const int64_t> places) {
  return std::ranges::adjacent_find(places, std::greater_equal()) == places.end();
}

void check_options(optional<Layout> layout, optional<Device> device, optional<bool> pin_memory) {
  OPYARD_CHECK(layout.value_or(Layout::SparseCoo) == Layout::SparseCoo,
               "'layout' must be sparse_coo, but is {}", *layout);
  OPYARD_CHECK(!device || device->is_cpu(), "'device' must be cpu, but is {}", *device);
  OPYARD_CHECK(!pin_memory.value_or(false), "'pin_memory' must be false for a sparse tensor");
}

void check_entries(const Tensor& indices, const Tensor& values) {
  OPYARD_CHECK(indices.dim() == 2 && indices.dtype() == ScalarType::Int64,
               "'indices' must be an int64 matrix with a row for each sparse dimension, but is {}{}",
               indices.dtype(), indices.sizes());
  OPYARD_CHECK(values.dim() != 0 && values.size(0) == indices.size(1),
               "'indices' has {} columns, so 'values' needs a first dimension of that size, but has shape {}",
               indices.size(1), values.sizes());
}

Tensor from_indices_and_size(const Tensor& indices, const Tensor& values, IntList size,
                             optional<ScalarType> dtype, optional<Layout> layout, optional<Device> device,
                             optional<bool> pin_memory, optional<bool> is_coalesced) {
  check_options(layout, device, pin_memory);
  check_entries(indices, values);
  Coo coo{Integers(size.begin(), size.end()), indices.size(0)};
  OPYARD_CHECK(coo.sparse_dim <= std::ssize(size) && values.sizes() == coo.values_shape(values.size(0)),
               "'size' is {}, but must be {} sparse sizes and then {}, the shape of an entry of 'values'",
               size, coo.sparse_dim, values.sizes().subspan(1));
  place_count(size, coo.sparse_dim);
  const Accessor<const int64_t, 2> index_at(indices, "indices");
  for (int64_t dim = 0; dim < coo.sparse_dim; ++dim) {
    for (int64_t entry = 0; entry < indices.size(1); ++entry) {
      const int64_t index = index_at(dim, entry);
      OPYARD_CHECK(index >= 0 && index < size[dim],
                   "'indices' has {} at [{}, {}], which is out of range for dimension {} of size {}", index,
                   dim, entry, dim, size[dim]);
    }
  }
  coo.places = places_of(indices, size);
  coo.values = to(values, dtype.value_or(values.dtype()));
  coo.coalesced = is_coalesced.value_or(coo.count() < 2);
  OPYARD_CHECK(!coo.coalesced || ascend(coo.place_list()),
               "'is_coalesced' is true, but 'indices' are out of order or repeat. Leave it out.");
  return make_sparse(std::move(coo));
}

Tensor from_indices(const Tensor& indices, const Tensor& values, optional<ScalarType> dtype,
                    optional<Layout> layout, optional<Device> device, optional<bool> pin_memory,
                    optional<bool> is_coalesced) {
  check_entries(indices, values);
  Integers size(indices.size(0));
  for (int64_t dim = 0; dim < indices.size(0) && indices.size(1) > 0; ++dim) {
    // An index that no size can hold is left for the check of ranges.
    size[dim] = std::clamp<int64_t>(item(max(select(indices, 0, dim))).to_int(), 0, INT64_MAX - 1) + 1;
  }
  size.insert(size.end(), values.sizes().begin() + 1, values.sizes().end());
  return from_indices_and_size(indices, values, size, dtype, layout, device, pin_memory, is_coalesced);
}

void check_dim_counts(int64_t sparse_dim, int64_t dense_dim, IntList size) {
  OPYARD_CHECK(
      sparse_dim >= 0 && sparse_dim <= std::ssize(size) && dense_dim == std::ssize(size) - sparse_dim,
      "'sparse_dim' is {} and 'dense_dim' is {}, but they must share out the dimensions of 'size', {}",
      sparse_dim, dense_dim, size);
}

Tensor with_dims(int64_t sparse_dim, int64_t dense_dim, IntList size, optional<ScalarType> dtype,
                 optional<Layout> layout, optional<Device> device, optional<bool> pin_memory) {
  check_dim_counts(sparse_dim, dense_dim, size);
  const Coo model{Integers(size.begin(), size.end()), sparse_dim};
  return from_indices_and_size(make_tensor({sparse_dim, 0}, ScalarType::Int64),
                               make_tensor(model.values_shape(0)), size, dtype, layout, device, pin_memory,
                               true);
}

Tensor from_size(IntList size, optional<ScalarType> dtype, optional<Layout> layout, optional<Device> device,
                 optional<bool> pin_memory) {
  return with_dims(std::ssize(size), 0, size, dtype, layout, device, pin_memory);
}

Tensor with_dims_and_tensors(int64_t sparse_dim, int64_t dense_dim, IntList size, const Tensor& indices,
                             const Tensor& values, optional<ScalarType> dtype, optional<Layout> layout,
                             optional<Device> device, optional<bool> pin_memory,
                             optional<bool> is_coalesced) {
  check_dim_counts(sparse_dim, dense_dim, size);
  check_entries(indices, values);
  OPYARD_CHECK(indices.size(0) == sparse_dim, "'sparse_dim' is {}, but 'indices' has {} rows", sparse_dim,
               indices.size(0));
  return from_indices_and_size(indices, values, size, dtype, layout, device, pin_memory, is_coalesced);
}

/// Makes `self` what the new sparse tensor `other` is.
const Tensor& replace(const Tensor& self, const Tensor& other) {
  OPYARD_CHECK(!self.requires_grad(),
               "'self' requires a gradient, so it cannot be resized. Resize its detach().");
  // `set_data` takes only dense tensors, which the two shells are for that long.
  other.set_key(sparse_key(), false);
  self.set_key(sparse_key(), false);
  try {
    set_data(self, other);
  } catch (...) {
    self.set_key(sparse_key());
    throw;
  }
  self.set_key(sparse_key());
  self.set_attachment(sparse_key(), Ref(other.attachment(sparse_key())));
  return self;  // NOLINT(bugprone-return-const-ref-from-parameter): as every in-place kernel does.
}

const Tensor& resize_and_clear(const Tensor& self, IntList size, int64_t sparse_dim, int64_t dense_dim) {
  return replace(self, with_dims(sparse_dim, dense_dim, size, self.dtype(), {}, {}, {}));
}

const Tensor& resize(const Tensor& self, IntList size, int64_t sparse_dim, int64_t dense_dim) {
  const Coo& coo = coo_of(self);
  if (coo.count() == 0) return resize_and_clear(self, size, sparse_dim, dense_dim);
  check_dim_counts(sparse_dim, dense_dim, size);
  OPYARD_CHECK(
      sparse_dim == coo.sparse_dim && std::ranges::equal(size, coo.sizes, std::greater_equal()),
      "'self' has entries, so its shape, {} with {} sparse dimensions, can only grow, and not become {} with "
      "{}. Use sparse_resize_and_clear_.",
      coo.sizes, coo.sparse_dim, size, sparse_dim);
  Integers pad;
  for (int64_t dim = self.dim(); dim-- > sparse_dim;) pad.insert(pad.end(), {0, size[dim] - coo.sizes[dim]});
  const bool keeps_values = std::ranges::count(pad, 0) == std::ssize(pad);
  const Tensor values = keeps_values ? coo.values : constant_pad_nd(coo.values, pad);
  return replace(self, from_indices_and_size(indices_of(coo), values, size, {}, {}, {}, {}, coo.coalesced));
}

const Tensor& set_coalesced(const Tensor& self, bool coalesced) {
  Coo coo = coo_of(self);
  OPYARD_CHECK(!coalesced || ascend(coo.place_list()),
               "the indices of 'self' are out of order or repeat. Call coalesce.");
  coo.coalesced = coalesced;
  self.set_attachment(sparse_key(), make_ref<Attached>(std::move(coo)));
  return self;  // NOLINT(bugprone-return-const-ref-from-parameter): as every in-place kernel does.
}

/// The kernel of both layouts.
Tensor to_sparse_dim(const Tensor& self, int64_t sparse_dim) {
  if (is_sparse(self)) {
    if (sparse_dim == coo_of(self).sparse_dim) return self;
    OPYARD_FAIL("'self' has {} sparse dimensions, not {}. Call to_dense first.", coo_of(self).sparse_dim,
                sparse_dim);
  }
  OPYARD_CHECK(sparse_dim >= std::min<int64_t>(self.dim(), 1) && sparse_dim <= self.dim(),
               "'self' has shape {}, so it cannot have {} sparse dimensions", self.sizes(), sparse_dim);
  Coo coo{Integers(self.sizes().begin(), self.sizes().end()), sparse_dim, {}, {}, true};
  const int64_t places = place_count(self.sizes(), sparse_dim);
  const Tensor all = reshape(self, coo.values_shape(places));
  const Tensor is_kept = any(reshape(ne(all, 0), {places, places > 0 ? self.numel() / places : 0}), 1);
  coo.places = contiguous(view(nonzero(is_kept), {-1}));
  coo.values = index_select(all, 0, coo.places);
  return make_sparse(std::move(coo));
}

Tensor to_sparse(const Tensor& self, optional<Layout> layout, OptionalIntList blocksize,
                 optional<int64_t> dense_dim) {
  check_options(layout, {}, {});
  OPYARD_CHECK(!blocksize, "'blocksize' must be None, since sparse_coo has no blocks");
  if (dense_dim && (*dense_dim < 0 || *dense_dim > self.dim()))
    OPYARD_FAIL("'dense_dim' must be from 0 to {}, but is {}", self.dim(), *dense_dim);
  return is_sparse(self) && !dense_dim ? self : to_sparse_dim(self, self.dim() - dense_dim.value_or(0));
}

/// A composite, so that a dense tensor keeps its gradient. It must itself look at the layout: at an autograd
/// key it would be chosen over a kernel for SparseCPU.
Tensor to_dense_composite(const Tensor& self, optional<ScalarType> dtype, optional<bool> /*masked_grad*/) {
  const Tensor dense = is_sparse(self) ? call("aten::_to_dense", {self}).to<Tensor>() : self;
  return to(dense, dtype.value_or(self.dtype()));
}

Tensor densify(const Tensor& self, optional<ScalarType> dtype, optional<bool> /*masked_grad*/) {
  return to(to_dense(coo_of(self)), dtype.value_or(self.dtype()));
}

Tensor to_copy(const Tensor& self, optional<ScalarType> dtype, optional<Layout> layout,
               optional<Device> device, optional<bool> pin_memory, bool /*non_blocking*/,
               optional<MemoryFormat> memory_format) {
  check_options(layout, device, pin_memory);
  // Duplicates are added before they are rounded.
  Coo coo = dtype.value_or(self.dtype()) == self.dtype() ? coo_of(self) : coalesced(coo_of(self));
  coo.values = _to_copy(coo.values, {.dtype = dtype}, false, memory_format);
  return make_sparse(std::move(coo));
}

Tensor clone(const Tensor& self, optional<MemoryFormat> memory_format) {
  OPYARD_CHECK(memory_format.value_or(MemoryFormat::Preserve) == MemoryFormat::Preserve,
               "'self' is sparse, so it cannot be in {}. Call to_dense first.", *memory_format);
  return to_copy(self, {}, {}, {}, {}, false, {});
}

Tensor alias(const Tensor& self) {
  Tensor twin = make_alias(self);
  twin.set_attachment(sparse_key(), Ref(self.attachment(sparse_key())));
  return twin;
}

const Coo& coalesced_only(const Tensor& self) {
  OPYARD_CHECK(coo_of(self).coalesced, "'self' is not coalesced. Call coalesce first.");
  return coo_of(self);
}

Tensor coalesce(const Tensor& self) {
  return coo_of(self).coalesced ? self : make_sparse(coalesced(coo_of(self)));
}
Tensor indices(const Tensor& self) { return indices_of(coalesced_only(self)); }
Tensor values(const Tensor& self) { return whole_view(coalesced_only(self).values); }
Tensor raw_indices(const Tensor& self) { return indices_of(coo_of(self)); }
Tensor raw_values(const Tensor& self) { return whole_view(coo_of(self).values); }
bool is_coalesced(const Tensor& self) { return coo_of(self).coalesced; }
int64_t nnz(const Tensor& self) { return coo_of(self).count(); }
int64_t sparse_dim(const Tensor& self) { return is_sparse(self) ? coo_of(self).sparse_dim : 0; }
int64_t dense_dim(const Tensor& self) { return self.dim() - sparse_dim(self); }

}  // namespace

Integers Coo::values_shape(int64_t entries) const {
  Integers shape(sizes.begin() + sparse_dim, sizes.end());
  shape.insert(shape.begin(), entries);
  return shape;
}

bool is_sparse(const Tensor& tensor) { return tensor.keys().has(sparse_key()); }

Tensor make_sparse(Coo coo) {
  coo.values = whole_view(coo.values);
  // Strides of 0 fit any shape on one element. Taking that from the values gives the shell their version, so
  // autograd sees a write to them.
  const Tensor anchor = coo.values.numel() > 0 ? coo.values : zeros({}, {.dtype = coo.values.dtype()});
  Tensor shell =
      make_alias(make_view(anchor, coo.sizes, Integers(coo.sizes.size()), anchor.storage_offset()));
  shell.set_key(sparse_key());
  shell.set_attachment(sparse_key(), make_ref<Attached>(std::move(coo)));
  return shell;
}

const Coo& coo_of(const Tensor& tensor) {
  const auto* const attached = dynamic_cast<const Attached*>(tensor.attachment(sparse_key()));
  OPYARD_CHECK(attached != nullptr && tensor.sizes() == attached->coo.sizes,
               "a tensor has this key but no entries for its shape. Make it with sparse_coo_tensor.");
  return attached->coo;
}

Coo coalesced(const Coo& coo) {
  if (coo.coalesced) return coo;
  const auto [sorted, order] = sort(coo.places);
  Integers places;
  Integers slots(coo.count());
  for (int64_t i = 0; i < coo.count(); ++i) {
    const int64_t place = sorted.data<int64_t>()[i];
    if (places.empty() || places.back() != place) places.push_back(place);
    slots[order.data<int64_t>()[i]] = std::ssize(places) - 1;
  }
  const Tensor sums = zeros(coo.values_shape(std::ssize(places)), {.dtype = coo.values.dtype()});
  index_put_(sums, {tensor_of(slots)}, coo.values, /*accumulate=*/true);
  return {coo.sizes, coo.sparse_dim, tensor_of(places), sums, true};
}

Tensor indices_of(const Coo& coo) {
  Tensor indices = make_tensor({coo.sparse_dim, coo.count()}, ScalarType::Int64);
  auto* const data = indices.data<int64_t>();
  const std::span places = coo.place_list();
  for (std::size_t entry = 0; entry < places.size(); ++entry) {
    int64_t rest = places[entry];
    for (int64_t dim = coo.sparse_dim; dim-- > 0; rest /= coo.sizes[dim])
      data[dim * places.size() + entry] = rest % coo.sizes[dim];
  }
  return indices;
}

Tensor places_of(const Tensor& indices, IntList sizes) {
  Tensor places = zeros({indices.size(1)}, {.dtype = ScalarType::Int64});
  for (int64_t dim = 0; dim < indices.size(0); ++dim)
    places = add(select(indices, 0, dim), places, sizes[dim]);
  return places;
}

Tensor to_dense(const Coo& coo) {
  Tensor dense = zeros(coo.sizes, {.dtype = coo.values.dtype()});
  const Tensor by_place = view(dense, coo.values_shape(place_count(coo.sizes, coo.sparse_dim)));
  index_put_(by_place, {coo.places}, coo.values, /*accumulate=*/true);
  return dense;
}

Tensor tensor_of(const Integers& numbers) {
  Tensor tensor = make_tensor({std::ssize(numbers)}, ScalarType::Int64);
  std::ranges::copy(numbers, tensor.data<int64_t>());
  return tensor;
}

OPYARD_LIBRARY(aten, m) {
  m.layout("Sparse");

  m.def("to_dense(Tensor self, ScalarType? dtype=None, *, bool? masked_grad=None) -> Tensor",
        to_dense_composite);
  m.def("sparse_dim(Tensor self) -> int", sparse_dim);
  m.def("dense_dim(Tensor self) -> int", dense_dim);
}

OPYARD_LIBRARY_IMPL(aten, CPU, m) {
  const std::string options =
      "*, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=";
  const std::string ending = options + "None, bool? is_coalesced=None) -> Tensor";
  m.def("sparse_coo_tensor.size(int[] size, " + options + "False) -> Tensor", from_size);
  m.def("sparse_coo_tensor.indices(Tensor indices, Tensor values, " + ending, from_indices);
  m.def("sparse_coo_tensor.indices_size(Tensor indices, Tensor values, int[] size, " + ending,
        from_indices_and_size);
  m.def("_sparse_coo_tensor_unsafe(Tensor indices, Tensor values, SymInt[] size, " + ending,
        from_indices_and_size);
  m.def("_sparse_coo_tensor_with_dims(int sparse_dim, int dense_dim, int[] size, " + options +
            "False) -> Tensor",
        with_dims);
  m.def(
      "_sparse_coo_tensor_with_dims_and_tensors(int sparse_dim, int dense_dim, SymInt[] size, Tensor "
      "indices, "
      "Tensor values, " +
          options + "False, bool? is_coalesced=None) -> Tensor",
      with_dims_and_tensors);
  m.def(
      "to_sparse(Tensor self, *, Layout? layout=None, int[2]? blocksize=None, int? dense_dim=None) -> Tensor",
      to_sparse);
  m.def("to_sparse.sparse_dim(Tensor self, int sparse_dim) -> Tensor", to_sparse_dim);
}

OPYARD_LIBRARY_IMPL(aten, SparseCPU, m) {
  m.def("_to_dense(Tensor self, ScalarType? dtype=None, bool? masked_grad=None) -> Tensor", densify);
  m.def("coalesce(Tensor(a) self) -> Tensor(a)", coalesce);
  m.def("is_coalesced(Tensor self) -> bool", is_coalesced);
  m.def("indices(Tensor self) -> Tensor", indices);
  m.def("values(Tensor(a) self) -> Tensor(a)", values);
  m.def("_indices(Tensor self) -> Tensor", raw_indices);
  m.def("_values(Tensor(a) self) -> Tensor(a)", raw_values);
  m.def("_nnz(Tensor self) -> int", nnz);
  m.def("_dimI(Tensor self) -> int", sparse_dim);
  m.def("_dimV(Tensor self) -> int", dense_dim);
  m.def("_coalesced_(Tensor(a!) self, bool coalesced) -> Tensor(a!)", set_coalesced);
  m.def("sparse_resize_(Tensor(a!) self, int[] size, int sparse_dim, int dense_dim) -> Tensor(a!)", resize);
  m.def("sparse_resize_and_clear_(Tensor(a!) self, int[] size, int sparse_dim, int dense_dim) -> Tensor(a!)",
        resize_and_clear);

  m.impl("to_sparse", to_sparse);
  m.impl("to_sparse.sparse_dim", to_sparse_dim);
  m.impl("_to_copy", to_copy);
  m.impl("clone", clone);
  m.impl("alias", alias);
  m.impl("detach", alias);
}

}  // namespace opyard::plugins::sparse
