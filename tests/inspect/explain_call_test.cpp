#include <algorithm>
#include <array>
#include <list>
#include <random>

#include <opyard/detail/steering.h>
#include <opyard/registry/choice.h>
#include <opyard/views.h>

#include "harness/catch.h"
#include "harness/tensors.h"

using namespace opyard;
using std::int64_t;

namespace {

using Args = std::span<const ValueView>;

/// Makes a kernel that returns `name`.
Kernel returning(const std::string& name) {
  return [name](BoxedCall& boxed) { boxed.add_result(name); };
}

/// Registers at `t::f(Tensor x, int n) -> str`, with kernels that return their names.
class RandomRegistry {
 public:
  explicit RandomRegistry(unsigned seed) : random_(seed) {
    lib_.def("f(Tensor x, int n) -> str");
    lib_.layout("Sparse", {.explicit_composites = below(2) == 0});
    for (std::size_t count = below(14); count > 0; --count) add(false);
    for (std::size_t count = below(10); count > 0; --count) add(true);
  }

  std::size_t below(std::size_t limit) { return random_() % limit; }

 private:
  void add(bool is_fallback) {
    // The last three take no fallback.
    constexpr std::array keys{"CPU",
                              "Meta",
                              "SparseCPU",
                              "AutogradCPU",
                              "AutogradMeta",
                              "Tracer",
                              "Profiler",
                              "Autograd",
                              "NotYet",
                              "CompositeExplicitAutograd",
                              "CompositeImplicitAutograd"};
    const Key at = key(keys.at(below(keys.size() - (is_fallback ? 3 : 0))));
    const std::string name = "k" + std::to_string(++count_);
    KernelOptions options{.name = name, .priority = static_cast<int>(below(3)) - 1};
    if (below(3) == 0)
      options.when = [bit = below(4)](Args args) { return (args[1].to<int64_t>() >> bit) % 2 == 1; };
    Kernel kernel = below(4) == 0 ? Kernel::fallthrough() : returning(name);
    if (is_fallback) {
      lib_.fallback(at, std::move(kernel), std::move(options));
      return;
    }
    if (below(3) == 0) kernel = [name](const Tensor&, int64_t) { return std::string(name); };
    lib_.impl("f", at, std::move(kernel), std::move(options));
  }

  std::mt19937 random_;
  Library lib_{"t"};
  int count_ = 0;
};

std::string winner_of(const Explanation& explanation) {
  CHECK(explanation.winner.has_value() == explanation.fault.empty());
  return explanation.winner ? explanation.winner->kernel.debug : "fails";
}

std::string really_runs(const Tensor& x, int64_t n) {
  try {
    return call("t::f", {x, n}).to<std::string>();
  } catch (const DispatchError&) {
    return "fails";
  }
}

/// Whether the winner, or a kernel that may run, has this name.
bool allows(const Explanation& explanation, const std::string& name) {
  for (const Explanation::Step& step : explanation.steps) {
    for (const Explanation::Candidate& candidate : step.candidates) {
      if (candidate.outcome != Explanation::Outcome::MayRun) continue;
      if (candidate.kernel.fallthrough || candidate.kernel.debug == name) return true;
    }
  }
  return winner_of(explanation) == name;
}

/// Returns whether the call ran a kernel. A snapshot, if one is given, must allow that kernel too.
bool check_a_random_call(RandomRegistry& random, const Snapshot* stored) {
  const bool is_meta = random.below(4) == 0;
  const Tensor x = is_meta ? on_meta() : counting({2});
  if (random.below(3) == 0) x.set_key(key("Autograd"));
  if (!is_meta && random.below(4) == 0) x.set_key(key("SparseCPU"));
  const IncludeKeys tracer(random.below(3) == 0 ? key("Tracer") : KeySet());
  const IncludeKeys profiler(random.below(4) == 0 ? key("Profiler") : KeySet());
  const ExcludeKeys no_autograd(random.below(6) == 0 ? key("Autograd") : KeySet());
  const auto n = static_cast<int64_t>(random.below(16));

  const Explanation explanation = explain_call("t::f", {x, n});
  const std::string real = really_runs(x, n);
  INFO(render(explanation));
  REQUIRE(winner_of(explanation) == real);
  std::vector<std::string> keys;
  for (const Explanation::Step& step : explanation.steps) keys.insert(keys.begin(), step.key);
  if (stored != nullptr) REQUIRE(allows(explain(*stored, "f", keys), real));
  return real != "fails";
}

}  // namespace

