#pragma once

// Sharing tensors with other libraries, without a copy. This header needs DLPack's, so <opyard/library.h>
// leaves it out.

#include <cstdint>
#include <optional>

#include <opyard/base/export.h>
#include <opyard/tensor/dlpack_versions.h>
#include <opyard/tensor/tensor.h>

namespace opyard {

/// Shares the tensor's memory until the result's deleter is called, and until then the storage refuses to
/// grow. A backend that a plugin added is kDLExtDev. Throws ArgumentError for Meta, and for a layout other
/// than Dense.
[[nodiscard]] OPYARD_API DLManagedTensor* to_dlpack(const Tensor& tensor);

/// A tensor over that memory, which cannot grow. It takes `managed` over, and keeps the plugin that has its
/// deleter mapped. `backend` says what kDLExtDev stands for. What `to_dlpack` made needs none, and gives a
/// tensor over the original storage, which can grow.
///
/// Throws ArgumentError for what a Tensor cannot be, such as negative strides or several lanes, and then
/// `managed` is still the caller's.
OPYARD_API Tensor from_dlpack(DLManagedTensor* managed, std::optional<DeviceType> backend = {});

/// As `to_dlpack`, in the struct of DLPack 1, which carries `flags`. With DLPACK_FLAG_BITMASK_IS_COPIED it
/// exports a copy, which the consumer alone has. DLPACK_FLAG_BITMASK_READ_ONLY forbids the consumer to write.
[[nodiscard]] OPYARD_API DLManagedTensorVersioned* to_dlpack_versioned(const Tensor& tensor,
                                                                       std::uint64_t flags = 0);

struct DlpackOptions {
  std::optional<DeviceType> backend;  ///< What kDLExtDev stands for.
  bool may_copy = true;               ///< Whether read-only memory is copied, or else refused.
};

/// As `from_dlpack`. Any kernel may write to a tensor, so read-only memory is copied, and its deleter called
/// at once. It also throws ArgumentError for a major version other than 1, and then too `managed` is still
/// the caller's.
OPYARD_API Tensor from_dlpack_versioned(DLManagedTensorVersioned* managed, const DlpackOptions& options = {});

}  // namespace opyard
