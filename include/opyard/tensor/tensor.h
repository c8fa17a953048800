#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include <opyard/base/export.h>
#include <opyard/base/object.h>
#include <opyard/keys/key.h>
#include <opyard/tensor/int_list.h>
#include <opyard/tensor/tensor_impl.h>

// The operator methods are declared wherever the generated headers of opyard::ops, which defines them, are on
// the include path, unless OPYARD_NO_METHODS is defined. They add no data, so code that is compiled without
// them sees the same Tensor.
#if __has_include(<opyard/aten/methods.inc>) && !defined(OPYARD_NO_METHODS)
#define OPYARD_DETAIL_METHODS
#include <opyard/ops/method_types.h>
#endif

namespace opyard {

inline constexpr std::size_t max_dims = 64;

class Tensor;
class TensorList;

/// A borrowed tensor or none: the C++ type of `Tensor?` that counts no reference.
class OptionalTensor {
 public:
  OptionalTensor() = default;
  OptionalTensor(std::nullopt_t) noexcept {}
  OptionalTensor(const Tensor& tensor) noexcept;
  OptionalTensor(const std::optional<Tensor>& tensor) noexcept;

  explicit operator bool() const noexcept { return impl_ != nullptr; }
  /// An undefined tensor when there is none.
  const Tensor& operator*() const noexcept;
  const Tensor* operator->() const noexcept { return &**this; }

 private:
  detail::TensorImpl* impl_ = nullptr;
};

/// How `backward` runs.
struct BackwardOptions {
  bool retain_graph = false;  ///< Keep what the calls saved, for another pass.
  bool create_graph = false;  ///< Record this pass too, for gradients of gradients. It retains the graph.
};

/// A shared handle to a strided tensor. Copies refer to the same tensor, and `const` protects the handle,
/// not the data. Threads may share one for reading. On an undefined tensor, accessors throw ArgumentError.
// may_alias: a boxed value lends out its pointer as a `const Tensor&`, with no count taken.
class OPYARD_API __attribute__((may_alias)) Tensor {
 public:
  /// An undefined tensor.
  Tensor() = default;
  Tensor(const Tensor& other) noexcept : impl_(other.impl_) {
    if (impl_ != nullptr) impl_->owners.retain();
  }
  Tensor(Tensor&& other) noexcept : impl_(std::exchange(other.impl_, nullptr)) {}
  Tensor& operator=(Tensor other) noexcept {
    std::swap(impl_, other.impl_);
    return *this;
  }
  ~Tensor() {
    if (impl_ != nullptr && impl_->owners.release()) detail::destroy(impl_);
  }

  bool defined() const noexcept { return impl_ != nullptr; }
  /// Whether both handles refer to one tensor.
  bool is_same(const Tensor& other) const noexcept { return impl_ == other.impl_; }

  ScalarType dtype() const { return impl().dtype; }
  Device device() const { return impl().storage->device; }
  std::int64_t dim() const { return impl().ndim; }
  std::int64_t numel() const { return impl().numel; }
  IntList sizes() const { return std::span(impl().dims, impl().ndim); }
  /// In elements, and never negative.
  IntList strides() const { return std::span(impl().dims + impl().ndim, impl().ndim); }
  /// A negative `dim` counts from the end.
  std::int64_t size(std::int64_t dim) const { return sizes()[checked(dim)]; }
  std::int64_t stride(std::int64_t dim) const { return strides()[checked(dim)]; }
  /// Whether it is dense, and in row-major order.
  bool is_contiguous() const { return impl().contiguous; }

  /// The first element, in the device's memory. Null for Meta.
  void* raw_data() const {
    // Relaxed: whatever hands a watched tensor to this thread orders the count too.
    if (OPYARD_UNLIKELY(impl().storage->watchers.load(std::memory_order_relaxed) != 0 ||
                        detail::thread_data_watcher != nullptr)) {
      detail::report_data_access(*this);
    }
    return impl_->first_element();
  }
  /// Throws ArgumentError unless `T` is the type of the elements.
  template <class T>
  T* data() const {
    if (dtype() != dtype_of<T>) detail::throw_wrong_dtype(dtype(), dtype_of<T>);
    return static_cast<T*>(raw_data());
  }

  /// In elements, from the start of the storage.
  std::int64_t storage_offset() const { return impl().offset; }
  std::size_t storage_bytes() const { return impl().storage->bytes; }
  bool shares_storage_with(const Tensor& other) const { return impl().storage == other.impl().storage; }
  /// Grows whenever a backend is about to write to this storage, through any tensor that shares it.
  // Relaxed: whatever orders the writes themselves between threads orders this too.
  std::uint64_t version() const { return impl().storage->version.load(std::memory_order_relaxed); }
  /// The tensor that this one is a view of, which is no view itself. Undefined if this one is none.
  Tensor base() const;

