// Each allocation of a registration or a removal fails in turn.

#include <memory>
#include <optional>

#include "harness/catch.h"
#include "harness/failing_allocations.h"
#include "harness/tensors.h"

using namespace opyard;
using std::int64_t;

namespace {

Kernel returning(int64_t value) {
  return [state = std::make_shared<int64_t>(value)](const Tensor&) { return *state; };
}

int64_t served(const char* name) { return call(name, {make_tensor({})}).to<int64_t>(); }

/// Operators enough for a key or a fallback to outgrow every list that starts inline.
struct Operators {
  Operators() {
    for (const char* name : {"f", "g", "h", "i", "j", "k"}) library.def(name, returning(1));
  }
  Library library{"t"};
};

/// Runs `action` with its first allocation failing, then its second, and so on, until it succeeds. After each
/// failure `is_unchanged` must hold.
template <class Action, class Check>
void fail_each_allocation(const Action& action, const Check& is_unchanged) {
  long successes = 0;
  for (; runs_out_of_memory(successes, action); ++successes) {
    INFO("after " << successes << " allocations");
    REQUIRE(is_unchanged());
  }
  CHECK(successes > 0);
}

}  // namespace

TEST_CASE("a kernel that there is no memory to register leaves the old one serving") {
  Operators ops;
  const Key cpu = key("CPU");
  for (int64_t covered = 1; covered < 5; ++covered) {
    fail_each_allocation([&] { ops.library.impl("f", cpu, returning(covered + 1)); },
                         [&] { return served("t::f") == covered; });
  }
  CHECK(served("t::f") == 5);
}

TEST_CASE("a definition that there is no memory for leaves no operator") {
  Library lib("t");
  fail_each_allocation([&] { lib.def("a_name_that_needs_the_heap.overload(Tensor x) -> int", returning(4)); },
                       [] { return find_overloads("t::a_name_that_needs_the_heap").empty(); });
  CHECK(served("t::a_name_that_needs_the_heap") == 4);
}

TEST_CASE("a layer or a fallback that there is no memory for changes no table") {
  Operators ops;
  Library lib("_");
  fail_each_allocation([&] { lib.layer("ALayerWithALongName", above(key("Tracer"))); },
                       [] { return served("t::k") == 1; });
  fail_each_allocation([&] { lib.layout("ALayoutWithALongName"); }, [] { return served("t::k") == 1; });
  CHECK_FALSE(KeySet(key("ALayoutWithALongNameCPU")).to_string().empty());

  const Key layer = key("ALayerWithALongName");
  lib.fallback(layer, Kernel::fallthrough());
  const IncludeKeys included(layer);
  fail_each_allocation([&] { lib.fallback(layer, [](BoxedCall& boxed) { boxed.add_result(2); }); },
                       [] { return served("t::f") == 1 && served("t::k") == 1; });
  CHECK(served("t::k") == 2);
}

TEST_CASE("a removal that there is no memory for leaves the kernel serving") {
  Operators ops;
  const Registration covering = ops.library.impl("f", key("CPU"), returning(2));
  fail_each_allocation([&] { covering.remove(); }, [] { return served("t::f") == 2; });
  CHECK(served("t::f") == 1);
}

TEST_CASE("the kernels of a Library that ends with no memory left never run again") {
  Operators ops;
  ops.library.fallback(key("Profiler"), Kernel::fallthrough());
  const IncludeKeys included(key("Profiler"));
  bool ran_out = true;
  for (long successes = 0; ran_out; ++successes) {
    auto state = std::make_shared<int64_t>(3);
    const std::weak_ptr<int64_t> watcher = state;
    std::optional<Library> lib(std::in_place, "t");
    lib->impl("f", key("CPU"), returning(2));
    lib->def("own", returning(2));
    if (successes % 2 == 0) lib->fallback(key("Profiler"), [](BoxedCall& boxed) { boxed.add_result(4); });
    lib->impl("g", key("CPU"), [state = std::move(state)](const Tensor&) { return *state; });
    {
      const FailingAllocations failing(successes / 2);
      lib.reset();
      ran_out = FailingAllocations::any_failed() || successes % 2 != 0;
    }
    REQUIRE(served("t::f") == 1);
    REQUIRE(served("t::g") == 1);
    REQUIRE(served("t::k") == 1);
    REQUIRE(find_overloads("t::own").empty());
    REQUIRE(watcher.expired());
  }
}
