#include "layers/tracer/memory_map.h"

#include <algorithm>
#include <functional>

#include <opyard/tensor/memory.h>

namespace opyard::detail::tracer {
namespace {

constexpr std::size_t page_bytes = 4096;

const StorageImpl& storage_of(const Tensor& tensor) { return *TensorAccess::checked(tensor).storage; }

bool is_blob(const Tensor& tensor) {
  return dynamic_cast<const Blob*>(storage_of(tensor).allocator.get()) != nullptr;
}

/// A hash of all of a small storage, and of a page's worth of evenly spread pieces of a large one.
std::size_t sample_of(const StorageImpl& storage) {
  constexpr std::size_t pieces = 64;
  constexpr std::size_t piece_bytes = page_bytes / pieces;
  if (!storage.device.is_cpu() || storage.bytes == 0) return 0;
  const std::string_view bytes(static_cast<const char*>(storage.data), storage.bytes);
  const std::hash<std::string_view> hash;
  if (bytes.size() <= page_bytes) return hash(bytes);
  std::size_t sample = 0;
  for (std::size_t i = 0; i < pieces; ++i)
    sample = (31 * sample) + hash(bytes.substr(i * (bytes.size() - piece_bytes) / (pieces - 1), piece_bytes));
  return sample;
}

bool overlap(const StorageImpl& a, const StorageImpl& b) {
  if (&a == &b || a.device != b.device || a.data == nullptr || b.data == nullptr) return false;
  const auto a_start = reinterpret_cast<std::uintptr_t>(a.data);
  const auto b_start = reinterpret_cast<std::uintptr_t>(b.data);
  return std::max(a_start, b_start) < std::min(a_start + a.bytes, b_start + b.bytes);
}

}  // namespace

Memory::Memory(const Tensor& tensor) : pin_(make_alias(tensor)) { accept_change(); }

std::optional<VariableId> Memory::variable_of(const Tensor& tensor) const {
  const auto found = tensors_.find(TensorAccess::get(tensor));
  if (found == tensors_.end() || !found->second.second.fits(tensor)) return std::nullopt;
  return found->second.first;
}

void Memory::bind(const Tensor& tensor, VariableId variable) {
  tensors_[TensorAccess::get(tensor)] = {variable, Geometry::of(tensor)};
}

bool Memory::has_changed() const {
  return pin_.version() != version_ || sample_of(storage_of(pin_)) != sample_;
}

void Memory::accept_change() {
  version_ = pin_.version();
  sample_ = sample_of(storage_of(pin_));
}

Memory* MemoryMap::find(const Tensor& tensor) {
  const auto found = memories_.find(&storage_of(tensor));
  return found == memories_.end() ? nullptr : &found->second;
}

Memory& MemoryMap::add(const Tensor& tensor) {
  const auto [place, is_new] = memories_.try_emplace(&storage_of(tensor), tensor);
  if (is_new) {
    has_blobs_ |= is_blob(tensor);
    pages_since_sweep_ += 1 + (tensor.storage_bytes() / page_bytes);
  }
  return place->second;
}

std::vector<Memory*> MemoryMap::overlapping(const Tensor& tensor) {
  std::vector<Memory*> found;
  if (!has_blobs_ && !is_blob(tensor)) return found;
  for (auto& [storage, memory] : memories_) {
    if (overlap(*storage, storage_of(tensor))) found.push_back(&memory);
  }
  return found;
}

void MemoryMap::sweep() {
  if (2 * pages_since_sweep_ < memories_.size()) return;
  pages_since_sweep_ = 0;
  std::erase_if(memories_, [](const auto& entry) {
    // A blob's memory outlives its storage, and may come back under another. Only a constant can do without.
    const Memory& memory = entry.second;
    return entry.first->owners.total() == 1 && (!is_blob(memory.pin()) || (memory.buffer && !memory.written));
  });
}

}  // namespace opyard::detail::tracer
