// The shims that describe a tensor, or make one with no dispatch.

#include <algorithm>

#include <opyard/kernel/check.h>
#include <opyard/layers/autograd.h>
#include <opyard/tensor/memory.h>

#include "torch_abi/codes.h"
#include "torch_abi/shims.h"
#include "torch_abi/tensor_handle.h"

namespace opyard::torch_abi {
namespace {

using Deleter = void (*)(void* data, void* context);

/// Few kernels ask whether there are elements before they read them.
void* data_of(const Tensor& tensor) {
  if (!tensor.defined()) return nullptr;
  OPYARD_CHECK(tensor.is_strided(), "the kernel reads the memory of a tensor that is not strided: {}",
               tensor.keys().to_string());
  void* const data = tensor.raw_data();
  OPYARD_CHECK(data != nullptr || tensor.numel() == 0,
               "the kernel reads the elements of a tensor on {}, which has none", tensor.device());
  return data;
}

/// PyTorch describes an undefined tensor as one with a single dimension of size 0.
const Tensor& described(const TensorHandle& handle) {
  if (OPYARD_UNLIKELY(!handle->defined())) {
    static const auto* const empty = new Tensor(make_tensor({0}));
    return *empty;
  }
  return *handle;
}

Layout layout_of(const Tensor& tensor) {
  if (tensor.is_strided()) return Layout::Strided;
  const std::string keys = tensor.keys().to_string();
  OPYARD_CHECK(keys.find("Sparse") != std::string::npos,
               "PyTorch has no layout for a tensor with the keys {}", keys);
  return Layout::SparseCoo;
}

/// `offset` counts elements from `data`, which is also what the deleter gets.
TensorHandle wrap(void* data, IntList sizes, const std::int64_t* strides, std::int64_t offset,
                  ScalarType dtype, Device device, Deleter deleter = nullptr, void* context = nullptr) {
  // Everything is checked first, since the memory is the caller's after a failure.
  const Tensor shape =
      strides != nullptr ? make_strided_tensor(sizes, IntList(strides, sizes.size()), dtype, DeviceType::Meta)
                         : make_tensor(sizes, dtype, DeviceType::Meta);
  const auto span = static_cast<std::int64_t>(shape.storage_bytes() / element_size(dtype));
  std::int64_t length = 0;
  OPYARD_CHECK(offset >= 0 && !__builtin_add_overflow(offset, span, &length),
               "from_blob: {} cannot be a storage offset", offset);
  const Tensor whole =
      from_blob(data, {span > 0 ? length : 0}, {dtype, device}, [deleter, context](void* memory) {
        if (deleter != nullptr) deleter(memory, context);
      });
  return TensorHandle::owning(make_alias(make_view(whole, sizes, shape.strides(), offset)));
}

void check_strided(std::int32_t layout) {
  OPYARD_CHECK(layout_from(layout) == Layout::Strided, "from_blob: the layout must be strided");
}

void add_blob_shims(Shims& shims) {
  shims.add("aoti_torch_create_tensor_from_blob", [](void* data, std::int64_t ndim, const std::int64_t* sizes,
                                                     const std::int64_t* strides, std::int64_t offset,
                                                     std::int32_t dtype, std::int32_t device,
                                                     std::int32_t index, TensorHandle* made) {
    *made = wrap(data, IntList(sizes, ndim), strides, offset, dtype_from(dtype), device_from(device, index));
  });
  shims.add(
      "aoti_torch_create_tensor_from_blob_v2",
      [](void* data, std::int64_t ndim, const std::int64_t* sizes, const std::int64_t* strides,
         std::int64_t offset, std::int32_t dtype, std::int32_t device, std::int32_t index, TensorHandle* made,
         std::int32_t layout, const std::uint8_t* /*metadata*/, std::int64_t /*metadata_size*/) {
        check_strided(layout);
        *made =
            wrap(data, IntList(sizes, ndim), strides, offset, dtype_from(dtype), device_from(device, index));
      });
  shims.add("torch_from_blob",
            [](void* data, std::int64_t ndim, const std::int64_t* sizes, const std::int64_t* strides,
               std::int64_t offset, std::int32_t dtype, std::int32_t device, std::int32_t index,
               TensorHandle* made, std::int32_t layout, const std::uint8_t* /*metadata*/,
               std::int64_t /*metadata_size*/, Deleter deleter, void* context) {
              check_strided(layout);
              *made = wrap(data, IntList(sizes, ndim), strides, offset, dtype_from(dtype),
                           device_from(device, index), deleter, context);
            });
}

template <class T>
TensorHandle tensor_of(T value) {
  Tensor tensor = make_tensor({}, dtype_of<T>);
  *tensor.data<T>() = value;
  return TensorHandle::owning(std::move(tensor));
}

template <class... Types>
void add_scalar_shims(Shims& shims) {
  (shims.add("aoti_torch_scalar_to_tensor_" + std::string(to_string(dtype_of<Types>)),
             [](Types value, TensorHandle* made) { *made = tensor_of(value); }),
   ...);
}

}  // namespace

void add_tensor_shims(Shims& shims) {
  shims.add("aoti_torch_new_uninitialized_tensor",
            [](TensorHandle* made) { *made = TensorHandle::owning({}); });
  for (const char* name : {"aoti_torch_new_tensor_handle", "aoti_torch_assign_tensors_out"})
    shims.add(name, [](TensorHandle tensor, TensorHandle* made) { *made = TensorHandle::owning(*tensor); });
  shims.add("aoti_torch_delete_tensor_object", [](TensorHandle tensor) { tensor.take(); });
  add_blob_shims(shims);
  add_scalar_shims<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t, std::uint16_t,
                   std::uint32_t, std::uint64_t, float, double>(shims);

  for (const char* name :
       {"aoti_torch_get_data_ptr", "torch_get_mutable_data_ptr", "torch_get_const_data_ptr"})
    shims.add(name, [](TensorHandle tensor, void** data) { *data = data_of(*tensor); });

  shims.add("aoti_torch_is_defined", [](TensorHandle tensor, bool* is) { *is = tensor->defined(); });
  shims.add("torch_has_storage",
            [](TensorHandle tensor, bool* has) { *has = tensor->defined() && tensor->is_strided(); });
  shims.add("aoti_torch_is_contiguous",
            [](TensorHandle tensor, bool* is) { *is = described(tensor).is_contiguous(); });
  // opyard has no lazy conjugates or negations, and no inference tensors.
  for (const char* name : {"torch_is_conj", "torch_is_neg", "torch_is_inference"})
    shims.add(name, [](TensorHandle /*tensor*/, bool* is) { *is = false; });

  shims.add("aoti_torch_get_dim",
            [](TensorHandle tensor, std::int64_t* ndim) { *ndim = described(tensor).dim(); });
  shims.add("aoti_torch_get_numel",
            [](TensorHandle tensor, std::int64_t* count) { *count = described(tensor).numel(); });
  shims.add("aoti_torch_get_sizes", [](TensorHandle tensor, const std::int64_t** sizes) {
    *sizes = described(tensor).sizes().data();
  });
  shims.add("aoti_torch_get_strides",
            [](TensorHandle tensor, const std::int64_t** strides) { *strides = tensor->strides().data(); });
  shims.add("aoti_torch_get_size", [](TensorHandle tensor, std::int64_t dim, std::int64_t* size) {
    *size = described(tensor).size(dim);
  });
  shims.add("aoti_torch_get_stride", [](TensorHandle tensor, std::int64_t dim, std::int64_t* stride) {
    *stride = tensor->stride(dim);
  });
  shims.add("aoti_torch_get_storage_offset",
            [](TensorHandle tensor, std::int64_t* offset) { *offset = described(tensor).storage_offset(); });
  shims.add("aoti_torch_get_storage_size",
            [](TensorHandle tensor, std::size_t* bytes) { *bytes = tensor->storage_bytes(); });
  shims.add("aoti_torch_get_storage_numel", [](TensorHandle tensor, std::size_t* count) {
    *count = tensor->storage_bytes() / element_size(tensor->dtype());
  });

  shims.add("aoti_torch_get_dtype", [](TensorHandle tensor, std::int32_t* code) {
    *code = static_cast<std::int32_t>(tensor->dtype());
  });
  shims.add("aoti_torch_get_layout", [](TensorHandle tensor, std::int32_t* code) {
    *code = static_cast<std::int32_t>(layout_of(described(tensor)));
  });
  shims.add("aoti_torch_get_device_type",
            [](TensorHandle tensor, std::int32_t* code) { *code = code_of(tensor->device().type()); });
  shims.add("aoti_torch_get_device_index",
            [](TensorHandle tensor, std::int32_t* index) { *index = tensor->device().index(); });
  shims.add("torch_set_requires_grad",
            [](TensorHandle tensor, bool is_required) { tensor->requires_grad_(is_required); });
}

}  // namespace opyard::torch_abi
