// Each line is added in order, by one thread, in double or in 64 bits.

#include <algorithm>

#include <opyard/kernel/check.h>
#include <opyard/kernel/element.h>
#include <opyard/kernel/parallel.h>
#include <opyard/tensor/memory.h>

#include "kernels/cpu/scans_and_sorts.h"
#include "kernels/cpu/staging.h"
#include "kernels/cpu/tiles.h"
#include "kernels/plans/reductions.h"
#include "kernels/plans/scans_and_sorts.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::cpu {
namespace {

/// The most neighbouring lines that advance together.
constexpr std::int64_t max_width = 1024;

/// Scans adjacent elements. `out` may be `terms`.
template <class Total, class T>
void scan_row(T* out, const T* terms, std::int64_t length) {
  Total total = 0;
  std::int64_t i = 0;
  // With bits to spare, two terms can be added first, so that only every other addition waits for the total.
  for (; sizeof(Total) > sizeof(T) && i + 1 < length; i += 2) {
    const Total first = terms[i];
    const Total both = first + terms[i + 1];
    out[i] = static_cast<T>(total + first);
    out[i + 1] = static_cast<T>(total += both);
  }
  for (; i < length; ++i) out[i] = static_cast<T>(total += terms[i]);
}

/// Scans `width` neighbouring lines, whose elements lie `step` apart.
template <class Total, class T>
void scan_columns(T* out, const T* terms, std::int64_t length, std::int64_t step, std::int64_t width) {
  Total totals[max_width];
  std::fill_n(totals, width, 0);
  for (std::int64_t start = 0; start < length * step; start += step) {
    for (std::int64_t i = 0; i < width; ++i) out[start + i] = static_cast<T>(totals[i] += terms[start + i]);
  }
}

/// Both tensors are contiguous.
template <class Total, class T>
void scan(const Tensor& out, const Tensor& terms, std::size_t dim) {
  const std::int64_t length = out.sizes()[dim];
  std::int64_t step = 1;
  for (const std::int64_t size : out.sizes().subspan(dim + 1)) step *= size;
  const std::int64_t slabs = out.numel() / (length * step);
  auto* const to = static_cast<T*>(out.raw_data());
  const auto* const from = static_cast<const T*>(terms.raw_data());
  if (step == 1) {
    parallel_for_each(slabs, length,
                      [=](std::int64_t i) { scan_row<Total>(to + i * length, from + i * length, length); });
    return;
  }
  const std::int64_t blocks = (step - 1) / max_width + 1;
  parallel_for_each(slabs * blocks, length * std::min(step, max_width), [&](std::int64_t i) {
    const std::int64_t column = i % blocks * max_width;
    const std::int64_t start = i / blocks * length * step + column;
    scan_columns<Total>(to + start, from + start, length, step, std::min(max_width, step - column));
  });
}

}  // namespace

Tensor cumsum(const Tensor& self, std::int64_t dim, std::optional<ScalarType> dtype) {
  Tensor out = meta::cumsum(self, dim, dtype);
  if (out.numel() == 0) return out;
  const bool is_ready = self.dim() > 0 && self.dtype() == out.dtype() && self.is_contiguous();
  if (!is_ready) copy_converting(out, self);
  if (self.dim() == 0) return out;

  // Halves and narrow integers are scanned in a wider copy.
  const ScalarType wide = computed_dtype(summed_dtype(out.dtype()));
  const Tensor sums = staged_result(out, wide);
  Tensor terms = is_ready ? self : out;
  if (wide != out.dtype()) {
    copy_converting(sums, terms);
    terms = sums;
  }

  const std::size_t index = checked_dim("dim", dim, self.dim());
  if (wide == ScalarType::Float32) {
    scan<double, float>(sums, terms, index);
  } else if (wide == ScalarType::Float64) {
    scan<double, double>(sums, terms, index);
  } else {
    scan<std::uint64_t, std::uint64_t>(sums, terms, index);  // Unsigned, so that it wraps.
  }
  unstage(out, sums);
  return out;
}

}  // namespace opyard::kernels::cpu
