#pragma once

// Staging in a Workspace, for fills that must allocate no tensor.

#include <optional>

#include <opyard/kernel/dims.h>

#include "kernels/cpu/workspace.h"
#include "kernels/plans/strides.h"

namespace opyard::kernels::cpu {

/// The elements of a tensor, which it borrows, as a loop needs them: the tensor's own if they already are so,
/// and otherwise room for a dense copy.
class StagedElements {
 public:
  /// With no `format`, any strides will do. An undefined tensor has null data.
  StagedElements(const Tensor& tensor, ScalarType dtype, std::optional<MemoryFormat> format = {})
      : tensor_(tensor), dtype_(dtype) {
    if (!tensor.defined()) return;
    data_ = tensor.raw_data();
    is_copy_ = (dtype != tensor.dtype() || (format && !is_packed(tensor, *format))) && tensor.numel() > 0;
    if (is_copy_) make_room(format);
  }

  template <class T = void>
  T* data() const {
    return static_cast<T*>(data_);
  }
  IntList sizes() const { return tensor_.sizes(); }
  IntList strides() const { return is_copy_ ? IntList(strides_) : tensor_.strides(); }

  /// For an input: fills the copy, if it is one, and returns `data()`.
  template <class T = void>
  T* load() const {
    if (is_copy_) copy(/*loads=*/true);
    return data<T>();
  }
  /// For a result: completes the tensor.
  void store() const {
    if (is_copy_) copy(/*loads=*/false);
  }

 private:
  void make_room(std::optional<MemoryFormat> format);
  void copy(bool loads) const;

  const Tensor& tensor_;
  ScalarType dtype_;
  void* data_ = nullptr;
  bool is_copy_ = false;
  Dims strides_;
  Workspace memory_;
};

}  // namespace opyard::kernels::cpu
