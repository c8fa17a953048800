#include <algorithm>
#include <thread>

#include <opyard/cuda.h>

#include "cuda/on_cuda.h"
#include "harness/catch.h"

namespace opyard {
namespace {

using cuda::Stream;
using cuda::StreamGuard;
using enum ScalarType;

constexpr Device gpu = DeviceType::CUDA;

TEST_CASE("a guard replaces the current stream of its own thread, for its scope") {
  const Stream first = Stream::current();
  const Stream outer;
  CHECK(first.handle() == nullptr);
  {
    const StreamGuard guard(outer);
    {
      const Stream inner;
      const StreamGuard nested(inner);
      CHECK((Stream::current() == inner && inner != outer));
    }
    CHECK((Stream::current() == outer));
    bool has_default = false;
    std::thread([&] { has_default = Stream::current() == first; }).join();
    CHECK(has_default);
  }
  CHECK((Stream::current() == first));
  CHECK((Stream::borrow(outer.handle()) == outer));
}

TEST_CASE("a stream that waits for another sees its results") {
  const Stream side;
  Tensor x = ones({1 << 16}, {.device = gpu});
  side.wait_for(Stream::current());
  Tensor y;
  {
    const StreamGuard guard(side);
    y = x;
    for (int i = 0; i < 20; ++i) y = add(y, x);
  }
  Stream::current().wait_for(side);
  CHECK(sum(y).item().to_double() == 21 << 16);
}

TEST_CASE("threads work at once, on their own streams and on a shared one") {
  std::vector<double> totals(4);
  std::vector<std::thread> threads(totals.size());
  for (std::size_t i = 0; i < totals.size(); ++i) {
    threads[i] = std::thread([&totals, i] {
      const StreamGuard guard(i % 2 == 0 ? Stream() : Stream::current());
      const Tensor x = full({8, 8}, static_cast<double>(i), {.device = gpu});
      for (int round = 0; round < 50; ++round) totals[i] += sum(mm(x, x)).item().to_double();
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(totals == Numbers{0, 25600, 102400, 230400});
}

TEST_CASE("running out of memory is an error that names the operator, and later calls work") {
  const Tensor line = ones({1 << 20}, {.device = gpu});
  CHECK_ERROR(Error, add(line, unsqueeze(line, 1)), "aten::add.Tensor: out of memory",
              "4398046511104 bytes on cuda:0");
  CHECK(sum(line).item().to_double() == 1 << 20);
}

TEST_CASE("a fault in the elements is thrown once, by the next wait for its stream") {
  const Tensor x = on_cuda(tensor_of({4, 5, 6}, {3}, Int64));
  const Stream other;
  index_select(x, 0, x);
  other.synchronize();
  CHECK_ERROR(ArgumentError, Stream::current().synchronize(), "aten::index_select: 'index' holds",
              "of size 3", "OPYARD_CUDA_BLOCKING");
  CHECK_ERROR(ArgumentError, fetched(remainder(x, sub(x, 5))),
              "aten::remainder.Tensor: division by zero: 'other'");
  CHECK_ERROR(ArgumentError, fetched(masked_scatter(x, gt(x, 0), slice(x, 0, 1))),
              "picks 3 elements, but 'source' has only 2");
  CHECK(fetched(x) == Numbers{4, 5, 6});
}

TEST_CASE("an in-place or out= call with a fault in its elements leaves its tensor as it was") {
  using Write = void (*)(const Tensor& x, const Tensor& index);
  const Write writes[] = {
      [](const Tensor& x, const Tensor& index) { x.index_put_({index, index}, ones({}, {.dtype = Int32})); },
      [](const Tensor& x, const Tensor& index) { x.scatter_(0, index.unsqueeze(0), -1); },
      [](const Tensor& x, const Tensor& index) { x.scatter_add_(0, index.unsqueeze(0), neg(x)); },
      [](const Tensor& x, const Tensor& index) {
        x.scatter_reduce_(0, index.unsqueeze(0), neg(x), "mean", /*include_self=*/false);
      },
      [](const Tensor& x, const Tensor& index) {
        x.masked_scatter_(lt(x, index[1]), neg(x[0]).slice(0, 0, 50));
      },
      [](const Tensor& x, const Tensor& index) { x.remainder_(sub(index[1], 70)); },
      [](const Tensor& x, const Tensor& index) {
        // Only one column is divided by 0.
        x.div_(sub(arange(3, 73, {.device = gpu}), index[1]), "floor");
      },
      [](const Tensor& x, const Tensor& index) { scatter_out(x, neg(x), 0, index.unsqueeze(0), -1); },
      [](const Tensor& x, const Tensor& index) { gather_out(x, neg(x), 0, index.repeat({70, 35})); },
      // These go through a temporary, for a cast and for an overlap.
      [](const Tensor& x, const Tensor& index) { fmod_out(x, x.to(Int64), sub(index.repeat({35}), 70)); },
      [](const Tensor& x, const Tensor& index) { index_select_out(x, x, 0, index.repeat({35})); },
  };
  const Tensor good = on_cuda(tensor_of({1, 2}, {2}, Int64));
  const Tensor bad = on_cuda(tensor_of({1, 70}, {2}, Int64));
  const Tensor before = arange(4900, {.dtype = Int32}).view({70, 70}).t();
  for (const Write write : writes) {
    CAPTURE(std::ranges::find(writes, write) - writes);
    const Tensor refused = on_cuda(before);
    const Tensor written = on_cuda(before);
    write(refused, bad);
    write(written, good);
    CHECK_THROWS_AS(Stream::current().synchronize(), ArgumentError);
    CHECK(fetched(refused) == elements(before));
    CHECK(fetched(written) != elements(before));
  }
}

TEST_CASE("is_pinned knows pinned memory and its views") {
  const Tensor host = cuda::make_pinned_tensor({2, 3});
  CHECK(host.is_pinned());
  CHECK(host[1].is_pinned(gpu));
  CHECK(!host.is_pinned(Device()));
  CHECK(!host.clone().is_pinned());
  CHECK(!host.to(gpu).is_pinned());
  float borrowed = 0;
  CHECK(!from_blob(&borrowed, {1}).is_pinned());
}

TEST_CASE("copies through pinned memory need not block") {
  const Tensor host = cuda::make_pinned_tensor({2, 3});
  host.copy_(tensor_of({1, 2, 3, 4, 5, 6}, {2, 3}));
  const Tensor x = empty({2, 3}, {.device = gpu});
  x.copy_(host, /*non_blocking=*/true);
  host.copy_(neg(x), /*non_blocking=*/true);
  Stream::current().synchronize();
  CHECK(elements(host) == Numbers{-1, -2, -3, -4, -5, -6});
}

TEST_CASE("copies between the host and a device convert, broadcast and keep gaps") {
  for (const Arrangement from : all_arrangements) {
    for (const Arrangement to : all_arrangements) {
      const Tensor source = sample({4, 5}, Int16, from);
      const Tensor there = arranged({3, 4, 5}, Float32, to, gpu);
      const Tensor back = arranged({2, 3, 4, 5}, Float64, from);
      back.copy_(there.copy_(source));
      CHECK(elements(back) == elements(source, back.sizes()));
    }
  }
  const Tensor x = arange(6, {.device = gpu});
  slice(x, 0, 1).copy_(slice(x, 0, 0, 5));
  CHECK(fetched(x) == Numbers{0, 0, 1, 2, 3, 4});
}

TEST_CASE("a single element on the CPU goes with tensors on a device") {
  const Tensor x = on_cuda(tensor_of({1, 2}, {1, 2}));
  const Tensor three = full({}, 3.0);
  const Tensor one = ones({}, {.dtype = Int64});
  CHECK(fetched(sub(three, x)) == Numbers{2, 1});
  CHECK(fetched(where(gt(three, 0), x, three)) == Numbers{1, 2});
  CHECK(fetched(index_select(x, 1, one)) == Numbers{2});
  CHECK(fetched(index_put(x, {std::nullopt, one}, three)) == Numbers{1, 3});
  CHECK(fetched(addmm(three, x, t(x))) == Numbers{8});
}

TEST_CASE("a call runs on its tensors' device, and refuses two") {
  CHECK_ERROR(ArgumentError, empty({1}, {.device = Device("cuda:127")}), "there is no device cuda:127");
  const int last = cuda::device_count() - 1;
  const Tensor near = on_cuda(tensor_of({1, 2, 3, 4}, {2, 2}), 0);
  const Tensor far = on_cuda(t(near), last);
  CHECK(fetched(mm(far, far)) == Numbers{7, 15, 10, 22});
  CHECK(relu(far).device().index() == last);
  CHECK(empty({1}, {.device = gpu}).device().index() == 0);
  {
    const DeviceGuard guard(far.device());
    CHECK(empty({1}, {.device = gpu}).device().index() == last);
  }
  if (last > 0)
    CHECK_ERROR(ArgumentError, add(near, far), "aten::add.Tensor", "cuda:0", "Move them to one device");
}

/// Each product is 1 + 2^-12, which TF32 takes for 1.
Tensor fine_ones(IntList sizes) { return full(sizes, 1 + 0x1p-12, {.device = gpu}); }

TEST_CASE("float32 keeps its precision unless TF32 is allowed") {
  const auto product = [] {
    return fetched(mm(fine_ones({128, 128}), ones({128, 128}, {.device = gpu})))[0];
  };
  const auto convolved = [] {
    return fetched(conv2d(fine_ones({8, 128, 8, 8}), ones({64, 128, 1, 1}, {.device = gpu})))[0];
  };
  CHECK(product() == 128 + 0x1p-5);
  CHECK(convolved() == 128 + 0x1p-5);
  CHECK_FALSE(cuda::allow_tf32(true));
  // The libraries may still choose a precise kernel, and on older GPUs have no other.
  CHECK(product() == Approx(128).margin(0x1p-5));
  CHECK(convolved() == Approx(128).margin(0x1p-5));
  CHECK(cuda::allow_tf32(false));
  CHECK(convolved() == 128 + 0x1p-5);
}

}  // namespace
}  // namespace opyard
