#pragma once

// What nvcc adds to C++, as far as kernels/cuda uses it. With this included first, a .cu file is plain C++.

// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-reserved-identifier,readability-identifier-naming)
#define __host__
#define __device__
#define __global__
#define __launch_bounds__(threads)
#define __grid_constant__ &
#define __shared__ static

struct EmulatedIndex {
  unsigned x;
};
extern EmulatedIndex threadIdx;
extern EmulatedIndex blockIdx;

void __syncthreads();
unsigned __shfl_xor_sync(unsigned lanes, unsigned value, int bit);

// Only one thread runs at a time.
inline void __threadfence_system() {}
inline unsigned atomicCAS(unsigned* word, unsigned expected, unsigned wanted) {
  const unsigned found = *word;
  if (found == expected) *word = wanted;
  return found;
}
// NOLINTEND(bugprone-macro-parentheses,bugprone-reserved-identifier,readability-identifier-naming)
