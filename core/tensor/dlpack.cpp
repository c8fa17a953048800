#include "core/tensor/dlpack.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include <opyard/detail/fail.h>
#include <opyard/detail/key_bits.h>
#include <opyard/detail/outside_writes.h>
#include <opyard/tensor/memory.h>

#include "core/base/code_image.h"

namespace opyard {
namespace detail {
namespace {

/// The version whose rules an export follows, whichever header this was built with: 1.1 has the float8 codes,
/// and 1.2 requires strides.
constexpr DLPackVersion exported_version = {1, 2};

DLDataType export_dtype(ScalarType dtype) {
  const DtypeInfo& info = dtype_info(dtype);
  return {info.dlpack_code, static_cast<std::uint8_t>(8 * info.size), 1};
}

ScalarType import_dtype(DLDataType dtype) {
  if (dtype.lanes != 1) fail<ArgumentError>("DLPack: an element must have 1 lane, not {}", dtype.lanes);
  for (const DtypeInfo& known : dtype_table) {
    if (known.dlpack_code == dtype.code && 8 * known.size == dtype.bits) return known.dtype;
  }
  fail<ArgumentError>("DLPack: opyard has no dtype for type code {} with {} bits", dtype.code, dtype.bits);
}

DLDevice export_device(Device device) {
  if (device.is_cpu()) return {kDLCPU, 0};
  return {device.type() == DeviceType::CUDA ? kDLCUDA : kDLExtDev, std::max(device.index(), 0)};
}

Device import_device(const DLDevice& device, std::optional<DeviceType> backend) {
  // The producer's DLPack may have values that are outside this one's enum.
  std::int32_t type = 0;
  std::memcpy(&type, &device.device_type, sizeof type);
  if (type == kDLCPU || type == kDLCUDAHost) return {};
  if (type == kDLCUDA || type == kDLCUDAManaged) return {DeviceType::CUDA, device.device_id};
  if (type != kDLExtDev) fail<ArgumentError>("DLPack: opyard has no backend for device type {}", type);
  if (!backend || *backend <= DeviceType::Meta || !is_device_type(static_cast<std::int32_t>(*backend))) {
    fail<ArgumentError>("DLPack: kDLExtDev needs the device type of a backend that a plugin added");
  }
  return {*backend, device.device_id};
}

std::vector<std::int64_t> import_strides(const std::int64_t* given, IntList sizes) {
  std::vector<std::int64_t> strides(given, given + sizes.size());
  const bool is_empty = std::ranges::count(sizes, 0) > 0;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (strides[i] >= 0) continue;
    if (sizes[i] > 1 && !is_empty) {
      fail<ArgumentError>("DLPack: the strides {} include a negative one. Make a contiguous copy first.",
                          opyard::to_string(IntList(given, sizes.size())));
    }
    strides[i] = 1;  // No step is ever taken along it.
  }
  return strides;
}

/// Gives the memory back from its destructor: `deallocate` is not called for the null data of an empty
/// tensor.
class ForeignMemory final : public Blob {
 public:
  ~ForeignMemory() override {
    if (owner_.release != nullptr) owner_.release(owner_.context);
  }

  void take_over(const ForeignOwner& owner, const void* data) noexcept {
    owner_ = owner;
    code_ = CodeHold(owner.code, Holder::Object);
    static_data_ = CodeHold(data, Holder::Object);
  }

 private:
  ForeignOwner owner_;
  CodeHold code_;
  CodeHold static_data_;
};

/// What `to_dlpack` and `to_dlpack_versioned` hand out.
template <class Managed>
struct Export {
  // An alias has sizes of its own, so the consumer's do not change when the original is resized.
  explicit Export(const Tensor& tensor)
      : alias(make_alias(tensor)), managed{.dl_tensor = describe_as_dlpack(alias)} {
    managed.manager_ctx = this;
    managed.deleter = &destroy;
    count().fetch_add(1, std::memory_order_relaxed);  // Relaxed: no resize may run beside an export anyway.
  }
  Export(const Export&) = delete;
  Export& operator=(const Export&) = delete;
  ~Export() {
    watch.reset();
    // Release: the consumer's last access comes before a resize frees the memory.
    count().fetch_sub(1, std::memory_order_release);
  }

  std::atomic<std::uint32_t>& count() const { return TensorAccess::get(alias)->storage->exports; }

  static void destroy(Managed* managed) { delete static_cast<Export*>(managed->manager_ctx); }

