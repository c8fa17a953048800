#include "kernels/cpu/workspace.h"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <exception>

#include <opyard/tensor/memory.h>

namespace opyard::kernels::cpu {
namespace {

struct Block {
  /// From this size, as for a tensor, it asks for huge pages.
  static constexpr std::int64_t min_huge_bytes = 4 << 20;

  static std::align_val_t alignment(std::int64_t size) {
    return std::align_val_t(size >= min_huge_bytes ? 2 << 20 : 64);
  }
  void free() const { ::operator delete(data, alignment(bytes)); }

  void* data;
  std::int64_t bytes;
};

/// The blocks that one thread is not using, the oldest first.
class Pool {
 public:
  /// Null if memory has run out. It is not a `thread_local`, whose first use can end the process then, and
  /// which is gone before the last kernels have run at exit.
  static Pool* of_this_thread() {
    static pthread_key_t key;
    static const bool has_key =
        pthread_key_create(&key, [](void* pool) { delete static_cast<Pool*>(pool); }) == 0;
    if (!has_key) return nullptr;
    if (void* const known = pthread_getspecific(key)) return static_cast<Pool*>(known);
    Pool* const pool = new (std::nothrow) Pool;
    if (pthread_setspecific(key, pool) == 0) return pool;
    delete pool;
    return nullptr;
  }

  ~Pool() { clear(); }

  /// The smallest that is large enough, or else a new one, which is null if memory has run out.
  Block take(std::int64_t bytes) {
    int best = -1;
    for (int i = 0; i < count_; ++i) {
      if (blocks_[i].bytes >= bytes && (best < 0 || blocks_[i].bytes <= blocks_[best].bytes)) best = i;
    }
    if (best >= 0) return remove(best);
    const Block block{::operator new(bytes, Block::alignment(bytes), std::nothrow), bytes};
    if (block.data == nullptr) {
      clear();
    } else if (bytes >= Block::min_huge_bytes) {
      madvise(block.data, bytes, MADV_HUGEPAGE);
    }
    return block;
  }

  void keep(Block block) {
    while (count_ == capacity || bytes_ + block.bytes > 2 * Workspace::max_kept_bytes) remove(0).free();
    blocks_[count_++] = block;
    bytes_ += block.bytes;
  }

 private:
  static constexpr int capacity = 16;

  Block remove(int index) {
    const Block block = blocks_[index];
    std::copy(blocks_ + index + 1, blocks_ + count_, blocks_ + index);
    --count_;
    bytes_ -= block.bytes;
    return block;
  }
  void clear() {
    while (count_ > 0) remove(0).free();
  }

  Block blocks_[capacity] = {};
  int count_ = 0;
  std::int64_t bytes_ = 0;
};

}  // namespace

Workspace::Workspace(std::int64_t count, std::int64_t size, std::nothrow_t /*tag*/) noexcept {
  try {
    reserve(count, size);
  } catch (const std::exception&) {
    data_ = nullptr;
  }
}

void Workspace::take(std::int64_t count, std::int64_t size) {
  Pool* const pool =
      count <= max_kept_bytes && count * size <= max_kept_bytes ? Pool::of_this_thread() : nullptr;
  if (const Block block = pool != nullptr ? pool->take(count * size) : Block{}; block.data != nullptr) {
    data_ = block.data;
    block_bytes_ = block.bytes;
    return;
  }
  // The allocator of tensors gives up its own cached blocks before it fails, and says why.
  owner_ = make_tensor({count, size}, ScalarType::UInt8);
  data_ = owner_.raw_data();
}

void Workspace::reserve_sparse(std::int64_t bytes) {
  void* const pages = bytes <= max_kept_bytes ? MAP_FAILED
                                              : mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                                                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) {
    reserve(bytes);
    return;
  }
  madvise(pages, bytes, MADV_NOHUGEPAGE);
  data_ = pages;
  block_bytes_ = bytes;
}

void Workspace::give_back() noexcept {
  if (block_bytes_ > max_kept_bytes) {
    munmap(data_, block_bytes_);
  } else {
    Pool::of_this_thread()->keep({data_, block_bytes_});
  }
}

}  // namespace opyard::kernels::cpu
