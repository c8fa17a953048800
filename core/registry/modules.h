#pragma once

// Running the blocks that OPYARD_LIBRARY leaves in a shared object.

#include <atomic>
#include <string>

#include <opyard/registry/blocks.h>

#include "core/base/code_image.h"
#include "core/registry/staging.h"

namespace opyard::detail {

extern constinit std::atomic<bool> linked_blocks_wait;
void run_waiting_blocks();

/// Runs the blocks of the program and its libraries that have not run yet. If one library's are refused, this
/// throws, once, and later errors cite it. If memory runs out, they wait for the next time.
inline void run_linked_blocks() {
  // Acquire: a thread that finds nothing to run must see what the blocks registered.
  if (OPYARD_UNLIKELY(linked_blocks_wait.load(std::memory_order_acquire))) run_waiting_blocks();
}

/// In its scope, this thread leaves linked blocks for a later use of the registry, and waits for none.
class PostponeLinkedBlocks {
 public:
  [[nodiscard]] PostponeLinkedBlocks() noexcept;
  PostponeLinkedBlocks(const PostponeLinkedBlocks&) = delete;
  PostponeLinkedBlocks& operator=(const PostponeLinkedBlocks&) = delete;
  ~PostponeLinkedBlocks();
};

void run_blocks(const Block& first, const Block& last, Staging& staging);

/// Why this build cannot use the module; empty if it can.
std::string abi_fault(const Module& module);
/// The same, as the reason to refuse a plugin that links that library.
std::string linked_abi_fault(const std::string& library, const std::string& fault);

/// Whether any library has had blocks for another ABI.
bool has_met_another_abi() noexcept;
/// Throws Error if this one has.
void check_linked_abi(const link_map& library);

/// The message of the exception that is being handled, which may be of any class.
std::string current_exception_message();

/// Holds the lock of the plugin loader. It is recursive, since a block may load another plugin. No look-up
/// takes it: one may come from a static initialiser, which holds the dynamic linker's lock, and the loader
/// waits for that lock under this one.
class LoaderLock {
 public:
  [[nodiscard]] LoaderLock() noexcept;
  LoaderLock(const LoaderLock&) = delete;
  LoaderLock& operator=(const LoaderLock&) = delete;
  ~LoaderLock();
};

/// Exists while this thread opens and initialises a plugin. The plugin's own blocks are left to the loader.
/// Those of its dependencies count as linked, but only this thread runs them, since their libraries may not
/// be initialised yet.
class ModuleCapture {
 public:
  ModuleCapture() noexcept;
  ModuleCapture(const ModuleCapture&) = delete;
  ModuleCapture& operator=(const ModuleCapture&) = delete;
  ~ModuleCapture();

  /// The name that the plugin has in the dynamic linker when its initialisers run.
  void expect(const std::string& plugin) { plugin_ = plugin; }

 private:
  friend void link_block(Module& module, Block& block) noexcept;

  std::string plugin_;
  ModuleCapture* outer_;
};

}  // namespace opyard::detail
