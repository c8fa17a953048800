#include <opyard/tensor/streams.h>

#include <sys/wait.h>
#include <unistd.h>

#include <deque>
#include <functional>
#include <memory>
#include <thread>

#include <opyard/dispatcher/cpu_fallback.h>

#include "harness/catch.h"
#include "harness/tensors.h"

using namespace opyard;
using Floats = std::vector<float>;

namespace {

/// Work runs only when something waits for it, so a missing wait always shows.
struct IdleQueue {
  void run_until(std::size_t count) {
    while (finished < count) {
      jobs[finished]();
      ++finished;
    }
  }

  std::deque<std::function<void()>> jobs;
  std::size_t finished = 0;
};

struct IdleEvent final : BackendEvent {
  explicit IdleEvent(IdleQueue& of) : queue(&of), count(of.jobs.size()) {}
  bool is_done() override { return queue->finished >= count; }
  void synchronize() override { queue->run_until(count); }

  IdleQueue* queue;
  std::size_t count;
};

struct IdleStream final : BackendStream {
  explicit IdleStream(Device on) : device(on) {}
  Ref<BackendEvent> record() override { return make_ref<IdleEvent>(queue); }
  void wait(BackendEvent& event) override {
    queue.jobs.emplace_back([held = Ref<BackendEvent>(&event)] { held->synchronize(); });
  }
  void copy(void* to, Device /*to_device*/, const void* from, Device /*from_device*/,
            std::size_t bytes) override {
    queue.jobs.emplace_back([=] { std::memcpy(to, from, bytes); });
  }

  Device device;
  IdleQueue queue;
};

struct IdleStreams final : Streams {
  Ref<BackendStream> default_stream(Device device) override {
    Ref<BackendStream>& stream = defaults[device.index()];
    if (!stream) stream = new_stream(device);
    return stream;
  }
  Ref<BackendStream> new_stream(Device device) override {
    return all.emplace_back(make_ref<IdleStream>(device));
  }
  void synchronize(Device device) override {
    for (const Ref<IdleStream>& stream : all) {
      if (stream->device == device) stream->queue.run_until(stream->queue.jobs.size());
    }
  }

  Ref<BackendStream> defaults[2];
  std::vector<Ref<IdleStream>> all;
};

struct IdleBackend final : Backend {
  void* allocate(std::size_t bytes, Device /*device*/) override { return std::calloc(bytes, 1); }
  void deallocate(void* data, std::size_t bytes, Device /*device*/) noexcept override {
    std::memset(data, 0xFF, bytes);
    freed.emplace_back(data, std::free);
  }
  void copy(void* to, Device /*to_device*/, const void* from, Device /*from_device*/,
            std::size_t bytes) override {
    std::memmove(to, from, bytes);
  }
  int current_device() override { return index; }
  void select_device(int chosen) override {
    if (chosen > 1) throw ArgumentError("no such device");
    index = chosen;
  }
  Streams* streams() noexcept override { return &idle_streams; }

  int index = 0;
  IdleStreams idle_streams;
  std::vector<std::unique_ptr<void, void (*)(void*)>> freed;
};

struct IdleDevice {
  IdleDevice() {
    library.backend("Idle", make_ref<IdleBackend>());
    device = Device("idle:0");
  }
  IdleDevice(const IdleDevice&) = delete;
  IdleDevice& operator=(const IdleDevice&) = delete;
  ~IdleDevice() { synchronize(device); }

  Tensor empty(IntList sizes = {3}) const { return make_tensor(sizes, ScalarType::Float32, device); }

  Library library{"idle"};
  Device device;
};

IdleQueue& current_queue(Device device) {
  return static_cast<IdleStream*>(Stream::current(device).get())->queue;
}

/// A kernel: it adds 10 to each element, later.
void queue_increment(const Tensor& tensor) {
  current_queue(tensor.device()).jobs.emplace_back([data = tensor.data<float>(), count = tensor.numel()] {
    for (std::int64_t i = 0; i < count; ++i) data[i] += 10;
  });
}

Floats downloaded(const Tensor& tensor) { return floats(copy_to(tensor, Device())); }

}  // namespace