TEST_CASE("in random registries, explain names the kernel that a real call runs") {
  int ran = 0;
  int failed = 0;
  for (unsigned seed = 0; seed < 300; ++seed) {
    RandomRegistry random(seed);
    const Snapshot stored = parse_snapshot(render_list(take_snapshot(), {.format = ViewFormat::Json}));
    for (int round = 0; round < 12; ++round) {
      CAPTURE(seed, round);
      const bool has_run = check_a_random_call(random, &stored);
      ++(has_run ? ran : failed);
    }
  }
  CHECK(ran > 1000);
  CHECK(failed > 300);
}

TEST_CASE("with random picks, orders and choices too, explain names the kernel that a real call runs") {
  int steered = 0;
  for (unsigned seed = 0; seed < 400; ++seed) {
    RandomRegistry random(seed);
    const Operator op = find_operator("t::f");
    const std::vector<KernelInfo> kernels = kernels_of(op);
    if (kernels.empty()) continue;
    ++steered;
    const auto any_kernel = [&] { return kernels[random.below(kernels.size())].id; };
    order_kernels(op, random.below(2) == 0 ? std::vector{any_kernel()} : std::vector<std::string>());
    detail::remove_choices();
    for (const char* at : {"CPU", "SparseCPU"}) {
      if (random.below(2) == 0)
        detail::install_choices({"f.json", {{"t::f", at, {{ScalarType::Float32, {2}}}, any_kernel()}}});
    }
    for (int round = 0; round < 12; ++round) {
      CAPTURE(seed, round);
      std::list<UseKernel> scopes;
      for (std::size_t count = random.below(3); count > 0; --count) scopes.emplace_back(op, any_kernel());
      check_a_random_call(random, nullptr);
    }
  }
  CHECK(steered > 300);
}

TEST_CASE("explain cites a saved choice, a pick and an order") {
  Library lib("t", key("CPU"));
  lib.def("f(Tensor x) -> str");
  for (const char* name : {"small", "large"}) lib.impl("f", returning(name), {.name = name});
  const auto text = [](const Tensor& x) { return render(explain_call("t::f", {x})); };
  detail::install_choices({"best.json",
                           {{"t::f", "CPU", {{ScalarType::Float32, {4}}}, "small"},
                            {"t::f", "CPU", {{ScalarType::Float32, {400}}}, "gone"}}});
  check_mentions(text(counting({5})), {"best.json chooses 'small' for CPU, as measured at float32[4].",
                                       "another one was the fastest at float32[4]"});
  check_mentions(render(explain_call("t::f", {counting({5})}), {.format = ViewFormat::Json}),
                 {R"({"key": "CPU", "file": "best.json", "measured": "float32[4]", "kernel": "small"})"});
  check_mentions(text(counting({300})), {"at float32[400], but no such kernel is loaded."});
  check_mentions(text(make_tensor({4}, ScalarType::Bool)), {"but no call was measured with these dtypes."});
  {
    const UseKernel use(find_operator("t::f"), "large");
    check_mentions(text(counting({5})), {"This thread has picked 'large' for CPU."});
  }
  detail::remove_choices();
  order_kernels(find_operator("t::f"), {"small"});
  check_mentions(text(counting({5})), {"order_kernels put it here", "order_kernels put another one first"});
}

