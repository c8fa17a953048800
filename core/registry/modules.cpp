#include "core/registry/modules.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <chrono>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include <absl/cleanup/cleanup.h>
#include <absl/container/inlined_vector.h>

#include <opyard/base/mutex.h>
#include <opyard/detail/fail.h>
#include <opyard/detail/fork.h>

namespace opyard::detail {
namespace {

/// A module of the program or of a library that it links. It stays in the queue until its blocks are
/// committed or refused, so that they run again if memory runs out, or in the child of a fork that left their
/// thread behind.
struct Linked {
  Module* module = nullptr;
  bool is_foreign = false;
  std::uint32_t captor = 0;  ///< The only thread that may run it, if any.
  /// Of its registrations. Those of a second run replace those of the first.
  std::uint64_t owner = next_id();
  const Block* first = nullptr;
  const Block* last = nullptr;
  std::uint32_t runner = 0;
  bool awaits_loader = false;  ///< Its runner is waiting for the loader's lock.
};

/// A module of another ABI. Only its first two fields can be read, and its library may have been closed
/// since.
struct Foreign {
  const Module* module;
  Module copy;
  CodeImage::Range range;

  bool is_mapped() const { return shared_object_at(module).range == range; }
};

/// Static initialisers add to this inside dlopen, where nothing may throw. So it has room from the start.
struct Waiting {
  Mutex mutex;  // Also guards every module's list.
  absl::InlinedVector<Linked, 32> queue;
  absl::InlinedVector<Foreign, 4> foreign;
  bool has_overflowed = false;
};

Waiting& waiting() {
  static auto* const all = new Waiting;
  return *all;
}
[[maybe_unused]] const Waiting& waiting_at_load = waiting();

constinit RecursiveMutex loader_mutex;
constinit thread_local int loader_locks = 0;
constinit thread_local int postponements = 0;
constinit thread_local ModuleCapture* innermost_capture = nullptr;

/// Unchecked, since what is at the address of a Foreign may have become the gap between two variables.
[[gnu::no_sanitize("address")]] bool has_abi_of(const Module* module, const Module& other) {
  return module->abi_version == other.abi_version && module->library_abi == other.library_abi;
}

bool is_foreign(const Module& module) { return !has_abi_of(&module, Module()); }

bool is_running_elsewhere(std::uint32_t thread) {
  return thread != 0 && thread != thread_number() && !was_left_behind(thread);
}

/// Returns whether it is the module's first block that has yet to run.
bool append(Module& module, Block& block) {
  const std::lock_guard lock(waiting().mutex);
  (module.last == nullptr ? module.first : module.last->next) = &block;
  module.last = &block;
  if (module.unrun != nullptr) return false;
  module.unrun = &block;
  return true;
}

void enqueue(Module& module, const SharedObject& library) {
  const bool foreign = is_foreign(module);
  const std::uint32_t captor = innermost_capture != nullptr ? thread_number() : 0;
  // Its registrations are for good, so it must not go even if the program opened it and closes it again. One
  // that is about to fail a plugin's load goes with that plugin.
  if (!(foreign && captor != 0) && *library.path() != '\0' &&
      dlopen(library.path(), RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) == nullptr) {
    dlerror();
  }
  Waiting& all = waiting();
  const std::lock_guard lock(all.mutex);
  linked_blocks_wait = true;
  try {
    if (foreign) {
      if (std::ranges::count(all.queue, &module, &Linked::module) > 0) return;
      const auto gone = std::ranges::remove_if(
          all.foreign, [&](const Foreign& known) { return known.module == &module || !known.is_mapped(); });
      all.foreign.erase(gone.begin(), gone.end());
      all.foreign.push_back({&module, {module.abi_version, module.library_abi}, library.range});
    } else {
      module.is_linked = true;
    }
    all.queue.push_back({&module, foreign, captor});
  } catch (const std::bad_alloc&) {
    all.has_overflowed = true;
  }
}

void set_awaits_loader(bool awaits) {
  if (!linked_blocks_wait) return;
  const std::lock_guard lock(waiting().mutex);
  for (Linked& linked : waiting().queue) {
    if (linked.runner == thread_number()) linked.awaits_loader = awaits;
  }
}

/// The next module for this thread to run, once other threads have finished theirs. It does not wait for one
/// that is itself waiting for this thread's lock on the loader.
std::optional<Linked> take_next() {
  const auto must_wait_for = [](const Linked& linked) {
    return is_running_elsewhere(linked.runner) && !(linked.awaits_loader && loader_locks > 0);
  };
  const auto is_free = [](const Linked& linked) {
    return (linked.runner == 0 || was_left_behind(linked.runner)) && !is_running_elsewhere(linked.captor);
  };
  Waiting& all = waiting();
  for (;; std::this_thread::sleep_for(std::chrono::microseconds(100))) {
    const std::lock_guard lock(all.mutex);
    if (std::exchange(all.has_overflowed, false))
      throw RegistrationError(
          "memory ran out while a library was opened, and its registrations were refused");
    if (std::ranges::any_of(all.queue, must_wait_for)) continue;
    if (all.queue.empty()) linked_blocks_wait = false;
    Linked* const next = std::ranges::find_if(all.queue, is_free);
    if (next == all.queue.end()) return std::nullopt;
    if (!next->is_foreign && next->first == nullptr) {
      next->first = std::exchange(next->module->unrun, nullptr);
      next->last = next->module->last;
    }
    next->runner = thread_number();
    next->awaits_loader = false;
    return *next;
  }
}

/// Empty if its library has been closed.
std::string foreign_fault(const Module* module) {
  const std::lock_guard lock(waiting().mutex);
  const Foreign* const known = std::ranges::find(waiting().foreign, module, &Foreign::module);
  return known != waiting().foreign.end() && known->is_mapped() ? abi_fault(known->copy) : "";
}

void run(const Linked& linked) {
  bool is_over = false;
  const absl::Cleanup at_end = [&] {
    const std::lock_guard lock(waiting().mutex);
    Linked* const entry = std::ranges::find(waiting().queue, linked.owner, &Linked::owner);
    entry->runner = 0;
    if (is_over) waiting().queue.erase(entry);
  };
  const std::string name = owner_name_at(linked.module);
  Staging staging(name);
  staging.change.owner = linked.owner;
  try {
    if (!linked.is_foreign) {
      run_blocks(*linked.first, *linked.last, staging);
      Registry::instance().commit(staging.change, linked.owner);
    } else if (const std::string fault = foreign_fault(linked.module); !fault.empty()) {
      throw Error(fault);
    }
    is_over = true;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (...) {
    const std::string cause = current_exception_message();
    Registry::instance().note_failure({name, cause, staging.namespaces});
    is_over = true;
    fail<RegistrationError>("the registrations of {} were refused: {}", name, cause);
  }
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

std::string linked_abi_fault(const std::string& library, const std::string& fault) {
  return fmt::format("it links {}, which is refused: {}", library, fault);
}

bool has_met_another_abi() noexcept {
  const std::lock_guard lock(waiting().mutex);
  return !waiting().foreign.empty();
}

void check_linked_abi(const link_map& library) {
  const CodeImage::Range range = shared_object_at(library.l_ld).range;
  Waiting& all = waiting();
  const std::lock_guard lock(all.mutex);
  for (const Foreign& known : all.foreign) {
    // The library may be a new build in the place of the one that was recorded.
    if (known.range != range || !has_abi_of(known.module, known.copy)) continue;
    // The load fails with this, so no later use of the registry needs to.
    const auto reported = std::ranges::remove_if(all.queue, [](const Linked& linked) {
      return linked.is_foreign && linked.captor == thread_number() && linked.runner == 0;
    });
    all.queue.erase(reported.begin(), reported.end());
    throw Error(linked_abi_fault(library.l_name, abi_fault(known.copy)));
  }
}

void link_block(Module& module, Block& block) noexcept {
  if (!is_foreign(module) && !append(module, block)) return;
  const SharedObject library = shared_object_at(&module);
  if (innermost_capture == nullptr || innermost_capture->plugin_ != library.path()) enqueue(module, library);
}

LoaderLock::LoaderLock() noexcept {
  set_awaits_loader(true);
  loader_mutex.lock();
  ++loader_locks;
  set_awaits_loader(false);
  CodeImage::close_unheld();
}

LoaderLock::~LoaderLock() {
  --loader_locks;
  loader_mutex.unlock();
}

ModuleCapture::ModuleCapture() noexcept : outer_(std::exchange(innermost_capture, this)) {}

ModuleCapture::~ModuleCapture() {
  innermost_capture = outer_;
  if (outer_ != nullptr) return;
  const std::lock_guard lock(waiting().mutex);
  for (Linked& linked : waiting().queue) {
    if (linked.captor == thread_number()) linked.captor = 0;
  }
}

void run_blocks(const Block& first, const Block& last, Staging& staging) {
  for (const Block* block = &first;; block = block->next) {
    Library library = staging.library(block->name_space,
                                      block->key != nullptr ? std::optional(key(block->key)) : std::nullopt);
    block->body(library);
    if (block == &last) return;  // Its `next` may be being written.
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

PostponeLinkedBlocks::PostponeLinkedBlocks() noexcept { ++postponements; }
PostponeLinkedBlocks::~PostponeLinkedBlocks() { --postponements; }

void run_waiting_blocks() {
  if (postponements > 0) return;
  while (const std::optional<Linked> linked = take_next()) run(*linked);
}

}  // namespace opyard::detail
