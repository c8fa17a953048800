// What the traced code does to elements with no operator call.

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <future>
#include <latch>
#include <sstream>
#include <thread>

#include <opyard/dispatcher/cpu_fallback.h>
#include <opyard/tensor/dlpack.h>

#include "graphs.h"

using namespace opyard;

namespace {

using Function = std::function<Tensor(TensorList)>;

constexpr std::string_view unseen = "other than a traced call";

float first(const Tensor& tensor) { return *tensor.data<float>(); }

TEST_CASE("reading what varies is refused") {
  const Function functions[] = {
      [](TensorList in) { return in[0] * first(in[0]); },
      [](TensorList in) { return in[0] * first(relu(in[0])[1]); },
      [](TensorList in) { return in[0] * first(zeros({2}).add_(in[0])); },
      [](TensorList in) { return in[0] * first(tensor({1.0, 2.0}).add_(in[0])); },
      [](TensorList in) { return in[0] * first(randn({1}) + 1); },
      [](TensorList in) { return in[0] * first(dropout(ones({2}), 0.5, true)); },
      [](TensorList in) { return in[0] * *randperm(3).data<std::int64_t>(); },
      [](TensorList in) { return copy_to(in[0], Device()); },
      [](TensorList in) {
        const ExcludeKeys hidden(key("Tracer"));
        return -in[0];
      },
  };
  for (const Function& function : functions)
    CHECK_ERROR(ArgumentError, trace({ones({2})}, function), unseen, "data pointer");
}

TEST_CASE("a pointer from before the values came is refused") {
  const auto early = [](TensorList in) {
    const Tensor total = zeros({2});
    const float* const data = total.data<float>();
    total.add_(in[0]);
    return in[0] * *data;
  };
  CHECK_ERROR(ArgumentError, trace({ones({2})}, early), "aten::add_", "pointer");

  const Tensor x = ones({2});
  DLManagedTensor* const exported = to_dlpack(x);
  CHECK_ERROR(ArgumentError, Trace({x}), "input 0 is shared", "Pass a clone");
  exported->deleter(exported);
  CHECK(first_of(trace({x}, [](TensorList in) { return -in[0]; }), {x}) == Floats{-1, -1});
}

TEST_CASE("constants, what is made of them, and printing are free") {
  const Tensor weight = full({2}, 3.0);
  std::ostringstream log;
  const auto work = [&](TensorList in) {
    log << in[0] * 2 << in[0].size(0);
    return in[0] * first(weight) * first(weight + ones({2})) * first(dropout(weight * 1, 0.5, false));
  };
  CHECK(first_of(trace({ones({2})}, work), {counting({2})}) == Floats{0, 36});
  CHECK(log.str() == "tensor([2, 2], dtype=float32)2");
  const auto on_shapes = [](TensorList in) { return in[0].raw_data() == nullptr ? -in[0] : in[0]; };
  CHECK(first_of(trace({on_meta()}, on_shapes), {ones({2})}) == Floats{-1, -1});
}

TEST_CASE("what a plugin makes of constants may be read, and each replay checks it") {
  double setting = 2;
  Library library("t");
  library.def("setting() -> Tensor", [&] { return full({1}, setting); });
  const auto work = [](TensorList in) { return in[0] * first(call("t::setting").to<Tensor>() + 1); };
  const Graph graph = trace({ones({2})}, work);
  CHECK(first_of(graph, {counting({2})}) == Floats{0, 3});
  setting = 5;
  CHECK_ERROR(ArgumentError, graph.run({counting({2})}), "aten::equal");
}

TEST_CASE("a kernel may read its arguments on any thread, and nothing else that varies", "[threads]") {
  const Tensor x = ones({1});
  Library library("t");
  library.def("by_workers(Tensor x) -> Tensor", [](const Tensor& given) {
    const float read = std::async(std::launch::async, first, given).get();
    return std::async(std::launch::async, [&] { return given * read; }).get();
  });
  library.def("by_capture() -> Tensor", [&] { return full({1}, first(x)); });
  const Graph graph = trace({x}, [](TensorList in) { return call("t::by_workers", {in[0]}).to<Tensor>(); });
  CHECK(first_of(graph, {full({1}, 3.0)}) == Floats{9});
  CHECK_ERROR(ArgumentError, trace({x}, [](TensorList) { return call("t::by_capture").to<Tensor>(); }),
              unseen);
}

TEST_CASE("another thread's call on what varies is refused, also beside a recorded one", "[threads]") {
  const Tensor x = ones({2});
  const auto negated = [&] { return std::async(std::launch::async, [&] { return -x; }).get(); };
  CHECK_ERROR(ArgumentError, trace({x}, [&](TensorList in) { return in[0] + negated(); }), "Another thread");

  Tensor meanwhile;
  Library library("aten");
  library.impl("relu", key("CPU"), [&](const Tensor& given) {
    meanwhile = negated();
    return given * 1;
  });
  const auto beside = [&](TensorList in) {
    const Tensor result = relu(in[0]);
    return result + meanwhile;
  };
  CHECK_ERROR(ArgumentError, trace({x}, beside), "Another thread");
}

TEST_CASE("a write through a pointer is found anywhere in a tensor") {
  constexpr std::int64_t count = 100'000;
  const std::int64_t place = GENERATE(0, 50'001, 99'999);
  const Tensor x = ones({count});
  const Tensor weight = ones({count});
  float* const in_x = x.data<float>() + place;
  float* const in_weight = weight.data<float>() + place;
  const Function functions[] = {
      [&](TensorList in) {
        const Tensor scale = ones({count});
        scale.data<float>()[place] = 2;
        return in[0] * scale;
      },
      [&](TensorList in) {
        ++*in_x;
        return in[0] * 1;
      },
      [&](TensorList in) {  // After its last use.
        Tensor result = in[0] * weight;
        ++*in_weight;
        return result;
      },
      [&](TensorList in) {  // And undone.
        const Tensor before = in[0] * weight;
        ++*in_weight;
        Tensor after = before * weight;
        --*in_weight;
        return after;
      },
  };
  for (const Function& function : functions) CHECK_ERROR(ArgumentError, trace({x}, function), unseen);
  const auto before_first_use = [&](TensorList in) {
    ++*in_weight;
    return in[0] * weight;
  };
  CHECK_ERROR(ArgumentError, trace({x}, before_first_use, {{"w", weight}}), unseen);
}

TEST_CASE("a write is found on another device, and from another thread", "[threads]") {
  Library library("t");
  library.backend("Far", make_ref<InvertingBackend>());
  library.fallback(key("Far"), run_on_cpu);
  const Tensor weight = copy_to(ones({2}), Device("far"));
  const std::function<void()> writes[] = {[&] { copy_into(weight, counting({2})); }, [&] { weight.mul_(1); }};
  for (const auto& write : writes) {
    const auto work = [&](TensorList in) {
      const Tensor before = in[0] * weight;
      std::thread(write).join();
      return before * weight;
    };
    CHECK_ERROR(ArgumentError, trace({copy_to(ones({2}), Device("far"))}, work), unseen);
  }
}

TEST_CASE("a loop over parts of a large constant reads it only a few times") {
  struct Counting final : Backend {
    void* allocate(std::size_t bytes, Device /*device*/) override { return std::calloc(bytes, 1); }
    void deallocate(void* data, std::size_t /*bytes*/, Device /*device*/) noexcept override {
      std::free(data);
    }
    void copy(void* to, Device /*to_device*/, const void* from, Device /*from_device*/,
              std::size_t bytes) override {
      copied += bytes;
      std::memmove(to, from, bytes);
    }
    std::size_t copied = 0;
  };
  const Ref<Counting> backend = make_ref<Counting>();
  Library library("t");
  library.backend("Far", backend);
  const Tensor table = make_tensor({200, 1000}, ScalarType::Float32, Device("far"));
  Trace scope({});
  for (std::int64_t row = 0; row < table.size(0); ++row) select(table, 0, row);
  scope.finish({});
  CHECK(backend->copied >= table.storage_bytes());
  CHECK(backend->copied <= 10 * table.storage_bytes());
}

TEST_CASE("an inner graph that has frozen a value of the outer trace cannot run in it") {
  const auto work = [](bool runs_inner) {
    return [runs_inner](TensorList in) {
      const Tensor hidden = in[0] * 2;
      const Graph inner = trace({ones({2})}, [&](TensorList own) { return own[0] + hidden; });
      return runs_inner ? inner.run({in[0]})[0] : hidden;
    };
  };
  CHECK(first_of(trace({ones({2})}, work(false)), {counting({2})}) == Floats{0, 2});
  CHECK_ERROR(ArgumentError, trace({ones({2})}, work(true)), "shares memory");
}

TEST_CASE("threads trace, replay and compute at once, with one example and one weight", "[threads]") {
  const Tensor example = ones({2});
  const Tensor weight = full({2}, 3.0);
  const auto model = [&](TensorList in) { return relu(in[0] * weight) * first(weight); };
  const Graph shared = trace({example}, model);
  std::atomic<int> right = 0;
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int number = 0; number < 4; ++number) {
    threads.emplace_back([&, number] {
      for (int i = 0; i < 50; ++i) {
        const Graph graph = number % 2 == 0 ? trace({example}, model) : shared;
        const Tensor x = counting({2});
        right += first_of(graph, {x}) == values_of(model({x})) ? 1 : 0;
      }
    });
  }
  threads.clear();
  CHECK(right == 200);
}

#ifndef __SANITIZE_ADDRESS__  // Its allocator's locks stay taken in a child.
TEST_CASE("a child that is forked beside busy threads traces and replays") {
  const auto negate = [](TensorList in) { return -in[0]; };
  const Graph shared = trace({ones({2})}, negate);
  std::latch started(1);
  const std::jthread busy([&](const std::stop_token& stop) {
    started.count_down();
    while (!stop.stop_requested()) {
      trace({ones({2})}, negate);
      shared.run({ones({2})});
    }
  });
  started.wait();
  for (int i = 0; i < 20; ++i) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(30);
      _exit(first_of(trace({ones({2})}, negate), shared.run({ones({2})})) == Floats{1, 1} ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    REQUIRE(status == 0);
  }
}
#endif

}  // namespace
