#include "core/plugin/c_values.h"

#include <algorithm>
#include <utility>

#include <opyard/detail/fail.h>
#include <opyard/tensor/memory.h>

#include "core/plugin/c_status.h"
#include "core/tensor/dlpack.h"
#include "core/value/type_check.h"

namespace opyard::detail::c_api {
namespace {

/// It also ends the walk through a list that holds itself.
constexpr int max_nesting = 128;

template <class Enum>
std::string enum_fault(std::int64_t code, std::string_view name) {
  if (std::in_range<std::uint8_t>(code) && opyard::to_string(static_cast<Enum>(code)) != "unknown") return {};
  return fmt::format("the unknown {} {}", name, code);
}

std::string device_fault(opyard_device device) {
  if (!is_device_type(device.type)) return fmt::format("the unknown device type {}", device.type);
  if (device.index < -1 || device.index > INT8_MAX) return fmt::format("the device index {}", device.index);
  return {};
}

template <class T>
std::span<const T> elements(const opyard_value& array) {
  return {static_cast<const T*>(array.as.pointer), array.size};
}

std::string fault_at(const opyard_value& value, int depth);

std::string array_fault(const opyard_value& array, int depth) {
  if (array.as.pointer == nullptr && array.size > 0)
    return fmt::format("a null {} of size {}", array.tag == OPYARD_STR ? "string" : "list", array.size);
  if (array.tag == OPYARD_BOOL_LIST &&
      std::ranges::any_of(elements<unsigned char>(array), [](unsigned char flag) { return flag > 1; })) {
    return "a bool in a list that is neither 0 nor 1";
  }
  if (array.tag == OPYARD_TENSOR_LIST && std::ranges::count(elements<const void*>(array), nullptr) > 0)
    return "a null tensor in a list";
  if (!view_of(array).is_in(tag_sets::with_items)) return {};

  if (array.tag == OPYARD_DICT && array.size % 2 != 0) return "a dict whose last key has no value";
  if (depth == max_nesting) return fmt::format("lists nested more than {} deep", max_nesting);
  for (const opyard_value& item : elements<opyard_value>(array)) {
    if (std::string fault = fault_at(item, depth + 1); !fault.empty()) return fault;
  }
  return {};
}

std::string fault_at(const opyard_value& value, int depth) {
  switch (value.tag) {
    case OPYARD_NONE:
    case OPYARD_INT:
    case OPYARD_FLOAT: return {};
    case OPYARD_BOOL: return (value.as.integer | 1) == 1 ? "" : "a bool that is neither 0 nor 1";
    case OPYARD_UINT: return value.as.integer < 0 ? "" : "a uint below 2^63, which must be an int";
    case OPYARD_COMPLEX:
      return value.as.pointer != nullptr && value.size == 2 ? "" : "a complex number that is not two doubles";
    case OPYARD_SCALAR_TYPE: return enum_fault<ScalarType>(value.as.integer, "dtype");
    case OPYARD_LAYOUT: return enum_fault<Layout>(value.as.integer, "layout");
    case OPYARD_MEMORY_FORMAT: return enum_fault<MemoryFormat>(value.as.integer, "memory format");
    case OPYARD_DEVICE: return device_fault(value.as.device);
    case OPYARD_TENSOR: return value.as.pointer != nullptr ? "" : "a null tensor";
    case OPYARD_OBJECT: return value.as.pointer != nullptr ? "" : "a null object";
    default:
      if (!is_tag(value.tag)) return fmt::format("a value with the unknown tag {}", value.tag);
      return array_fault(value, depth);
  }
}

void refuse_if(const std::string& fault, const char* parameter) {
  if (!fault.empty()) fail<ArgumentError>("C API: got {} for '{}'", fault, parameter);
}

DeviceType backend_from_c(std::int32_t type) {
  refuse_if(device_fault({type, -1}), "backend");
  return static_cast<DeviceType>(type);
}

opyard_value owned(Tensor tensor) { return release_value(std::move(tensor)); }

}  // namespace

std::string fault_of(const opyard_value& value) { return fault_at(value, 0); }

const Tensor& tensor_in(const opyard_value& value, const char* parameter) {
  if (value.tag != OPYARD_TENSOR || value.as.pointer == nullptr) [[unlikely]] {
    refuse_if(fault_of(value), parameter);
    fail<ArgumentError>("C API: '{}' must be a tensor, not {}", parameter, describe(view_of(value)));
  }
  return TensorAccess::lend(value.as.pointer);
}

Device checked_device(opyard_device device) {
  refuse_if(device_fault(device), "device");
  return {static_cast<DeviceType>(device.type), device.index};
}

void retain(opyard_value value, opyard_value* owned) {
  required(owned, "owned");
  refuse_if(fault_of(value), "value");
  *owned = release_value(view_of(value));
}

void release(opyard_value* owned) noexcept {
  if (owned == nullptr) return;
  const opyard_value value = std::exchange(*owned, opyard_value{});
  if (is_tag(value.tag) && value.as.pointer != nullptr) detail::adopt_value(value);
}

void find_device(const char* name, opyard_device* device) {
  *required(device, "device") = to_c(Device(required(name, "name")));
}

void describe_tensor(opyard_value tensor, opyard_tensor_info* info) {
  const Tensor& self = tensor_in(tensor, "tensor");
  *required(info, "info") = {describe_as_dlpack(self), to_c(self.device()),
                             static_cast<opyard_dtype>(self.dtype()), self.is_contiguous() ? 1U : 0U,
                             self.numel()};
}

void make_tensor(const std::int64_t* sizes, std::int32_t ndim, opyard_dtype dtype, opyard_device device,
                 opyard_value* tensor) {
  required(tensor, "tensor");
  refuse_if(enum_fault<ScalarType>(dtype, "dtype"), "dtype");
  const Device place = checked_device(device);
  *tensor = owned(opyard::make_tensor(checked_sizes(sizes, ndim), static_cast<ScalarType>(dtype), place));
}

void make_view_from(opyard_value source, const std::int64_t* sizes, const std::int64_t* strides,
                    std::int32_t ndim, std::int64_t offset, opyard_value* view) {
  required(view, "view");
  const Tensor& base = tensor_in(source, "source");
  const IntList shape = checked_sizes(sizes, ndim);
  if (ndim > 0) required(strides, "strides");
  // C sees where a tensor's elements start, and not where its storage does.
  std::int64_t start = 0;
  if (__builtin_add_overflow(base.storage_offset(), offset, &start))
    fail<ArgumentError>("C API: an 'offset' of {} overflows", offset);
  *view = owned(opyard::make_view(base, shape, std::span(strides, shape.size()), start));
}

void resize_tensor(opyard_value tensor, const std::int64_t* sizes, std::int32_t ndim) {
  opyard::resize_tensor(tensor_in(tensor, "tensor"), checked_sizes(sizes, ndim));
}

void copy_into(opyard_value target, opyard_value source) {
  opyard::copy_into(tensor_in(target, "target"), tensor_in(source, "source"));
}

void wrap_tensor(const DLTensor* memory, std::int32_t backend, void (*deleter)(void*), void* context,
                 opyard_value* tensor) {
  required(tensor, "tensor");
  *tensor = owned(wrap_dlpack(*required(memory, "memory"), backend_from_c(backend),
                              {deleter, context, reinterpret_cast<void*>(deleter)}));
}

void from_dlpack(DLManagedTensor* managed, std::int32_t backend, opyard_value* tensor) {
  required(tensor, "tensor");
  *tensor = owned(opyard::from_dlpack(managed, backend_from_c(backend)));
}

void to_dlpack(opyard_value tensor, DLManagedTensor** managed) {
  required(managed, "managed");
  *managed = opyard::to_dlpack(tensor_in(tensor, "tensor"));
}

void from_dlpack_versioned(DLManagedTensorVersioned* managed, std::int32_t backend, std::uint32_t flags,
                           opyard_value* tensor) {
  required(tensor, "tensor");
  *tensor = owned(opyard::from_dlpack_versioned(
      managed, {.backend = backend_from_c(backend), .may_copy = !has_flag(flags, OPYARD_NEVER_COPY)}));
}

void to_dlpack_versioned(opyard_value tensor, std::uint64_t dlpack_flags,
                         DLManagedTensorVersioned** managed) {
  required(managed, "managed");
  *managed = opyard::to_dlpack_versioned(tensor_in(tensor, "tensor"), dlpack_flags);
}

}  // namespace opyard::detail::c_api
