#include "torch_abi/libraries.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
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
  std::vector<Step> steps = {};
  std::vector<Registration> staged = {};  // Of every load so far. Under `staged_mutex`.
  std::atomic<bool> is_deleted{false};
  std::optional<Library> own = {};  // For what it registers after the library's initialisers.
};

/// PyTorch's TorchLibraryHandle points to one.
using BlockRef = std::shared_ptr<Block>;

constinit Mutex staged_mutex;
constinit thread_local std::vector<BlockRef>* collected = nullptr;
constinit std::atomic<bool> is_exiting{false};

std::map<const void*, std::vector<BlockRef>>& blocks_by_library() {
  static auto* const all = new std::map<const void*, std::vector<BlockRef>>;
  return *all;
}

void open_block(const char* name_space, const char* key, const char* file, std::uint32_t line,
                BlockRef** handle) {
  *handle = nullptr;  // The headers do not look at the status.
  auto block = std::make_unique<BlockRef>(
      new Block{name_space, key != nullptr ? key : "", {file, static_cast<int>(line)}, collected != nullptr});
  if (collected != nullptr) collected->push_back(*block);
  *handle = block.release();
}

void close_block(const BlockRef* handle) {
  // At exit, the plugins that watch the registry may have been destroyed already.
  if (handle == nullptr || is_exiting) return;
  const std::unique_ptr<const BlockRef> owner(handle);
  Block& block = **handle;
  block.is_deleted = true;
  block.own.reset();
  std::unique_lock lock(staged_mutex);
  const std::vector<Registration> staged = std::move(block.staged);
  lock.unlock();
  for (const Registration& registration : staged) registration.remove();
}

Block& block_at(const BlockRef* handle) {
  if (handle == nullptr) throw Error("the handle of a library is null");
  return **handle;
}

void submit(Block& block, Step step) {
  if (block.is_collecting) {
    block.steps.push_back(std::move(step));
    return;
  }
  if (!block.own) block.own.emplace(block.name_space, block.where);
  step(*block.own);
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
    return argument.type.spelling().starts_with("str") && (argument.name.find("file") != std::string::npos ||
                                                           argument.name.find("path") != std::string::npos);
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
  struct Collection {
    std::vector<BlockRef> blocks;
    std::vector<BlockRef>* outer = std::exchange(collected, &blocks);
    ~Collection() { collected = outer; }
  } collection;
  initialisers();
  for (const BlockRef& block : collection.blocks) block->is_collecting = false;
  blocks_by_library()[library] = std::move(collection.blocks);
  std::atexit([] { is_exiting = true; });  // It runs before the destructors that the initialisers left.
}

void stage_registrations(const void* library, const std::function<Library(std::string_view)>& open) {
  for (const BlockRef& block : blocks_by_library()[library]) {
    if (block->is_deleted) continue;
    Library staging = open(block->name_space);
    for (const Step& step : block->steps) {
      const Registration registration = step(staging);
      const std::lock_guard lock(staged_mutex);
      block->staged.push_back(registration);
    }
  }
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
