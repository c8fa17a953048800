#include "inspect/workbench/guarded_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <mutex>
#include <new>
#include <utility>
#include <vector>

#include <opyard/base/mutex.h>

namespace opyard::workbench {
namespace {

constexpr std::size_t data_alignment = 64;
constexpr std::size_t front_margin = 256;
constexpr unsigned char margin_byte = 0xfb;  // No small number in any dtype.

/// A call may give thousands, as `split` does, and a process has only so many mappings.
constexpr std::size_t max_guarded_tensors = 256;

std::size_t rounded_up(std::size_t size, std::size_t unit) { return (size + unit - 1) / unit * unit; }

const GuardedMemory* live_memory = nullptr;

}  // namespace

void fill_with(Poison poison, void* data, std::size_t bytes) {
  std::fill_n(static_cast<Poison*>(data), bytes / 2, poison);
  if (bytes % 2 != 0) std::memcpy(static_cast<char*>(data) + bytes - 1, &poison, 1);
}

bool holds(Poison poison, const void* elements, std::size_t size, std::size_t position) {
  const auto* const pattern = reinterpret_cast<const unsigned char*>(&poison);
  for (std::size_t byte = position * size; byte < (position + 1) * size; ++byte) {
    if (static_cast<const unsigned char*>(elements)[byte] != pattern[byte % 2]) return false;
  }
  return true;
}

/// Blocks are reused, last in first out, so that a second call finds its tensors where the first did.
class GuardedMemory::Pages final : public Allocator {
 public:
  ~Pages() override {
    for (const Block& block : spare_) ::munmap(block.start, block.size + page_);
  }

  void* allocate(std::size_t bytes, Device /*device*/) override {
    if (bytes > limit_) throw std::bad_alloc();
    const std::lock_guard lock(mutex_);
    if (live_.size() >= max_guarded_tensors) {
      void* const data = operator new(bytes, std::align_val_t{data_alignment});
      fill_with(poison_, data, bytes);
      return data;
    }
    Block& block = live_.emplace_back(block_of(rounded_up(bytes + front_margin + data_alignment, page_)));
    block.bytes = bytes;
    block.reset_margins();
    fill_with(poison_, block.data(), bytes);
    return block.data();
  }

  void deallocate(void* data, std::size_t /*bytes*/, Device /*device*/) noexcept override {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(live_, data, &Block::data);
    if (found == live_.end()) {
      operator delete(data, std::align_val_t{data_alignment});
      return;
    }
    was_overrun_ |= !found->has_margins();
    spare_.push_back(*found);
    live_.erase(found);
    if (spare_.size() <= 64) return;
    ::munmap(spare_.front().start, spare_.front().size + page_);
    spare_.erase(spare_.begin());
  }

  void use(Poison poison) { poison_ = poison; }
  void limit(std::size_t bytes) { limit_ = bytes; }

  bool was_overrun() {
    const std::lock_guard lock(mutex_);
    for (const Block& block : live_) {
      if (block.has_margins()) continue;
      was_overrun_ = true;
      block.reset_margins();
    }
    return std::exchange(was_overrun_, false);
  }

  /// It takes no lock, which the crashed thread might hold.
  bool is_guard_page(const void* address) const {
    return std::ranges::any_of(live_, [&](const Block& block) {
      return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(block.end()) <
             page_;
    });
  }

 private:
  struct Block {
    unsigned char* start;
    std::size_t size;  ///< Without its guard page.
    std::size_t bytes = 0;

    unsigned char* end() const { return start + size; }
    unsigned char* data() const { return end() - rounded_up(bytes, data_alignment); }
    void reset_margins() const {
      std::fill(data() - front_margin, data(), margin_byte);
      std::fill(data() + bytes, end(), margin_byte);
    }
    bool has_margins() const {
      const auto is_intact = [](unsigned char byte) { return byte == margin_byte; };
      return std::all_of(data() - front_margin, data(), is_intact) &&
             std::all_of(data() + bytes, end(), is_intact);
    }
  };

  Block block_of(std::size_t size) {
    const auto found = std::ranges::find(spare_.rbegin(), spare_.rend(), size, &Block::size);
    if (found != spare_.rend()) {
      const Block block = *found;
      spare_.erase(std::next(found).base());
      return block;
    }
    void* const start = ::mmap(nullptr, size + page_, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (start == MAP_FAILED) throw std::bad_alloc();
    const Block block{static_cast<unsigned char*>(start), size};
    ::mprotect(block.end(), page_, PROT_NONE);
    return block;
  }

  const std::size_t page_ = ::sysconf(_SC_PAGESIZE);
  Mutex mutex_;
  std::vector<Block> live_;
  std::vector<Block> spare_;
  std::atomic<Poison> poison_{Poison::Unset};
  std::atomic<std::size_t> limit_{SIZE_MAX};
  bool was_overrun_ = false;
};

GuardedMemory::GuardedMemory() : pages_(make_ref<Pages>()), outer_(set_allocator(DeviceType::CPU, pages_)) {
  live_memory = this;
}

GuardedMemory::~GuardedMemory() {
  live_memory = nullptr;
  set_allocator(DeviceType::CPU, outer_);
}

void GuardedMemory::use(Poison poison) const { pages_->use(poison); }

void GuardedMemory::limit(std::size_t bytes) const { pages_->limit(bytes); }

bool GuardedMemory::was_overrun() const { return pages_->was_overrun(); }

bool is_guard_page(const void* address) {
  return live_memory != nullptr && live_memory->pages_->is_guard_page(address);
}

}  // namespace opyard::workbench
