#include "core/registry/modules.h"

#include <dlfcn.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "core/base/fail.h"

namespace opyard::detail {
namespace {

/// Guards every module's list, and is held for moments only: static initialisers take it inside dlopen.
struct Waiting {
  std::mutex mutex;
  std::deque<Module*> modules;
  int captures = 0;  // Each may have more.
  /// Held while linked blocks run. Recursive, since a block may look an operator up.
  std::recursive_mutex running;
};

Waiting& waiting() {
  static auto* const all = new Waiting;
  return *all;
}

constinit thread_local ModuleCapture* innermost_capture = nullptr;

/// Queues a module of the program or of a library that it links.
void enqueue(Module& module) {
  // Its registrations are for good, so it must not go even if the program opened it and closes it again.
  const std::string path = shared_object_at(&module).path;
  if (!path.empty() && dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) == nullptr) dlerror();
  const std::lock_guard lock(waiting().mutex);
  module.is_linked = true;
  waiting().modules.push_back(&module);
  linked_blocks_wait = true;
}

}  // namespace

constinit std::atomic<bool> linked_blocks_wait{false};

std::string abi_fault(const Module& module) {
  constexpr Module ours;
  if (module.abi_version != ours.abi_version) {
    return fmt::format(
        "it was built for opyard's C++ ABI version {}, and this is version {}: compile it again",
        module.abi_version, ours.abi_version);
  }
  return module.library_abi == ours.library_abi
             ? ""
             : "it was built for another C++ standard library ABI than opyard";
}

void link_block(Module& module, Block& block) noexcept {
  if (!abi_fault(module).empty()) return;  // Its other fields may be anywhere. The loader says why.
  {
    const std::lock_guard lock(waiting().mutex);
    (module.last == nullptr ? module.first : module.last->next) = &block;
    module.last = &block;
    if (module.unrun != nullptr) return;
    module.unrun = &block;
  }
  if (innermost_capture == nullptr) {
    enqueue(module);
  } else if (shared_object_at(&module).path != innermost_capture->plugin_) {
    innermost_capture->dependencies_.push_back(&module);
  }
}

ModuleCapture::ModuleCapture(std::string plugin)
    : plugin_(std::move(plugin)), outer_(std::exchange(innermost_capture, this)) {
  const std::lock_guard lock(waiting().mutex);
  ++waiting().captures;
  linked_blocks_wait = true;
}

ModuleCapture::~ModuleCapture() {
  innermost_capture = outer_;
  release();
  const std::lock_guard lock(waiting().mutex);
  --waiting().captures;
}

void ModuleCapture::release() {
  for (Module* module : std::exchange(dependencies_, {})) enqueue(*module);
}

std::vector<const Block*> blocks_from(const Block* first) {
  std::vector<const Block*> blocks;
  for (; first != nullptr; first = first->next) blocks.push_back(first);
  return blocks;
}

void run_blocks(const std::vector<const Block*>& blocks, Staging& staging) {
  for (const Block* block : blocks) {
    Library library = staging.library(block->name_space,
                                      block->key != nullptr ? std::optional(key(block->key)) : std::nullopt);
    block->body(library);
  }
}

std::string current_exception_message() {
  try {
    throw;
  } catch (const std::exception& error) {
    return error.what();
  } catch (const char* text) {
    return text != nullptr ? text : "";
  } catch (...) {
    if (!std::current_exception()) throw;  // Not a C++ exception: the thread is being cancelled.
    return "it threw something that is no std::exception";
  }
}

void run_waiting_blocks() {
  if (innermost_capture != nullptr) innermost_capture->release();
  const std::lock_guard running(waiting().running);
  // A block that looks an operator up comes here again. Other threads must go on waiting until it is done.
  static int depth = 0;
  for (;;) {
    std::unique_lock lock(waiting().mutex);
    if (waiting().modules.empty()) {
      if (depth == 0 && waiting().captures == 0) linked_blocks_wait = false;
      return;
    }
    Module& module = *waiting().modules.front();
    waiting().modules.pop_front();
    const auto blocks = blocks_from(std::exchange(module.unrun, nullptr));
    lock.unlock();

    const std::string name = owner_name_at(&module);
    Staging staging(name);
    ++depth;
    try {
      run_blocks(blocks, staging);
      Registry::instance().commit(staging.change);
      --depth;
    } catch (...) {
      --depth;
      const std::string cause = current_exception_message();
      Registry::instance().note_failure({name, cause, staging.namespaces});
      fail<RegistrationError>("the registrations of {} were refused: {}", name, cause);
    }
  }
}

}  // namespace opyard::detail
