#pragma once

// Memory for tensors that shows what a kernel did not write, and what it wrote beside them.

#include <cstddef>
#include <cstdint>

#include <opyard/tensor/backend.h>

namespace opyard::workbench {

/// Two bytes, repeated, that no sound result is likely to hold.
enum class Poison : std::uint16_t {
  Unset = 0x7ff7,       ///< A NaN in every floating dtype.
  OtherUnset = 0x5b4b,  ///< A large number, for a kernel that would drop a NaN.
  Gap = 0x7ff5,         ///< Another NaN, between the elements of an argument.
};

void fill_with(Poison poison, void* data, std::size_t bytes);
/// Whether the element of that size, at that position of a tensor, holds it.
bool holds(Poison poison, const void* elements, std::size_t size, std::size_t position);

/// While this lives, each new CPU tensor starts full of poison, has poisoned margins, and has a page after it
/// that cannot be touched. Only one may live at a time.
class GuardedMemory {
 public:
  GuardedMemory();
  GuardedMemory(const GuardedMemory&) = delete;
  GuardedMemory& operator=(const GuardedMemory&) = delete;
  ~GuardedMemory();

  /// What new tensors hold from now on.
  void use(Poison poison) const;
  /// From now on, a larger tensor is `std::bad_alloc`.
  void limit(std::size_t bytes) const;
  /// Whether the margin of any tensor, live or freed, has been written since the last time of asking.
  bool was_overrun() const;

 private:
  friend bool is_guard_page(const void* address);
  class Pages;

  Ref<Pages> pages_;
  Ref<Allocator> outer_;
};

/// For the handler of a fatal signal.
bool is_guard_page(const void* address);

}  // namespace opyard::workbench
