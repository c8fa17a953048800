#pragma once

// The kernels of every backend that index by tensors: from an operator's arguments to a Selection.

#include <algorithm>

#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/check.h>
#include <opyard/tensor/memory.h>

#include "kernels/plans/selection.h"
#include "kernels/plans/shapes.h"
#include "kernels/plans/strides.h"

namespace opyard::kernels {

/// A backend supplies `Steps`, with the functions that kernels/cpu/indexing.h describes.
template <class Steps>
class Indexing {
 public:
  static Tensor gather(const Tensor& self, std::int64_t dim, const Tensor& index, bool sparse_grad) {
    Tensor out = meta::gather(self, dim, index, sparse_grad);
    if (out.numel() > 0) Steps::take(out, self, along(self, dim, index));
    return out;
  }

  static Tensor index_select(const Tensor& self, std::int64_t dim, const Tensor& index) {
    Tensor out = meta::index_select(self, dim, index);
    const std::size_t axis = checked_dim("dim", dim, self.dim());
    const Tensor checked = Steps::checked_index({"index", axis, extent_of(self, axis)}, unexpanded(index));
    if (out.numel() > 0) Steps::take(out, self, select_slices(self, axis, out.sizes(), checked));
    return out;
  }

  static Tensor embedding(const Tensor& weight, const Tensor& indices, std::int64_t /*padding_idx*/,
                          bool /*scale_grad_by_freq*/, bool /*sparse*/) {
    const Dims sizes = embedding_sizes(weight, indices);
    const Tensor checked = Steps::checked_index({"indices", 0, weight.size(0)}, unexpanded(indices));
    Tensor out = make_tensor(sizes, weight.dtype(), weight.device());
    if (out.numel() > 0) Steps::take(out, weight, select_rows(weight, sizes, checked));
    return out;
  }

  static Tensor index(const Tensor& self, const IndexList& indices) {
    const Subscripts subscripts = read_subscripts(self, indices, Steps::nonzero);
    Tensor out = make_indexed(self, subscripts);
    if (out.numel() > 0) Steps::take(out, self, by(self, subscripts));
    return out;
  }

  static Tensor index_put(const Tensor& self, const IndexList& indices, const Tensor& values,
                          bool accumulate) {
    const Subscripts subscripts = read_subscripts(self, indices, Steps::nonzero);
    Tensor out = make_index_put(self, indices, values, accumulate, IntList(subscripts.sizes));
    Steps::copy(out, self);
    if (std::ranges::count(subscripts.sizes, 0) > 0) return out;
    const bool is_one = values.numel() == 1;
    const std::size_t ndim = subscripts.sizes.size();
    merge(out, by(out, subscripts), is_one ? spread(values, values.sizes(), out.dtype(), out) : values,
          is_one ? Dims(ndim, 0) : broadcast_strides(values, ndim),
          accumulate ? ScatterMode::Sum : ScatterMode::Replace, /*include_self=*/true);
    return out;
  }

  static Tensor scatter(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& src) {
    return scatter_into(meta::scatter(self, dim, index, src), self, dim, index, src, ScatterMode::Replace);
  }

  static Tensor scatter_add(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& src) {
    return scatter_into(meta::scatter_add(self, dim, index, src), self, dim, index, src, ScatterMode::Sum);
  }

  static Tensor scatter_reduce(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& src,
                               std::string_view reduce, bool include_self) {
    return scatter_into(meta::scatter_reduce(self, dim, index, src, reduce, include_self), self, dim, index,
                        src, parse_scatter_mode(reduce), include_self);
  }

 private:
  /// A contiguous copy of `tensor` in this shape and dtype, on the device of `beside`.
  static Tensor spread(const Tensor& tensor, IntList sizes, ScalarType dtype, const Tensor& beside) {
    Tensor copy = make_tensor(sizes, dtype, beside.device());
    Steps::copy(copy, tensor);
    return copy;
  }

  static Tensor element(std::int64_t number, ScalarType dtype) {
    return checked_element("reduce", number, dtype);
  }

  /// `index` has elements.
  static Selection along(const Tensor& table, std::int64_t dim, const Tensor& index) {
    const std::size_t axis = checked_dim("dim", dim, table.dim());
    return select_along(table, axis, index.sizes(),
                        Steps::checked_index({"index", axis, extent_of(table, axis)}, unexpanded(index)));
  }

