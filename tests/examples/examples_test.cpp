#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include <opyard/opyard.h>

#include "core/plugin/plugin_folder.h"
#include "harness/catch.h"
#include "harness/process.h"
#include "harness/tensors.h"

using namespace opyard;
using Floats = std::vector<float>;

namespace {

/// Loads an example, and checks at the end of the scope that unloading unmaps it.
class Example {
 public:
  explicit Example(const std::string& name) : plugin_(load_plugin(name)) { CHECK(is_mapped(fixture(name))); }
  Example(const Example&) = delete;
  Example& operator=(const Example&) = delete;
  ~Example() {
    plugin_.unload();
    CHECK(plugin_.holders() == std::vector<std::string>{});
    CHECK_FALSE(is_mapped(plugin_.path()));
  }

  const Plugin* operator->() const { return &plugin_; }

 private:
  Plugin plugin_;
};

ProcessResult call_op(std::vector<std::string> words) {
  words.insert(words.begin(), CALL_OP);
  ProcessResult result = run_process(std::move(words));
  INFO(result.err);
  CHECK(result.status == 0);
  return result;
}

Floats read(const Tensor& tensor) { return floats(copy_to(tensor, {})); }

Tensor pixels(std::initializer_list<std::uint8_t> values) {
  Tensor tensor = make_tensor({std::ssize(values)}, ScalarType::UInt8);
  std::ranges::copy(values, tensor.data<std::uint8_t>());
  return tensor;
}

std::vector<int> bytes(const Tensor& tensor) {
  return {tensor.data<std::uint8_t>(), tensor.data<std::uint8_t>() + tensor.numel()};
}

/// Asks the kernel to read the byte, since it answers with an error where this program would crash.
bool host_can_read(const void* address) {
  int ends[2] = {};
  REQUIRE(pipe(ends) == 0);
  const bool readable = syscall(SYS_write, ends[1], address, 1) == 1;
  close(ends[0]);
  close(ends[1]);
  return readable;
}

}  // namespace

TEST_CASE("the toolkit's example serves three dtypes and any strides") {
  const Example example("swiglu");
  const Tensor gate = linspace(-4, 4, 90000).view({300, 300}).t();
  const Tensor up = linspace(0, 1, 300);
  for (const ScalarType dtype : {ScalarType::Float32, ScalarType::Float16, ScalarType::BFloat16}) {
    const auto result = call("demo::swiglu", {gate.to(dtype), up.to(dtype)}).to<Tensor>();
    const Tensor expected = silu(gate.to(dtype).to(ScalarType::Float32)) * up.to(dtype);
    CHECK(allclose(result, expected.to(dtype), dtype == ScalarType::Float32 ? 1e-5 : 1e-2, 1e-6));
  }
  CHECK_ERROR(ArgumentError, call("demo::swiglu", {arange(3), up}), "demo::swiglu: 'gate'", "int64");
}

TEST_CASE("a plugin's plan and fill give every form, and Meta") {
  const Example example("smooth");
  const Tensor x = counting({2, 3});
  const Floats expected = {0, 0.5, 1.25, 1.5, 2.75, 3.875};
  CHECK(floats(call("signal_ops::smooth", {x, 0.5}).to<Tensor>()) == expected);
  for (const Tensor& out : {empty({3, 2}).t(), empty({0}), empty({2, 3}, {.dtype = ScalarType::Float64})}) {
    call("signal_ops::smooth.out", {x, 0.5}, {{"out", out}});
    CHECK(floats(out.to(ScalarType::Float32).contiguous()) == expected);
  }
  CHECK(call("signal_ops::smooth", {on_meta({4, 5})}).to<Tensor>().sizes() == IntList{4, 5});
  CHECK_ERROR(ArgumentError, call("signal_ops::smooth_", {x, 1.0}), "signal_ops::smooth_: 'decay'");
  CHECK_ERROR(ArgumentError, call("signal_ops::smooth", {arange(3)}), "'self' must be float32 or float64",
              "int64");
  call("signal_ops::smooth_", {x, 0.5});
  CHECK(floats(x) == expected);
}

TEST_CASE("the custom operator computes a * x + y") {
  const Example plugin("demo");
  const Tensor x = t(counting({2, 2}));
  CHECK(floats(call("demo::axpy", {x, ones({2, 2})}, {{"a", 10}}).to<Tensor>()) == Floats{1, 21, 11, 31});
  CHECK(call("demo::axpy", {on_meta({5}), on_meta({5})}).to<Tensor>().sizes() == IntList{5});
  CHECK_ERROR(ArgumentError, call("demo::axpy", {x, ones({3})}), "one shape");
  const Tensor half = x.to(ScalarType::BFloat16);
  CHECK(floats(call("demo::axpy", {half, half}, {{"a", 2}}).to<Tensor>().to(ScalarType::Float32)) ==
        Floats{0, 6, 3, 9});
  const Tensor whole = x.to(ScalarType::Int32);
  CHECK_ERROR(ArgumentError, call("demo::axpy", {whole, whole}), "demo::axpy", "'x'", "int32");
}