TEST_CASE("of three kernels at one key, explain shows the choice by priority and then by predicate") {
  Library lib("t");
  const SourceLine here("src/t.cpp", 1);
  lib.def("f(Tensor x, Tensor[] rest) -> str");
  const auto is_half = [](Args args) { return args[0].tensor().dtype() == ScalarType::Float16; };
  lib.impl("f", key("CPU"), returning("half"), {.name = "half", .priority = 2, .when = is_half}, here);
  lib.impl("f", key("CPU"), returning("fast"), {.name = "fast", .priority = 1}, here);
  lib.impl("f", key("CPU"), returning("plain"), {.name = "plain"}, here);
  lib.fallback(key("Tracer"), Kernel::fallthrough(), {}, here);

  const Tensor x = counting({2});
  const Tensor weight = counting({3});
  weight.set_key(key("Autograd"));
  const IncludeKeys tracer(key("Tracer"));
  const ExcludeKeys no_autograd(key("Autograd"));
  CHECK('\n' + render(explain_call("t::f", {x, {weight}})) == R"(
t::f(Tensor x, Tensor[] rest) -> str
The call runs the kernel for CPU:
  fast at src/t.cpp:1 (priority 1) in explain_call_test

Keys
  argument 'x'          CPU               Tensor(float32[2], cpu)
  argument 'rest'       AutogradCPU, CPU  [Tensor(float32[3], cpu)]
  this thread includes  Tracer
  this thread excludes  AutogradCPU

Layers, highest first
  Tracer  falls through  backend fallback  t.cpp:1 in explain_call_test
  CPU     declines       kernel            half at t.cpp:1 (priority 2) in explain_call_test
                                             its predicate refuses the call
          runs           kernel            fast at t.cpp:1 (priority 1) in explain_call_test
          lost           kernel            plain at t.cpp:1 in explain_call_test
                                             its priority of 0 is below 1
)");
  CHECK(winner_of(explain_call("t::f", {make_tensor({2}, ScalarType::Float16), {}})) == "half");
}

TEST_CASE("with no tensor, explain says that the device or the default chose") {
  Library lib("t");
  lib.def("make(Device? device=None) -> str", returning("any"));
  CHECK(explain_call("t::make").sources.at(0).origin == "no tensor or device");
  const Explanation meta = explain_call("t::make", {}, {{"device", "meta"}});
  CHECK(meta.sources.at(0).origin == "argument 'device'");
  CHECK(meta.key == "Meta");
}

TEST_CASE("explain refuses what the call would, and runs no kernel") {
  Library lib("t");
  int runs = 0;
  const Registration definition = lib.def("f(Tensor a, Tensor b) -> ()", [&](BoxedCall&) { ++runs; });
  const Tensor x = counting({2});
  CHECK(explain_call("t::f", {x, x}).winner.has_value());
  CHECK(runs == 0);
  CHECK_ERROR(ArgumentError, explain_call("t::f", {x, on_meta()}), "'a' is on cpu", "'b' is on meta");

  const Operator op = find_operator("t::f");
  const ValueView args[] = {x, x};
  CHECK_ERROR(ArgumentError, explain_call(op, std::span(args, 1)), "'b' is missing");
  definition.remove();
  CHECK_ERROR(LookupError, explain_call(op, args), "t::f was removed");
}

TEST_CASE("a key that a tensor still carries after its removal is explained as the call treats it") {
  Library lib("t");
  lib.def("f(Tensor x, int n) -> str");
  lib.impl("f", key("CPU"), returning("cpu"), {.name = "cpu"});
  const Tensor x = counting({2});
  {
    Library gone("t");
    gone.layer("Gone", above(key("Tracer")));
    gone.layout("Blocked");
  }
  x.set_key(key("Gone"));
  CHECK(really_runs(x, 0) == "cpu");
  check_mentions(render(explain_call("t::f", {x, 0})),
                 {"for CPU:\n  cpu", "Gone  falls through  removed key"});
  x.set_key(key("BlockedCPU"));
  CHECK(really_runs(x, 0) == "fails");
  CHECK(explain_call("t::f", {x, 0}).fault == "no kernel or fallback takes it at BlockedCPU");
}

TEST_CASE("check reports a kernel for a misspelt operator, with the nearest name") {
  Library lib("t");
  lib.def("softplus(Tensor x) -> str", returning("any"));
  lib.impl("softpuls", key("CPU"), returning("cpu"), {}, {"t.cpp", 7});
  CHECK(render(check_snapshot(take_snapshot())) ==
        "error[no-schema] t::softpuls: there is no schema for t.cpp:7 in explain_call_test. Did you mean "
        "t::softplus?\n1 error, 0 warnings\n");
}
