#pragma once

// The CPU kernels that index by tensors. Their rules are in kernels/common/indexing_rules.h.

#include "kernels/common/indexing_rules.h"

namespace opyard::kernels::cpu {

Tensor gather(const Tensor& self, std::int64_t dim, const Tensor& index, bool sparse_grad);
Tensor index_select(const Tensor& self, std::int64_t dim, const Tensor& index);
Tensor embedding(const Tensor& weight, const Tensor& indices, std::int64_t padding_idx,
                 bool scale_grad_by_freq, bool sparse);
Tensor index(const Tensor& self, const IndexList& indices);
Tensor index_put(const Tensor& self, const IndexList& indices, const Tensor& values, bool accumulate);
Tensor scatter(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& src);
Tensor scatter_add(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& src);
Tensor scatter_reduce(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& src,
                      std::string_view reduce, bool include_self);
Tensor masked_scatter(const Tensor& self, const Tensor& mask, const Tensor& source);
Tensor nonzero(const Tensor& self);

}  // namespace opyard::kernels::cpu
