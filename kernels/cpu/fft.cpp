#include "kernels/cpu/fft.h"

#include <pthread.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include <opyard/aten/ops/narrow.h>

#include "kernels/cpu/tiles.h"

namespace opyard::kernels::cpu {
namespace {

/// The tables that one thread used last, the oldest first.
class FftCache {
 public:
  /// Null if memory has run out. It is no `thread_local`, for the reasons in workspace.cpp.
  static FftCache* of_this_thread() {
    static pthread_key_t key;
    static const bool has_key =
        pthread_key_create(&key, [](void* cache) { delete static_cast<FftCache*>(cache); }) == 0;
    if (!has_key) return nullptr;
    if (void* const known = pthread_getspecific(key)) return static_cast<FftCache*>(known);
    auto cache = std::make_unique<FftCache>();
    return pthread_setspecific(key, cache.get()) == 0 ? cache.release() : nullptr;
  }

  std::shared_ptr<const FftTables> find(FftTablesMaker make, std::int64_t n, bool is_inverse) {
    const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) {
      return entry.make == make && entry.n == n && entry.is_inverse == is_inverse;
    });
    if (found != entries_.end()) {
      std::rotate(found, found + 1, entries_.end());
      return entries_.back().tables;
    }
    std::shared_ptr<const FftTables> tables = make(n, is_inverse);
    if (tables->bytes > max_bytes) return tables;
    while (entries_.size() == max_entries || bytes_ + tables->bytes > max_bytes) {
      bytes_ -= entries_.front().tables->bytes;
      entries_.erase(entries_.begin());
    }
    entries_.push_back({make, n, is_inverse, tables});
    bytes_ += tables->bytes;
    return tables;
  }

 private:
  static constexpr std::size_t max_entries = 32;
  static constexpr std::int64_t max_bytes = 32 << 20;

  struct Entry {
    FftTablesMaker make;
    std::int64_t n;
    bool is_inverse;
    std::shared_ptr<const FftTables> tables;
  };

  std::vector<Entry> entries_;
  std::int64_t bytes_ = 0;
};

/// The complex transforms along `dims`, from `in` to `out`.
void transform_dims(const FftPlan& plan, IntList dims, const Tensor& in, const Tensor& out) {
  const Tensor* source = &in;
  for (const std::int64_t dim : dims) {
    transform_lines({FftKind::ComplexToComplex, plan.is_inverse, dim, 1, *source, out});
    source = &out;
  }
}

}  // namespace

FftLineCursor::FftLineCursor(const FftPass& pass, std::int64_t line) {
  for (std::int64_t dim = pass.out.dim() - 1; dim >= 0; --dim) {
    const std::int64_t size = pass.out.size(dim);
    if (dim == pass.dim || size == 1) continue;
    sizes_.push_back(size);
    index_.push_back(line % size);
    in_strides_.push_back(pass.in.strides()[dim]);
    out_strides_.push_back(pass.out.strides()[dim]);
    in += line % size * pass.in.strides()[dim];
    out += line % size * pass.out.strides()[dim];
    line /= size;
  }
}

void FftLineCursor::advance() {
  for (std::size_t i = 0; i < sizes_.size(); ++i) {
    if (++index_[i] < sizes_[i]) {
      in += in_strides_[i];
      out += out_strides_[i];
      return;
    }
    index_[i] = 0;
    in -= (sizes_[i] - 1) * in_strides_[i];
    out -= (sizes_[i] - 1) * out_strides_[i];
  }
}

RootsOfUnity::RootsOfUnity(std::int64_t n, bool is_inverse)
    : shift_(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(n))) / 2) {
  const auto root = [&](std::int64_t power) {
    const double turns = static_cast<double>(2 * power > n ? power - n : power) / static_cast<double>(n);
    return std::polar(1.0, (is_inverse ? 2 : -2) * std::numbers::pi * turns);
  };
  const std::int64_t step = std::int64_t{1} << shift_;
  for (std::int64_t power = 0; power < step; ++power) fine_.push_back(root(power));
  for (std::int64_t power = 0; power < n; power += step) coarse_.push_back(root(power));
}

std::int64_t five_smooth_part(std::int64_t n) {
  std::int64_t rest = n;
  for (const std::int64_t prime : {2, 3, 5}) {
    while (rest % prime == 0) rest /= prime;
  }
  return n / rest;
}

std::int64_t working_fft_length(std::int64_t n) {
  // A prime factor above 5 takes as many steps for each point, and the convolution takes about this many.
  constexpr std::int64_t most_steps = max_fft_prime;
  std::int64_t rest = n;
  std::int64_t steps = 0;
  for (std::int64_t factor = 2; factor <= max_fft_prime; ++factor) {
    for (; rest % factor == 0; rest /= factor) steps += factor > 5 ? factor : 0;
  }
  if (rest == 1 && steps <= most_steps) return n;
  auto best = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(2 * n - 1)));
  for (std::int64_t fives = 1; fives < best; fives *= 5) {
    for (std::int64_t odd = fives; odd < best; odd *= 3) {
      std::int64_t length = odd;
      while (length < 2 * n - 1) length *= 2;
      best = std::min(best, length);
    }
  }
  return best;
}

std::int64_t middle_divisor(std::int64_t n) {
  auto divisor = static_cast<std::int64_t>(std::sqrt(static_cast<double>(n)));
  while (n % divisor != 0) --divisor;
  return divisor;
}

std::shared_ptr<const FftTables> cached_fft_tables(FftTablesMaker make, std::int64_t n, bool is_inverse) {
  FftCache* const cache = FftCache::of_this_thread();
  return cache == nullptr ? make(n, is_inverse) : cache->find(make, n, is_inverse);
}

void run(const FftPlan& plan, const Tensor& self, const Tensor& out) {
  if (out.numel() == 0) return;
  if (plan.dims.empty()) {
    copy_converting(out, self);
    return;
  }
  const IntList others(plan.dims.begin(), plan.dims.size() - 1);
  const std::int64_t last = plan.dims[others.size()];
  if (plan.kind != FftKind::ComplexToReal || others.empty()) {
    transform_lines({plan.kind, plan.is_inverse, last, plan.scale, self, out});
    transform_dims(plan, others, out, out);
    return;
  }
  const Tensor side = opyard::narrow(self, last, 0, out.size(last) / 2 + 1);
  const Tensor spectrum = make_tensor(side.sizes(), side.dtype());
  transform_dims(plan, others, side, spectrum);
  transform_lines({plan.kind, plan.is_inverse, last, plan.scale, spectrum, out});
}

}  // namespace opyard::kernels::cpu
