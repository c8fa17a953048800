#pragma once

// The parts of the DLPack exchange that the C ABI also uses alone.

#include <cstdint>
#include <optional>

#include <opyard/tensor/dlpack.h>

namespace opyard::detail {

/// It borrows the tensor's sizes and strides. Meta is kDLExtDev, with null data.
DLTensor describe_as_dlpack(const Tensor& tensor);

/// How to give back memory that came from elsewhere.
struct ForeignOwner {
  void (*release)(void* context) = nullptr;
  void* context = nullptr;
  const void* code = nullptr;  ///< The function that must stay mapped until then.
};

/// Throws like `from_dlpack`, and then releases nothing.
Tensor wrap_dlpack(const DLTensor& memory, std::optional<DeviceType> backend, const ForeignOwner& owner);

/// Throws ArgumentError for a count that is out of range, or for null with a count.
IntList checked_sizes(const std::int64_t* sizes, std::int32_t ndim);

/// Whether a backend has, or once had, this number.
bool is_device_type(std::int32_t type);

}  // namespace opyard::detail
