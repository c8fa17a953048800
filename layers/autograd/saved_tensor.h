#pragma once

// Keeping a tensor for a backward pass, in such a way that it cannot change unseen.

#include <cstdint>

#include <opyard/tensor/tensor.h>

namespace opyard::autograd {

/// A tensor with the same elements and no history, whose version has been noted. It shares their memory,
/// unless `copies`, or it is small and shared with another library.
Tensor save(const Tensor& tensor, bool copies = false);

/// Whether what `save` gave, at `version`, still has the same elements.
bool is_intact(const Tensor& saved, std::uint64_t version);

}  // namespace opyard::autograd
