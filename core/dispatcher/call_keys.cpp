#include <opyard/dispatcher/call_keys.h>

#include <opyard/detail/fail.h>
#include <opyard/detail/outside_writes.h>
#include <opyard/dispatcher/boxed_call.h>
#include <opyard/value/leaves.h>

#include "core/dispatcher/slot.h"

namespace opyard::detail {

std::uint64_t nested_keys(ValueView container) noexcept {
  std::uint64_t keys = 0;
  for_each_tensor(container, [&](const Tensor& tensor) { keys |= keys_of(tensor); });
  return keys;
}

std::uint64_t settle_keys(const OperatorSlot& operator_slot, std::span<const ValueView> args) {
  const Slot& slot = slot_of(operator_slot);
  check_arguments(slot, args);
  std::uint64_t keys = 0;
  const Argument* first = nullptr;  // The first to fix the backend, and its device.
  Device device;
  for (std::size_t i = 0; i < args.size(); ++i) {
    const Argument& argument = slot.argument(i);
    for_each_tensor(args[i], [&](const Tensor& tensor) {
      if (!tensor.defined())
        fail<ArgumentError>("{}: argument '{}' holds an undefined tensor", slot.schema.name, argument.name);
      keys |= keys_of(tensor);
      // Any backend's kernel can read a CPU scalar, but it could not write one.
      if (slot.mixes_devices || (tensor.device().is_cpu() && tensor.dim() == 0 && !argument.type.writes()))
        return;
      if (first == nullptr) {
        first = &argument;
        device = tensor.device();
      } else if (tensor.device().type() != device.type()) {
        fail<ArgumentError>(
            "{}: argument '{}' is on {}, but argument '{}' is on {}.\n  Move them to one device.",
            slot.schema.name, first->name, device.to_string(), argument.name, tensor.device().to_string());
      }
    });
  }
  if (keys == 0) fail<ArgumentError>("{}: its Device argument is of no known type", slot.schema.name);
  return keys;
}

std::uint64_t checked_keys(const OperatorSlot& slot, std::span<const ValueView> args) {
  std::uint64_t own = 0;
  for (const ValueView& value : args) own |= keys_of(value);
  if (own == 0) own = device_keys(args);
  return this_thread.apply(is_regular(own) ? own : settle_keys(slot, args));
}

void bump_version(const Tensor& tensor) noexcept {
  if (!tensor.defined()) return;
  // Relaxed, and no read-modify-write: threads that write to one tensor at once are in a race already.
  StorageImpl& storage = *TensorAccess::get(tensor)->storage;
  storage.version.store(storage.version.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  report_write(storage);
}

void bump_versions(const OperatorSlot& slot, std::uint64_t keys, std::span<const ValueView> args) noexcept {
  // Relaxed: a call that races with a new tag may count as earlier or as later.
  if ((keys & layer_bits) != 0 || slot_of(slot).keeps_elements.load(std::memory_order_relaxed)) return;
  for (const std::uint16_t index : slot_of(slot).written) for_each_tensor(args[index], bump_version);
}

}  // namespace opyard::detail
