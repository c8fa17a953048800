#pragma once

// For a backend that runs calls after they have returned, and so must know when their kernels change.

#include <span>
#include <string>
#include <string_view>

#include <opyard/base/export.h>
#include <opyard/base/object.h>
#include <opyard/registry/snapshot.h>

namespace opyard {

/// Its functions run on the thread that makes a change, under no lock of the registry's. Several threads may
/// be in them at once. `operators` are those that gain a definition or a kernel, so a removal, a key or a
/// fallback names none.
class OPYARD_API RegistryWatcher : public Object {
 public:
  /// No call sees the additions yet. If this throws, the registration fails. A removal
  /// does not come here.
  virtual void before_change(std::span<const std::string> operators);
  /// It follows every `before_change`, even if the registration failed, and every removal.
  virtual void after_change(std::span<const std::string> operators) noexcept = 0;

 protected:
  ~RegistryWatcher() override;
};

/// Tells `watcher` of the changes that begin while this lives. It keeps the watcher until those have ended.
class OPYARD_API WatchRegistry {
 public:
  [[nodiscard]] explicit WatchRegistry(Ref<RegistryWatcher> watcher);
  WatchRegistry(const WatchRegistry&) = delete;
  WatchRegistry& operator=(const WatchRegistry&) = delete;
  ~WatchRegistry();

 private:
  Ref<RegistryWatcher> watcher_;
};

/// One operator of `take_snapshot()`. It has no schema and no kernels if there is none of that name. It runs
/// no library's blocks, so a watcher may call it under a lock. Thread-safe.
OPYARD_API Snapshot::Operator take_snapshot_of(std::string_view name);

}  // namespace opyard
