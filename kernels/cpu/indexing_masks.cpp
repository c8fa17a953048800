#include <algorithm>
#include <numeric>
#include <vector>

#include <aten/kernels/indexing.h>
#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/overlap.h>

#include "kernels/cpu/any_element.h"
#include "kernels/cpu/indexing.h"
#include "kernels/cpu/runs.h"
#include "kernels/cpu/shares.h"
#include "kernels/cpu/staging.h"
#include "kernels/cpu/tiles.h"

namespace opyard::kernels::cpu {
namespace {

using std::int64_t;

/// Room for the result of `nonzero`, whose first column holds the offsets of the true elements. `mask` is
/// contiguous.
Tensor offsets_of_true(const Tensor& mask) {
  const auto* const flags = static_cast<const std::uint8_t*>(mask.raw_data());
  const Shares shares(mask.numel(), 1);
  std::vector<int64_t> starts(shares.size() + 1);
  shares.run([&](int64_t share, int64_t first, int64_t end) {
    starts[share + 1] = end - first - std::count(flags + first, flags + end, 0);
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Tensor offsets = make_positions(mask, starts.back());
  if (offsets.numel() == 0) return offsets;
  shares.run([&](int64_t share, int64_t first, int64_t end) {
    int64_t* next = offsets.data<int64_t>() + starts[share];
    const int64_t* const last = offsets.data<int64_t>() + starts[share + 1];
    // Every offset is stored and only a true one kept, since a branch on a mask is hard to predict.
    for (int64_t i = first; i < end && next != last; ++i) {
      *next = i;
      next += flags[i] != 0 ? 1 : 0;
    }
  });
  return offsets;
}

/// The elements of a tensor beside those of a mask that broadcasts to it. Ranges count them in row-major
/// order.
class Masked {
 public:
  /// The most that `for_each_batch` passes at once.
  static constexpr int64_t batch = 1024;

  Masked(const Tensor& tensor, const Tensor& mask)
      : flags_(static_cast<const std::uint8_t*>(mask.raw_data())),
        plan_(tensor.sizes(),
              std::initializer_list<Dims>{row_major_strides(tensor.sizes()), Dims(tensor.strides()),
                                          broadcast_strides(mask, tensor.sizes().size())}) {}

  int64_t count_true(int64_t first, int64_t end) const {
    const int64_t step = plan_.columns().strides[2];
    int64_t count = 0;
    for_each_run(plan_, first, end, [&](const PerOperand& at, int64_t length) {
      const std::uint8_t* const flags = flags_ + at[2];
      if (step == 1) {
        count += length - std::count(flags, flags + length, 0);
      } else {
        for (int64_t i = 0; i < length; ++i) count += flags[i * step] != 0 ? 1 : 0;
      }
    });
    return count;
  }

  /// Calls `visit(offsets, count)` with the offsets in the tensor of the elements that the mask picks.
  template <class Visit>
  void for_each_batch(int64_t first, int64_t end, const Visit& visit) const {
    for (int64_t offsets[batch]; first < end; first += batch)
      visit(offsets, find(first, std::min(first + batch, end), offsets));
  }

 private:
  int64_t find(int64_t first, int64_t end, int64_t* offsets) const {
    const PerOperand steps = plan_.columns().strides;
    int64_t count = 0;
    for_each_run(plan_, first, end, [&](const PerOperand& at, int64_t length) {
      const std::uint8_t* flag = flags_ + at[2];
      int64_t offset = at[1];
      int64_t found = count;
      for (int64_t i = 0; i < length; ++i, offset += steps[1]) {
        offsets[found] = offset;
        found += flag[i * steps[2]] != 0 ? 1 : 0;
      }
      count = found;
    });
    return count;
  }

  const std::uint8_t* flags_;
  LoopPlan plan_;
};

/// A range of row-major positions, cut into parts for threads. Each part knows how many elements the mask
/// picks before it.
class CountedParts {
 public:
  /// `numel` is that of the tensor, and at least 1.
  CountedParts(const Masked& masked, int64_t numel)
      : masked_(masked),
        numel_(numel),
        length_(std::max(grain_size, (numel - 1) / max_parts + 1)),
        parts_((numel - 1) / length_ + 1) {
    starts_[0] = 0;
    parallel_for_each(parts_, length_, [&](int64_t part) {
      starts_[part + 1] = masked.count_true(part * length_, end_of(part));
    });
    std::partial_sum(starts_, starts_ + parts_ + 1, starts_);
  }

  int64_t picked() const { return starts_[parts_]; }

  /// Calls `visit(before, offsets, count)` for each batch, with the number that are picked before it.
  template <class Visit>
  void for_each_batch(const Visit& visit) const {
    parallel_for_each(parts_, length_, [&](int64_t part) {
      int64_t before = starts_[part];
      if (before == starts_[part + 1]) return;
      masked_.for_each_batch(part * length_, end_of(part), [&](const int64_t* offsets, int64_t count) {
        visit(before, offsets, count);
        before += count;
      });
    });
  }

 private:
  static constexpr int64_t max_parts = 256;

  int64_t end_of(int64_t part) const { return std::min((part + 1) * length_, numel_); }

  const Masked& masked_;
  int64_t numel_;
  int64_t length_;
  int64_t parts_;
  int64_t starts_[max_parts + 1];
};

/// Writes `count` elements, which are `step` apart, at these offsets in `out`.
void place(const Tensor& out, const int64_t* offsets, int64_t count, const void* elements, int64_t step) {
  visit_opaque(out.dtype(), [=, data = out.raw_data()]<class T>() {
    for (int64_t i = 0; i < count; ++i)
      static_cast<T*>(data)[offsets[i]] = static_cast<const T*>(elements)[i * step];
  });
}

}  // namespace

void fill_masked(const Tensor& out, const Tensor& mask, const Tensor& value) {
  if (out.numel() == 0) return;
  const AnyElement element(value, out.dtype());
  const Masked masked(out, mask);
  parallel_for(0, out.numel(), grain_size, [&](int64_t first, int64_t end) {
    masked.for_each_batch(first, end, [&](const int64_t* offsets, int64_t count) {
      place(out, offsets, count, element.data(), 0);
    });
  });
}

void run(const MaskedScatterPlan& /*plan*/, const Tensor& self, const Tensor& mask, const Tensor& source,
         const Tensor& out) {
  if (out.numel() == 0) return;
  const Masked masked(out, mask);
  const CountedParts parts(masked, out.numel());
  if (parts.picked() > source.numel()) refuse_short_source(parts.picked(), source.numel());

  if (!are_same_elements(out, self)) copy_converting(out, self);
  if (parts.picked() == 0) return;
  const Dims strides[] = {row_major_strides(source.sizes()), Dims(source.strides())};
  const LoopPlan elements(source.sizes(), strides);
  parts.for_each_batch([&](int64_t before, const int64_t* offsets, int64_t count) {
    for_each_run(elements, before, before + count, [&](const PerOperand& at, int64_t taken) {
      place(out, offsets + (at[0] - before), taken, element_at(source, at[1]), elements.columns().strides[1]);
    });
  });
}

Tensor masked_select(const Tensor& self, const Tensor& mask) {
  const Dims sizes = check_masked_select(self, mask);
  const Tensor whole = make_view(self, sizes, broadcast_strides(self, sizes.size()), self.storage_offset());
  if (whole.numel() == 0) return make_tensor({0}, self.dtype());
  const Masked masked(whole, mask);
  const CountedParts parts(masked, whole.numel());
  Tensor out = make_tensor({parts.picked()}, self.dtype());
  parts.for_each_batch([&, from = whole.raw_data(), to = out.raw_data()](
                           int64_t before, const int64_t* offsets, int64_t count) {
    visit_opaque(out.dtype(), [=]<class T>() {
      const T* const elements = static_cast<const T*>(from);
      std::transform(offsets, offsets + count, static_cast<T*>(to) + before,
                     [=](int64_t offset) { return elements[offset]; });
    });
  });
  return out;
}

Tensor nonzero(const Tensor& self) {
  // A thread that includes Meta brings the masks of any device here.
  OPYARD_CHECK(self.device().is_cpu(), "the elements of a mask decide the shape, and meta has none");
  Tensor out = offsets_of_true(staged_input(self, ScalarType::Bool));
  const int64_t count = out.size(0);
  if (out.numel() == 0) return out;
  Shares(count, self.dim()).run([&](int64_t /*share*/, int64_t first, int64_t end) {
    auto* const rest = out.data<int64_t>();
    for (int64_t dim = self.dim() - 1; dim > 0; --dim) {
      int64_t* const column = out.data<int64_t>() + dim * count;
      const int64_t size = self.size(dim);
      // The offsets ascend, so most share their quotient with the one before, and need no division.
      int64_t quotient = 0;
      for (int64_t i = first; i < end; ++i) {
        if (rest[i] - quotient * size >= size) quotient = rest[i] / size;
        column[i] = rest[i] - quotient * size;
        rest[i] = quotient;
      }
    }
  });
  return out;
}

}  // namespace opyard::kernels::cpu