TEST_CASE_METHOD(IdleDevice, "a non-blocking upload is queued, and its source may change or go at once") {
  const Tensor target = empty();
  {
    const Tensor source = counting({3});
    auto* const taken_before = source.data<float>();
    copy_into_non_blocking(target, source);
    taken_before[1] = -1;
  }
  const Event uploaded = Stream::current(device).record();
  CHECK_FALSE(uploaded.is_done());
  CHECK(downloaded(target) == Floats{0, 1, 2});
  CHECK(uploaded.is_done());

  const Tensor matrix = empty({2, 2});
  copy_into_non_blocking(matrix, make_view(counting({4}), {2, 2}, {1, 2}, 0));
  CHECK(downloaded(matrix) == Floats{0, 2, 1, 3});
}

TEST_CASE_METHOD(IdleDevice, "the target of a non-blocking download waits for it when it is used") {
  const Tensor source = copy_to(counting({3}), device);
  const Tensor target = counting({3});
  const Tensor view = make_view(target, {2}, {1}, 1);
  queue_increment(source);
  copy_into_non_blocking(target, source);
  CHECK_FALSE(Stream::current(device).record().is_done());

  SECTION("through a view") { CHECK(floats(view) == Floats{11, 12}); }
  SECTION("on another thread") {
    Floats seen;
    std::thread([&] { seen = floats(target); }).join();
    CHECK(seen == Floats{10, 11, 12});
  }
  SECTION("by a write, which then stays") {
    copy_into(target, counting({3}));
    synchronize(device);
    CHECK(floats(target) == Floats{0, 1, 2});
  }
  SECTION("by growing") {
    resize_tensor(target, {1000});
    CHECK(floats(view) == Floats{11, 12});
  }
}

TEST_CASE_METHOD(IdleDevice, "a dropped target of a download keeps its memory until the copy has run") {
  struct Counting final : Allocator {
    void* allocate(std::size_t bytes, Device /*device*/) override { return operator new(bytes); }
    void deallocate(void* data, std::size_t /*bytes*/, Device /*device*/) noexcept override {
      operator delete(data);
      ++frees;
    }
    int frees = 0;
  };
  const Tensor source = empty();
  const auto allocator = make_ref<Counting>();
  set_allocator(DeviceType::CPU, allocator);
  copy_into_non_blocking(make_tensor({3}), source);
  set_allocator(DeviceType::CPU, nullptr);
  CHECK(allocator->frees == 0);
  Stream::current(device).synchronize();
  CHECK(allocator->frees == 1);
}

TEST_CASE_METHOD(IdleDevice, "a download to another library's memory, or to gaps, is made at once") {
  const Tensor source = copy_to(counting({3}), device);
  queue_increment(source);
  Floats theirs(3);
  copy_into_non_blocking(from_blob(theirs.data(), {3}), source);
  CHECK(theirs == Floats{10, 11, 12});

  const Tensor base = counting({5});
  copy_into_non_blocking(make_view(base, {3}, {2}, 0), source);
  CHECK(floats(base) == Floats{10, 1, 11, 3, 12});
  CHECK_ERROR(ArgumentError, copy_into_non_blocking(base, source), "shape [3]", "shape [5]");
}

TEST_CASE_METHOD(IdleDevice, "blocking copies, frees and the CPU fallback wait for every stream") {
  Tensor x = copy_to(counting({3}), device);
  const Tensor y = empty();
  {
    const StreamGuard guard{Stream(device)};
    queue_increment(x);
    copy_into_non_blocking(y, x);
  }
  SECTION("a download") { CHECK(downloaded(y) == Floats{10, 11, 12}); }
  SECTION("an upload") {
    copy_into(y, counting({3}));
    synchronize(device);
    CHECK(downloaded(y) == Floats{0, 1, 2});
  }
  SECTION("a free") {
    x = {};
    CHECK(downloaded(y) == Floats{10, 11, 12});
  }
  SECTION("the fallback") {
    library.def("last(Tensor x) -> float");
    library.impl("last", key("CPU"), [](const Tensor& tensor) -> double { return floats(tensor).back(); });
    library.fallback(key("Idle"), CpuFallback());
    CHECK(call("idle::last", {y}) == 12.0);
  }
}

