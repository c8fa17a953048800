#include <opyard/detail/outside_writes.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <string_view>
#include <utility>
#include <vector>

#include <absl/hash/hash.h>

#include <opyard/base/mutex.h>
#include <opyard/tensor/memory.h>

#include "core/tensor/backends.h"
#include "core/tensor/pending_copies.h"
#include "core/tensor/shape.h"

namespace opyard::detail {
namespace {

StorageImpl& storage_of(const Tensor& tensor) { return *TensorAccess::get(tensor)->storage; }

bool is_noted(const Tensor& tensor) {
  return (storage_of(tensor).marks.load(std::memory_order_relaxed) & version_is_noted) != 0;  // As it is set.
}

/// The addresses of a storage and of a watch on it.
using Place = std::pair<std::uintptr_t, std::uintptr_t>;

Place place_of(const Tensor& tensor, const ExportWatch* watch) {
  return {reinterpret_cast<std::uintptr_t>(&storage_of(tensor)), reinterpret_cast<std::uintptr_t>(watch)};
}

constinit Mutex mutex;

std::map<Place, Checksum>& watched_exports() {
  static auto* const all = new std::map<Place, Checksum>;  // An export may end after static destructors.
  return *all;
}

/// Takes the place of the lender's Blob, and keeps that alive.
struct ListenedBlob final : Blob {
  void deallocate(void* data, std::size_t bytes, Device device) noexcept override {
    lender->deallocate(data, bytes, device);
  }

  Ref<Allocator> lender;
  std::function<void()> listener;
};

}  // namespace

void listen_for_writes(const Tensor& imported, std::function<void()> listener) {
  StorageImpl& storage = storage_of(imported);
  if (!is_borrowed_memory(storage)) return;
  Ref<ListenedBlob> blob = make_ref<ListenedBlob>();
  blob->listener = std::move(listener);
  blob->lender = std::move(storage.allocator);
  storage.allocator = std::move(blob);
  storage.marks |= writes_are_reported;
}

void run_listener(const StorageImpl& storage) noexcept {
  if (const auto* const blob = dynamic_cast<const ListenedBlob*>(storage.allocator.get())) blob->listener();
}

void count_write(const Tensor& tensor) noexcept {
  if (is_noted(tensor)) storage_of(tensor).version.fetch_add(1, std::memory_order_relaxed);  // As it is read.
}

bool is_borrowed_memory(const StorageImpl& storage) noexcept {
  return dynamic_cast<const Blob*>(storage.allocator.get()) != nullptr;
}

Checksum::Checksum(const Tensor& tensor) : version_(tensor.version()) {
  if (tensor.is_strided()) {
    const std::size_t item_size = element_size(tensor.dtype());
    start_ = tensor.storage_offset() * item_size;
    bytes_ = strided_extent(tensor.sizes(), tensor.strides()).span * item_size;
  } else {
    bytes_ = tensor.storage_bytes();
  }
  sum_ = compute(storage_of(tensor));
}

std::size_t Checksum::compute(const StorageImpl& storage) const {
  if (bytes_ == 0 || storage.device.type() == DeviceType::Meta) return 0;
  wait_for_copies(storage);
  const char* const first = static_cast<const char*>(storage.data) + start_;
  if (storage.device.is_cpu()) return absl::HashOf(std::string_view(first, bytes_));
  std::vector<char> copy(bytes_);
  copy_bytes(copy.data(), Device(), first, storage.device, bytes_);
  return absl::HashOf(std::string_view(copy.data(), bytes_));
}

bool Checksum::shows_uncounted_write(const Tensor& sharer) const noexcept {
  try {
    return sharer.version() == version_ && compute(storage_of(sharer)) != sum_;
  } catch (...) {
    return true;
  }
}

ExportWatch::ExportWatch(const Tensor& exported) {
  // Whoever notes the version of memory that is shared already has to take a checksum of its own.
  if (!is_noted(exported) || is_borrowed_memory(storage_of(exported))) return;
  const Checksum checksum(exported);
  auto& all = watched_exports();
  const std::lock_guard lock(mutex);
  all.emplace(place_of(exported, this), checksum);
  watched_ = &exported;
}

ExportWatch::~ExportWatch() {
  if (watched_ == nullptr) return;
  auto& all = watched_exports();
  const Place place = place_of(*watched_, this);
  std::unique_lock lock(mutex);
  const Checksum checksum = all.at(place);
  lock.unlock();
  // It stays listed until its writes are counted, for a pass on another thread.
  const bool has_other_owners = storage_of(*watched_).owners.total() > 1;
  if (has_other_owners && checksum.shows_uncounted_write(*watched_)) count_write(*watched_);
  lock.lock();
  all.erase(place);
}

void count_writes_of_exports(const Tensor& tensor) {
  std::vector<Checksum> checksums;
  {
    const auto& all = watched_exports();
    const Place first = place_of(tensor, nullptr);
    const std::lock_guard lock(mutex);
    for (auto one = all.lower_bound(first); one != all.end() && one->first.first == first.first; ++one)
      checksums.push_back(one->second);
  }
  if (std::ranges::any_of(checksums, [&](const Checksum& one) { return one.shows_uncounted_write(tensor); }))
    count_write(tensor);
}

}  // namespace opyard::detail
