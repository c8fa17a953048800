#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include <opyard/kernel/check.h>
#include <opyard/kernel/element.h>

namespace opyard {

/// The elements of a tensor of `N` dimensions and any strides: `a(i, j)` or `a[i][j]`. It borrows the memory,
/// checks no index, and can be passed by value to a CUDA kernel.
template <class T, std::size_t N>
  requires(N > 0)
class Accessor {
 public:
  /// Throws ArgumentError, which calls the tensor `name`, unless it is strided with that dtype and `N`
  /// dimensions.
  explicit Accessor(const Tensor& tensor, std::string_view name = "tensor") {
    check_dtype(name, tensor.dtype(), dtype_of<T>);
    OPYARD_CHECK(tensor.is_strided(), "'{}' must have the strided layout", name);
    OPYARD_CHECK(tensor.sizes().size() == N, "'{}' must have {} dimensions, but has shape {}", name, N,
                 tensor.sizes());
    data_ = static_cast<T*>(tensor.raw_data());
    for (std::size_t dim = 0; dim < N; ++dim) {
      sizes_[dim] = tensor.sizes()[dim];
      strides_[dim] = tensor.strides()[dim];
    }
  }

  OPYARD_HOST_DEVICE T* data() const { return data_; }
  OPYARD_HOST_DEVICE std::int64_t size(std::size_t dim) const { return sizes_[dim]; }
  OPYARD_HOST_DEVICE std::int64_t stride(std::size_t dim) const { return strides_[dim]; }

  template <std::integral... Index>
    requires(sizeof...(Index) == N)
  OPYARD_HOST_DEVICE T& operator()(Index... indices) const {
    std::int64_t offset = 0;
    std::size_t dim = 0;
    ((offset += static_cast<std::int64_t>(indices) * strides_[dim++]), ...);
    return data_[offset];
  }

  /// An element, or an accessor of one dimension less.
  OPYARD_HOST_DEVICE decltype(auto) operator[](std::int64_t index) const {
    if constexpr (N == 1) {
      return (*this)(index);
    } else {
      return Accessor<T, N - 1>(data_ + (index * strides_[0]), sizes_ + 1, strides_ + 1);
    }
  }

 private:
  template <class, std::size_t M>
    requires(M > 0)
  friend class Accessor;

  OPYARD_HOST_DEVICE Accessor(T* data, const std::int64_t* sizes, const std::int64_t* strides) : data_(data) {
    for (std::size_t dim = 0; dim < N; ++dim) {
      sizes_[dim] = sizes[dim];
      strides_[dim] = strides[dim];
    }
  }

  T* data_;
  std::int64_t sizes_[N];
  std::int64_t strides_[N];
};

}  // namespace opyard
