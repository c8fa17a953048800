#include <opyard/detail/watch.h>

#include <atomic>

#include "core/tensor/pending_copies.h"

namespace opyard::detail {
namespace {

constinit std::atomic<DataWatcher*> storage_watcher{nullptr};
constinit std::atomic<DataWatcher*> gradient_watcher{nullptr};

}  // namespace

__thread DataWatcher* thread_data_watcher = nullptr;

void set_storage_watcher(DataWatcher& watcher) noexcept { storage_watcher = &watcher; }

void set_gradient_watcher(DataWatcher& watcher) noexcept { gradient_watcher = &watcher; }

void report_to_autograd(const Tensor& tensor) noexcept {
  if (thread_data_watcher != nullptr) thread_data_watcher->accessed(tensor);
  if (TensorAccess::get(tensor)->storage->watchers < gradient_watcher_weight) return;
  if (DataWatcher* const watcher = gradient_watcher) watcher->accessed(tensor);
}

void report_data_access(const Tensor& tensor) noexcept {
  wait_for_copies(*TensorAccess::get(tensor)->storage);
  report_to_autograd(tensor);
  if (TensorAccess::get(tensor)->storage->watchers % gradient_watcher_weight == 0) return;
  if (DataWatcher* const watcher = storage_watcher) watcher->accessed(tensor);
}

}  // namespace opyard::detail
