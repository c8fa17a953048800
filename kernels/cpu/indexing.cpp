#include "kernels/cpu/indexing.h"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <span>

#include <opyard/tensor/memory.h>

#include "kernels/common/refuse.h"
#include "kernels/common/shape_rules.h"
#include "kernels/common/strides.h"
#include "kernels/cpu/map.h"
#include "kernels/cpu/selection.h"
#include "kernels/cpu/shares.h"
#include "kernels/cpu/staging.h"

namespace opyard::kernels::cpu {
namespace {

using std::int64_t;

/// Indices into one dimension.
struct Bounds {
  std::string_view op;
  std::string_view name;
  std::size_t dim;
  int64_t size;
  bool wraps = false;  ///< Whether a negative index counts from the end.
};

/// `index` as contiguous int64, once every element is known to be within bounds. A dimension along which it
/// was expanded has size 1 again.
Tensor checked_index(const Bounds& bounds, const Tensor& index) {
  Tensor own = index;
  if (!index.is_contiguous()) {
    Dims sizes(index.sizes());
    for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
      if (index.strides()[dim] == 0) sizes[dim] = std::min<int64_t>(sizes[dim], 1);
    }
    own = make_view(index, sizes, index.strides(), index.storage_offset());
  }
  own = staged_input(own, ScalarType::Int64);

