// What copy_ and its callers do on a backend: the trips to the CPU that they count, and non-blocking copies.

#include <thread>

#include <opyard/aten/ops/arange.h>
#include <opyard/aten/ops/clone.h>
#include <opyard/aten/ops/copy.h>
#include <opyard/aten/ops/fill.h>
#include <opyard/aten/ops/floor.h>
#include <opyard/aten/ops/mul.h>
#include <opyard/aten/ops/to.h>
#include <opyard/plugin/plugin.h>
#include <opyard/tensor/host_copies.h>
#include <opyard/tensor/streams.h>

#include "harness/catch.h"
#include "harness/tensors.h"

using namespace opyard;
using Floats = std::vector<float>;

namespace {

template <class Action>
std::string trips_of(const Action& action) {
  const HostCopyCounter counter;
  action();
  std::string text;
  for (const HostCopies& row : counter.counts()) {
    text += row.device.to_string() + ' ' + std::string(to_string(row.reason)) + ' ' + row.op + ' ' +
            std::to_string(row.calls) + ' ' + std::to_string(row.bytes) + ';';
  }
  return text;
}

Tensor moved_later(const Tensor& tensor, Device device, ScalarType dtype = ScalarType::Float32) {
  return to(tensor, device, dtype, /*non_blocking=*/true);
}

}  // namespace

TEST_CASE("each trip to the CPU is counted once, with its device, reason, operator and bytes") {
  load_plugin("sim");
  Library library("test");
  library.backend("Other", make_ref<InvertingBackend>());
  const Tensor x = copy_to(counting({2, 3}), Device("sim:1"));
  const Tensor column = make_view(x, {2}, {3}, 0);
  const Tensor row = copy_to(counting({3}), x.device());

  CHECK(trips_of([&] { clone(x); }).empty());
  CHECK(trips_of([&] { to(x, Device("sim:0"), x.dtype()); }).empty());
  CHECK(trips_of([&] { fill_(counting({9}), 1); }).empty());
  CHECK(trips_of([&] { copy_to(x, Device()); }) == "sim:1 download  1 24;");
  CHECK(trips_of([&] { copy_(x, counting({2, 3})); }) == "sim:1 upload aten::copy_ 1 24;");
  CHECK(trips_of([&] { to(x, ScalarType::Float64); }) == "sim:1 cast aten::copy_ 1 72;");
  CHECK(trips_of([&] { clone(column); }) == "sim:1 strided aten::copy_ 1 24;");
  CHECK(trips_of([&] { copy_to(column, x.device()); }) == "sim:1 strided  1 24;");
  CHECK(trips_of([&] { copy_(x, row); }) == "sim:1 broadcast aten::copy_ 1 36;");
  CHECK(trips_of([&] { fill_(fill_(x, 1), 2); }) == "sim:1 fill aten::copy_ 2 48;");
  CHECK(trips_of([&] { to(x, Device("other"), x.dtype()); }) ==
        "sim:1 between_backends aten::copy_ 1 24;other:0 between_backends aten::copy_ 1 24;");
  CHECK(trips_of([&] { floor(x); }) == "sim:1 fallback aten::floor 1 48;");
  CHECK(trips_of([&] { floor(make_view(x, {0}, {1}, 0)); }) == "sim:1 fallback aten::floor 1 0;");
  check_mentions(trips_of([&] { arange(4, {.device = x.device()}); }),
                 {"sim:1 computed aten::arange", " 1 32;"});

  // A counter is its thread's, and the totals are everyone's.
  CHECK(trips_of([&] { std::thread([&] { to(x, ScalarType::Int8); }).join(); }).empty());
  check_mentions(call("sim::host_copy_counts").to_string(), {R"("cast": 2)", R"("broadcast": 1)"});
  check_mentions(call("sim::host_copy_bytes").to_string(), {R"("cast": 102)", R"("broadcast": 36)"});
}

TEST_CASE("the accelerator's streams run behind the host, and in the order that was asked", "[threads]") {
  load_plugin("sim");
  const Device device("sim:0");
  const Stream first(device);
  const Stream second(device);
  Tensor x;
  Tensor squares;
  {
    const StreamGuard guard(first);
    call("sim::sleep", {device, 50});
    x = moved_later(to(counting({3}), ScalarType::Int64), device);
    squares = mul(x, x);
  }
  const StreamGuard guard(second);
  SECTION("another stream waits, and then the host does") {
    second.wait_for(first);
    const Tensor cubes = mul(squares, x);
    CHECK(floats(moved_later(cubes, Device())) == Floats{0, 1, 8});
  }
  SECTION("the fallback waits") { CHECK(floats(copy_to(floor(squares), Device())) == Floats{0, 1, 4}); }
  SECTION("a free waits") {
    const Event computed = first.record();
    x = {};
    CHECK(computed.is_done());
  }
  SECTION("the device is synchronized") {
    const Event start = second.record();
    call("sim::sleep", {device, 20});
    const Event end = second.record();
    synchronize(device);
    CHECK(end.is_done());
    CHECK(end.milliseconds_since(start) >= 20);
  }
  CHECK_ERROR(ArgumentError, call("sim::sleep", {Device(), 1}), "not for cpu");
}
