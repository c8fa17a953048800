#include "kernels/cuda/copies.h"

#include <aten/kernels/copies.h>
#include <opyard/aten/ops/clone.h>
#include <opyard/aten/ops/copy.h>
#include <opyard/cuda.h>
#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/overlap.h>
#include <opyard/library.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/cuda/call.h"
#include "kernels/plans/copies.h"
#include "kernels/plans/scalar_cast.h"
#include "kernels/plans/shapes.h"
#include "kernels/plans/strides.h"

namespace opyard::kernels::cuda {
namespace {

bool is_ready(const Tensor& tensor, ScalarType dtype) {
  return tensor.dtype() == dtype && tensor.device() == current_scope().device();
}

/// Whether one run of bytes is all of both.
bool are_alike(const Tensor& a, const Tensor& b) {
  return a.dtype() == b.dtype() && a.sizes() == b.sizes() && is_dense(a) &&
         (a.strides() == b.strides() || (a.is_contiguous() && b.is_contiguous()));
}

Tensor dense_like(const Tensor& tensor, Device device) { return make_like(tensor, tensor.dtype(), device); }

void move_bytes(const Tensor& to, const Tensor& from, bool non_blocking) {
  runtime::copy_bytes(to.raw_data(), to.device(), from.raw_data(), from.device(),
                      to.numel() * element_size(to.dtype()), non_blocking);
}

// Between devices only dense bytes travel. The host does no more than close or restore its own gaps.

void download(const Tensor& self, const Tensor& src, bool non_blocking) {
  const Tensor landing = is_dense(self) ? self : dense_like(self, Device());
  const Tensor leaving = are_alike(src, landing) ? src : dense_like(landing, src.device());
  if (!leaving.is_same(src)) copy_converting(leaving, src);
  move_bytes(landing, leaving, non_blocking);
  if (!landing.is_same(self)) opyard::copy_(self, landing);
}

void receive(const Tensor& self, const Tensor& src, bool non_blocking) {
  const Tensor leaving = is_dense(src) ? src : opyard::clone(unexpanded(src));
  const Tensor landing = are_alike(leaving, self) ? self : dense_like(leaving, self.device());
  move_bytes(landing, leaving, non_blocking);
  if (!landing.is_same(self)) copy_converting(self, landing);
}

}  // namespace

void copy_converting(const Tensor& out, const Tensor& source) {
  if (out.numel() == 0) return;
  if (source.device().is_cpu() && source.numel() == 1) {
    fill_with(out, only_element(source));
  } else {
    copy_strided(out, source, broadcast_strides(source, out.sizes().size()), 0);
  }
}

Tensor converted(const Tensor& tensor, ScalarType dtype) {
  if (is_ready(tensor, dtype)) return tensor;
  Tensor staged = make_like(tensor, dtype, current_scope().device());
  copy_converting(staged, tensor);
  return staged;
}

Tensor packed(const Tensor& tensor, ScalarType dtype, MemoryFormat format) {
  if (is_ready(tensor, dtype) && is_packed(tensor, format)) return tensor;
  Tensor staged = make_like(tensor, dtype, current_scope().device(), format);
  copy_converting(staged, tensor);
  return staged;
}

const Tensor& assign(const Tensor& self, const Tensor& src, bool non_blocking) {
  check_copy(self, src);
  if (self.numel() == 0) return self;
  // A single element goes in a kernel's parameters, unless an earlier copy may still be on its way to it. One
  // that no call has written needs no asking.
  const bool is_fill = src.device().is_cpu() && src.numel() == 1 &&
                       (src.version() == 0 || !runtime::is_pinned(src.raw_data()));
  if (self.device().is_cpu()) {
    download(self, src, non_blocking);
  } else if (self.device() != src.device() && !is_fill) {
    receive(self, src, non_blocking);
  } else {
    copy_converting(self, !is_fill && may_overlap(self, src) ? duplicate(src) : src);
  }
  return self;
}

Tensor duplicate(const Tensor& source) {
  Tensor copy = TensorSpec(source).allocate();
  copy_converting(copy, source);
  return copy;
}

Tensor pinned_copy(const Tensor& self, std::optional<Device> /*device*/) {
  if (!self.device().is_cpu()) return opyard::clone(self, MemoryFormat::Contiguous);
  Tensor pinned = opyard::cuda::make_pinned_tensor(self.sizes(), self.dtype());
  copy_into(pinned, self);
  return pinned;
}

void run(const ClonePlan& /*plan*/, const Tensor& self, const Tensor& out) { copy_converting(out, self); }

void run(const FillPlan& plan, const Tensor& self) {
  fill_with(self.is_contiguous() ? self : unexpanded(self), plan.value);
}

}  // namespace opyard::kernels::cuda
