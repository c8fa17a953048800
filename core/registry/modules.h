#pragma once

// Running the blocks that OPYARD_LIBRARY leaves in a shared object.

#include <atomic>
#include <mutex>
#include <string>
#include <vector>

#include <opyard/registry/blocks.h>

#include "core/registry/staging.h"

namespace opyard::detail {

/// Held while blocks run and plugins load. Recursive, since a block may load a plugin or look an operator up.
std::recursive_mutex& loading_mutex();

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

/// While one exists, modules that appear on this thread are its to sort out: the plugin's own waits for the
/// loader, and all others count as linked.
class ModuleCapture {
 public:
  ModuleCapture();
  ModuleCapture(const ModuleCapture&) = delete;
  ModuleCapture& operator=(const ModuleCapture&) = delete;
  ~ModuleCapture();

  /// Takes the plugin's own module out.
  void claim(const Module* module) { std::erase(modules_, module); }

 private:
  friend void link_block(Module& module, Block& block) noexcept;

  std::vector<Module*> modules_;
  ModuleCapture* outer_;
};

}  // namespace opyard::detail
