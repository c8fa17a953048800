#pragma once

// Short cuts and questions about shared memory, for the built-in kernels and layers.

#include <cstddef>
#include <cstdint>
#include <functional>

#include <opyard/tensor/tensor.h>

namespace opyard::detail {

/// The commonest view, made in one pass: all of a contiguous tensor, under a few positive sizes that count as
/// many elements. In any other case it gives an undefined tensor.
OPYARD_API Tensor try_contiguous_view(const Tensor& source, IntList sizes);

/// How many live tensors have this one as their base.
OPYARD_API std::size_t view_count(const Tensor& tensor);
/// Visits those of them that are of a dtype with gradients, and were not made under NoGrad. One may have lost
/// its last handle, so `visit` must not copy it. Nor may it make or free a view, or take a lock.
OPYARD_API void for_each_listed_view(const Tensor& tensor, const std::function<void(const Tensor&)>& visit);
/// Whether this handle is the only way to the tensor's memory.
OPYARD_API bool is_sole_owner(const Tensor& tensor);

// These two change a tensor for all of its handles, and tell no layer. They are not safe while another thread
// uses it. If they throw ArgumentError, nothing has changed.

/// Makes it another view of its own storage, which it must stay within.
OPYARD_API void set_geometry(const Tensor& tensor, IntList sizes, IntList strides, std::int64_t offset);
/// Makes it what `make_alias(source)` is, but for its layers' keys and its attachments. It refuses another
/// storage or dtype for a tensor that has views.
OPYARD_API void set_storage(const Tensor& tensor, const Tensor& source);

}  // namespace opyard::detail
