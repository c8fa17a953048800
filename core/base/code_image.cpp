#include "core/base/code_image.h"

#include <dlfcn.h>
#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <limits>
#include <mutex>
#include <span>
#include <vector>

namespace opyard::detail {
namespace {

struct OpenImages {
  std::mutex mutex;
  std::vector<CodeImage*> all;
  std::uint64_t last_serial = 0;
};

/// Never destroyed: objects in static storage let go of their images during exit.
OpenImages& open_images() {
  static auto* const images = new OpenImages;
  return *images;
}

/// Spares a process without plugins the lock. Relaxed: whoever has an address in a plugin got it after
/// that plugin was opened.
constinit std::atomic<bool> any_opened{false};

struct Mapping {
  CodeImage::Range range;
  const char* path = "";  // The dynamic linker's, and good while the library stays.
};

Mapping find_mapping(const void* address) {
  // dladdr would also search the symbol table, which takes a hundred times as long.
  struct Search {
    const void* address;
    Mapping found;
  } search{address, {}};
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void* context) {
        auto& wanted = *static_cast<Search*>(context);
        CodeImage::Range range{std::numeric_limits<std::uintptr_t>::max(), 0};
        for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
          if (segment.p_type != PT_LOAD) continue;
          const std::uintptr_t start = object->dlpi_addr + segment.p_vaddr;
          range = {std::min(range.begin, start),
                   std::max<std::uintptr_t>(range.end, start + segment.p_memsz)};
        }
        if (!range.contains(wanted.address)) return 0;
        wanted.found = {range, object->dlpi_name};
        return 1;
      },
      &search);
  return search.found;
}

/// Whether the calling thread will return into this code.
bool is_on_stack(CodeImage::Range code) {
  struct Search {
    CodeImage::Range code;
    bool found = false;
  } search{code};
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* context) {
        auto& wanted = *static_cast<Search*>(context);
        wanted.found = wanted.code.contains(reinterpret_cast<const void*>(_Unwind_GetIP(frame)));
        return wanted.found ? _URC_END_OF_STACK : _URC_NO_REASON;
      },
      &search);
  return search.found;
}

}  // namespace

CodeImage* CodeImage::open(void* handle, Range range, const std::string& name) {
  OpenImages& images = open_images();
  std::unique_lock lock(images.mutex);
  const auto known = std::ranges::find(images.all, handle, &CodeImage::handle_);
  const bool is_new = known == images.all.end();
  CodeImage* image =
      is_new ? images.all.emplace_back(new CodeImage(handle, range, name, ++images.last_serial)) : *known;
  ++image->holds_[static_cast<int>(Holder::Loader)];
  any_opened.store(true, std::memory_order_relaxed);
  lock.unlock();
  if (!is_new) dlclose(handle);  // An image keeps exactly one of the dynamic linker's references.
  return image;
}

CodeImage* CodeImage::hold(const void* address, Holder holder) noexcept {
  if (!any_opened.load(std::memory_order_relaxed)) return nullptr;
  OpenImages& images = open_images();
  const std::lock_guard lock(images.mutex);
  for (CodeImage* image : images.all) {
    if (!image->range_.contains(address)) continue;
    ++image->holds_[static_cast<int>(holder)];
    return image;
  }
  return nullptr;
}

void CodeImage::release(Holder holder) noexcept {
  {
    OpenImages& images = open_images();
    const std::lock_guard lock(images.mutex);
    --holds_[static_cast<int>(holder)];
    if (std::ranges::any_of(holds_, [](std::size_t holds) { return holds > 0; })) return;
    // The plugin's own code may be what lets go: one of its threads, or a static destructor during exit.
    if (is_on_stack(range_)) return;
    std::erase(images.all, this);
  }
  dlclose(handle_);
  delete this;
}

void CodeImage::close_unheld() {
  std::vector<CodeHold> again;  // Letting go a second time closes those that only a stack kept open.
  OpenImages& images = open_images();
  const std::lock_guard lock(images.mutex);
  again.reserve(images.all.size());
  for (CodeImage* image : images.all) {
    ++image->holds_[static_cast<int>(Holder::Loader)];
    again.emplace_back(image);
  }
}

std::size_t CodeImage::count(std::uint64_t serial, Holder holder) {
  OpenImages& images = open_images();
  const std::lock_guard lock(images.mutex);
  const auto image = std::ranges::find(images.all, serial, &CodeImage::serial_);
  return image == images.all.end() ? 0 : (*image)->holds_[static_cast<int>(holder)];
}

bool CodeImage::is_mapped(std::uint64_t serial, Range range) {
  {
    OpenImages& images = open_images();
    const std::lock_guard lock(images.mutex);
    for (const CodeImage* image : images.all) {
      if (image->range_ == range) return image->serial_ == serial;
    }
  }
  // It has been closed, but the dynamic linker may have reasons of its own to keep it.
  return find_mapping(reinterpret_cast<const void*>(range.begin)).range == range;
}

SharedObject shared_object_at(const void* address) {
  const Mapping mapping = find_mapping(address);
  return {mapping.range, mapping.path};
}

std::string owner_name_at(const void* address) {
  if (const CodeHold plugin(address, Holder::Loader); plugin.image() != nullptr)
    return plugin.image()->name();
  const std::string path = shared_object_at(address).path;
  return path.empty() ? program_invocation_short_name : path.substr(path.rfind('/') + 1);
}

}  // namespace opyard::detail
