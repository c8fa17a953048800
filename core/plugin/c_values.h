#pragma once

// Values and tensors that come from C, where no type has vouched for them.

#include <cstdint>
#include <string>

#include <opyard/c_api.h>
#include <opyard/value/value.h>

namespace opyard::detail::c_api {

/// What makes `value`, or something in it, unfit for the core, as in "a null tensor". Empty if nothing does.
std::string fault_of(const opyard_value& value);

/// Throws ArgumentError unless it is a tensor, which is borrowed from `value`.
const Tensor& tensor_in(const opyard_value& value, const char* parameter);

/// Throws ArgumentError for a device that is unknown.
Device checked_device(opyard_device device);

inline opyard_device to_c(Device device) {
  return {static_cast<std::int32_t>(device.type()), device.index()};
}

// The functions of these names in opyard_host. They throw where those return a status.

void retain(opyard_value value, opyard_value* owned);
void release(opyard_value* owned) noexcept;

void find_device(const char* name, opyard_device* device);
void describe_tensor(opyard_value tensor, opyard_tensor_info* info);
void make_tensor(const std::int64_t* sizes, std::int32_t ndim, opyard_dtype dtype, opyard_device device,
                 opyard_value* tensor);
void make_view_from(opyard_value source, const std::int64_t* sizes, const std::int64_t* strides,
                    std::int32_t ndim, std::int64_t offset, opyard_value* view);
void resize_tensor(opyard_value tensor, const std::int64_t* sizes, std::int32_t ndim);
void copy_into(opyard_value target, opyard_value source);
void wrap_tensor(const DLTensor* memory, std::int32_t backend, void (*deleter)(void*), void* context,
                 opyard_value* tensor);
void from_dlpack(DLManagedTensor* managed, std::int32_t backend, opyard_value* tensor);
void to_dlpack(opyard_value tensor, DLManagedTensor** managed);
void from_dlpack_versioned(DLManagedTensorVersioned* managed, std::int32_t backend, std::uint32_t flags,
                           opyard_value* tensor);
void to_dlpack_versioned(opyard_value tensor, std::uint64_t dlpack_flags, DLManagedTensorVersioned** managed);

}  // namespace opyard::detail::c_api
