// Picking and ordering kernels.

#include <atomic>
#include <filesystem>
#include <memory>
#include <thread>

#include <opyard/detail/steering.h>
#include <opyard/detail/version.h>
#include <opyard/registry/choice.h>
#include <opyard/registry/snapshot.h>

#include "harness/catch.h"
#include "harness/in_child.h"
#include "harness/scratch_folder.h"
#include "harness/tensors.h"

using namespace opyard;
using std::int64_t;

namespace {

using Names = std::vector<std::string>;

Kernel answering(int64_t result) {
  return [result](const Tensor&) { return result; };
}

/// Appends a digit to what the kernels beneath it give.
Kernel appending(int64_t digit) {
  return [digit](Next<int64_t> next, const Tensor& x) { return (10 * next(x)) + digit; };
}

bool is_long(std::span<const ValueView> args) { return args[0].tensor().numel() >= 8; }

Operator the_op() { return find_operator("t::f"); }

int64_t answer(const Tensor& x = make_tensor({1})) {
  const int64_t result = the_op().typed<int64_t(const Tensor&)>()(x);
  CHECK(call("t::f", {x}).to<int64_t>() == result);
  return result;
}

int64_t answer_of(std::string_view kernel, const Tensor& x = make_tensor({1})) {
  const UseKernel use(the_op(), kernel);
  return answer(x);
}

Names kernel_ids(Operator op = the_op()) {
  Names ids;
  for (const KernelInfo& kernel : kernels_of(op)) ids.push_back(kernel.id);
  return ids;
}

struct ThreeKernels {
  ThreeKernels() {
    lib.def("f(Tensor x) -> int");
    one = lib.impl("f", answering(1), {.name = "one"});
    lib.impl("f", answering(2), {.name = "two"});
    lib.impl("f", answering(3), {.name = "three"});
  }

  Library lib{"t", key("CPU")};
  Registration one;
};

/// A copy of a fixture whose fixture::version gives `version`.
Plugin load_version(const ScratchFolder& folder, int version, const std::string& as) {
  const std::filesystem::path path = folder.path() / as;
  std::filesystem::create_directories(path.parent_path());
  std::filesystem::copy_file(FIXTURES "/libversion" + std::to_string(version) + ".so", path);
  return load_plugin(path);
}

int64_t running_version() { return call("fixture::version").to<int64_t>(); }

}  // namespace

TEST_CASE("a scope picks any kernel of a stack, and scopes nest") {
  const ThreeKernels kernels;
  CHECK(kernel_ids() == Names{"three", "two", "one"});
  {
    const UseKernel outer(the_op(), "one");
    CHECK(answer() == 1);
    CHECK(answer_of("two") == 2);
    CHECK(answer_of("three") == 3);
    CHECK(answer() == 1);
    int64_t elsewhere = 0;
    std::thread([&] { elsewhere = call("t::f", {make_tensor({1})}).to<int64_t>(); }).join();
    CHECK(elsewhere == 3);
    CHECK(status_in_child([] { return answer() == 1 && answer_of("two") == 2; }) == 0);
  }
  CHECK(answer() == 3);
  CHECK(call_kernel("t::f", "two", {make_tensor({1})}).to<int64_t>() == 2);

  const std::uint64_t version = detail::registry_version();
  CHECK(answer_of("one") == 1);
  CHECK(detail::registry_version() == version);
}

TEST_CASE("scopes may end out of order, and on another thread") {
  const ThreeKernels kernels;
  auto outer = std::make_unique<UseKernel>(the_op(), "one");
  auto inner = std::make_unique<UseKernel>(the_op(), "two");
  outer.reset();
  CHECK(answer() == 2);
  std::thread([&] { inner.reset(); }).join();
  CHECK(answer() == 3);
  CHECK(answer_of("one") == 1);
}

