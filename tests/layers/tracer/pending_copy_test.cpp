#include <cstring>
#include <functional>

#include <opyard/layers/tracer.h>
#include <opyard/library.h>
#include <opyard/tensor/streams.h>

#include "harness/catch.h"
#include "harness/tensors.h"

namespace {

/// It holds one copy, and makes it only when something waits.
struct LateCopy final : opyard::BackendEvent {
  bool is_done() override { return !job; }
  void synchronize() override {
    if (job) std::exchange(job, nullptr)();
  }

  std::function<void()> job;
};

struct LateStream final : opyard::BackendStream {
  opyard::Ref<opyard::BackendEvent> record() override { return late; }
  void wait(opyard::BackendEvent& event) override { event.synchronize(); }
  void copy(void* to, opyard::Device /*to_device*/, const void* from, opyard::Device /*from_device*/,
            std::size_t bytes) override {
    late->job = [=] { std::memcpy(to, from, bytes); };
  }

  opyard::Ref<LateCopy> late = opyard::make_ref<LateCopy>();
};

struct LateStreams final : opyard::Streams {
  opyard::Ref<opyard::BackendStream> default_stream(opyard::Device /*device*/) override { return stream; }
  opyard::Ref<opyard::BackendStream> new_stream(opyard::Device /*device*/) override { return stream; }
  void synchronize(opyard::Device /*device*/) override { stream->late->synchronize(); }

  opyard::Ref<LateStream> stream = opyard::make_ref<LateStream>();
};

struct LateBackend final : opyard::Backend {
  void* allocate(std::size_t bytes, opyard::Device /*device*/) override { return std::malloc(bytes); }
  void deallocate(void* data, std::size_t /*bytes*/, opyard::Device /*device*/) noexcept override {
    std::free(data);
  }
  void copy(void* to, opyard::Device /*to_device*/, const void* from, opyard::Device /*from_device*/,
            std::size_t bytes) override {
    std::memmove(to, from, bytes);
  }
  opyard::Streams* streams() noexcept override { return &queues; }

  LateStreams queues;
};

TEST_CASE("a constant may be the target of a download that is still under way") {
  using opyard::Tensor;
  const auto backend = opyard::make_ref<LateBackend>();
  opyard::Library library("late");
  library.backend("Late", backend);
  const auto filled = [](double value) { return opyard::call("aten::full", {{2}, value}).to<Tensor>(); };
  const Tensor source = opyard::copy_to(filled(5), opyard::Device("late:0"));
  const Tensor constant = filled(0);
  opyard::copy_into_non_blocking(constant, source);
  REQUIRE(!backend->queues.stream->late->is_done());
  const opyard::Graph graph = opyard::trace({filled(0)}, [&](opyard::TensorList in) {
    return opyard::call("aten::add", {in[0], constant}).to<Tensor>();
  });
  CHECK(floats(graph.run({filled(1)})[0]) == std::vector<float>{6, 6});
}

}  // namespace
