#pragma once

// The parts of a call that look into its arguments: their keys, and the versions of those that it writes.

#include <cstdint>
#include <initializer_list>
#include <span>

#include <opyard/dispatcher/table.h>
#include <opyard/value/value.h>

namespace opyard::detail {

using Arguments = std::initializer_list<ValueView>;

/// No call has these keys, so they mark one that needs a closer look.
inline constexpr std::uint64_t irregular = backend_bits;

/// Whether the tensors are all defined, and on at most one backend.
constexpr bool is_regular(std::uint64_t keys) noexcept {
  const auto backends = static_cast<std::uint32_t>(keys & backend_bits);
  return (backends & (backends - 1)) == 0;
}

/// The keys of a call that is not regular: it names the fault, or finds that there is none.
OPYARD_API std::uint64_t settle_keys(const OperatorSlot& slot, std::span<const ValueView> args);

/// The keys of any call, with this thread's applied. Throws as `settle_keys` does.
OPYARD_API std::uint64_t checked_keys(const OperatorSlot& slot, std::span<const ValueView> args);

/// The keys of the tensors in a container.
OPYARD_API std::uint64_t nested_keys(ValueView container) noexcept;

/// Does nothing while `keys` hold a layer, so that layers see the versions from before the write.
OPYARD_API void bump_versions(const OperatorSlot& slot, std::uint64_t keys,
                              std::span<const ValueView> args) noexcept;

inline std::uint64_t keys_of(const Tensor& tensor) noexcept {
  const TensorImpl* impl = TensorAccess::get(tensor);
  return OPYARD_UNLIKELY(impl == nullptr) ? irregular : impl->keys;
}

inline std::uint64_t keys_of(const ValueView& value) noexcept {
  if (value.tag() == Tag::Tensor) return static_cast<const TensorImpl*>(raw(value).as.pointer)->keys;
  return value.is_in(tag_sets::nested) ? nested_keys(value) : 0;
}

/// With no tensor, the first Device argument picks the backend, else CPU.
inline std::uint64_t device_keys(std::span<const ValueView> args) noexcept {
  for (const ValueView& value : args) {
    if (value.tag() != Tag::Device) continue;
    const auto backend = static_cast<unsigned>(raw(value).as.device.type);
    return backend < max_backends ? dense_keys(backend) : irregular;
  }
  return dense_keys(0);
}

}  // namespace opyard::detail