TEST_CASE("a picked kernel goes on with what lies beneath it") {
  Library lib("t", key("CPU"));
  lib.def("f(Tensor x) -> int");
  lib.impl("f", key("CompositeImplicitAutograd"), answering(1), {.name = "implicit"});
  lib.impl("f", key("CompositeExplicitAutograd"), appending(2), {.name = "explicit"});
  lib.impl("f", appending(3), {.name = "low"});
  lib.impl("f", appending(4), {.name = "high"});
  lib.impl("f", answering(5), {.name = "final"});
  lib.impl("f", appending(6), {.name = "top"});
  CHECK(answer_of("high") == 1234);
  CHECK(answer_of("low") == 123);
  CHECK(answer_of("explicit") == 12);
  CHECK(answer_of("CompositeImplicitAutograd") == 1);
  CHECK(answer_of("top") == 56);
  CHECK(answer() == 56);
}

TEST_CASE("a call that the picked kernel declines, or cannot serve, runs as usual") {
  Library lib("t", key("CPU"));
  lib.def("f(Tensor x) -> int");
  int questions = 0;
  lib.impl("f", answering(1));
  lib.impl("f", answering(2), {.name = "long", .when = [&](std::span<const ValueView> args) {
                                 ++questions;
                                 return is_long(args);
                               }});
  lib.impl("f", answering(3));
  lib.impl("f", key("Meta"), answering(4));
  lib.impl("f", key("CompositeImplicitAutograd"), answering(5));
  CHECK(answer_of("long", make_tensor({8})) == 2);
  CHECK(questions == 2);
  CHECK(answer_of("long") == 3);
  CHECK(answer_of("long", on_meta({8})) == 4);
  CHECK(answer_of("CompositeImplicitAutograd", on_meta()) == 4);

  const KernelInfo conditional = kernels_of(the_op()).at(1);
  CHECK((conditional.has_predicate && conditional.key == "CPU" && conditional.name == "long"));
  const Tensor small = make_tensor({1});
  const Tensor large = make_tensor({8});
  CHECK(kernel_takes(the_op(), conditional, std::array<ValueView, 1>{large}));
  CHECK(!kernel_takes(the_op(), conditional, std::array<ValueView, 1>{small}));
  CHECK_ERROR(ArgumentError, kernel_takes(the_op(), conditional, {}), "argument 'x' is missing");
}

TEST_CASE("layers run above a picked kernel") {
  ThreeKernels kernels;
  kernels.lib.impl("f", key("Tracer"), [](BoxedCall& boxed) {
    boxed.redispatch();
    boxed.results()[0] = boxed.results()[0].to<int64_t>() + 100;
  });
  const IncludeKeys traced(key("Tracer"));
  CHECK(answer_of("one") == 101);
}

TEST_CASE("every kernel has an id that picks it") {
  Library lib("t", key("CPU"));
  lib.def("f(Tensor x) -> int");
  lib.impl("f", key("CompositeImplicitAutograd"), answering(1));
  for (int64_t i = 2; i <= 3; ++i) lib.impl("f", answering(i));
  lib.impl("f", answering(4), {.name = "twin"});
  lib.impl("f", answering(5), {.name = "twin"});
  lib.impl("f", answering(6), {.name = "odd: name#1"});
  lib.impl("f", key("Tracer"), Kernel::fallthrough());
  int64_t expected = 6;
  for (const KernelInfo& kernel : kernels_of(the_op())) {
    INFO(kernel.id);
    CHECK(answer_of(kernel.id) == expected);
    const UseKernel use(the_op(), kernel);
    CHECK(answer() == expected--);
  }
  CHECK(expected == 0);
  CHECK(kernel_ids().back().ends_with(":CompositeImplicitAutograd"));
  CHECK_ERROR(LookupError, answer_of("twin"), "t::f: 'twin' is ambiguous", kernel_ids()[1], kernel_ids()[2]);
  CHECK_ERROR(LookupError, answer_of("CPU"), "is ambiguous");
  for (const char* wrong : {"nothing", "", ":", "#1", "twin#0", "twin#3", "twin#", "Tracer"})
    CHECK_ERROR(LookupError, answer_of(wrong), "t::f has no kernel", "odd: name#1  (CPU, ");
}

