#pragma once

// How tensors and storages lie in memory, beyond what the public headers show of them.

#include <sched.h>
#include <sys/single_threaded.h>

#include <atomic>
#include <cstdint>

#include <opyard/detail/fork.h>
#include <opyard/tensor/tensor_impl.h>

namespace opyard::detail {

struct TensorBlock;

/// What every TensorImpl is.
struct TensorNode : TensorImpl {
  /// The block that it lies in, if it has moved to the storage of another.
  TensorBlock* left_block = nullptr;
  bool is_listed = false;
  // While it is in a ViewList.
  TensorNode* next;
  TensorNode** link;  ///< What points to it.
};

/// Views of one storage. Any thread may add and remove them.
class ViewList {
 public:
  void add(TensorNode& view) noexcept {
    if (!lock()) return;
    view.is_listed = true;
    view.next = first_;
    view.link = &first_;
    if (first_ != nullptr) first_->link = &view.next;
    first_ = &view;
    unlock();
  }

  void remove(TensorNode& view) noexcept {
    if (!view.is_listed) return;
    view.is_listed = false;
    if (!lock()) return;
    *view.link = view.next;
    if (view.next != nullptr) view.next->link = view.link;
    unlock();
  }

  /// None of them is freed meanwhile.
  template <class Visit>
  void for_each(const Visit& visit) {
    if (!lock()) return;
    try {
      for (TensorNode* view = first_; view != nullptr; view = view->next) visit(*view);
    } catch (...) {
      unlock();
      throw;
    }
    unlock();
  }

 private:
  /// A Mutex would cost as much as the rest of a view. This one defers no fork, so in a child the list may be
  /// half changed. Then it returns false, now and for good, and the list counts as empty.
  bool lock() noexcept {
    if (__libc_single_threaded != 0) return owner_.load(std::memory_order_relaxed) == 0;
    const std::uint32_t own = thread_number();
    // Acquire: pairs with `unlock`.
    for (std::uint32_t owner = 0; !owner_.compare_exchange_strong(owner, own, std::memory_order_acquire);
         owner = 0) {
      if (was_left_behind(owner)) return false;
      sched_yield();
    }
    return true;
  }

  void unlock() noexcept { owner_.store(0, std::memory_order_release); }

  std::atomic<std::uint32_t> owner_{0};
  TensorNode* first_ = nullptr;
};

/// The one allocation of a new tensor. Small data follows it.
struct alignas(16) TensorBlock {
  StorageImpl storage;
  TensorNode tensor;
  RefCount users;  ///< The storage, and `tensor` once that has left it.
  ViewList views;
  std::size_t bytes;  ///< Of the whole allocation.
};

inline TensorBlock& block_of(StorageImpl& storage) { return *reinterpret_cast<TensorBlock*>(&storage); }

}  // namespace opyard::detail
