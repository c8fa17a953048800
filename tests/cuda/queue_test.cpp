// What the backend asks of CUDA, as the emulator records it.

#include <algorithm>

#include <opyard/cuda.h>
#include <opyard/tensor/streams.h>

#include "cuda/on_cuda.h"
#include "harness/catch.h"
#include "tests/cuda/emulator/emulator.h"

namespace opyard {
namespace {

using emulator::Call;
using emulator::take_calls;
using enum ScalarType;
using Names = std::vector<std::string>;

constexpr Device gpu = DeviceType::CUDA;

/// Those since the last look, but for allocations.
Names work_done() {
  Names names;
  for (const Call& call : take_calls()) {
    if (call.function != "cudaMallocFromPoolAsync") names.push_back(call.function);
  }
  return names;
}

/// One call or more of each kind of kernel, all with results of a known shape.
void call_every_kind(const Tensor& x) {
  const Tensor images = view(x, {1, 2, 2, 4});
  const Tensor rows = randint(4, {4, 4}, {.device = gpu});
  const Tensor channel = ones({2}, {.device = gpu});
  x.add_(linspace(0, 1, 4, {.device = gpu})).fill_(2).normal_();
  cat({tril(x), flip(x, {0}), softmax(x, 0), layer_norm(x, {4}), cumsum(x, 0),
       linear(x, x, select(x, 0, 0))});
  stack({sum(x), var(x), mean(x), argmax(x), cross_entropy_loss(x, randperm(4, {.device = gpu}))});
  stack({gather(x, 0, rows), scatter(x, 0, rows, 1), scatter_add(x, 1, rows, x),
         masked_scatter(x, gt(x, 0), x)});
  stack({std::get<0>(sort(x)), remainder(rows, add(rows, 1)), mm(rows, rows), dropout(x, 0.5, true)});
  index_put(x, {rows}, index(x, {rows}), true);
  batch_norm(images, channel, channel, channel.clone(), channel.clone(), true, 0.1, 1e-5, false);
  upsample_bilinear2d(max_pool2d(conv2d(images, view(x, {8, 2, 1, 1})), {2}), {3, 3}, false);
  scaled_dot_product_attention(images, images, images, {}, 0, true);
}

TEST_CASE("operators queue all their work on the current stream, and neither wait nor touch the host") {
  const cuda::Stream stream;
  const cuda::StreamGuard guard(stream);
  const Tensor x = ones({4, 4}, {.device = gpu});
  take_calls();
  call_every_kind(x);
  const std::vector<Call> calls = take_calls();
  CHECK(calls.size() > 100);
  for (const Call& call : calls) {
    CAPTURE(call.function);
    CHECK(call.function.find("Synchronize") == std::string::npos);
    CHECK(call.function.find("Memcpy") == std::string::npos);
    CHECK((call.stream == stream.handle() || call.function.ends_with("of a plan")));
  }
}

TEST_CASE("a small call is one launch, with no call to the pool") {
  const Tensor x = ones({100}, {.device = gpu});
  add(x, x);
  take_calls();
  add(x, x);
  CHECK(take_calls().size() == 1);
}

TEST_CASE("memory returns to the stream that it was made on") {
  const cuda::Stream side;
  const auto made_on_side = [&](std::int64_t size) {
    const cuda::StreamGuard guard(side);
    return empty({size}, {.device = gpu});
  };
  const void* const small = made_on_side(10).raw_data();
  CHECK(empty({10}, {.device = gpu}).raw_data() != small);
  CHECK(made_on_side(10).raw_data() == small);
  take_calls();
  made_on_side(1 << 20);
  const Call freeing = take_calls().back();
  CHECK((freeing.function == "cudaFreeAsync" && freeing.stream == side.handle()));
}

TEST_CASE("cached memory is given up before an allocation fails") {
  constexpr std::int64_t mebibyte = 1 << 20;
  {
    std::vector<Tensor> small(32);
    for (Tensor& tensor : small) tensor = make_tensor({mebibyte}, UInt8, gpu);
  }
  CHECK(make_tensor({emulator::device_bytes - 8 * mebibyte}, UInt8, gpu).raw_data() != nullptr);
}

TEST_CASE("only a copy that must, waits") {
  const Tensor pinned = cuda::make_pinned_tensor({4});
  const Tensor pageable = ones({4});
  const Tensor x = empty({4}, {.device = gpu});
  const Names queued{"cudaMemcpyAsync"};
  const Names awaited{"cudaMemcpyAsync", "cudaStreamSynchronize"};
  const auto copying = [](const Tensor& to, const Tensor& from, bool non_blocking) {
    take_calls();
    to.copy_(from, non_blocking);
    return work_done();
  };
  CHECK(copying(x, pageable, false) == queued);
  CHECK(copying(pinned, x, true) == queued);
  CHECK(copying(x, pinned, true) == queued);
  CHECK(copying(x, pinned, false) == awaited);
  CHECK(copying(pinned, x, false) == awaited);
  CHECK(copying(pageable, x, true) == awaited);
  CHECK(copying(select(x, 0, 0), select(pageable, 0, 1), false) == Names{"cudaLaunchKernel"});
  CHECK(copying(select(x, 0, 0), select(pinned, 0, 1), true) == queued);
  CHECK(copying(empty({4}, {.device = Device("cuda:1")}), x, false) ==
        Names{"cudaEventRecord", "cudaStreamWaitEvent", "cudaMemcpyPeerAsync", "cudaEventRecord",
              "cudaStreamWaitEvent"});
}

TEST_CASE("the streams that any backend has are CUDA's own") {
  const Tensor x = ones({4}, {.device = gpu});
  const Stream usual = Stream::current(gpu);
  const Stream side(gpu);
  take_calls();
  side.wait_for(usual);
  CHECK(work_done() == Names{"cudaEventRecord", "cudaStreamWaitEvent"});
  {
    const StreamGuard guard(side);
    CHECK(cuda::Stream::current().handle() == side.get()->handle());
    relu(x);
    CHECK(take_calls().back().stream == side.get()->handle());
    const cuda::Stream own;
    const cuda::StreamGuard inner(own);
    CHECK(Stream::current(gpu).get()->handle() == own.handle());
  }
  CHECK(Stream::current(gpu) == usual);
  take_calls();
  side.record().synchronize();
  synchronize(gpu);
  CHECK(work_done() == Names{"cudaEventRecord", "cudaEventSynchronize", "cudaDeviceSynchronize"});
  {
    const StreamGuard guard(side);
    index_select(x, 0, full({1}, 9, {.dtype = Int64, .device = gpu}));
  }
  CHECK_ERROR(ArgumentError, synchronize(gpu), "index_select", "9");
}

TEST_CASE("cuBLAS reads transposed and broadcast factors where they lie") {
  const Tensor x = ones({3, 5, 4}, {.dtype = BFloat16, .device = gpu});
  const Tensor matrix = select(x, 0, 1);
  take_calls();
  mm(t(matrix), slice(matrix, 1, 1));
  bmm(transpose(x, 1, 2), expand(matrix, {3, 5, 4}));
  CHECK(work_done() == Names{"cublasGemm", "cublasGemm"});
}

TEST_CASE("a convolution's plan is made once, from the first engine that takes it") {
  const Tensor x = ones({2, 2, 3, 3}, {.dtype = Float16, .device = gpu});
  emulator::fail_next("cudnnBackendFinalize of a plan");
  take_calls();
  conv2d(x, x);
  CHECK(work_done() ==
        Names{"cudnnBackendFinalize of a plan", "cudnnBackendFinalize of a plan", "cudnnBackendExecute"});
  conv2d(x, x);
  CHECK(work_done() == Names{"cudnnBackendExecute"});
}

TEST_CASE("TF32 reaches both libraries once it is allowed") {
  const Tensor x = full({1, 1, 1, 1}, 1 + 0x1p-12, {.device = gpu});
  cuda::allow_tf32(true);
  CHECK(fetched(matmul(x, x)) == Numbers{1});
  CHECK(fetched(conv2d(x, x)) == Numbers{1});
  cuda::allow_tf32(false);
}

TEST_CASE("a failure of CUDA, cuBLAS or cuDNN names the operator") {
  const Tensor x = ones({1, 1, 2, 2}, {.device = gpu});
  emulator::fail_next("cudaLaunchKernel");
  CHECK_ERROR(Error, relu(x), "aten::relu: CUDA failed with cudaErrorLaunchFailure");
  emulator::fail_next("cublasGemm");
  CHECK_ERROR(Error, matmul(x, x), "aten::bmm: cuBLAS failed with CUBLAS_STATUS_EXECUTION_FAILED");
  emulator::fail_next("cudnnBackendExecute");
  CHECK_ERROR(Error, conv2d(x, x), "aten::convolution: cuDNN failed with CUDNN_STATUS_EXECUTION_FAILED");
  CHECK(fetched(conv2d(x, x)) == Numbers{4});
}

}  // namespace
}  // namespace opyard
