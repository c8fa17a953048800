#pragma once

#include "kernels/cuda/call.h"
#include "kernels/cuda/copies.h"

namespace opyard::kernels::cuda {

/// For a kernel that writes only contiguous tensors. It borrows `out`, which may be undefined.
class ContiguousResult {
 public:
  explicit ContiguousResult(const Tensor& out)
      : out_(out),
        scratch_(!out.defined() || out.is_contiguous() ? Tensor() : make_scratch(out.sizes(), out.dtype())) {}

  /// Where to write.
  const Tensor& get() const { return scratch_.defined() ? scratch_ : out_; }
  /// Makes what was written the elements of `out`.
  void finish() const {
    if (scratch_.defined()) copy_converting(out_, scratch_);
  }

 private:
  const Tensor& out_;
  Tensor scratch_;
};

}  // namespace opyard::kernels::cuda
