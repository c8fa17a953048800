#include "core/base/code_image.h"

#include <dlfcn.h>
#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <mutex>
#include <span>

#include <opyard/base/mutex.h>
#include <opyard/detail/fork.h>

namespace opyard::detail {
namespace {

constinit Mutex images_mutex;  // For opening and closing.
constinit std::atomic<CodeImage*> first_image{nullptr};
constinit std::uint64_t last_serial = 0;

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

SharedObject search_with_dladdr(const void* address) noexcept {
  Dl_info object;
  void* library = nullptr;
  if (dladdr1(address, &object, &library, RTLD_DL_LINKMAP) == 0) return {};
  const auto* const header = static_cast<const ElfW(Ehdr)*>(object.dli_fbase);
  const auto begin = reinterpret_cast<std::uintptr_t>(header);
  SharedObject found{{begin, begin}, static_cast<const link_map*>(library)};
  for (const auto& segment :
       std::span(reinterpret_cast<const ElfW(Phdr)*>(begin + header->e_phoff), header->e_phnum)) {
    if (segment.p_type == PT_LOAD)
      found.range.end = found.library->l_addr + segment.p_vaddr + segment.p_memsz;
  }
  return found;
}

}  // namespace

CodeImage* CodeImage::open(void* handle, Range range, const std::string& name) {
  std::unique_lock lock(images_mutex);
  CodeImage* spare = nullptr;
  for (CodeImage* image = first_image; image != nullptr; image = image->next_) {
    if (image->handle_ == nullptr) spare = image;
    if (image->handle_ != handle) continue;
    image->try_hold(Holder::Loader);
    lock.unlock();
    dlclose(handle);  // An image keeps exactly one of the dynamic linker's references.
    return image;
  }
  if (spare == nullptr) first_image = spare = new CodeImage(first_image);
  spare->name_ = name;
  spare->given_name_ = nullptr;
  spare->handle_ = handle;
  spare->serial_ = ++last_serial;
  spare->begin_ = range.begin;
  spare->end_ = range.end;
  ++spare->holds_by_[static_cast<int>(Holder::Loader)];
  spare->holds_ = 1;
  return spare;
}

bool CodeImage::try_hold(Holder holder) noexcept {
  std::size_t holds = holds_;
  do {
    if (holds == closed) return false;
  } while (!holds_.compare_exchange_weak(holds, holds + 1));
  if (holder != Holder::Object) ++holds_by_[static_cast<int>(holder)];
  return true;
}

CodeImage* CodeImage::hold(const void* address, Holder holder) noexcept {
  for (CodeImage* image = first_image; image != nullptr; image = image->next_) {
    if (!image->range().contains(address) || !image->try_hold(holder)) continue;
    if (image->range().contains(address)) return image;
    image->release(holder);  // It has passed to another plugin meanwhile.
  }
  return nullptr;
}

ObjectHolds* CodeImage::hold_for_object(const void* address) noexcept {
  for (CodeImage* image = first_image; image != nullptr; image = image->next_) {
    if (!image->range().contains(address)) continue;
    ObjectHolds& holds = image->objects_[thread_number() % std::size(image->objects_)];
    if (!holds.try_hold()) continue;
    if (image->range().contains(address)) return &holds;
    holds.release();  // It has passed to another plugin meanwhile.
  }
  return nullptr;
}

bool ObjectHolds::try_hold() noexcept {
  for (std::size_t count = count_;;) {
    if (count != 0) {
      if (count_.compare_exchange_weak(count, count + 1)) return true;
      continue;
    }
    if (!image_->try_hold(Holder::Object)) return false;
    if (count_.compare_exchange_strong(count, idle + 1)) return true;
    image_->release(Holder::Object);  // Another thread's serves both.
  }
}

void ObjectHolds::release() noexcept {
  // seq_cst, with CodeImage::release: either this sees that the other holders have gone, or the last of those
  // sees that this is idle.
  if (--count_ == idle && image_->has_only_objects()) release_if_idle();
}

void ObjectHolds::release_if_idle() noexcept {
  if (std::size_t count = idle; count_.compare_exchange_strong(count, 0)) image_->release(Holder::Object);
}

void CodeImage::release(Holder holder) noexcept {
  if (holder != Holder::Object && --holds_by_[static_cast<int>(holder)] == 0 && has_only_objects()) {
    for (ObjectHolds& holds : objects_) holds.release_if_idle();
  }
  if (--holds_ > 0) return;
  const DeferFork until_unmapped;
  std::unique_lock lock(images_mutex);
  // The plugin's own code may be what lets go: one of its threads, or a static destructor during exit.
  if (std::size_t none = 0; is_on_stack(range()) || !holds_.compare_exchange_strong(none, closed)) return;
  end_ = 0;
  void* const handle = std::exchange(handle_, nullptr);
  lock.unlock();
  dlclose(handle);
}

void CodeImage::close_unheld() {
  // Letting go a second time closes those that only a stack kept open.
  for (CodeImage* image = first_image; image != nullptr; image = image->next_) {
    if (image->holds_ == 0 && image->try_hold(Holder::Loader)) image->release(Holder::Loader);
  }
}

std::size_t CodeImage::count(std::uint64_t serial, Holder holder) {
  const std::lock_guard lock(images_mutex);
  for (const CodeImage* image = first_image; image != nullptr; image = image->next_) {
    if (image->handle_ == nullptr || image->serial_ != serial) continue;
    if (holder != Holder::Object) return image->holds_by_[static_cast<int>(holder)];
    std::size_t all = image->holds_;
    std::size_t others = image->holds_by_[0] + image->holds_by_[1];
    for (const ObjectHolds& holds : image->objects_) {
      const std::size_t count = holds.count_;
      all += count;
      if (count != 0) others += ObjectHolds::idle + 1;  // And its own hold, which is no object.
    }
    return all - std::min(all, others);
  }
  return 0;
}

bool CodeImage::is_mapped(std::uint64_t serial, Range range) {
  {
    const std::lock_guard lock(images_mutex);
    for (const CodeImage* image = first_image; image != nullptr; image = image->next_) {
      if (image->range() == range) return image->serial_ == serial;
    }
  }
  // It has been closed, but the dynamic linker may have reasons of its own to keep it.
  return shared_object_at(reinterpret_cast<const void*>(range.begin)).range == range;
}

const char* SharedObject::path() const noexcept { return library != nullptr ? library->l_name : ""; }

// Not dl_iterate_phdr, whose lock stays taken in the child of a fork. dladdr1 is the second choice because it
// also searches the symbol table, which takes a hundred times as long.
SharedObject shared_object_at(const void* address) noexcept {
#if __GLIBC_PREREQ(2, 35)
  // By name, so that what is built here also runs on glibc 2.34. The first call is made while libopyard
  // loads.
  static const auto find_object =
      reinterpret_cast<decltype(&_dl_find_object)>(dlsym(RTLD_DEFAULT, "_dl_find_object"));
  if (find_object != nullptr) {
    dl_find_object found;
    if (find_object(const_cast<void*>(address), &found) != 0) return {};
    return {{reinterpret_cast<std::uintptr_t>(found.dlfo_map_start),
             reinterpret_cast<std::uintptr_t>(found.dlfo_map_end)},
            found.dlfo_link_map};
  }
#endif
  return search_with_dladdr(address);
}

std::string owner_name_at(const void* address) {
  if (const CodeHold plugin(address, Holder::Loader); plugin.image() != nullptr)
    return plugin.image()->name();
  const std::string path = shared_object_at(address).path();
  return path.empty() ? program_invocation_short_name : path.substr(path.rfind('/') + 1);
}

}  // namespace opyard::detail
