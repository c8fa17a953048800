#pragma once

#include <cstring>

#include "kernels/cuda/device/launch.h"

namespace opyard::kernels::cuda {

/// The `value` of the thread whose number differs from this one's in `bit`. Within a warp that takes a
/// shuffle for each word, and between warps shared memory.
template <class Value>
__device__ Value partner_value(const Value& value, int bit) {
  constexpr int word_count = (sizeof(Value) + 3) / 4;
  unsigned words[word_count] = {};
  memcpy(words, &value, sizeof(Value));
  if (bit < warp_threads) {
#pragma unroll
    for (unsigned& word : words) word = __shfl_xor_sync(~0U, word, bit);
  } else {
    __shared__ unsigned posted[word_count][block_threads];
#pragma unroll
    for (int i = 0; i < word_count; ++i) posted[i][thread_in_block()] = words[i];
    __syncthreads();
#pragma unroll
    for (int i = 0; i < word_count; ++i) words[i] = posted[i][thread_in_block() ^ bit];
    __syncthreads();
  }
  Value partner;
  memcpy(&partner, words, sizeof(Value));
  return partner;
}

/// Gives each member of a team the same merger of all their values. Every thread of the block must call it.
template <class Value, class Merge>
__device__ Value merge_in_team(Teams teams, Value value, const Merge& merge) {
  for (int bit = teams.spacing; bit < teams.spacing * teams.size; bit *= 2) {
    const Value partner = partner_value(value, bit);
    const bool is_first = (thread_in_block() & bit) == 0;
    value = merge(is_first ? value : partner, is_first ? partner : value);
  }
  return value;
}

}  // namespace opyard::kernels::cuda
