// The operators that change what a tensor is, or that ask about it.

#include <optional>
#include <string_view>

#include <aten/kernels/tensor_state.h>
#include <opyard/aten/ops/as_strided.h>
#include <opyard/aten/ops/detach.h>
#include <opyard/aten/ops/is_nonzero.h>
#include <opyard/aten/ops/squeeze.h>
#include <opyard/aten/ops/t.h>
#include <opyard/aten/ops/transpose.h>
#include <opyard/aten/ops/unsqueeze.h>
#include <opyard/detail/fail.h>
#include <opyard/detail/layout.h>
#include <opyard/detail/sharing.h>
#include <opyard/dispatcher/thread_state.h>
#include <opyard/kernel/check.h>
#include <opyard/kernel/tensor_spec.h>
#include <opyard/layers/autograd.h>
#include <opyard/tensor/memory.h>

#include "kernels/composite/views.h"
#include "kernels/plans/shapes.h"
#include "layers/autograd/tensor_state.h"

namespace opyard::kernels::composite {
namespace {

/// A layout or a layer may keep state on a tensor, which would not follow a change.
void check_stateless(std::string_view name, const Tensor& tensor, bool allows_layers = false) {
  OPYARD_CHECK(tensor.is_strided(), "'{}' must be strided, but is {}", name, detail::layout_key_name(tensor));
  OPYARD_CHECK(allows_layers || detail::foreign_layers(tensor) == KeySet(),
               "'{}' carries {}, which has no kernel for this change", name,
               detail::foreign_layers(tensor).to_string());
}

template <class Change>
void with_operator_name(const Change& change) {
  try {
    change();
  } catch (const ArgumentError& error) {
    OPYARD_FAIL("{}", error.what());
  }
}

const Tensor& become_view(const Tensor& self, const Tensor& view) {
  // A layer that has marked the view did not take this call itself.
  check_stateless("self", view);
  with_operator_name([&] { autograd::become_view(self, view); });
  return self;
}

[[noreturn]] void refuse_gradient(std::string_view fault) {
  detail::fail<GradientError>("{}: {}", detail::running_operator(), fault);
}

void move_to_storage(const Tensor& self, std::string_view name, const Tensor& source) {
  check_stateless("self", self);
  check_stateless(name, source, /*allows_layers=*/true);
  if (!self.is_leaf()) refuse_gradient("'self' is the result of a recorded call. Change its detach().");
  OPYARD_CHECK(!self.requires_grad() || is_floating_point(source.dtype()) || is_complex(source.dtype()),
               "'self' requires a gradient, so it cannot become {}", source.dtype());
  with_operator_name([&] { detail::set_storage(self, source); });
}

}  // namespace

const Tensor& squeeze_in_place(const Tensor& self) { return become_view(self, opyard::squeeze(self)); }

const Tensor& squeeze_in_place(const Tensor& self, std::int64_t dim) {
  return become_view(self, opyard::squeeze(self, dim));
}

const Tensor& squeeze_in_place(const Tensor& self, IntList dim) {
  return become_view(self, opyard::squeeze(self, dim));
}

const Tensor& unsqueeze_in_place(const Tensor& self, std::int64_t dim) {
  return become_view(self, opyard::unsqueeze(self, dim));
}

const Tensor& t_in_place(const Tensor& self) { return become_view(self, opyard::t(self)); }

const Tensor& transpose_in_place(const Tensor& self, std::int64_t dim0, std::int64_t dim1) {
  return become_view(self, opyard::transpose(self, dim0, dim1));
}

const Tensor& as_strided_in_place(const Tensor& self, IntList size, IntList stride,
                                  std::optional<std::int64_t> storage_offset) {
  return become_view(self, opyard::as_strided(self, size, stride, storage_offset));
}

const Tensor& resize_in_place(const Tensor& self, IntList size, std::optional<MemoryFormat> memory_format) {
  if (!memory_format && self.sizes() == size) return self;
  check_stateless("self", self);
  check_size(size, self.dtype());
  const TensorSpec spec(size, self.dtype(), self.device(), memory_format.value_or(MemoryFormat::Contiguous));
  if (self.requires_grad())
    refuse_gradient("'self' requires a gradient, so it cannot be resized. Resize its detach().");
  with_operator_name([&] {
    resize_tensor(self, spec.sizes);
    if (!spec.strides.empty()) detail::set_geometry(self, spec.sizes, spec.strides, self.storage_offset());
  });
  return self;
}

const Tensor& resize_as_in_place(const Tensor& self, const Tensor& the_template,
                                 std::optional<MemoryFormat> memory_format) {
  return resize_in_place(
      self, the_template.sizes(),
      memory_format == MemoryFormat::Preserve ? apparent_format(the_template) : memory_format);
}

const Tensor& set_to_nothing(const Tensor& self) {
  return set_to_tensor(self, make_tensor({0}, self.dtype(), self.device()));
}

const Tensor& set_to_tensor(const Tensor& self, const Tensor& source) {
  check_same_dtype("self", self, "source", source);
  OPYARD_CHECK(self.device() == source.device(), "'self' is on {}, but 'source' is on {}. Use set_data.",
               self.device(), source.device());
  if (GradMode::is_enabled() && (self.requires_grad() || source.requires_grad()))
    refuse_gradient("an argument requires a gradient, and none can pass. Use a view, detach or NoGrad.");
  move_to_storage(self, "source", source);
  return self;
}

const Tensor& set_to_view(const Tensor& self, const Tensor& source, std::int64_t storage_offset, IntList size,
                          IntList stride) {
  OPYARD_CHECK(source.is_contiguous(), "'source' must be contiguous, but has shape {} and strides {}",
               source.sizes(), source.strides());
  OPYARD_CHECK(storage_offset >= 0, "'storage_offset' cannot be negative, but is {}", storage_offset);
  check_size(size, source.dtype());
  const Tensor dense = make_tensor(size, source.dtype(), DeviceType::Meta);
  return set_to_tensor(self, opyard::as_strided(source, size, stride.empty() ? dense.strides() : stride,
                                                checked_sum(source.storage_offset(), storage_offset)));
}

void set_data(const Tensor& self, const Tensor& new_data) {
  move_to_storage(self, "new_data", opyard::detach(new_data));
}

Tensor detached(const Tensor& self) { return opyard::detach(self); }

std::int64_t queried_size(const Tensor& self, std::int64_t dim) {
  return self.sizes()[dim_to_cut(self, dim)];
}

std::int64_t queried_stride(const Tensor& self, std::int64_t dim) {
  return self.strides()[dim_to_cut(self, dim)];
}

std::int64_t queried_numel(const Tensor& self) { return self.numel(); }

std::int64_t queried_dim(const Tensor& self) { return self.dim(); }

std::int64_t queried_offset(const Tensor& self) { return self.storage_offset(); }

bool is_dense_in(const Tensor& self, MemoryFormat memory_format) {
  if (memory_format == MemoryFormat::Contiguous || memory_format == MemoryFormat::Preserve)
    return self.is_contiguous();
  return self.dim() == (memory_format == MemoryFormat::ChannelsLast ? 4 : 5) &&
         is_in_format(self, memory_format);
}

bool has_complex_dtype(const Tensor& self) { return is_complex(self.dtype()); }

bool has_floating_dtype(const Tensor& self) { return is_floating_point(self.dtype()); }

bool has_signed_dtype(const Tensor& self) {
  return is_in_range(-1, self.dtype()) && self.dtype() != ScalarType::Bool;
}

bool is_distributed(const Tensor& /*self*/) { return false; }

bool is_leaf(const Tensor& self) { return self.is_leaf(); }

std::int64_t output_nr(const Tensor& self) { return autograd::output_number(self); }

std::int64_t queried_version(const Tensor& self) { return static_cast<std::int64_t>(self.version()); }

bool is_same_size(const Tensor& self, const Tensor& other) { return self.sizes() == other.sizes(); }

bool is_set_to(const Tensor& self, const Tensor& tensor) {
  return self.shares_storage_with(tensor) && self.sizes() == tensor.sizes() &&
         self.strides() == tensor.strides() && self.storage_offset() == tensor.storage_offset();
}

void assert_nonzero(const Tensor& self) { assert_nonzero(self, "the element of 'self' is zero"); }

void assert_nonzero(const Tensor& self, std::string_view assert_msg) {
  OPYARD_CHECK(self.numel() == 1, "'self' must have exactly one element, but has shape {}", self.sizes());
  OPYARD_CHECK(self.device().type() == DeviceType::Meta || opyard::is_nonzero(self), "{}", assert_msg);
}

void assert_scalar(Scalar self, std::string_view assert_msg) {
  OPYARD_CHECK(self.to_bool(), "{}", assert_msg);
}

void assert_metadata(const Tensor& a, std::optional<IntList> size, std::optional<IntList> stride,
                     std::optional<ScalarType> dtype, std::optional<Device> device,
                     std::optional<Layout> layout) {
  OPYARD_CHECK(!size || a.sizes() == *size, "'a' has shape {}, not {}", a.sizes(), *size);
  OPYARD_CHECK(!stride || a.strides() == *stride, "'a' has strides {}, not {}", a.strides(), *stride);
  OPYARD_CHECK(!dtype || a.dtype() == *dtype, "'a' is {}, not {}", a.dtype(), *dtype);
  OPYARD_CHECK(!device || a.device() == *device || Device(a.device().type()) == *device,
               "'a' is on {}, not on {}", a.device(), *device);
  OPYARD_CHECK(!layout || a.is_strided() == (layout == Layout::Strided), "'a' is {}, not {}",
               detail::layout_key_name(a), *layout);
}

}  // namespace opyard::kernels::composite
