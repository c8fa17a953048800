// The dump depends on what is registered and not on its history, and it tells the truth about calls.

#include <algorithm>
#include <array>
#include <bit>

#include "harness/catch.h"
#include "harness/tensors.h"
#include "inspect/list_report.h"
#include "inspect/table_report.h"

using namespace opyard;

namespace {

/// Each of these can be registered or not: the definition, a kernel at each key, and a fallback.
constexpr std::array<std::string_view, 9> choices{"def",
                                                  "CPU",
                                                  "Meta",
                                                  "AutogradCPU",
                                                  "Autograd",
                                                  "CompositeImplicitAutograd",
                                                  "CompositeExplicitAutograd",
                                                  "Tracer",
                                                  "fallback"};

class Trial {
 public:
  void add(std::size_t choice) {
    const std::string_view name = choices[choice];
    const auto kernel = [name](BoxedCall& boxed) { boxed.add_result(name); };
    if (name == "def") {
      registrations_[choice] = lib_.def("f() -> str");
    } else if (name == "fallback") {
      registrations_[choice] = lib_.fallback(key("AutogradMeta"), kernel, {.name = name});
    } else {
      registrations_[choice] = lib_.impl("f", key(name), [name] { return name; }, {.name = name});
    }
    present_ |= 1U << choice;
    check();
  }

  void remove(std::size_t choice) {
    registrations_[choice].remove();
    present_ &= ~(1U << choice);
    check();
  }

  std::size_t states_seen() const {
    return std::ranges::count_if(dumps_, [](const auto& dump) { return dump.has_value(); });
  }

 private:
  void check() {
    const Snapshot snapshot = take_snapshot();
    const inspect::KeyIndex index(snapshot);
    std::string dump;
    for (const Snapshot::Operator& op : snapshot.operators) {
      const auto table = index.table(op);
      dump += inspect::torch_list(index, op) + inspect::torch_table(table);
      if (op.schema) check_calls(table);
    }
    if (!dumps_[present_]) dumps_[present_] = dump;
    if (dump != *dumps_[present_]) REQUIRE(dump == *dumps_[present_]);
  }

  void check_calls(const std::vector<inspect::TableEntry>& table) const {
    const auto f = find_operator("t::f").typed<std::string()>();
    for (const inspect::TableEntry& entry : table) {
      if (entry.kernel != nullptr) {
        if (f.redispatch(key(entry.key)) != entry.kernel->debug)
          FAIL(entry.key << " runs another kernel than the dump names");
      } else if (!dumps_[present_]) {  // Throwing is slow, so this is checked once for each state.
        CHECK_ERROR(DispatchError, f.redispatch(key(entry.key)), "has no kernel for", entry.key);
      }
    }
  }

  Library lib_{"t"};
  std::array<Registration, choices.size()> registrations_;
  unsigned present_ = 0;
  std::array<std::optional<std::string>, 1U << choices.size()> dumps_;
};

}  // namespace

TEST_CASE("every order of adding and of removing up to five registrations gives the same dump and calls") {
  Trial trial;
  for (unsigned subset = 0; subset < 1U << choices.size(); ++subset) {
    if (std::popcount(subset) > 5) continue;
    std::vector<std::size_t> order;
    for (std::size_t choice = 0; choice < choices.size(); ++choice) {
      if ((subset >> choice & 1U) != 0) order.push_back(choice);
    }
    do {
      for (const std::size_t choice : order) trial.add(choice);
      for (const std::size_t choice : order) trial.remove(choice);
    } while (std::ranges::next_permutation(order).found);
  }
  CHECK(trial.states_seen() == 1 + 9 + 36 + 84 + 126 + 126);
}

TEST_CASE("calls run the kernel that the dump names, for every set of registrations") {
  Trial trial;
  // A Gray code: each step adds or removes one registration, and no set comes twice.
  for (unsigned step = 1; step < 1U << choices.size(); ++step) {
    const auto choice = static_cast<std::size_t>(std::countr_zero(step));
    ((step ^ (step >> 1)) >> choice & 1U) != 0 ? trial.add(choice) : trial.remove(choice);
  }
  CHECK(trial.states_seen() == 511);
}

TEST_CASE("a live operator prints in PyTorch's form") {
  const auto identity = [](const Tensor& x) { return x; };
  Library lib("test");
  lib.def("foo(Tensor x) -> Tensor", {}, {"foo.cpp", 3});
  lib.impl("foo", identity, {.name = "fn1"});
  lib.impl("foo", identity, {.name = "fn2"});
  lib.impl("foo", key("Tracer"), Kernel::fallthrough(), {}, {"foo.cpp", 6});
  lib.impl("foo", key("CPU"), [](BoxedCall&) {}, {.name = "fn3"});
  const Snapshot snapshot = take_snapshot();
  const inspect::KeyIndex index(snapshot);
  CHECK(inspect::torch_list(index, snapshot.operators.at(0)) ==
        "name: test::foo\n"
        "schema: test::foo(Tensor x) -> Tensor\n"
        "debug: registered at foo.cpp:3\n"
        "alias analysis kind: FROM_SCHEMA\n"
        "CPU: fn3 :: (none) [ boxed ]\n"
        "Tracer: registered at foo.cpp:6 :: (none) [ fallthrough boxed ]\n"
        "CompositeImplicitAutograd[alias]: fn2 :: (Tensor _0) -> Tensor _0 [ boxed unboxed ]\n"
        "CompositeImplicitAutograd[alias] (inactive): fn1 :: (Tensor _0) -> Tensor _0 [ boxed unboxed ]\n");
}
