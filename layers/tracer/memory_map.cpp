#include "layers/tracer/memory_map.h"

#include <algorithm>

#include <opyard/detail/outside_writes.h>

namespace opyard::detail::tracer {
namespace {

constexpr std::size_t bytes_per_page = 4096;

bool overlap(const StorageImpl& a, const StorageImpl& b) {
  if (&a == &b || a.device != b.device || a.data == nullptr || b.data == nullptr) return false;
  const auto a_start = reinterpret_cast<std::uintptr_t>(a.data);
  const auto b_start = reinterpret_cast<std::uintptr_t>(b.data);
  return std::max(a_start, b_start) < std::min(a_start + a.bytes, b_start + b.bytes);
}

}  // namespace

Memory::Memory(const Tensor& tensor, AccessLog& log, Origin first, std::string_view source)
    : Watch(tensor, log, first == Origin::Input, source),
      origin(first),
      version_(tensor.version()),
      was_exported_(storage_of(tensor).exports > 0) {}

std::optional<VariableId> Memory::variable_of(const Tensor& tensor) const {
  const auto found = tensors_.find(TensorAccess::get(tensor));
  if (found == tensors_.end() || !found->second.second.fits(tensor)) return std::nullopt;
  return found->second.first;
}

void Memory::bind(const Tensor& tensor, VariableId variable) {
  tensors_[TensorAccess::get(tensor)] = {variable, Geometry::of(tensor)};
}

bool Memory::is_blob() const { return is_borrowed_memory(storage_of(pin())); }

bool Memory::is_exported() const { return (was_exported_ || was_accessed) && storage_of(pin()).exports > 0; }

void Memory::take_fingerprint() {
  version_ = pin().version();
  fingerprint_.emplace(storage_of(pin()));
}

/// A check that costs no more than the call is always made, and so is any while the traced code is known to
/// have a pointer. The others, as in a loop over the rows of a table, share a few passes over the storage.
bool Memory::can_afford(const Tensor& tensor, bool reads_part) {
  constexpr std::size_t small_bytes = 16 * bytes_per_page;
  constexpr std::size_t most_passes = 4;
  const std::size_t bytes = ByteRange::of(tensor).size();
  if (bytes <= small_bytes || pointer_taken || is_exported()) return true;
  const std::size_t touched = reads_part ? 0 : tensor.numel() * element_size(tensor.dtype());
  if (tensor.device().is_cpu() && bytes <= most_passes * touched) return true;
  extra_bytes_read_ += bytes;
  return extra_bytes_read_ <= most_passes * tensor.storage_bytes();
}

bool Memory::was_changed(const Tensor& tensor, bool reads_part) {
  if (fingerprint_ && can_afford(tensor, reads_part))
    was_changed_ |= fingerprint_->update(storage_of(tensor), ByteRange::of(tensor));
  return was_changed_ || version_changed();
}

bool Memory::was_changed() {
  if (fingerprint_) was_changed_ |= fingerprint_->update(storage_of(pin()), {0, pin().storage_bytes()});
  return was_changed_ || version_changed();
}

void Memory::accept_write(const Tensor& tensor, bool reads_part) {
  version_ = pin().version();
  was_changed_ = false;
  if (!fingerprint_) return;
  if (can_afford(tensor, reads_part)) {
    fingerprint_->update(storage_of(tensor), ByteRange::of(tensor));
  } else {
    // From here on, any request for the data counts as a write.
    fingerprint_.reset();
    dependence = Dependence::Varying;
  }
}

Memory* MemoryMap::find(const Tensor& tensor) {
  const auto found = memories_.find(&storage_of(tensor));
  return found == memories_.end() ? nullptr : &found->second;
}

Memory& MemoryMap::add(const Tensor& tensor, Origin origin, std::string_view source) {
  const auto [place, is_new] = memories_.try_emplace(&storage_of(tensor), tensor, log_, origin, source);
  if (is_new) {
    has_blobs_ |= is_borrowed_memory(storage_of(tensor));
    pages_since_sweep_ += 1 + (tensor.storage_bytes() / bytes_per_page);
  }
  return place->second;
}

std::vector<Memory*> MemoryMap::overlapping(const Tensor& tensor) {
  std::vector<Memory*> found;
  if (!has_blobs_ && !is_borrowed_memory(storage_of(tensor))) return found;
  for (auto& [storage, memory] : memories_) {
    if ((memory.buffer || !memory.is_constant()) && overlap(*storage, storage_of(tensor)))
      found.push_back(&memory);
  }
  return found;
}

void MemoryMap::sweep() {
  if (2 * pages_since_sweep_ < memories_.size()) return;
  pages_since_sweep_ = 0;
  std::erase_if(memories_, [](const auto& entry) {
    const Memory& memory = entry.second;
    // A blob's memory outlives its storage, and may come back under another. Only a constant can do without.
    if (memory.other_owners() > 0 || (memory.is_blob() && (!memory.is_constant() || memory.written)))
      return false;
    return memory.dependence != Dependence::Presumed || !memory.was_accessed;  // Else a check is due.
  });
}

}  // namespace opyard::detail::tracer
