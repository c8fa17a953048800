#pragma once

#include <cstddef>
#include <cstdint>

#include <opyard/tensor/tensor.h>

namespace opyard::detail {

/// What follows from sizes and strides. Computing it checks them, and throws ArgumentError.
struct Extent {
  std::int64_t numel = 1;
  std::int64_t span = 1;  ///< Elements from the first to the last, gaps included. 0 when there are none.
  bool contiguous = true;
};

[[noreturn]] void throw_bad_shape(IntList sizes);
[[noreturn]] void throw_bad_strides(IntList sizes, IntList strides);
[[noreturn]] void throw_too_many_bytes(std::int64_t offset, std::int64_t span);

inline Extent contiguous_extent(IntList sizes) {
  // Zeros are left out of the product, so that an empty tensor's strides are checked too.
  std::int64_t product = 1;
  bool empty = false;
  bool bad = sizes.size() > max_dims;
  for (const std::int64_t size : sizes) {
    empty |= size == 0;
    bad |= size < 0 || __builtin_mul_overflow(product, size == 0 ? 1 : size, &product);
  }
  if (OPYARD_UNLIKELY(bad)) throw_bad_shape(sizes);
  return empty ? Extent{0, 0} : Extent{product, product};
}

inline Extent strided_extent(IntList sizes, IntList strides) {
  Extent extent = contiguous_extent(sizes);
  if (OPYARD_UNLIKELY(strides.size() != sizes.size())) throw_bad_strides(sizes, strides);
  std::int64_t span = 1;
  std::int64_t expected = 1;
  bool bad = false;
  for (std::size_t i = sizes.size(); i-- > 0;) {
    bad |= strides[i] < 0;
    if (sizes[i] <= 1) continue;
    std::int64_t reach = 0;
    bad |= __builtin_mul_overflow(sizes[i] - 1, strides[i], &reach) ||
           __builtin_add_overflow(span, reach, &span);
    extent.contiguous &= strides[i] == expected;
    expected *= sizes[i];
  }
  if (OPYARD_UNLIKELY(bad)) throw_bad_strides(sizes, strides);
  return extent.numel == 0 ? Extent{0, 0} : Extent{extent.numel, span, extent.contiguous};
}

/// The bytes of storage that `span` elements need when they start at `offset`.
inline std::size_t bytes_needed(std::int64_t offset, std::int64_t span, std::size_t item_size) {
  std::int64_t bytes = 0;
  if (OPYARD_UNLIKELY(offset < 0 || __builtin_add_overflow(offset, span, &bytes) ||
                      __builtin_mul_overflow(bytes, static_cast<std::int64_t>(item_size), &bytes))) {
    throw_too_many_bytes(offset, span);
  }
  return span == 0 ? 0 : static_cast<std::size_t>(bytes);
}

}  // namespace opyard::detail
