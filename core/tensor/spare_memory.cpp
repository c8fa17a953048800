#include <opyard/detail/spare_memory.h>

#include <pthread.h>

#include <cstdlib>
#include <utility>

// Present only in a process that runs under AddressSanitizer, from which reuse would hide a dangling tensor.
extern "C" [[gnu::weak]] OPYARD_API void __asan_init();  // NOLINT(*-identifier-naming)

namespace opyard::detail {
namespace {

constexpr std::ptrdiff_t spare_bytes_per_thread = 256 << 10;

constinit SpareBlocks no_spare_blocks;

void free_spare_blocks(void* /*blocks*/) {
  // A later destructor that frees a tensor starts anew.
  SpareBlocks* const spare = std::exchange(spare_blocks, &no_spare_blocks);
  for (SpareBlocks::Block* block : spare->first) {
    while (block != nullptr) operator delete(std::exchange(block, block->next));
  }
  std::free(spare);
}

/// Gives this thread lists of its own, which are freed when it ends.
[[gnu::cold]] bool start_keeping_blocks() noexcept {
  static pthread_key_t key;
  static const bool usable = __asan_init == nullptr && pthread_key_create(&key, &free_spare_blocks) == 0;
  void* const memory = usable ? std::malloc(sizeof(SpareBlocks)) : nullptr;
  if (memory == nullptr || pthread_setspecific(key, memory) != 0) {
    std::free(memory);
    return false;
  }
  spare_blocks = new (memory) SpareBlocks{.room = spare_bytes_per_thread};
  return true;
}

}  // namespace

[[gnu::tls_model("initial-exec")]] __thread SpareBlocks* spare_blocks = &no_spare_blocks;

void give_memory_slow_path(void* memory, std::size_t bytes) noexcept {
  // One of each size is kept even when others have taken all the room.
  if ((spare_blocks != &no_spare_blocks || start_keeping_blocks()) &&
      spare_blocks->first_of(bytes) == nullptr) {
    spare_blocks->keep(memory, bytes);
  } else {
    operator delete(memory);
  }
}

}  // namespace opyard::detail
