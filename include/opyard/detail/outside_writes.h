#pragma once

// Writes that no operator makes: by `copy_into`, or by another library that shares a tensor's memory. Where
// autograd relies on a storage's version, they change that too. In turn, such a library can hear of opyard's
// writes. All of this is thread-safe.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>

#include <opyard/tensor/tensor.h>

namespace opyard::detail {

/// The bit in a storage's `marks` which says that autograd has noted its version. It is never cleared.
inline constexpr std::uint8_t version_is_noted = 1;
/// The bit which says that the memory is an array that another library passed to a call. That library would
/// not see a new shape, so `resize_tensor` refuses one.
inline constexpr std::uint8_t shape_is_fixed = 2;
/// The bit which says that the memory's lender has a listener.
inline constexpr std::uint8_t writes_are_reported = 4;

/// The tensor's version, which from here on also counts `copy_into`, and writes through later exports.
inline std::uint64_t noted_version(const Tensor& tensor) {
  // Relaxed: whatever orders a later write after this call orders the mark too.
  // The other bits are set before anyone else has the storage.
  std::atomic<std::uint8_t>& marks = TensorAccess::checked(tensor).storage->marks;
  marks.store(marks.load(std::memory_order_relaxed) | version_is_noted, std::memory_order_relaxed);
  return tensor.version();
}

/// Bumps the version, if that has been noted. No listener hears of it, since the lender may be the writer.
OPYARD_API void count_write(const Tensor& tensor) noexcept;

/// Whether its memory came from `from_blob` or DLPack.
OPYARD_API bool is_borrowed_memory(const StorageImpl& storage) noexcept;

/// For a new tensor over borrowed memory, which nobody else has yet. `listener` then runs for each write by
/// an operator or `copy_into`, through any tensor over that storage, on the writer's thread. It must not
/// throw.
OPYARD_API void listen_for_writes(const Tensor& imported, std::function<void()> listener);

void run_listener(const StorageImpl& storage) noexcept;

/// Runs the storage's listener, if it has one.
inline void report_write(const StorageImpl& storage) noexcept {
  if (OPYARD_UNLIKELY((storage.marks.load(std::memory_order_relaxed) & writes_are_reported) != 0))
    run_listener(storage);
}

/// Whether its elements can change while its version stays.
inline bool is_shared_outside(const Tensor& tensor) {
  const StorageImpl& storage = *TensorAccess::checked(tensor).storage;
  // Relaxed: an export that races with this may count as earlier or as later.
  return storage.exports.load(std::memory_order_relaxed) != 0 ||
         (storage.allocator && is_borrowed_memory(storage));
}

/// A checksum of the memory that a tensor spans, at one version.
class OPYARD_API Checksum {
 public:
  explicit Checksum(const Tensor& tensor);

  /// Whether that memory has changed, but not its version. `sharer` is any tensor over the same storage.
  /// Memory that cannot be read counts as changed.
  bool shows_uncounted_write(const Tensor& sharer) const noexcept;

 private:
  std::size_t compute(const StorageImpl& storage) const;

  std::size_t start_ = 0;
  std::size_t bytes_ = 0;
  std::uint64_t version_;
  std::size_t sum_ = 0;
};

/// Lives as long as an export does, and counts a write through it at the end. It costs two passes over the
/// memory if the version had been noted, and nothing otherwise.
class ExportWatch {
 public:
  /// `exported` must outlive it.
  explicit ExportWatch(const Tensor& exported);
  ExportWatch(const ExportWatch&) = delete;
  ExportWatch& operator=(const ExportWatch&) = delete;
  ~ExportWatch();

 private:
  const Tensor* watched_ = nullptr;
};

/// Counts the writes that have been made so far through the live exports of the tensor's storage.
OPYARD_API void count_writes_of_exports(const Tensor& tensor);

}  // namespace opyard::detail
