#pragma once

// Sharing tensors with other libraries, without a copy. This header needs DLPack's, so <opyard/library.h>
// leaves it out.

#include <optional>

#include <dlpack/dlpack.h>

#include <opyard/base/export.h>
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

}  // namespace opyard