  /// The subscripts pick something.
  static Selection by(const Tensor& table, const Subscripts& subscripts) {
    const Tensor offsets = make_tensor(subscripts.shape, ScalarType::Int64, table.device());
    for (const auto& [dim, positions] : subscripts.list) {
      const std::int64_t size = table.sizes()[dim];
      Tensor checked = Steps::checked_index({"indices", dim, size, true}, unexpanded(positions));
      if (checked.numel() != offsets.numel())
        checked = spread(checked, subscripts.shape, ScalarType::Int64, table);
      Steps::add_offsets(offsets, checked, size, table.strides()[dim], dim == subscripts.list.front().dim);
    }
    return select_by(table, subscripts, offsets);
  }

  /// Writes one number to all that is picked, or merges it with that.
  static void put_number(const Tensor& table, const Selection& selection, std::int64_t number,
                         ScatterMode mode) {
    Steps::put(table, selection, element(number, table.dtype()), Dims(selection.sizes.size(), 0), mode);
  }

  static Tensor scatter_into(Tensor out, const Tensor& self, std::int64_t dim, const Tensor& index,
                             const Tensor& src, ScatterMode mode, bool include_self = true) {
    Steps::copy(out, self);
    if (index.numel() == 0) return out;
    merge(out, along(out, dim, index), src, strides_in(src, index.sizes().size()), mode, include_self);
    return out;
  }

  /// Copies the picked elements to a table of the same strides and another dtype.
  static void convert_picked(const Tensor& to, const Tensor& from, const Selection& selection) {
    const Tensor picked = make_tensor(selection.sizes, from.dtype(), from.device());
    Steps::take(picked, from, selection);
    const Tensor converted = spread(picked, picked.sizes(), to.dtype(), to);
    Steps::put(to, selection, converted, Dims(converted.strides()), ScatterMode::Replace);
  }

  /// Halves are added or multiplied in float32, and rounded once.
  static void merge(const Tensor& out, const Selection& selection, const Tensor& src, const Dims& strides,
                    ScatterMode mode, bool include_self) {
    const ScalarType dtype = computed_dtype(out.dtype());
    const bool rounds = mode == ScatterMode::Sum || mode == ScatterMode::Product || mode == ScatterMode::Mean;
    if (dtype == out.dtype() || !rounds) {
      merge_as_they_are(out, selection, src, strides, mode, include_self);
      return;
    }
    const Tensor values = make_view(src, selection.sizes, strides, src.storage_offset());
    const Tensor distinct = unexpanded(values);
    const Tensor terms = spread(distinct, distinct.sizes(), dtype, out);
    const Tensor wide = make_strided_tensor(out.sizes(), out.strides(), dtype, out.device());
    // Where few elements are picked, the rest of the wide table is never touched. A mean divides all of it.
    const bool is_sparse = values.numel() < out.numel() / 8 && mode != ScatterMode::Mean;
    const auto convert = [&](const Tensor& to, const Tensor& from) {
      is_sparse ? convert_picked(to, from, selection) : Steps::copy(to, from);
    };
    convert(wide, out);
    merge_as_they_are(wide, selection, terms, broadcast_strides(terms, strides.size()), mode, include_self);
    convert(out, wide);
  }

  static void merge_as_they_are(const Tensor& out, const Selection& selection, const Tensor& src,
                                const Dims& strides, ScatterMode mode, bool include_self) {
    if (!include_self && (mode == ScatterMode::Max || mode == ScatterMode::Min)) {
      // Meeting one of the values twice changes no extreme.
      Steps::put(out, selection, src, strides, ScatterMode::Replace);
    } else if (!include_self) {
      put_number(out, selection, mode == ScatterMode::Product ? 1 : 0, ScatterMode::Replace);
    }
    Steps::put(out, selection, src, strides, mode);
    if (mode == ScatterMode::Mean) {
      const Tensor counts =
          spread(element(include_self ? 1 : 0, ScalarType::Int64), out.sizes(), ScalarType::Int64, out);
      put_number(counts, selection, 1, ScatterMode::Sum);
      Steps::divide(out, counts);
    }
  }
};

}  // namespace opyard::kernels