TEST_CASE_METHOD(IdleDevice, "a stream sees another's work only if it waits for it") {
  const bool waits = GENERATE(false, true);
  const Tensor x = copy_to(counting({3}), device);
  const Stream producer(device);
  {
    const StreamGuard guard(producer);
    queue_increment(x);
  }
  const Event first = producer.record();
  {
    const StreamGuard guard(producer);
    queue_increment(x);
  }
  if (waits) Stream::current(device).wait_for(first);
  CHECK_FALSE(first.is_done());
  const Tensor seen = make_tensor({3});
  copy_into_non_blocking(seen, x);
  CHECK(floats(seen) == (waits ? Floats{10, 11, 12} : Floats{0, 1, 2}));
  CHECK_FALSE(producer.record().is_done());
}

TEST_CASE_METHOD(IdleDevice, "a non-blocking copy between devices is in the order of both current streams") {
  const Tensor x = copy_to(counting({3}), device);
  const Tensor y = make_tensor({3}, ScalarType::Float32, Device("idle:1"));
  queue_increment(x);
  copy_into_non_blocking(y, x);
  queue_increment(x);
  CHECK(current_queue(y.device()).finished == 0);
  if (GENERATE(false, true)) CHECK(downloaded(x) == Floats{20, 21, 22});
  CHECK(downloaded(y) == Floats{10, 11, 12});
}

TEST_CASE_METHOD(IdleDevice, "a guard makes a stream and its device current, for one thread and one scope") {
  const Stream usual = Stream::current(Device("idle"));
  const Stream other(Device("idle:1"));
  CHECK(usual.device() == device);
  {
    const StreamGuard outer(other);
    CHECK(Stream::current(Device("idle")) == other);
    CHECK(Stream::current(device) == usual);
    {
      const StreamGuard inner{Stream(other.device())};
      CHECK(Stream::current(other.device()) != other);
    }
    CHECK(Stream::current(other.device()) == other);
    bool is_shared = true;
    std::thread([&] { is_shared = Stream::current(other.device()) == other; }).join();
    CHECK_FALSE(is_shared);
  }
  CHECK(Stream::current(Device("idle")) == usual);
  CHECK_ERROR(ArgumentError, Stream(Device("idle:2")), "no such device");
  CHECK_ERROR(ArgumentError, synchronize(Device("idle:2")), "no such device");
  CHECK_ERROR(Error, usual.record().milliseconds_since(usual.record()), "no clock");
  CHECK_ERROR(ArgumentError, usual.record().milliseconds_since(Stream(Device()).record()), "two backends");
}

TEST_CASE_METHOD(IdleDevice, "a download that fails while its target waits is reported by synchronize") {
  const Tensor source = empty();
  const Tensor target = make_tensor({3});
  current_queue(device).jobs.emplace_back([has_failed = false]() mutable {
    if (!std::exchange(has_failed, true)) throw Error("the link is down");
  });
  copy_into_non_blocking(target, source);
  CHECK(target.raw_data() != nullptr);
  CHECK_ERROR(Error, synchronize(device), "non-blocking copy has failed", "the link is down");
}

TEST_CASE_METHOD(IdleDevice, "a fork first finishes the downloads") {
  const Tensor source = empty();
  queue_increment(source);
  const Tensor target = make_tensor({3}, ScalarType::Float32);
  const float* const elements = target.data<float>();
  copy_into_non_blocking(target, source);
  REQUIRE(current_queue(device).finished == 0);
  const pid_t child = fork();
  if (child == 0) _exit(elements[2] == 10 ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
}

TEST_CASE("without streams, everything is done at once") {
  Library library("test");
  library.backend("Streamless", make_ref<InvertingBackend>());
  const Device device = GENERATE(false, true) ? Device("streamless") : Device();
  const Stream stream(device);
  const StreamGuard guard(stream);
  CHECK(stream.get() == nullptr);
  const Event start = stream.record();
  const Tensor target = make_tensor({3}, ScalarType::Float32, device);
  copy_into_non_blocking(target, counting({3}));
  CHECK(stream.record().is_done());
  CHECK(stream.record().milliseconds_since(start) >= 0);
  stream.wait_for(start);
  synchronize(device);
  CHECK(downloaded(target) == Floats{0, 1, 2});
}