  Tensor alias;
  Managed managed;
  std::optional<ExportWatch> watch{std::in_place, alias};
};

void check_exportable(const Tensor& tensor) {
  if (tensor.device().type() == DeviceType::Meta)
    fail<ArgumentError>("DLPack: a Meta tensor has no memory to share");
  if (!tensor.is_strided())
    fail<ArgumentError>("DLPack: only dense tensors fit, not one of {}", tensor.keys().to_string());
}

/// A tensor over the original storage if opyard made `managed`, and else an undefined one.
template <class Managed>
Tensor exported_tensor(const Managed& managed) {
  if (managed.deleter != &Export<Managed>::destroy) return {};
  return static_cast<const Export<Managed>*>(managed.manager_ctx)->alias;
}

template <class Managed>
Tensor import_shared(Managed& managed, std::optional<DeviceType> backend) {
  // Over the same storage, so that the two share a version, and each follows when the other grows.
  if (Tensor alias = exported_tensor(managed); alias.defined()) {
    managed.deleter(&managed);
    return alias;
  }
  const auto release = [](void* context) {
    auto* self = static_cast<Managed*>(context);
    self->deleter(self);
  };
  ForeignOwner owner;
  if (managed.deleter != nullptr) owner = {release, &managed, reinterpret_cast<void*>(managed.deleter)};
  return wrap_dlpack(managed.dl_tensor, backend, owner);
}

Tensor import_copy(DLManagedTensorVersioned& managed, std::optional<DeviceType> backend) {
  Tensor source = exported_tensor(managed);
  if (!source.defined()) source = wrap_dlpack(managed.dl_tensor, backend, {});
  Tensor copy = copy_to(source, source.device());
  // The producer may reuse its memory next, and a backend need only finish its copies for one to the CPU.
  if (!copy.device().is_cpu() && copy.numel() > 0) copy_to(make_view(copy, {}, {}, 0), Device());
  if (managed.deleter != nullptr) managed.deleter(&managed);
  return copy;
}

}  // namespace

bool is_device_type(std::int32_t type) {
  const auto bit = static_cast<unsigned>(type);
  return bit <= meta_bit || (bit < max_backends && !bit_name(bit).empty());
}

IntList checked_sizes(const std::int64_t* sizes, std::int32_t ndim) {
  if (ndim < 0 || ndim > static_cast<std::int32_t>(max_dims))
    fail<ArgumentError>("a tensor has from 0 to {} dimensions, not {}", max_dims, ndim);
  if (sizes == nullptr && ndim > 0) fail<ArgumentError>("the sizes are null, for {} dimensions", ndim);
  return std::span(sizes, ndim);
}

DLTensor describe_as_dlpack(const Tensor& tensor) {
  return {tensor.raw_data(),
          export_device(tensor.device()),
          static_cast<std::int32_t>(tensor.dim()),
          export_dtype(tensor.dtype()),
          const_cast<std::int64_t*>(tensor.sizes().data()),
          const_cast<std::int64_t*>(tensor.strides().data()),
          0};
}

Tensor wrap_dlpack(const DLTensor& memory, std::optional<DeviceType> backend, const ForeignOwner& owner) {
  const IntList sizes = checked_sizes(memory.shape, memory.ndim);
  BlobOptions options{import_dtype(memory.dtype), import_device(memory.device, backend), std::nullopt};
  std::vector<std::int64_t> strides;
  if (memory.strides != nullptr) options.strides = strides = import_strides(memory.strides, sizes);

  auto address = reinterpret_cast<std::uintptr_t>(memory.data);
  if (address != 0 && __builtin_add_overflow(address, memory.byte_offset, &address))
    fail<ArgumentError>("DLPack: a byte_offset of {} overflows the address", memory.byte_offset);

  const auto foreign = make_ref<ForeignMemory>();
  Tensor tensor = wrap_blob(reinterpret_cast<void*>(address), sizes, options, foreign);
  foreign->take_over(owner, memory.data);
  return tensor;
}

}  // namespace detail

DLManagedTensor* to_dlpack(const Tensor& tensor) {
  detail::check_exportable(tensor);
  return &(new detail::Export<DLManagedTensor>(tensor))->managed;
}

Tensor from_dlpack(DLManagedTensor* managed, std::optional<DeviceType> backend) {
  if (managed == nullptr) detail::fail<ArgumentError>("DLPack: the managed tensor is null");
  return detail::import_shared(*managed, backend);
}

DLManagedTensorVersioned* to_dlpack_versioned(const Tensor& tensor, std::uint64_t flags) {
  if (const auto unknown = flags & ~(DLPACK_FLAG_BITMASK_READ_ONLY | DLPACK_FLAG_BITMASK_IS_COPIED))
    detail::fail<ArgumentError>("DLPack: an export can be read-only or copied, but has no flags {:#x}",
                                unknown);
  detail::check_exportable(tensor);
  const bool copies = (flags & DLPACK_FLAG_BITMASK_IS_COPIED) != 0;
  auto* const made =
      new detail::Export<DLManagedTensorVersioned>(copies ? copy_to(tensor, tensor.device()) : tensor);
  made->managed.version = detail::exported_version;
  made->managed.flags = flags;
  return &made->managed;
}

Tensor from_dlpack_versioned(DLManagedTensorVersioned* managed, const DlpackOptions& options) {
  if (managed == nullptr) detail::fail<ArgumentError>("DLPack: the managed tensor is null");
  // First, since another major version may lay out the tensor differently.
  if (const DLPackVersion version = managed->version; version.major != detail::exported_version.major) {
    detail::fail<ArgumentError>("DLPack: expected version {}.x, got {}.{}", detail::exported_version.major,
                                version.major, version.minor);
  }
  if ((managed->flags & DLPACK_FLAG_BITMASK_READ_ONLY) == 0)
    return detail::import_shared(*managed, options.backend);
  if (!options.may_copy)
    detail::fail<ArgumentError>("DLPack: the memory is read-only, and a tensor never is. Allow a copy.");
  return detail::import_copy(*managed, options.backend);
}

}  // namespace opyard