TEST_CASE("a plugin's name picks its kernel, through a reload") {
  const ScratchFolder folder;
  const Plugin older = load_version(folder, 1, "libolder.so");
  const Plugin newer = load_version(folder, 2, "libnewer.so");
  const Operator op = find_operator("fixture::version");
  CHECK(kernel_ids(op) == Names{"libnewer.so", "libolder.so"});
  for (const char* selector : {"libolder.so", "libolder", "older", "older:CompositeImplicitAutograd"})
    CHECK(call_kernel("fixture::version", selector).to<int64_t>() == 1);

  const KernelInfo info = kernels_of(op).back();
  const UseKernel use(op, "older");
  older.reload();
  CHECK(running_version() == 1);
  older.unload();
  CHECK(running_version() == 2);
  CHECK_ERROR(LookupError, UseKernel(op, "older"), "has no kernel 'older'");
  CHECK_ERROR(LookupError, UseKernel(op, info), "has no kernel");
  newer.unload();
  CHECK_ERROR(LookupError, kernels_of(op), "was removed");
}

TEST_CASE("an order is for every thread, shows in snapshots, and can be undone") {
  ThreeKernels kernels;
  kernels.lib.impl("f", appending(4), {.name = "wrapper", .priority = -1});
  order_kernels(the_op(), {"wrapper", "one"});
  int64_t elsewhere = 0;
  std::thread([&] { elsewhere = call("t::f", {make_tensor({1})}).to<int64_t>(); }).join();
  CHECK(elsewhere == 14);
  kernels.lib.impl("f", answering(5), {.name = "late", .priority = 9});
  CHECK(kernel_ids() == Names{"wrapper", "one", "late", "three", "two"});
  CHECK(take_snapshot().operators.back().kernels.at(1).debug == "one");

  CHECK_ERROR(LookupError, order_kernels(the_op(), {"two", "none"}), "has no kernel 'none'");
  CHECK_ERROR(LookupError, order_kernels(the_op(), {"two", "two"}), "in the order already");
  CHECK_ERROR(RegistrationError, kernels.lib.impl("f", [](double) { return 1.0; }), "t::f");
  CHECK(answer() == 14);
  kernels.one.remove();
  CHECK(answer() == 54);
  order_kernels(the_op(), {});
  CHECK(kernel_ids() == Names{"late", "three", "two", "wrapper"});
}

TEST_CASE("an order outlasts a reload, and an unload") {
  const ScratchFolder folder;
  const Plugin older = load_version(folder, 1, "libolder.so");
  load_version(folder, 2, "libnewer.so");
  order_kernels(find_operator("fixture::version"), {"older"});
  older.reload();
  CHECK(running_version() == 1);
  older.unload();
  CHECK(running_version() == 2);
  load_version(folder, 2, "libnewest.so");
  older.reload();
  CHECK(running_version() == 1);
}

TEST_CASE("threads pick kernels while others register, order and load choices", "[threads]") {
  ThreeKernels kernels;
  const auto f = the_op().typed<int64_t(const Tensor&)>();
  std::atomic<bool> is_over = false;
  std::atomic<int> wrong = 0;
  std::atomic<int> rounds = 0;
  const auto keep_picking = [&](const char* name, int64_t expected) {
    for (int64_t size = 1; !is_over; size = (size % 90) + 1, ++rounds) {
      const Tensor x = make_tensor({size});
      const int64_t usual = f(x) % 10;
      if (usual < 1 || usual > 4) ++wrong;
      const UseKernel use(the_op(), name);
      if (f(x) != expected) ++wrong;
    }
  };
  std::thread first(keep_picking, "one", 1);
  std::thread second(keep_picking, "two", 2);
  for (int i = 0; i < 200 || rounds < 200; ++i) {
    const Registration passing = kernels.lib.impl("f", appending(4), {.name = "passing"});
    order_kernels(the_op(), {i % 2 == 0 ? "one" : "passing"});
    detail::install_choices({"choices.json",
                             {{"t::f", "CPU", {{ScalarType::Float32, {4}}}, "passing"},
                              {"t::f", "CPU", {{ScalarType::Float32, {400}}}, "two"}}});
    passing.remove();
    if (i % 3 == 0) detail::remove_choices();
  }
  is_over = true;
  first.join();
  second.join();
  CHECK(wrong == 0);
}
