#include "core/tensor/watch.h"

#include <atomic>

namespace opyard::detail {
namespace {

constinit std::atomic<DataWatcher*> storage_watcher{nullptr};

}  // namespace

__thread DataWatcher* thread_data_watcher = nullptr;

void set_storage_watcher(DataWatcher& watcher) noexcept { storage_watcher = &watcher; }

void report_data_access(const Tensor& tensor) noexcept {
  if (thread_data_watcher != nullptr) thread_data_watcher->accessed(tensor);
  if (TensorAccess::get(tensor)->storage->watchers == 0) return;
  if (DataWatcher* const watcher = storage_watcher) watcher->accessed(tensor);
}

}  // namespace opyard::detail
