#pragma once

// Images as planes of rows of pixels, so that one loop serves both formats. A channels-last image is one
// plane whose pixels hold every channel, and any other has a plane per channel. A volume's planes have
// several slices.

#include <algorithm>
#include <cstdint>

#include "kernels/cpu/shares.h"
#include "kernels/cpu/staged_elements.h"
#include "kernels/plans/images.h"

namespace opyard::kernels::cpu {

struct PlaneFormat {
  PlaneFormat(const Tensor& images, std::int64_t spatial_dims)
      : format(image_format(images, spatial_dims)),
        depth(format == MemoryFormat::Contiguous ? 1 : images.size(1)) {}

  MemoryFormat format;
  std::int64_t depth;  ///< The elements in a pixel.
};

/// An input, dense and in one dtype.
struct Planes : PlaneFormat {
  Planes(const Tensor& images, std::int64_t spatial_dims, ScalarType dtype)
      : PlaneFormat(images, spatial_dims), elements(images, dtype, format) {
    elements.load();
  }

  StagedElements elements;
};

/// The rows of a result that has elements, numbered through all its planes and shared among threads. Unless
/// it is dense in the format and dtype that a loop writes, a few rows at a time go through a buffer.
class ResultRows {
 public:
  /// A row takes its own length and `extra_cost` more elements of work.
  ResultRows(const Tensor& out, const PlaneFormat& input, ScalarType dtype, std::int64_t extra_cost = 0);

  std::int64_t length() const { return length_; }
  const Shares& shares() const { return shares_; }

  /// Covers the rows of a share by calls of `compute(first, end, to)`, which writes those rows densely at
  /// `to`.
  template <class T, class Compute>
  void write(std::int64_t share, std::int64_t first, std::int64_t end, const Compute& compute) const {
    while (first < end) {
      const std::int64_t next = is_direct_ ? end : std::min({end, first + buffered_rows_, next_gap(first)});
      void* const to = is_direct_ ? static_cast<std::byte*>(out_.raw_data()) + first * row_bytes_
                                  : buffers_.data() + share * buffer_bytes_;
      compute(first, next, static_cast<T*>(to));
      if (!is_direct_) store(to, first, next);
      first = next;
    }
  }

 private:
  /// Up to this row, those from `row` on are evenly spaced.
  std::int64_t next_gap(std::int64_t row) const { return (row / sizes_[0] + 1) * sizes_[0]; }
  void store(void* buffer, std::int64_t first, std::int64_t end) const;

  const Tensor& out_;
  ScalarType dtype_;
  std::int64_t depth_;
  std::int64_t length_;
  std::int64_t row_bytes_;
  Shares shares_;
  bool is_direct_;
  std::int64_t buffered_rows_ = 0;
  std::int64_t buffer_bytes_ = 0;
  Workspace buffers_;
  Dims sizes_;  ///< Of the fewest loops that count the rows, innermost first.
  Dims strides_;
};

}  // namespace opyard::kernels::cpu
