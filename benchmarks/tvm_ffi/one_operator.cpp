#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/function.h>

namespace ffi = tvm::ffi;

// Of the types that can receive a tensor, DLTensor* is the fastest: TensorView copies a descriptor, and
// Tensor counts a reference. A lambda is inlined into tvm-ffi's wrapper.
TVM_FFI_STATIC_INIT_BLOCK() {
  const auto noop = [](DLTensor*, DLTensor*, std::int64_t n) { return n; };
  ffi::Function::SetGlobal("bench.noop", ffi::Function::FromTyped(noop));
}
