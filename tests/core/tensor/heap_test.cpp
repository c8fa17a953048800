#include <sys/resource.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <vector>

#include <opyard/base/error.h>
#include <opyard/tensor/memory.h>

#include "harness/catch.h"
#include "harness/child.h"

namespace opyard {
namespace {

TEST_CASE("huge tensors reuse freed memory, and never that of a live one") {
  constexpr std::int64_t bytes = 16 << 20;
  const void* const freed = make_tensor({bytes}, ScalarType::UInt8).raw_data();
  CHECK(make_tensor({bytes}, ScalarType::UInt8).raw_data() == freed);

  // More than are kept, in two sizes.
  std::vector<Tensor> live(10);
  for (int round = 0; round < 3; ++round) {
    for (int i = 0; i < 10; ++i) {
      live[i] = make_tensor({bytes + (round == 2 ? i % 2 : 0)}, ScalarType::UInt8);
      std::memset(live[i].raw_data(), i + 1, live[i].numel());
    }
    for (int i = 0; i < 10; ++i) {
      const std::uint8_t* const data = live[i].data<std::uint8_t>();
      for (const std::int64_t at : {std::int64_t{0}, bytes / 2, live[i].numel() - 1})
        CHECK(data[at] == i + 1);
    }
    std::ranges::fill(live, Tensor());
  }
}

#ifndef __SANITIZE_ADDRESS__  // It needs terabytes of address space.
constexpr std::int64_t mebibyte = 1 << 20;

/// Lets the process map only this much more than it has.
bool limit_growth(std::int64_t bytes) {
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const rlimit limit{(pages * getpagesize()) + bytes, RLIM_INFINITY};
  return pages > 0 && setrlimit(RLIMIT_AS, &limit) == 0;
}

std::vector<Tensor> tensors_of(int count, std::int64_t bytes) {
  std::vector<Tensor> tensors(count);
  for (Tensor& tensor : tensors) tensor = make_tensor({bytes}, ScalarType::UInt8);
  return tensors;
}

TEST_CASE("spare blocks are given back before memory runs out, and then that is an error") {
  CHECK(holds_in_child([] {
    tensors_of(8, 64 * mebibyte);
    if (!limit_growth(16 * mebibyte) || tensors_of(100, 3 * mebibyte).size() != 100) return false;
    try {
      tensors_of(100, 8 * mebibyte);
    } catch (const Error& error) {
      return std::strstr(error.what(), "out of memory") != nullptr;
    }
    return false;
  }));
}

TEST_CASE("under a limit, freed tensors leave their memory to the rest of the program") {
  CHECK(holds_in_child([] {
    if (!limit_growth(600 * mebibyte)) return false;
    tensors_of(8, 64 * mebibyte);
    return std::vector<char>(300 * mebibyte).back() == 0;
  }));
}
#endif

}  // namespace
}  // namespace opyard
