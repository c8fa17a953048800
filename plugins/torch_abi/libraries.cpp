#include "torch_abi/libraries.h"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <opyard/base/mutex.h>
#include <opyard/schema/schema.h>

#include "torch_abi/codes.h"
#include "torch_abi/dispatch.h"

namespace opyard::torch_abi {
namespace {

/// Makes one registration, and throws if it is refused.
using Step = std::function<Registration(Library&)>;

/// One STABLE_TORCH_LIBRARY block, or any other StableLibrary.
struct Block {
  std::string name_space;
  std::string key;
  SourceLine where;  // Its file is a literal of the library, which stays mapped.
  bool is_collecting = false;
  std::list<Step> steps = {};             // For the next load to repeat.
  std::vector<Registration> staged = {};  // Of every load so far.
  // What it registers after the library's initialisers takes effect at once, and joins `steps` at an unload.
  std::optional<Library> late = {};
  std::list<Step> late_steps = {};
};

/// PyTorch's TorchLibraryHandle points to one.
using BlockRef = std::shared_ptr<Block>;

constinit RecursiveMutex blocks_mutex;
constinit thread_local const void* initialising = nullptr;
constinit std::atomic<bool> is_exiting{false};

/// Those of the library that is mapped at this address.
std::vector<std::weak_ptr<Block>>& blocks_of(const void* library) {
  static auto* const all = new std::map<const void*, std::vector<std::weak_ptr<Block>>>;
  return (*all)[library];
}

template <class Visit>
void for_each_block(const void* library, const Visit& visit) {
  const std::lock_guard lock(blocks_mutex);
  const std::vector<std::weak_ptr<Block>> blocks = blocks_of(library);  // A watcher's call may add one.
  for (const std::weak_ptr<Block>& each : blocks) {
    if (const BlockRef block = each.lock()) visit(*block);
  }
}

void open_block(const char* name_space, const char* key, const char* file, std::uint32_t line,
                BlockRef** handle) {
  *handle = nullptr;  // The headers do not look at the status.
  Dl_info owner{};
  if (initialising == nullptr) dladdr(file, &owner);
  auto block = std::make_unique<BlockRef>(new Block{
      name_space, key != nullptr ? key : "", {file, static_cast<int>(line)}, initialising != nullptr});
  const std::lock_guard lock(blocks_mutex);
  const DeferFork while_adding;
  auto& blocks = blocks_of(initialising != nullptr ? initialising : owner.dli_fbase);
  std::erase_if(blocks, std::mem_fn(&std::weak_ptr<Block>::expired));
  blocks.emplace_back(*block);
  *handle = block.release();
}

void close_block(const BlockRef* handle) {
  if (handle == nullptr) return;
  const std::lock_guard lock(blocks_mutex);
  if (is_exiting) {  // The plugins that watch the registry may have been destroyed already.
    static auto* const kept = new std::vector<const BlockRef*>;
    kept->push_back(handle);
    return;
  }
  const std::unique_ptr<const BlockRef> owner(handle);
  for (const Registration& registration : (*handle)->staged) registration.remove();
}

Block& block_at(const BlockRef* handle) {
  if (handle == nullptr) throw Error("the handle of a library is null");
  return **handle;
}

void submit(Block& block, Step step) {
  const std::lock_guard lock(blocks_mutex);
  if (!block.is_collecting) {
    if (!block.late) block.late.emplace(block.name_space, block.where);
    step(*block.late);
  }
  (block.is_collecting ? block.steps : block.late_steps).push_back(std::move(step));
}

Key key_for(const std::string& name) {
  if (name.empty() || name == "Undefined") return key("CompositeImplicitAutograd");
  // A stable kernel cannot redispatch, so one at BackendSelect serves every backend.
  if (name == "BackendSelect" || name == "CompositeExplicitAutogradNonFunctional")
    return key("CompositeExplicitAutograd");
  return key(name);
}

/// PyTorch has no tag for that, so it goes by the names: `write_file(str filename, Tensor data)`.
bool takes_a_path(const Schema& schema) {
  return std::ranges::any_of(schema.arguments, [](const Argument& argument) {
    const std::string words = '_' + argument.name;
    return argument.type.spelling().starts_with("str") &&
           (words.find("_file") != std::string::npos || words.find("_path") != std::string::npos);
  });
}

void define(const BlockRef* handle, const char* text, const std::int32_t* tags, std::int32_t tag_count) {
  Block& block = block_at(handle);
  submit(block, [schema = std::string(text), codes = std::vector(tags, tags + tag_count),
                 where = block.where](Library& library) {
    // PyTorch leaves the devices to the kernel, and many take their sizes or indices on the CPU.
    DefinitionOptions options{.mixes_devices = true};
    for (const std::int32_t code : codes) options.tags.push_back(tag_from(code));
    if (takes_a_path(parse_schema(schema))) options.tags.emplace_back("accesses_files");
    return library.def(schema, options, where);
  });
}

void implement(const BlockRef* handle, const char* text, StackFunction function,
               std::function<WordFormat()> format) {
  Block& block = block_at(handle);
  submit(block, [name = std::string(text), function, format = std::move(format), &block](Library& library) {
    if (function == nullptr) throw RegistrationError("the kernel for " + name + " is null");
    return library.impl(name, key_for(block.key), hosted_kernel(function, format()), {}, block.where);
  });
}

}  // namespace

void collect_registrations(const void* library, const std::function<void()>& initialisers) {
  struct Scope {
    const void* outer;
    ~Scope() { initialising = outer; }
  } const scope{std::exchange(initialising, library)};
  {
    const std::lock_guard lock(blocks_mutex);
    blocks_of(library).clear();  // Of one that failed at this address.
  }
  initialisers();
  for_each_block(library, [](Block& block) { block.is_collecting = false; });
  std::atexit([] { is_exiting = true; });  // It runs before the destructors that the initialisers left.
}

void stage_registrations(const void* library, const std::function<Library(std::string_view)>& open) {
  for_each_block(library, [&](Block& block) {
    Library staging = open(block.name_space);
    for (const Step& step : block.steps) block.staged.push_back(step(staging));
  });
}

void withdraw_registrations(const void* library) noexcept {
  for_each_block(library, [](Block& block) {
    block.late.reset();
    block.steps.splice(block.steps.end(), block.late_steps);
  });
}

void add_library_shims(Shims& shims) {
  for (const char* name : {"aoti_torch_library_init_def", "aoti_torch_library_init_fragment"}) {
    shims.add(name, [](const char* name_space, const char* file, std::uint32_t line, BlockRef** handle) {
      open_block(name_space, nullptr, file, line, handle);
    });
  }
  shims.add("aoti_torch_library_init_impl",
            [](const char* name_space, const char* key, const char* file, std::uint32_t line,
               BlockRef** handle) { open_block(name_space, key, file, line, handle); });
  shims.add("aoti_torch_delete_library_object", [](const BlockRef* handle) { close_block(handle); });

  shims.add("aoti_torch_library_def",
            [](const BlockRef* handle, const char* schema) { define(handle, schema, nullptr, 0); });
  shims.add("torch_library_def_with_tags",
            [](const BlockRef* handle, const char* schema, const std::int32_t* tags, std::int32_t count) {
              define(handle, schema, tags, count);
            });
  // It names the module that has the fake kernels, for PyTorch's own error messages.
  shims.add("torch_library_set_python_module",
            [](const BlockRef* /*handle*/, const char* /*module*/, const char* /*context*/) {});

  shims.add("aoti_torch_library_impl", [](const BlockRef* handle, const char* name, StackFunction function) {
    implement(handle, name, function, [] { return WordFormat(); });
  });
  // Newer headers call this one only for an old target, so any release of PyTorch 2 may have built the
  // library.
  shims.add("torch_library_impl",
            [](const BlockRef* handle, const char* name, StackFunction function, std::uint64_t built_with) {
              implement(handle, name, function, [built_with] {
                return built_with < version(3, 0) ? WordFormat() : WordFormat(built_with, built_with);
              });
            });
  shims.add("torch_library_impl_v2", [](const BlockRef* handle, const char* name, StackFunction function,
                                        std::uint64_t built_with, std::uint64_t target) {
    implement(handle, name, function, [built_with, target] { return WordFormat(built_with, target); });
  });
}

}  // namespace opyard::torch_abi
