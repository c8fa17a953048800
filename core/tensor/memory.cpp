#include <opyard/tensor/memory.h>

#include <algorithm>
#include <cstdlib>
#include <new>
#include <span>

#include <opyard/detail/attachment.h>
#include <opyard/detail/fail.h>
#include <opyard/detail/heap.h>
#include <opyard/detail/layout.h>
#include <opyard/detail/outside_writes.h>
#include <opyard/detail/sharing.h>
#include <opyard/detail/spare_memory.h>
#include <opyard/detail/watch.h>
#include <opyard/dispatcher/thread_state.h>

#include "core/tensor/backends.h"
#include "core/tensor/pending_copies.h"
#include "core/tensor/shape.h"
#include "core/tensor/tensor_block.h"

namespace opyard {
namespace detail {
namespace {

/// Up to here the data lies in the tensor's own block, which a thread keeps for reuse.
constexpr std::size_t max_inline_bytes = 512;

/// As on the heap, and in PyTorch, whose kernels may use aligned vector accesses on a new tensor.
constexpr std::size_t data_alignment = 64;
constexpr std::size_t padded_block_bytes = sizeof(TensorBlock) + data_alignment - alignof(TensorBlock);
static_assert(padded_block_bytes + max_inline_bytes <= max_spare_bytes);

/// Data for a storage, and the means to free it.
struct Buffer {
  void* data = nullptr;
  bool on_heap = false;
  Ref<Allocator> allocator;
};

Buffer allocate_buffer(std::size_t bytes, Device device, Ref<Allocator> allocator) {
  if (bytes == 0 || (!allocator && !device.is_cpu())) return {nullptr, false, std::move(allocator)};
  void* data = allocator ? detaching_exceptions([&] { return allocator->allocate(bytes, device); })
                         : allocate_on_heap(bytes);
  if (data == nullptr)
    fail<Error>("out of memory: could not allocate {} bytes on {}", bytes, device.to_string());
  return {data, !allocator, std::move(allocator)};
}

void free_data(StorageImpl& storage) noexcept {
  if (storage.owns_heap_data) {
    free_on_heap(storage.data, storage.bytes);
  } else if (storage.allocator && storage.data != nullptr) {
    if (!storage.device.is_cpu()) wait_before_free(storage);
    storage.allocator->deallocate(storage.data, storage.bytes, storage.device);
  }
}

void give_data(StorageImpl& storage, Buffer buffer, std::size_t bytes) noexcept {
  storage.data = buffer.data;
  storage.bytes = bytes;
  storage.owns_heap_data = buffer.on_heap;
  storage.allocator = std::move(buffer.allocator);
}

[[gnu::always_inline]] inline void copy_dims(std::int64_t* target, IntList values) noexcept {
  for (std::size_t i = 0; i < values.size(); ++i) target[i] = values[i];
}

/// Leaves the tensor as it was if this throws. `sizes` may be the tensor's own.
[[gnu::always_inline]] inline void set_sizes(TensorImpl& tensor, IntList sizes, const Extent& extent) {
  std::int64_t* const old = tensor.dims;
  std::int64_t* const dims =
      sizes.size() > TensorImpl::inline_dims ? new std::int64_t[2 * sizes.size()] : tensor.local_dims;
  copy_dims(dims, sizes);
  if (old != tensor.local_dims) delete[] old;
  tensor.dims = dims;
  tensor.ndim = static_cast<std::uint8_t>(sizes.size());
  tensor.numel = extent.numel;
  tensor.contiguous = extent.contiguous;
}

void set_strides(TensorImpl& tensor, IntList strides) noexcept {
  copy_dims(tensor.dims + strides.size(), strides);
}

void set_contiguous_strides(TensorImpl& tensor) noexcept {
  const std::size_t ndim = tensor.ndim;
  std::int64_t stride = 1;
  for (std::size_t i = ndim; i-- > 0;) {
    tensor.dims[ndim + i] = stride;
    stride *= std::max<std::int64_t>(tensor.dims[i], 1);
  }
}

/// Fills `memory` with a tensor that has no dimensions yet, and a storage that has `inline_bytes` of data.
[[gnu::always_inline]] inline TensorImpl& build_block(void* memory, ScalarType dtype, std::size_t item_size,
                                                      Device device, std::size_t inline_bytes) noexcept {
  auto* block = new (memory) TensorBlock;
  block->bytes = padded_block_bytes + inline_bytes;
  block->storage.device = device;
  block->storage.bytes = inline_bytes;
  auto* const end = reinterpret_cast<std::byte*>(block + 1);
  block->storage.data =
      inline_bytes == 0 ? nullptr : end + (-reinterpret_cast<std::uintptr_t>(end) % data_alignment);
  block->tensor.dtype = dtype;
  block->tensor.item_size = static_cast<std::uint8_t>(item_size);
  block->tensor.keys = dense_keys(static_cast<unsigned>(device.type()));
  block->tensor.storage = &block->storage;
  return block->tensor;
}

/// Likewise, in new memory and with its sizes. The strides are not set.
[[gnu::always_inline]] inline Tensor new_tensor(IntList sizes, const Extent& extent, ScalarType dtype,
                                                std::size_t item_size, Device device,
                                                std::size_t inline_bytes) {
  TensorImpl& impl =
      build_block(take_memory(padded_block_bytes + inline_bytes), dtype, item_size, device, inline_bytes);
  Tensor tensor = TensorAccess::adopt(&impl);
  set_sizes(impl, sizes, extent);
  return tensor;
}

/// For at most `inline_dims` positive sizes, whose product is `numel`.
[[gnu::always_inline]] inline void set_small_shape(TensorImpl& tensor, IntList sizes,
                                                   std::int64_t numel) noexcept {
  const std::size_t ndim = sizes.size();
  tensor.ndim = static_cast<std::uint8_t>(ndim);
  tensor.numel = numel;
  std::int64_t stride = 1;
  for (std::size_t i = ndim; i-- > 0;) {
    const std::int64_t size = sizes[i];
    tensor.local_dims[i] = size;
    tensor.local_dims[ndim + i] = stride;
    stride *= size;
  }
}

/// A small contiguous tensor on the CPU, if this thread has a block for it. It calls nothing, and so saves no
/// registers.
[[gnu::always_inline]] inline TensorImpl* try_small_tensor(IntList sizes, ScalarType dtype,
                                                           Device device) noexcept {
  if (OPYARD_DETAIL_RARELY(sizes.size() > TensorImpl::inline_dims) ||
      OPYARD_DETAIL_RARELY(!device.is_cpu()) ||
      OPYARD_DETAIL_RARELY(cpu_allocator_is_set.load(std::memory_order_relaxed)))
    return nullptr;
  std::size_t numel = 1;
  for (const std::int64_t size : sizes) {
    if (OPYARD_DETAIL_RARELY(static_cast<std::size_t>(size) - 1 >= max_inline_bytes)) return nullptr;
    numel *= static_cast<std::size_t>(size);
  }
  const std::size_t item_size = element_size_or_zero(dtype);
  const std::size_t bytes = numel * item_size;
  if (OPYARD_DETAIL_RARELY(bytes - 1 >= max_inline_bytes)) return nullptr;
  void* const memory = take_spare_memory(padded_block_bytes + bytes);
  if (OPYARD_DETAIL_RARELY(memory == nullptr)) return nullptr;
  TensorImpl& tensor = build_block(memory, dtype, item_size, Device(), bytes);
  set_small_shape(tensor, sizes, static_cast<std::int64_t>(numel));
  return &tensor;
}

[[gnu::noinline]] Tensor allocate_apart(IntList sizes, const Extent& extent, ScalarType dtype, Device device,
                                        std::size_t bytes) {
  Ref<Allocator> allocator = allocator_of(device);
  device = resolve_device(device);
  Tensor tensor = new_tensor(sizes, extent, dtype, element_size(dtype), device, 0);
  give_data(*TensorAccess::get(tensor)->storage, allocate_buffer(bytes, device, std::move(allocator)), bytes);
  return tensor;
}

[[gnu::always_inline]] inline Tensor allocate(IntList sizes, const Extent& extent, ScalarType dtype,
                                              Device device) {
  const std::size_t item_size = element_size(dtype);
  const std::size_t bytes = bytes_needed(0, extent.span, item_size);
  if (bytes > max_inline_bytes || !device.is_cpu() || cpu_allocator_is_set.load(std::memory_order_relaxed)) {
    return allocate_apart(sizes, extent, dtype, device, bytes);
  }
  return new_tensor(sizes, extent, dtype, item_size, device, bytes);
}

[[gnu::noinline]] TensorImpl* make_tensor_slow_path(IntList sizes, ScalarType dtype, Device device) {
  Tensor tensor = allocate(sizes, contiguous_extent(sizes), dtype, device);
  set_contiguous_strides(*TensorAccess::get(tensor));
  return TensorAccess::release(std::move(tensor));
}

/// Whether a write to the memory of this new view may one day have to give it a gradient.
bool may_gain_gradient(const TensorImpl& view) {
  return (this_thread.keep & bit_at(autograd_bit)) != 0 &&
         (is_floating_point(view.dtype) || is_complex(view.dtype));
}

/// A second tensor over the storage of `source`, with no sizes yet. `base` is null or an owner of that
/// storage.
[[gnu::always_inline]] inline Tensor new_sharer(const TensorImpl& source, TensorImpl* base,
                                                std::int64_t offset) {
  auto* view = new (take_memory(sizeof(TensorNode))) TensorNode;
  view->dtype = source.dtype;
  view->item_size = source.item_size;
  view->keys = source.keys & ~layer_bits;
  view->storage = source.storage;
  view->base = base;
  view->offset = offset;
  base != nullptr ? base->owners.retain(TensorImpl::view_weight) : source.storage->owners.retain();
  if (base != nullptr && may_gain_gradient(*view)) block_of(*view->storage).views.add(*view);
  return TensorAccess::adopt(view);
}

[[gnu::always_inline]] inline void check_within(const StorageImpl& storage, std::size_t bytes, IntList sizes,
                                                IntList strides, std::int64_t offset) {
  if (OPYARD_UNLIKELY(bytes > storage.bytes)) {
    fail<ArgumentError>(
        "a view of shape {} with strides {} at offset {} needs {} bytes, but the storage has {}",
        to_string(sizes), to_string(strides), offset, bytes, storage.bytes);
  }
}

[[gnu::always_inline]] inline Tensor share_storage(const TensorImpl& source, TensorImpl* base, IntList sizes,
                                                   IntList strides, std::int64_t offset,
                                                   std::size_t item_size) {
  const Extent extent = strided_extent(sizes, strides);
  check_within(*source.storage, bytes_needed(offset, extent.span, item_size), sizes, strides, offset);
  Tensor tensor = new_sharer(source, base, offset);
  set_sizes(*TensorAccess::get(tensor), sizes, extent);
  set_strides(*TensorAccess::get(tensor), strides);
  return tensor;
}

[[gnu::always_inline]] inline void release_block(TensorBlock& block) noexcept {
  if (!block.users.release()) return;
  const std::size_t bytes = block.bytes;
  block.~TensorBlock();
  give_memory(&block, bytes);
}

[[gnu::always_inline]] inline void release_storage(StorageImpl& storage) noexcept {
  if (!storage.owners.release()) return;
  free_data(storage);
  storage.allocator = nullptr;
  release_block(block_of(storage));
}

/// `sizes` and `strides` may be the tensor's own.
void replace_geometry(const Tensor& tensor, IntList sizes, IntList strides, std::int64_t offset,
                      const Extent& extent) {
  TensorImpl& impl = *TensorAccess::get(tensor);
  // Only the tensor that was made with the storage stands for the array.
  if ((impl.storage->marks & shape_is_fixed) != 0 && &impl == &block_of(*impl.storage).tensor) {
    fail<ArgumentError>(
        "another library's array cannot be changed in place, since it would not see that. Take a view.");
  }
  std::int64_t both[2 * max_dims];
  std::ranges::copy(strides, std::ranges::copy(sizes, both).out);
  set_sizes(impl, std::span<const std::int64_t>(both, sizes.size()), extent);
  set_strides(impl, std::span<const std::int64_t>(both + sizes.size(), sizes.size()));
  impl.offset = offset;
}

[[gnu::noinline]] void destroy_slow_path(TensorNode& node) noexcept {
  TensorBlock& block = block_of(*node.storage);
  block.views.remove(node);  // First, since whoever visits the list may attach to it.
  while (node.attachments != nullptr) delete std::exchange(node.attachments, node.attachments->next);
  if (node.dims != node.local_dims) delete[] node.dims;

  if (TensorImpl* base = node.base) {
    give_memory(&node, sizeof node);
    if (base->owners.release(TensorImpl::view_weight)) destroy(base);
    return;
  }
  // A tensor that lies in a block is freed with it.
  TensorBlock* const left_block = node.left_block;
  if (left_block == nullptr && &node != &block.tensor) give_memory(&node, sizeof node);
  release_storage(block.storage);
  if (left_block != nullptr) release_block(*left_block);
}

}  // namespace

void destroy(TensorImpl* tensor) noexcept {
  auto& node = static_cast<TensorNode&>(*tensor);
  const StorageImpl& storage = *node.storage;
  TensorBlock& block = block_of(*node.storage);
  // A small tensor that has only ever been in its own block, and is alone there, owns nothing else.
  if (OPYARD_UNLIKELY(&node != &block.tensor) || OPYARD_UNLIKELY(node.attachments != nullptr) ||
      OPYARD_DETAIL_RARELY(node.left_block != nullptr) ||
      OPYARD_DETAIL_RARELY(node.dims != node.local_dims) || OPYARD_UNLIKELY(storage.owns_heap_data) ||
      OPYARD_DETAIL_RARELY(storage.allocator) || OPYARD_UNLIKELY(storage.owners.total() != 1)) {
    destroy_slow_path(node);
  } else {
    give_memory(&block, block.bytes);
  }
}

void set_geometry(const Tensor& tensor, IntList sizes, IntList strides, std::int64_t offset) {
  const TensorImpl& impl = TensorAccess::checked(tensor);
  const Extent extent = strided_extent(sizes, strides);
  check_within(*impl.storage, bytes_needed(offset, extent.span, impl.item_size), sizes, strides, offset);
  replace_geometry(tensor, sizes, strides, offset, extent);
}

void set_storage(const Tensor& tensor, const Tensor& source) {
  report_sharing(source);
  auto& node = static_cast<TensorNode&>(TensorAccess::checked(tensor));
  const TensorImpl& model = *TensorAccess::get(source);
  const bool moves = node.storage != model.storage || node.dtype != model.dtype;
  if (moves && view_count(tensor) > 0) {
    fail<ArgumentError>(
        "a tensor cannot move to other memory while views of it are alive. Drop those first.");
  }
  replace_geometry(tensor, source.sizes(), source.strides(), model.offset,
                   strided_extent(source.sizes(), source.strides()));
  if (!moves) return;

  model.storage->owners.retain();
  TensorBlock& before = block_of(*node.storage);
  before.views.remove(node);
  node.storage = model.storage;
  node.dtype = model.dtype;
  node.item_size = model.item_size;
  node.keys = (node.keys & layer_bits) | (model.keys & ~layer_bits);
  if (TensorImpl* const base = std::exchange(node.base, nullptr)) {
    if (base->owners.release(TensorImpl::view_weight)) destroy(base);
    return;
  }
  if (&node == &before.tensor && node.left_block == nullptr) {
    before.users.retain();
    node.left_block = &before;
  }
  release_storage(before.storage);
}

void* Blob::allocate(std::size_t bytes, Device /*device*/) {
  fail<ArgumentError>(
      "a tensor over borrowed memory cannot grow to {} bytes. Pass one of the size that is needed.", bytes);
}

void Blob::deallocate(void* /*data*/, std::size_t /*bytes*/, Device /*device*/) noexcept {}

Tensor wrap_blob(void* data, IntList sizes, const BlobOptions& options, Ref<Blob> blob) {
  const Extent extent = options.strides ? strided_extent(sizes, *options.strides) : contiguous_extent(sizes);
  const std::size_t item_size = element_size(options.dtype);
  const std::size_t bytes = bytes_needed(0, extent.span, item_size);
  if (data == nullptr && bytes > 0) fail<ArgumentError>("from_blob: the data is null, for {} bytes", bytes);
  if (reinterpret_cast<std::uintptr_t>(data) % item_size != 0) {
    fail<ArgumentError>("from_blob: the data is not aligned for {}", to_string(options.dtype));
  }
  if (static_cast<unsigned>(options.device.type()) >= max_backends) {
    fail<ArgumentError>("from_blob: there is no {}", options.device.to_string());
  }
  Tensor tensor = new_tensor(sizes, extent, options.dtype, item_size, resolve_device(options.device), 0);
  TensorImpl& impl = *TensorAccess::get(tensor);
  options.strides ? set_strides(impl, *options.strides) : set_contiguous_strides(impl);
  give_data(*impl.storage, {data, false, std::move(blob)}, bytes);
  return tensor;
}

Tensor try_contiguous_view(const Tensor& source, IntList sizes) {
  TensorImpl& impl = TensorAccess::checked(source);
  if (!impl.contiguous || sizes.size() > TensorImpl::inline_dims) return {};
  std::int64_t numel = 1;
  for (const std::int64_t size : sizes) {
    if (size <= 0 || __builtin_mul_overflow(numel, size, &numel)) return {};
  }
  if (numel != impl.numel) return {};

  Tensor tensor = new_sharer(impl, impl.base != nullptr ? impl.base : &impl, impl.offset);
  set_small_shape(*TensorAccess::get(tensor), sizes, numel);
  return tensor;
}

std::size_t view_count(const Tensor& tensor) {
  return TensorAccess::checked(tensor).owners.total() / TensorImpl::view_weight;
}

void for_each_listed_view(const Tensor& tensor, const std::function<void(const Tensor&)>& visit) {
  const TensorImpl& impl = TensorAccess::checked(tensor);
  block_of(*impl.storage).views.for_each([&](TensorImpl& view) {
    TensorImpl* const pointer = &view;
    if (view.base == &impl) visit(TensorAccess::lend(pointer));
  });
}

bool is_sole_owner(const Tensor& tensor) {
  const TensorImpl& impl = TensorAccess::checked(tensor);
  if (impl.base != nullptr && impl.base->owners.total() != TensorImpl::view_weight) return false;
  return impl.owners.total() == 1 && impl.storage->owners.total() == 1 &&
         dynamic_cast<const Blob*>(impl.storage->allocator.get()) == nullptr;
}

}  // namespace detail

using detail::TensorAccess;

Tensor make_tensor(IntList sizes, ScalarType dtype, Device device) {
  detail::TensorImpl* const small = detail::try_small_tensor(sizes, dtype, device);
  return TensorAccess::adopt(small != nullptr ? small : detail::make_tensor_slow_path(sizes, dtype, device));
}

Tensor make_strided_tensor(IntList sizes, IntList strides, ScalarType dtype, Device device) {
  Tensor tensor = detail::allocate(sizes, detail::strided_extent(sizes, strides), dtype, device);
  detail::set_strides(*TensorAccess::get(tensor), strides);
  return tensor;
}

Tensor make_view(const Tensor& source, IntList sizes, IntList strides, std::int64_t offset) {
  detail::report_sharing(source);
  detail::TensorImpl& impl = TensorAccess::checked(source);
  return detail::share_storage(impl, impl.base != nullptr ? impl.base : &impl, sizes, strides, offset,
                               impl.item_size);
}

// A view has the dtype of its base, or is that in pairs or in parts. Autograd relies on it when it compares
// their strides.
Tensor make_view_as(const Tensor& source, ScalarType dtype, IntList sizes, IntList strides,
                    std::int64_t offset) {
  if (dtype == source.dtype()) return make_view(source, sizes, strides, offset);
  detail::report_sharing(source);
  detail::TensorImpl& impl = TensorAccess::checked(source);
  const std::size_t item_size = element_size(dtype);
  if (reinterpret_cast<std::uintptr_t>(impl.storage->data) % item_size != 0) {
    detail::fail<ArgumentError>("the memory is not aligned to the {} bytes of {}. View a clone.", item_size,
                                to_string(dtype));
  }
  const DtypeSet both = dtype | source.dtype();
  const bool is_linked = both == (ScalarType::Float32 | ScalarType::Complex64) ||
                         both == (ScalarType::Float64 | ScalarType::Complex128);
  detail::TensorImpl* const base = impl.base != nullptr ? impl.base : &impl;
  Tensor view = detail::share_storage(impl, is_linked ? base : nullptr, sizes, strides, offset, item_size);
  TensorAccess::get(view)->dtype = dtype;
  TensorAccess::get(view)->item_size = static_cast<std::uint8_t>(item_size);
  return view;
}

Tensor make_alias(const Tensor& source) {
  detail::report_sharing(source);
  const detail::TensorImpl& impl = TensorAccess::checked(source);
  Tensor alias = detail::new_sharer(impl, nullptr, impl.offset);
  detail::set_sizes(*TensorAccess::get(alias), source.sizes(),
                    {.numel = impl.numel, .contiguous = impl.contiguous});
  detail::set_strides(*TensorAccess::get(alias), source.strides());
  return alias;
}

void resize_tensor(const Tensor& tensor, IntList sizes) {
  detail::TensorImpl& impl = TensorAccess::checked(tensor);
  detail::StorageImpl& storage = *impl.storage;
  const detail::Extent extent = detail::contiguous_extent(sizes);
  if (detail::has_autograd_key(tensor) && (tensor.sizes() != sizes || !impl.contiguous)) {
    detail::fail<ArgumentError>(
        "a tensor of shape {} requires a gradient, so it cannot be resized to {}. Resize its detach().",
        to_string(tensor.sizes()), to_string(sizes));
  }
  if ((storage.marks & detail::shape_is_fixed) != 0 && (tensor.sizes() != sizes || !impl.contiguous)) {
    detail::fail<ArgumentError>(
        "another library's array of shape {} cannot be resized to {}. Pass one of that shape.",
        to_string(tensor.sizes()), to_string(sizes));
  }
  const std::size_t bytes = detail::bytes_needed(impl.offset, extent.span, impl.item_size);
  if (bytes > storage.bytes) {
    // Acquire: a consumer's last access comes before the old memory is freed.
    if (storage.exports.load(std::memory_order_acquire) > 0) {
      detail::fail<ArgumentError>(
          "a tensor cannot grow to shape {} while its memory is exported through DLPack. Release the export "
          "first, or resize a copy.",
          to_string(sizes));
    }
    detail::wait_for_copies(storage);
    // A tensor owns the new memory until the copy has succeeded, and then takes the old away.
    const Tensor spare = make_tensor({0});
    detail::StorageImpl& other = *TensorAccess::get(spare)->storage;
    other.device = storage.device;
    detail::give_data(other, detail::allocate_buffer(bytes, storage.device, storage.allocator), bytes);
    detail::copy_bytes(other.data, storage.device, storage.data, storage.device, storage.bytes);
    std::swap(storage.data, other.data);
    std::swap(storage.bytes, other.bytes);
    std::swap(storage.owns_heap_data, other.owns_heap_data);
  }
  detail::set_sizes(impl, sizes, extent);
  detail::set_contiguous_strides(impl);
}

}  // namespace opyard