  const std::span<const int64_t> all(own.data<int64_t>(), own.numel());
  const auto lowest = static_cast<std::uint64_t>(bounds.wraps ? -bounds.size : 0);
  const auto highest = static_cast<std::uint64_t>(bounds.size - 1);
  // Negative for an index out of bounds. Unlike a comparison, it is vectorised on every x86 CPU.
  const auto margin = [=](int64_t i) { return static_cast<int64_t>((i - lowest) | (highest - i)); };
  std::atomic<int64_t> margins = 0;
  Shares(own.numel(), 1).run([&](int64_t /*share*/, int64_t first, int64_t end) {
    int64_t bits = 0;
    for (int64_t i = first; i < end; ++i) bits |= margin(all[i]);
    if (bits < 0) margins = bits;
  });
  if (margins < 0) {
    const int64_t stray = *std::ranges::find_if(all, [&](int64_t i) { return margin(i) < 0; });
    refuse_index(bounds.op, bounds.name, stray, bounds.dim, bounds.size);
  }
  return own;
}

/// The strides of a tensor that has `ndim` dimensions, where 0 and 1 count as the same.
Dims strides_in(const Tensor& tensor, std::size_t ndim) {
  return tensor.sizes().size() == ndim ? Dims(tensor.strides()) : Dims(ndim, 0);
}

/// What `gather` reads and `scatter` writes. `index` has elements.
Selection select_along(std::string_view op, const Tensor& table, int64_t dim, const Tensor& index) {
  const std::size_t along = checked_dim(op, "dim", dim, table.dim());
  const std::size_t ndim = index.sizes().size();
  const Tensor checked = checked_index({op, "index", along, extent_of(table, along)}, index);
  Dims strides = strides_in(table, ndim);
  if (ndim > 0) strides[along] = 0;
  return {Dims(index.sizes()), strides, checked, broadcast_strides(checked, ndim),
          table.dim() == 0 ? 0 : table.strides()[along]};
}

/// What `index` reads and `index_put` writes, which is not nothing. The subscripts fold into one offset.
Selection select_by(std::string_view op, const Tensor& table, const Subscripts& subscripts) {
  const Tensor offsets = make_tensor(subscripts.shape, ScalarType::Int64);
  const std::span<int64_t> sums(offsets.data<int64_t>(), offsets.numel());
  std::ranges::fill(sums, 0);
  std::bitset<max_dims> is_indexed;
  for (const auto& [dim, positions] : subscripts.list) {
    const int64_t size = table.sizes()[dim];
    const int64_t stride = table.strides()[dim];
    Tensor checked = checked_index({op, "indices", dim, size, true}, positions);
    if (checked.numel() != offsets.numel()) {
      const Tensor expanded = make_tensor(subscripts.shape, ScalarType::Int64);
      copy_converting(expanded, checked);
      checked = expanded;
    }
    const int64_t* const at = checked.data<int64_t>();
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += (at[i] < 0 ? at[i] + size : at[i]) * stride;
    is_indexed[dim] = true;
  }

  Selection selection{subscripts.sizes, {}, offsets, {}, 1};
  const auto add_dim = [&](int64_t stride, int64_t index_stride) {
    selection.strides.push_back(stride);
    selection.index_strides.push_back(index_stride);
  };
  for (std::size_t dim = 0; dim < table.sizes().size(); ++dim) {
    if (dim == subscripts.place) {
      for (const int64_t stride : offsets.strides()) add_dim(0, stride);
    }
    if (!is_indexed[dim]) add_dim(table.strides()[dim], 0);
  }
  return selection;
}

/// Writes one number to all that is picked, or merges it with that.
void put_number(const Tensor& table, const Selection& selection, int64_t number, ScatterMode mode) {
  const Tensor element = checked_element("aten::scatter_reduce", "reduce", number, table.dtype());
  put(table, selection, element, Dims(selection.sizes.size(), 0), mode);
}

/// Divides each element of the contiguous `sums` by the number of its terms. Integers round down.
void divide_by_counts(const Tensor& sums, const Selection& selection, bool include_self) {
  const Tensor counts = make_tensor(sums.sizes(), ScalarType::Int64);
  const std::span<int64_t> terms(counts.data<int64_t>(), counts.numel());
  std::ranges::fill(terms, include_self ? 1 : 0);
  put_number(counts, selection, 1, ScatterMode::Sum);
  visit_dtype(sums.dtype(), [&]<class T>() {
    T* const data = sums.data<T>();
    for (std::size_t i = 0; i < terms.size(); ++i) {
      if (terms[i] < 2) continue;
      if constexpr (std::integral<T>) {
        data[i] = static_cast<T>(data[i] / terms[i] - (data[i] % terms[i] < 0 ? 1 : 0));
      } else {
        data[i] = T(data[i] / static_cast<Computed<T>>(terms[i]));
      }
    }
  });
}

Tensor scatter_into(std::string_view op, Tensor out, const Tensor& self, int64_t dim, const Tensor& index,
                    const Tensor& src, ScatterMode mode, bool include_self = true) {
  copy_converting(out, self);
  if (index.numel() == 0) return out;
  const Selection selection = select_along(op, out, dim, index);
  const Dims strides = strides_in(src, index.sizes().size());
  if (!include_self && (mode == ScatterMode::Max || mode == ScatterMode::Min)) {
    // Meeting one of the values twice changes no extreme.
    put(out, selection, src, strides, ScatterMode::Replace);
  } else if (!include_self) {
    put_number(out, selection, mode == ScatterMode::Product ? 1 : 0, ScatterMode::Replace);
  }
  put(out, selection, src, strides, mode);
  if (mode == ScatterMode::Mean) divide_by_counts(out, selection, include_self);
  return out;
}

/// The offsets of the true elements of a contiguous bool tensor, as a vector of int64.
Tensor offsets_of_true(const Tensor& mask) {
  const auto* const flags = static_cast<const std::uint8_t*>(mask.raw_data());
  const Shares shares(mask.numel(), 1);
  std::vector<int64_t> starts(shares.size() + 1);
  shares.run([&](int64_t share, int64_t first, int64_t end) {
    starts[share + 1] = end - first - std::count(flags + first, flags + end, 0);
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Tensor offsets = make_tensor({starts.back()}, ScalarType::Int64);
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

}  // namespace

Tensor gather(const Tensor& self, int64_t dim, const Tensor& index, bool sparse_grad) {
  Tensor out = meta::gather(self, dim, index, sparse_grad);
  if (out.numel() > 0) take(out, self, select_along("aten::gather", self, dim, index));
  return out;
}

Tensor index_select(const Tensor& self, int64_t dim, const Tensor& index) {
  constexpr std::string_view op = "aten::index_select";
  Tensor out = meta::index_select(self, dim, index);
  const std::size_t along = checked_dim(op, "dim", dim, self.dim());
  const Tensor checked = checked_index({op, "index", along, extent_of(self, along)}, index);
  if (out.numel() == 0) return out;
  Selection selection{Dims(out.sizes()), Dims(self.strides()), checked, Dims(self.sizes().size(), 0), 0};
  if (self.dim() > 0) {
    std::swap(selection.step, selection.strides[along]);
    selection.index_strides[along] = checked.numel() == 1 ? 0 : 1;
  }
  take(out, self, selection);
  return out;
}

Tensor embedding(const Tensor& weight, const Tensor& indices, int64_t /*padding_idx*/,
                 bool /*scale_grad_by_freq*/, bool /*sparse*/) {
  const Dims sizes = embedding_sizes(weight, indices);
  const Tensor checked = checked_index({"aten::embedding", "indices", 0, weight.size(0)}, indices);
  Tensor out = make_tensor(sizes, weight.dtype());
  if (out.numel() == 0) return out;
  const std::size_t ndim = indices.sizes().size();
  Selection selection{sizes, Dims(ndim, 0), checked, broadcast_strides(checked, ndim), weight.stride(0)};
  selection.strides.push_back(weight.stride(1));
  selection.index_strides.push_back(0);
  take(out, weight, selection);
  return out;
}

Tensor index(const Tensor& self, const IndexList& indices) {
  constexpr std::string_view op = "aten::index";
  const Subscripts subscripts = read_subscripts(op, self, indices, cpu::nonzero);
  Tensor out = make_indexed(self, subscripts);
  if (out.numel() > 0) take(out, self, select_by(op, self, subscripts));
  return out;
}

Tensor index_put(const Tensor& self, const IndexList& indices, const Tensor& values, bool accumulate) {
  constexpr std::string_view op = "aten::index_put";
  const Subscripts subscripts = read_subscripts(op, self, indices, cpu::nonzero);
  Tensor out = make_index_put(self, indices, values, accumulate, IntList(subscripts.sizes));
  copy_converting(out, self);
  if (std::ranges::count(subscripts.sizes, 0) > 0) return out;
  const bool is_one = values.numel() == 1;
  const std::size_t ndim = subscripts.sizes.size();
  put(out, select_by(op, out, subscripts), is_one ? staged_input(values, out.dtype()) : values,
      is_one ? Dims(ndim, 0) : broadcast_strides(values, ndim),
      accumulate ? ScatterMode::Sum : ScatterMode::Replace);
  return out;
}

Tensor scatter(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& src) {
  return scatter_into("aten::scatter", meta::scatter(self, dim, index, src), self, dim, index, src,
                      ScatterMode::Replace);
}

Tensor scatter_add(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& src) {
  return scatter_into("aten::scatter_add", meta::scatter_add(self, dim, index, src), self, dim, index, src,
                      ScatterMode::Sum);
}

Tensor scatter_reduce(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& src,
                      std::string_view reduce, bool include_self) {
  return scatter_into("aten::scatter_reduce",
                      meta::scatter_reduce(self, dim, index, src, reduce, include_self), self, dim, index,
                      src, parse_scatter_mode(reduce), include_self);
}

Tensor masked_scatter(const Tensor& self, const Tensor& mask, const Tensor& source) {
  Tensor out = meta::masked_scatter(self, mask, source);
  const Tensor flags = make_tensor(out.sizes(), ScalarType::Bool);
  copy_converting(flags, mask);
  const Tensor offsets = offsets_of_true(flags);
  if (offsets.numel() > source.numel()) {
    refuse("aten::masked_scatter", "'mask' picks {} elements, but 'source' has only {}", offsets.numel(),
           source.numel());
  }
  copy_converting(out, self);
  if (offsets.numel() == 0) return out;
  const Dims adjacent(1, 1);
  put(out, {Dims(offsets.sizes()), Dims(1, 0), offsets, adjacent, 1}, staged_input(source, source.dtype()),
      adjacent, ScatterMode::Replace);
  return out;
}

Tensor nonzero(const Tensor& self) {
  const Tensor offsets = offsets_of_true(staged_input(self, ScalarType::Bool));
  const int64_t count = offsets.numel();
  Tensor out = make_positions(self, count);
  if (out.numel() == 0) return out;
  Shares(count, self.dim()).run([&](int64_t /*share*/, int64_t first, int64_t end) {
    auto* const rest = offsets.data<int64_t>();
    for (int64_t dim = self.dim() - 1; dim >= 0; --dim) {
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
