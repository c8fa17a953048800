#include <array>
#include <mutex>

#include <opyard/base/mutex.h>
#include <opyard/detail/fail.h>
#include <opyard/detail/key_bits.h>
#include <opyard/dispatcher/thread_state.h>

namespace opyard {

// On a cache line of its own, since every call reads it.
alignas(64) constinit std::atomic<std::uint64_t> detail::included_everywhere{0};

namespace {

void count_guards(std::uint64_t layers, int change) {
  static constinit Mutex mutex;
  static constinit std::array<int, 64> guards{};
  const std::lock_guard lock(mutex);
  std::uint64_t included = 0;
  for (unsigned position = 0; position < guards.size(); ++position) {
    if ((layers & detail::bit_at(position)) != 0) guards[position] += change;
    if (guards[position] > 0) included |= detail::bit_at(position);
  }
  detail::included_everywhere = included;
}

}  // namespace

IncludeKeysOnAllThreads::IncludeKeysOnAllThreads(KeySet keys)
    : layers_(detail::KeyAccess::bits(keys) & detail::layer_bits) {
  if ((detail::KeyAccess::bits(keys) & detail::layout_bits) != 0) {
    detail::fail<ArgumentError>("cannot include {} on all threads: only layers can be", keys.to_string());
  }
  count_guards(layers_, 1);
}

IncludeKeysOnAllThreads::~IncludeKeysOnAllThreads() { count_guards(layers_, -1); }

void ExcludeKeys::refuse(KeySet keys) {
  detail::fail<ArgumentError>("only layers and Autograd can be excluded, not {}", keys.to_string());
}

}  // namespace opyard