  /// Whether its layout is the dense one. In any other, only that layout knows what the storage means.
  bool is_strided() const { return ((impl().keys >> detail::dense_bit) & 1U) != 0; }
  /// The keys that it brings to a call.
  KeySet keys() const { return detail::KeyAccess::set(impl().keys); }
  /// Adds or removes a layer's key. A layout's key replaces the layout, and Dense returns when it is
  /// removed. The backend never changes. Not safe while another thread uses the tensor.
  void set_key(Key key, bool present = true) const;

  /// The state that a layer or layout keeps on this tensor, or null. Views start with none. The keys of
  /// one functionality, such as AutogradCPU and Autograd, share one attachment.
  Object* attachment(Key key) const;
  /// Replaces it, or with null removes it. Not safe while another thread uses the tensor.
  void set_attachment(Key key, Ref<Object> state) const;

  // Gradients: opyard::layers defines these. See <opyard/layers/autograd.h>.

  /// Whether the calls that take this tensor are recorded, so that gradients can flow back to it.
  bool requires_grad() const;
  /// Throws ArgumentError for a dtype that is not floating point, and for turning it off on a tensor that is
  /// no leaf. Not safe while another thread uses the tensor.
  const Tensor& requires_grad_(bool required = true) const;
  /// Whether it is the result of no recorded call.
  bool is_leaf() const;
  /// The sum of the gradients that `backward` has brought to this leaf, or undefined if there is none. Throws
  /// ArgumentError if it is no leaf.
  Tensor grad() const;
  /// Replaces that sum with a tensor of the same shape, dtype and device, or with an undefined one clears it.
  void set_grad(const Tensor& gradient) const;
  /// `opyard::backward` of this tensor. Only one of a single element may leave out `gradient`.
  void backward(OptionalTensor gradient = {}, BackwardOptions options = {}) const;

#ifdef OPYARD_DETAIL_METHODS
#include <opyard/aten/methods.inc>
#endif

 private:
  friend struct detail::TensorAccess;

  detail::TensorImpl& impl() const {
    if (OPYARD_UNLIKELY(impl_ == nullptr)) detail::throw_undefined_tensor();
    return *impl_;
  }
  std::size_t checked(std::int64_t dim) const {
    const std::int64_t ndim = impl().ndim;
    if (OPYARD_UNLIKELY(dim < -ndim || dim >= ndim)) detail::throw_no_such_dim(dim, ndim);
    return static_cast<std::size_t>(dim < 0 ? dim + ndim : dim);
  }

  detail::TensorImpl* impl_ = nullptr;
};

/// Borrowed tensors: the C++ type of `Tensor[]`. Made from braces, it is good until the end of the statement.
class TensorList : public std::span<const Tensor> {
 public:
  using span::span;
  constexpr TensorList() = default;
  constexpr TensorList(span tensors) noexcept : span(tensors) {}
  constexpr TensorList(std::initializer_list<Tensor> tensors) noexcept
      : span(tensors.begin(), tensors.size()) {}
};

/// The way between tensors and their representation, for opyard's own use.
struct detail::TensorAccess {
  static TensorImpl* get(const Tensor& tensor) noexcept { return tensor.impl_; }
  static TensorImpl& checked(const Tensor& tensor) { return tensor.impl(); }
  static TensorImpl* release(Tensor&& tensor) noexcept { return std::exchange(tensor.impl_, nullptr); }
  static Tensor adopt(TensorImpl* impl) noexcept {
    Tensor tensor;
    tensor.impl_ = impl;
    return tensor;
  }
  /// Sees a stored pointer as a handle, for as long as that pointer lives.
  template <class Pointer>
  static const Tensor& lend(Pointer* const& impl) noexcept {
    return reinterpret_cast<const Tensor&>(impl);
  }
};

inline OptionalTensor::OptionalTensor(const Tensor& tensor) noexcept
    : impl_(detail::TensorAccess::get(tensor)) {}
inline OptionalTensor::OptionalTensor(const std::optional<Tensor>& tensor) noexcept
    : impl_(tensor ? detail::TensorAccess::get(*tensor) : nullptr) {}
inline const Tensor& OptionalTensor::operator*() const noexcept { return detail::TensorAccess::lend(impl_); }

}  // namespace opyard
