#pragma once

// What the keys of a tensor say of it.

#include <string>

#include <opyard/detail/key_bits.h>
#include <opyard/tensor/tensor.h>

namespace opyard::detail {

/// The key of its layout and backend: "SparseCPU".
inline std::string layout_key_name(const Tensor& tensor) {
  return KeyAccess::set(KeyAccess::bits(tensor.keys()) & ~layer_bits).to_string();
}

inline bool has_autograd_key(const Tensor& tensor) {
  return (KeyAccess::bits(tensor.keys()) & bit_at(autograd_bit)) != 0;
}

/// The layers that it carries, but for Autograd. Their state is theirs, and no copy has it.
inline KeySet foreign_layers(const Tensor& tensor) {
  return KeyAccess::set(KeyAccess::bits(tensor.keys()) & layer_bits & ~bit_at(autograd_bit));
}

}  // namespace opyard::detail
