#include "kernels/cpu/planes.h"

#include <utility>

#include "kernels/cpu/patch.h"

namespace opyard::kernels::cpu {
namespace {

/// The rows in a buffer stay in the first-level cache.
constexpr std::int64_t buffered_bytes = 16384;

/// `convert`, with the target's closest elements innermost.
void write_patch(Patch to, Patch from, std::int64_t rows, std::int64_t columns) {
  if (rows > 1 && to.row_stride < to.column_stride) {
    std::swap(to.row_stride, to.column_stride);
    std::swap(from.row_stride, from.column_stride);
    std::swap(rows, columns);
  }
  convert(to, from, rows, columns);
}

}  // namespace

ResultRows::ResultRows(const Tensor& out, const PlaneFormat& input, ScalarType dtype, std::int64_t extra_cost)
    : out_(out),
      dtype_(dtype),
      depth_(input.depth),
      length_(out.size(-1) * depth_),
      row_bytes_(length_ * static_cast<std::int64_t>(element_size(dtype))),
      shares_(out.numel() / length_, length_ + extra_cost),
      is_direct_(out.dtype() == dtype && is_packed(out, input.format)),
      buffered_rows_(
          is_direct_ ? 0 : std::clamp<std::int64_t>(buffered_bytes / row_bytes_, 1, out.numel() / length_)),
      buffer_bytes_(whole_cache_lines(buffered_rows_ * row_bytes_)),
      buffers_(shares_.size() * buffer_bytes_) {
  if (is_direct_) return;
  sizes_.push_back(1);
  strides_.push_back(0);
  for (std::int64_t dim = out.dim() - 2; dim >= 0; --dim) {
    if (out.size(dim) == 1 || (dim == 1 && depth_ > 1)) continue;
    const std::size_t last = sizes_.size() - 1;
    if (sizes_[last] == 1) strides_[last] = out.stride(dim);
    if (out.stride(dim) == sizes_[last] * strides_[last]) {
      sizes_[last] *= out.size(dim);
    } else {
      sizes_.push_back(out.size(dim));
      strides_.push_back(out.stride(dim));
    }
  }
}

void ResultRows::store(void* buffer, std::int64_t first, std::int64_t end) const {
  std::int64_t offset = 0;
  std::int64_t digits = first;
  for (std::size_t i = 0; i < sizes_.size(); ++i) offset += take_digit(digits, sizes_[i]) * strides_[i];
  if (depth_ == 1) {
    write_patch({element_at(out_, offset), out_.dtype(), strides_[0], out_.stride(-1)},
                {buffer, dtype_, length_}, end - first, length_);
    return;
  }
  for (std::int64_t row = 0; row < end - first; ++row) {
    write_patch({element_at(out_, offset + row * strides_[0]), out_.dtype(), out_.stride(-1), out_.stride(1)},
                {static_cast<std::byte*>(buffer) + row * row_bytes_, dtype_, depth_}, out_.size(-1), depth_);
  }
}

}  // namespace opyard::kernels::cpu
