#include "layers/tracer/fingerprint.h"

#include <algorithm>
#include <functional>
#include <string_view>
#include <utility>

#include <opyard/detail/watch.h>
#include <opyard/kernel/overlap.h>
#include <opyard/tensor/memory.h>

namespace opyard::detail::tracer {
namespace {

constexpr std::size_t page_bytes = 4096;
/// What is brought to the CPU at a time.
constexpr std::size_t batch_bytes = 4096 * page_bytes;

std::size_t pages_in(std::size_t bytes) { return (bytes + page_bytes - 1) / page_bytes; }

/// Over a storage of its own, which nobody watches.
Tensor on_cpu(const StorageImpl& storage, std::size_t start, std::size_t size) {
  const Tensor bytes = from_blob(static_cast<char*>(storage.data) + start, {static_cast<std::int64_t>(size)},
                                 {.dtype = ScalarType::UInt8, .device = storage.device});
  return storage.device.is_cpu() ? bytes : copy_to(bytes, Device());
}

}  // namespace

ByteRange ByteRange::of(const Tensor& tensor) {
  if (!tensor.is_strided()) return {0, tensor.storage_bytes()};
  if (tensor.numel() == 0) return {};
  const std::size_t size = element_size(tensor.dtype());
  return {tensor.storage_offset() * size, (tensor.storage_offset() + span_of(tensor)) * size};
}

Fingerprint::Fingerprint(const StorageImpl& storage) { update(storage, {}); }

bool Fingerprint::update(const StorageImpl& storage, ByteRange range) {
  if (storage.data == nullptr) return false;
  bool changed = std::exchange(bytes_, storage.bytes) != storage.bytes;
  if (changed) range = {0, bytes_};
  pages_.resize(pages_in(bytes_));
  const std::size_t end = std::min(pages_in(range.end) * page_bytes, bytes_);
  for (std::size_t start = range.start / page_bytes * page_bytes; start < end; start += batch_bytes) {
    const Tensor batch = on_cpu(storage, start, std::min(batch_bytes, end - start));
    const std::string_view bytes(static_cast<const char*>(address_of(batch)), batch.numel());
    for (std::size_t at = 0; at < bytes.size(); at += page_bytes) {
      const std::size_t hash = std::hash<std::string_view>()(bytes.substr(at, page_bytes));
      changed |= std::exchange(pages_[(start + at) / page_bytes], hash) != hash;
    }
  }
  return changed;
}

}  // namespace opyard::detail::tracer
