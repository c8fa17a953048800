// Views that add, drop, stretch or reorder dimensions.

#include <utility>

#include <aten/kernels/views.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/kernel/check.h>
#include <opyard/kernel/dims.h>
#include <opyard/library.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/plans/shapes.h"

namespace opyard::kernels::composite {
namespace {

Tensor squeezed(const Tensor& self, std::bitset<max_dims> candidates) {
  Dims sizes;
  Dims strides;
  for (std::size_t i = 0; i < self.sizes().size(); ++i) {
    if (candidates[i] && self.sizes()[i] == 1) continue;
    sizes.push_back(self.sizes()[i]);
    strides.push_back(self.strides()[i]);
  }
  return make_view(self, sizes, strides, self.storage_offset());
}

}  // namespace

Tensor alias(const Tensor& self) {
  return make_view(self, self.sizes(), self.strides(), self.storage_offset());
}

Tensor as_strided(const Tensor& self, IntList size, IntList stride,
                  std::optional<std::int64_t> storage_offset) {
  try {
    return make_view(self, size, stride, storage_offset.value_or(self.storage_offset()));
  } catch (const ArgumentError& error) {
    OPYARD_FAIL("{}", error.what());
  }
}

Tensor expand(const Tensor& self, IntList size, bool /*implicit*/) {
  const auto fail = [&](std::string_view rule) {
    OPYARD_FAIL("'self' has shape {} and 'size' is {}, but {}", self.sizes(), size, rule);
  };
  check_rank(size.size());
  if (size.size() < self.sizes().size()) fail("no dimension can be dropped");
  const std::size_t added = size.size() - self.sizes().size();
  Dims sizes(size);
  Dims strides(size.size(), 0);
  for (std::size_t i = size.size(); i-- > 0;) {
    if (i < added) {
      if (size[i] < 0) fail("a new dimension needs a size that is not negative");
      if (size[i] == 1 && self.dim() > 0) strides[i] = checked_sum(0, sizes[i + 1], strides[i + 1]);
    } else if (const std::int64_t own = self.sizes()[i - added]; size[i] == own || size[i] == -1) {
      sizes[i] = own;
      strides[i] = self.strides()[i - added];
    } else if (own != 1 || size[i] < 0) {
      fail("only a size of 1 can change, and not to a negative one");
    }
  }
  return make_view(self, sizes, strides, self.storage_offset());
}

Tensor permute(const Tensor& self, IntList dims) {
  OPYARD_CHECK(dims.size() == self.sizes().size(),
               "'dims' is {}, but must name each dimension of the shape {}", dims, self.sizes());
  checked_dims("dims", dims, self.dim());
  Dims sizes;
  Dims strides;
  for (const std::int64_t dim : dims) {
    sizes.push_back(self.size(dim));
    strides.push_back(self.stride(dim));
  }
  return make_view(self, sizes, strides, self.storage_offset());
}

Tensor transpose(const Tensor& self, std::int64_t dim0, std::int64_t dim1) {
  const std::size_t first = checked_dim("dim0", dim0, self.dim());
  const std::size_t second = checked_dim("dim1", dim1, self.dim());
  Dims sizes(self.sizes());
  Dims strides(self.strides());
  if (first != second) {
    std::swap(sizes[first], sizes[second]);
    std::swap(strides[first], strides[second]);
  }
  return make_view(self, sizes, strides, self.storage_offset());
}

Tensor squeeze(const Tensor& self) { return squeezed(self, std::bitset<max_dims>().set()); }

Tensor squeeze_dim(const Tensor& self, std::int64_t dim) {
  return squeezed(self, checked_dims("dim", {dim}, self.dim()));
}

Tensor squeeze_dims(const Tensor& self, IntList dim) {
  return squeezed(self, checked_dims("dim", dim, self.dim()));
}

Tensor unsqueeze(const Tensor& self, std::int64_t dim) {
  const std::size_t ndim = self.sizes().size();
  check_rank(ndim + 1);
  const std::size_t place = checked_dim("dim", dim, self.dim() + 1);
  Dims sizes(self.sizes().first(place));
  Dims strides(self.strides().first(place));
  sizes.push_back(1);
  strides.push_back(place == ndim ? 1 : checked_sum(0, self.sizes()[place], self.strides()[place]));
  for (std::size_t i = place; i < ndim; ++i) {
    sizes.push_back(self.sizes()[i]);
    strides.push_back(self.strides()[i]);
  }
  return make_view(self, sizes, strides, self.storage_offset());
}

Tensor flatten(const Tensor& self, std::int64_t start_dim, std::int64_t end_dim) {
  const std::size_t first = checked_dim("start_dim", start_dim, self.dim());
  const std::size_t last = checked_dim("end_dim", end_dim, self.dim());
  if (first > last) OPYARD_FAIL("'start_dim' names dimension {}, which is after 'end_dim', {}", first, last);
  if (self.dim() == 0) return opyard::reshape(self, {1});
  if (first == last) return self;
  Dims sizes(self.sizes().first(first + 1));
  for (std::size_t i = first + 1; i <= last; ++i) sizes[first] *= self.sizes()[i];
  for (const std::int64_t size : self.sizes().subspan(last + 1)) sizes.push_back(size);
  return opyard::reshape(self, sizes);
}

}  // namespace opyard::kernels::composite
