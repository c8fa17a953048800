// This program counts its allocations.

#include <new>

#include "harness/catch.h"
#include "harness/tensors.h"

using namespace opyard;
using std::int64_t;

namespace {

std::size_t allocations = 0;

#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t header_allocations = 1;  // Nothing is reused there.
#else
constexpr std::size_t header_allocations = 0;
#endif

template <class Action>
std::size_t allocations_in(const Action& action) {
  action();  // A thread enrols at its first call.
  const std::size_t before = allocations;
  action();
  return allocations - before;
}

}  // namespace

// The replacements must be visible to libopyard.
#pragma GCC visibility push(default)
void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept {
  return ++allocations, std::malloc(bytes);
}
void* operator new(std::size_t bytes) { return operator new(bytes, std::nothrow); }
void* operator new(std::size_t bytes, std::align_val_t alignment, const std::nothrow_t&) noexcept {
  void* block = nullptr;
  return ++allocations,
         posix_memalign(&block, static_cast<std::size_t>(alignment), bytes) == 0 ? block : nullptr;
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t) noexcept { std::free(block); }
void operator delete(void* block, std::align_val_t) noexcept { std::free(block); }
#pragma GCC visibility pop

TEST_CASE("a small tensor or a view reuses a block of its size, or else costs one allocation") {
  const Tensor base = make_tensor({4, 4});
  CHECK(allocations_in([] { make_tensor({4, 4}); }) == header_allocations);
  std::vector<Tensor> kept;
  kept.reserve(2);
  CHECK(allocations_in([&] { kept.push_back(make_tensor({4, 4})); }) == 1);
  CHECK(allocations_in([&] { make_view(base, {16}, {1}, 0); }) <= 1);
  CHECK(allocations_in([] { make_tensor({100, 100}); }) == 1 + header_allocations);
  CHECK(allocations_in([] { make_tensor({8}); }) == header_allocations);
}

TEST_CASE("a thread keeps many small blocks, but not all") {
  const auto make_and_free = [](std::size_t count) {
    std::vector<Tensor> tensors(count);
    return allocations_in([&] {
      for (Tensor& tensor : tensors) tensor = make_tensor({4});
      for (Tensor& tensor : tensors) tensor = {};
    });
  };
  CHECK(make_and_free(100) == 100 * header_allocations);
  CHECK(make_and_free(5000) > 4000);
  CHECK(allocations_in([] { make_tensor({100}); }) == header_allocations);  // Others have taken the room.
}

TEST_CASE("a large tensor reuses the block of the last one of its size") {
  make_tensor({400, 400});
  CHECK(allocations_in([] { make_tensor({400, 400}); }) == header_allocations);
}

TEST_CASE("dispatch allocates nothing") {
  using Signature = int64_t(const Tensor&, OptionalTensor, TensorList, IntList, Scalar, std::string_view);
  Library lib("t");
  lib.def("f(Tensor(a!) x, Tensor? y, Tensor[] zs, int[] size, Scalar alpha, str mode) -> int",
          [](const Tensor&, OptionalTensor, TensorList, IntList size, Scalar, std::string_view) {
            return size[0];
          });
  lib.fallback(key("Tracer"), [](BoxedCall& boxed) { boxed.redispatch(); });
  const Tensor x = make_tensor({1});
  const std::vector<Tensor> xs{x, x};
  const std::vector<int64_t> size{7};
  int64_t total = 0;
  const auto call_both_ways = [&] {
    const Operator op = find_operator("t::f");
    total += op.typed<Signature>()(x, x, xs, size, 1.5, "longer than any short-string buffer");
    const ValueView args[] = {x, std::nullopt, xs, size, 2, "longer than any short-string buffer"};
    Value result;
    op.call_boxed(args, {&result, 1});
    total += result.to<int64_t>();
  };

  CHECK(allocations_in(call_both_ways) == 0);
  const IncludeKeys through_a_fallback(key("Tracer"));
  CHECK(allocations_in(call_both_ways) == 0);
  CHECK(total == 8 * 7);
}
