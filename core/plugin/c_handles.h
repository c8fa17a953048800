#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include <opyard/base/mutex.h>

#include "core/registry/registry.h"

namespace opyard::detail::c_api {

/// The objects behind one type of C handle. A handle is a number that is never given out again, so one that
/// is stale, or of another type, is not found. Thread-safe, and no object is destroyed under the lock.
template <class Handle, class T>
class HandleTable {
 public:
  /// Never destroyed, so that exit is safe in any order.
  static HandleTable& instance() {
    static auto* const table = new HandleTable;
    return *table;
  }

  Handle* add(const std::shared_ptr<T>& object) {
    auto* const handle = reinterpret_cast<Handle*>(static_cast<std::uintptr_t>(next_id()));
    const std::lock_guard lock(mutex_);
    objects_.emplace(handle, object);
    return handle;
  }

  /// Null if there is none. The object outlives its removal for as long as the result does.
  std::shared_ptr<T> find(Handle* handle) {
    const std::lock_guard lock(mutex_);
    const auto entry = objects_.find(handle);
    return entry != objects_.end() ? entry->second : nullptr;
  }

  /// Null if there is none.
  std::shared_ptr<T> remove(Handle* handle) {
    const std::lock_guard lock(mutex_);
    auto entry = objects_.extract(handle);
    return entry ? std::move(entry.mapped()) : nullptr;
  }

 private:
  Mutex mutex_;
  std::map<Handle*, std::shared_ptr<T>> objects_;
};

}  // namespace opyard::detail::c_api
