#pragma once

#include <type_traits>
#include <utility>

#include <opyard/plugin/abi_host.h>

namespace opyard::torch_abi {

/// PyTorch's AtenTensorHandle. It is passed as a pointer is, and is one counted reference, so making one
/// allocates nothing. That of an undefined tensor is not null, since libraries take null for no handle.
class TensorHandle {
 public:
  static TensorHandle owning(Tensor tensor) noexcept {
    TensorHandle handle;
    handle.pointer_ = tensor.defined() ? release_pointer(std::move(tensor)) : &undefined;
    return handle;
  }

  /// Ends the handle.
  Tensor take() const noexcept { return adopt_pointer(pointer_ != &undefined ? pointer_ : nullptr); }
  /// Borrowed from this very object.
  const Tensor& operator*() const noexcept {
    return borrow_pointer(pointer_ != &undefined ? pointer_ : undefined);
  }
  const Tensor* operator->() const noexcept { return &**this; }

 private:
  static constinit inline void* undefined = nullptr;

  void* pointer_;
};

static_assert(sizeof(TensorHandle) == sizeof(void*) && std::is_trivial_v<TensorHandle>);

}  // namespace opyard::torch_abi