TEST_CASE("the C plugin clamps tensors with any strides") {
  const Example plugin("cdemo");
  CHECK(floats(call("cdemo::clamp", {t(counting({2, 3})), 1, 4}).to<Tensor>()) == Floats{1, 3, 1, 4, 2, 4});
  CHECK(floats(call("cdemo::relu6", {add(mul(counting({3}), 5), -1)}).to<Tensor>()) == Floats{0, 4, 6});
  CHECK(call("cdemo::relu6", {counting({0})}).to<Tensor>().numel() == 0);
  CHECK_ERROR(ArgumentError, call("cdemo::relu6", {pixels({1})}), "cdemo::clamp: 'x' must be float32");
}

TEST_CASE("the override saturates sums of pixels, and leaves other sums alone") {
  const Tensor a = pixels({200, 1, 255, 0});
  const Tensor b = pixels({99, 2, 255, 255});
  {
    const Example plugin("saturating_add");
    CHECK(bytes(add(a, b)) == std::vector{255, 3, 255, 255});
    CHECK(bytes(add(a, b, 2)) == std::vector{142, 5, 253, 254});
    CHECK(bytes(add(a, pixels({99}))) == std::vector{43, 100, 98, 99});
    CHECK(floats(add(mul(ones({1}), 200), mul(ones({1}), 99))) == Floats{299});
  }
  CHECK(bytes(add(a, b)) == std::vector{43, 3, 254, 255});
}

TEST_CASE("the logging layer shows a call and those inside it") {
  const ProcessResult logged =
      call_op({"--plugin", "logging", "logging::run", "aten::linear", "[[[1.0, 2.0]], [[3.0, 4.0]]]"});
  check_mentions(logged.out, {"11.0"});
  CHECK(logged.err ==
        "aten::linear(Tensor(float32[1, 2], cpu), Tensor(float32[1, 2], cpu), None)\n"
        "  aten::t(Tensor(float32[1, 2], cpu))\n"
        "  aten::mm(Tensor(float32[1, 2], cpu), Tensor(float32[2, 1], cpu))\n");
  CHECK(call_op({"--plugin", "logging", "relu", "[1.0]"}).err == "");

  const Example plugin("logging");
  const IncludeKeys logging(key("Logging"));
  CHECK(floats(relu(counting({2}))) == Floats{0, 1});
}

TEST_CASE("the accelerator's memory is its own") {
  const Example plugin("sim");
  {
    const Tensor x = copy_to(counting({4}), Device("sim:1"));
    CHECK(host_can_read(counting({4}).raw_data()));
    CHECK_FALSE(host_can_read(x.raw_data()));
    CHECK(call("sim::bytes_in_use") == 16);
    CHECK(read(copy_to(x, Device("sim:0"))) == Floats{0, 1, 2, 3});

    const Tensor impostor = from_blob(x.raw_data(), {4}, {.device = Device("sim:0")});
    CHECK_ERROR(ArgumentError, read(impostor), "not on sim:0");
    CHECK_ERROR(ArgumentError, ones({1}, {.device = Device("sim:2")}), "there is no sim:2");
    const DeviceGuard guard(Device("sim:1"));
    CHECK(ones({1}, {.device = Device("sim")}).device() == x.device());

    plugin->reload();
    CHECK(read(x) == Floats{0, 1, 2, 3});
  }
  CHECK(call("sim::bytes_in_use") == 0);
}

TEST_CASE("the accelerator runs its own kernels, composite ones, and the rest on the CPU") {
  const Example plugin("sim");
  const auto fallbacks = [] { return call("sim::fallback_counts").to_string(); };
  const Tensor x = copy_to(add(counting({2, 2}), -1), Device("sim"));
  CHECK(read(mul(relu(x), x)) == Floats{0, 0, 1, 4});
  CHECK(read(view(x, {4})) == Floats{-1, 0, 1, 2});
  CHECK(fallbacks() == "{}");

  const Tensor y = linear(x, ones({1, 2}, {.device = x.device()}));
  CHECK(y.device() == x.device());
  CHECK(read(y) == Floats{-1, 3});
  CHECK(read(mul(x, y)) == Floats{1, 0, 3, 6});
  CHECK(fallbacks() == R"({"aten::bmm": 1, "aten::mul.Tensor": 1})");
}

TEST_CASE("call_op runs each example as its first lines say") {
  check_mentions(call_op({"--plugin", "cdemo", "cdemo::relu6", "[-1.0, 2.5, 9.0]"}).out, {"[0.0, 2.5, 6.0]"});
  check_mentions(call_op({"--plugin", "saturating_add", "add", R"({"dtype": "uint8", "data": [200]})",
                          R"({"dtype": "uint8", "data": [99]})"})
                     .out,
                 {"[255]"});
  check_mentions(
      call_op({"--plugin", "sim", "--device", "sim", "linear", "[[1.0, 2.0]]", "[[3.0, 4.0]]"}).out,
      {"[[11.0]]", "sim"});
  check_mentions(
      call_op({"--plugin", "sim", "--plugin", "cdemo", "--device", "sim", "cdemo::relu6", "[9.0]"}).out,
      {"[6.0]", "sim"});
}
