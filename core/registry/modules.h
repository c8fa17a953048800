#pragma once

// Running the blocks that OPYARD_LIBRARY leaves in a shared object.

#include <atomic>
#include <string>
#include <vector>

#include <opyard/registry/blocks.h>

#include "core/registry/staging.h"

namespace opyard::detail {

extern constinit std::atomic<bool> linked_blocks_wait;
void run_waiting_blocks();

/// Runs the blocks of the program and its libraries that have not run yet. If one library's are refused, this
/// throws, once, and later errors cite it.
inline void run_linked_blocks() {
  // Acquire: a thread that finds nothing to run must see what the blocks registered.
  if (OPYARD_UNLIKELY(linked_blocks_wait.load(std::memory_order_acquire))) run_waiting_blocks();
}

/// `first` and those after it.
std::vector<const Block*> blocks_from(const Block* first);
void run_blocks(const std::vector<const Block*>& blocks, Staging& staging);

/// Why this build cannot use the module; empty if it can.
std::string abi_fault(const Module& module);

/// The message of the exception that is being handled, which may be of any class.
std::string current_exception_message();

/// Exists while this thread opens a plugin. The plugin's own blocks are left to the loader. Those of its
/// dependencies count as linked, but are kept from other threads until their libraries are initialised.
class ModuleCapture {
 public:
  /// `plugin` is the name given to dlopen.
  explicit ModuleCapture(std::string plugin);
  ModuleCapture(const ModuleCapture&) = delete;
  ModuleCapture& operator=(const ModuleCapture&) = delete;
  ~ModuleCapture();

  /// Lets the dependencies' blocks run. A static initialiser that uses the registry does this early.
  void release();

 private:
  friend void link_block(Module& module, Block& block) noexcept;

  std::string plugin_;
  std::vector<Module*> dependencies_;
  ModuleCapture* outer_;
};

}  // namespace opyard::detail
