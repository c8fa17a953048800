#include <algorithm>

#include <opyard/views/answers.h>

#include "harness/catch.h"
#include "inspect/schema_change.h"
#include "sample_snapshot.h"

namespace opyard {
namespace {

constexpr ViewOptions json{.format = ViewFormat::Json};

Snapshot sample() { return parse_snapshot(sample_snapshot); }

/// It starts with a newline, so that the expected text can start on a line of its own.
template <class Answer>
std::string shown(const Answer& answer, ViewOptions options = {}) {
  return '\n' + render(answer, options);
}

Snapshot::Operator defined(const std::string& name, const std::vector<std::string>& keys) {
  Snapshot::Operator op{.name = name, .schema = name + "() -> ()"};
  for (const std::string& key : keys) op.kernels.push_back({.key = key, .debug = "at_" + key});
  return op;
}

/// The sample's keys and fallbacks, with other operators.
Snapshot with_operators(std::vector<Snapshot::Operator> operators) {
  Snapshot snapshot = sample();
  snapshot.operators = std::move(operators);
  return snapshot;
}

}  // namespace

TEST_CASE("explain gives each layer, the winner, and why the others lost") {
  CHECK(shown(explain(sample(), "add.Tensor", {"CPU", "Tracer"})) == R"(
demo::add.Tensor(Tensor a, Tensor b) -> Tensor
The call runs the kernel for CPU, unless a conditional kernel takes it:
  add.cpp:7 in libdemo.so

Keys
  given  CPU, Tracer

Layers, highest first
  Tracer  falls through  backend fallback  trace.cpp:3
          lost           backend fallback  old_tracer
                                             a newer one comes first
  CPU     may run        kernel            halves at half.cpp:9 (priority 5) in libfast.so
                                             if its predicate accepts the call
          runs           kernel            add.cpp:7 in libdemo.so
          lost           kernel            first_add
                                             a newer one comes first
          lost           math kernel       any_add
                                             CPU takes precedence

Kernels that it does not reach: NPU
)");
}

TEST_CASE("explain says why a call fails") {
  const Snapshot snapshot = with_operators({defined("f", {"NPU", "CPU", "Implicit"})});
  CHECK(shown(explain(snapshot, "f", {"AutogradCPU"})) == R"(
f() -> ()
The call fails: no kernel or fallback takes it at AutogradCPU.

Keys
  given                AutogradCPU
  beneath AutogradCPU  CPU

Layers, highest first
  AutogradCPU  lost          math kernel  at_Implicit
                                            it would hide the kernel at CPU
               missing
  CPU          if passed on  kernel       at_CPU
               lost          math kernel  at_Implicit
                                            CPU takes precedence

Kernels that it does not reach: NPU
)");
  CHECK(explain(snapshot, "f", {"AutogradOther"}).fault ==
        "the entry for AutogradOther is ambiguous. Register a kernel at that key");
  CHECK(explain(snapshot, "f", {"Tracer"}).fault == "every key is passed over, and none is a backend");
  CHECK(explain(sample(), "addmm", {"CPU"}).fault == "it has no schema, so nothing can call it");
}

TEST_CASE("explain says where a call ends when a layer passes it on") {
  const Snapshot snapshot =
      with_operators({defined("f", {"Tracer", "AutogradCPU", "CPU"}), defined("g", {"Implicit"})});
  const auto verdict = [&](const char* op, const std::vector<std::string>& keys) {
    const std::string text = render(explain(snapshot, op, keys));
    const std::size_t start = text.find('\n');
    return text.substr(start, text.find("\n\n") - start);
  };
  CHECK(verdict("f", {"Tracer", "AutogradCPU"}) == R"(
The call runs the kernel for Tracer:
  at_Tracer
If passed on, it ends in the kernel for CPU:
  at_CPU)");
  CHECK(verdict("f", {"Tracer", "CUDA"}).ends_with("\n  at_Tracer\nIf passed on, it fails at CUDA."));
  CHECK(verdict("f", {"Tracer", "AutogradOther", "CPU"}).ends_with("it fails at AutogradOther."));
  CHECK(verdict("g", {"AutogradCPU"}) == "\nThe call runs the math kernel for AutogradCPU:\n  at_Implicit");
}

TEST_CASE("a call has the autograd key of its highest backend, whatever the layout") {
  Snapshot snapshot{.operators = {defined("f", {})}};
  snapshot.key_space.keys = {{.name = "CPU"},
                             {.name = "CUDA"},
                             {.name = "Vulkan"},
                             {.name = "SparseCPU"},
                             {.name = "AutogradOther", .over = {"Vulkan", "SparseCPU"}, .shared = true},
                             {.name = "AutogradCPU", .over = {"CPU"}},
                             {.name = "AutogradCUDA", .over = {"CUDA"}}};
  snapshot.key_space.aliases = {{.name = "Autograd", .label = "autograd kernel"}};
  const auto layers = [&](const std::vector<std::string>& keys) {
    std::string text;
    for (const Explanation::Step& step : explain(snapshot, "f", keys).steps) text += step.key + ' ';
    return text;
  };
  CHECK(layers({"Autograd", "SparseCPU"}) == "AutogradCPU SparseCPU ");
  CHECK(layers({"AutogradCPU", "SparseCPU"}) == "AutogradCPU SparseCPU ");
  CHECK(layers({"Autograd", "Vulkan"}) == "AutogradOther Vulkan ");
  CHECK(layers({"AutogradCUDA", "CPU"}) == "AutogradCUDA CUDA ");
  CHECK(layers({"AutogradCPU", "CUDA"}) == "AutogradCUDA CUDA ");
  CHECK_ERROR(LookupError, layers({"Autograd"}), "needs a backend");
}

TEST_CASE("an explanation is JSON") {
  const Snapshot snapshot = with_operators({defined("f", {"Explicit", "Implicit", "TPU"})});
  CHECK(shown(explain(snapshot, "f", {"CPU", "CUDA"}), json) == R"json(
{"name": "f", "schema": "f() -> ()", "key": "CUDA", "winner": {"outcome": "runs", "label": "default backend kernel", "key": "Explicit", "debug": "at_Explicit", "forms": []}, "sources": [
  {"origin": "given", "keys": ["CPU", "CUDA"]}], "steps": [
  {"key": "CUDA", "ending": "kernel", "candidates": [
    {"outcome": "runs", "label": "default backend kernel", "key": "Explicit", "debug": "at_Explicit", "forms": []},
    {"outcome": "lost", "reason": "Explicit takes precedence", "label": "math kernel", "key": "Implicit", "debug": "at_Implicit", "forms": []}]}], "elsewhere": [
  {"outcome": "lost", "reason": "it waits for its key", "label": "kernel", "key": "TPU", "debug": "at_TPU", "forms": []}]}
)json");
  CHECK(explain(snapshot, "f", {"AutogradCPU"}).steps.at(0).candidates.at(0).reason ==
        "it yields to Explicit");
}

TEST_CASE("an explanation fits one screen, however deep the stack") {
  const Snapshot snapshot = with_operators({defined("f", std::vector<std::string>(500, "CPU"))});
  const std::string text = render(explain(snapshot, "f", {"CPU"}));
  CHECK(std::ranges::count(text, '\n') < 24);
  check_mentions(text, {"and 496 more"});
}

TEST_CASE("explain refuses names that are unknown or stand for several") {
  CHECK_ERROR(LookupError, explain(sample(), "add", {"CPU"}), "demo::add.Tensor, demo::add.out");
  CHECK_ERROR(LookupError, explain(sample(), "addmn", {"CPU"}), "Did you mean addmm?");
  CHECK_ERROR(LookupError, explain(sample(), "addmm", {"CUAD"}), "Did you mean CUDA?");
  CHECK_ERROR(LookupError, explain(sample(), "addmm", {"Implicit"}), "Implicit is an alias");
}

TEST_CASE("check finds each kind of fault, errors first") {
  Snapshot snapshot = with_operators({
      defined("a::both", {"Explicit", "Implicit"}),
      defined("a::empty", {}),
      defined("a::fine", {"CPU", "AutogradCPU", "Implicit"}),
      defined("a::hidden", {"CPU", "NPU", "Implicit"}),
      defined("a::keys", {"CUAD", "Quantum"}),
      {.name = "a::fine.out", .kernels = {{.key = "CPU", .debug = "k"}}},
      {.name = "a::other", .schema = "a::else() -> ()", .kernels = {{.key = "CPU"}}},
      {.name = "a::repeats", .schema = "a::repeats(int x, int x) -> ()", .kernels = {{.key = "CPU"}}},
      {.name = "a::stack",
       .schema = "a::stack() -> ()",
       .kernels = {{.key = "CPU", .debug = "half", .owner = "c.so", .priority = 1, .conditional = true},
                   {.key = "CPU", .debug = "new", .owner = "b.so"},
                   {.key = "CPU", .debug = "old", .owner = "a.so"}}},
  });
  CHECK(shown(check_snapshot(snapshot)) == R"(
error[unknown-key] a::keys: there is no key CUAD for the kernel at_CUAD. Did you mean CUDA?
error[unknown-key] a::keys: there is no key Quantum for the kernel at_Quantum. Load the plugin that adds it.
error[no-schema] a::fine.out: there is no schema for k. Did you mean a::fine?
error[bad-schema] a::other: its schema is that of a::else
error[bad-schema] a::repeats: bad schema at column 23: there is already an argument named 'x'
warning[shadowed] fallbacks: at Tracer, old_tracer is shadowed by trace.cpp:3
warning[both-composites] a::both: it has kernels at both Explicit and Implicit, and Implicit yields. Keep one.
warning[no-kernel] a::empty: it has no kernel at any key
warning[ambiguous] a::hidden: a call at AutogradOther fails, as both NPU and Implicit have kernels. Register one at AutogradOther.
warning[lost-gradient] a::hidden: its CPU kernel removes the gradient that Implicit gave. Register one at AutogradCPU.
warning[tie] a::stack: at CPU, new in b.so comes before old in a.so only by the order of loading. Give one a priority.
5 errors, 6 warnings
)");
  snapshot.operators = {{.name = "a::lost"}};
  snapshot.fallbacks = {{.key = "Tracr", .debug = "trace"}};
  CHECK(shown(check_snapshot(snapshot), json) == R"(
{"errors": 2, "warnings": 1, "findings": [
  {"severity": "error", "code": "unknown-key", "message": "there is no key Tracr for the fallback trace. Did you mean Tracer?"},
  {"severity": "error", "code": "no-schema", "operator": "a::lost", "message": "there is no schema."},
  {"severity": "warning", "code": "no-kernel", "operator": "a::lost", "message": "it has no kernel at any key"}]}
)");
}

TEST_CASE("coverage sorts operators by how a key serves them") {
  Snapshot snapshot = with_operators({defined("a::f", {"CUDA"}),
                                      defined("a::f.out", {"Explicit"}),
                                      defined("a::g.x", {"Implicit"}),
                                      defined("a::g.y", {"CPU"}),
                                      defined("a::passes", {"CUDA"}),
                                      {.name = "a::stray"}});
  snapshot.operators[4].kernels[0].fallthrough = true;
  CHECK(shown(coverage(snapshot, "CUDA")) == R"(
1 native
    a::f
2 composite, unknown
    a::f.out, a::g.x
Not all that these call is known
  a::f.out, a::g.x: only the live registry's kernels can be run, with the backend's plugin loaded
2 missing
    a::g.y, a::passes
CUDA, 5 operators: 1 native, 2 composite (2 unknown), 0 fallback, 2 missing
)");
  snapshot.fallbacks.push_back({.key = "CUDA"});
  CHECK(shown(coverage(snapshot, "CUDA", {"torch.ops.a.f.default", "g", "a.g.x", "stray", "h", "h"}), json) ==
        R"(
{"key": "CUDA", "native": [
  "a::f"], "composite": [
  "a::g.x"], "fallback": [
  "a::g.y"], "missing": [], "undefined": [
  "h",
  "stray"], "conditional": [], "host": [], "reached": [], "blocked": [], "unknown": [
  "a::g.x"], "followed": {
  "a::g.x": {"state": "unknown", "unknown": "only the live registry's kernels can be run, with the backend's plugin loaded", "composites": [], "needs": []}}}
)");
  CHECK_ERROR(LookupError, coverage(snapshot, "Explicit"), "is an alias", "such as CPU, CUDA");
}

TEST_CASE("what-if gives the table of an operator with just those kernels") {
  CHECK('\n' + render_table(what_if(sample(), {"Implicit", "NPU", "NPU"})) == R"(
what_if::op(Tensor self) -> Tensor
  CPU            math kernel              fn_Implicit (Implicit)
  CUDA           math kernel              fn_Implicit (Implicit)
  NPU            kernel                   fn_NPU
  AutogradOther  ambiguous autogradother
  AutogradCPU    math kernel              fn_Implicit (Implicit)
  Tracer         backend fallback         trace.cpp:3 (fallthrough)
)");
  CHECK_ERROR(LookupError, what_if(sample(), {"Implict"}), "Did you mean Implicit?");
}

TEST_CASE("diff gives operators, schemas, overrides and the entries that changed") {
  const Snapshot before =
      with_operators({defined("a::gone", {"CPU"}), defined("a::grown", {}), defined("a::kept", {"Explicit"}),
                      defined("a::tuned", {"CPU", "Implicit"})});
  Snapshot after = before;
  after.operators[0] = defined("a::fresh", {"CUDA"});
  after.operators[1].schema = "a::grown(int n) -> ()";
  auto& tuned = after.operators[3].kernels;
  tuned.insert(tuned.begin(),
               {{.key = "CPU", .debug = "fast", .owner = "libfast.so"}, {.key = "CUDA", .debug = "gpu"}});
  after.key_space.keys.push_back({.name = "Log"});
  after.fallbacks.push_back({.key = "Log", .debug = "log"});
  CHECK(shown(diff_snapshots(before, after)) == R"(
Keys
  +  Log
Fallbacks
  +  Log  log

+ a::fresh() -> ()
  +  CUDA  at_CUDA

- a::gone() -> ()
  !  breaks callers: it is no longer defined
  -  CPU  at_CPU

- a::grown() -> ()
+ a::grown(int n) -> ()
  !  breaks callers: the new argument 'n' has no default

~ a::tuned() -> ()
  +  CPU   fast in libfast.so, overrides at_CPU
  +  CUDA  gpu
  =  CPU: kernel at_CPU -> kernel fast
  =  CUDA: math kernel at_Implicit -> kernel gpu

Other table entries
  =  Log: missing -> backend fallback, in 3 operators
       a::grown, a::kept, a::tuned

Operators: 1 added, 1 removed, 2 changed, 1 affected; 2 breaking callers
)");
  CHECK(diff_snapshots(after, sample()).removed_keys == std::vector<std::string>{"Log"});
  CHECK(render(diff_snapshots(after, after)) == "No differences.\n");
}

TEST_CASE("diff shows two kernels that have changed places") {
  Snapshot before = with_operators({defined("f", {"CPU", "CPU"})});
  before.operators[0].kernels[1].debug = "other";
  Snapshot after = before;
  std::ranges::reverse(after.operators[0].kernels);
  CHECK(shown(diff_snapshots(before, after)) == R"(
~ f() -> ()
  =  CPU: kernel at_CPU -> kernel other

Operators: 0 added, 0 removed, 1 changed, 0 affected; 0 breaking callers
)");
}

TEST_CASE("diff tells kernels by their files and lines, and not by their folders") {
  const auto registered_at = [](const std::string& place) {
    Snapshot::Operator op = defined("f", {});
    op.kernels.push_back({.key = "CPU", .debug = "registered at " + place, .location = place});
    return with_operators({op});
  };
  CHECK(diff_snapshots(registered_at("f.py:3"), registered_at("/venv/f.py:3")).operators.empty());
  CHECK(diff_snapshots(registered_at("f.py:3"), registered_at("f.py:4")).operators.size() == 1);
}

TEST_CASE("a diff is JSON") {
  const Snapshot before = with_operators({defined("f", {"Explicit"})});
  Snapshot after = before;
  after.operators[0].schema = "f() -> int";
  after.operators[0].kernels.insert(after.operators[0].kernels.begin(), {.key = "Explicit", .debug = "new"});
  CHECK(shown(diff_snapshots(before, after), json) == R"json(
{"added_keys": [], "removed_keys": [], "fallbacks": [], "operators": [
  {"name": "f", "change": "changed", "old_schema": "f() -> ()", "new_schema": "f() -> int", "breaks": "the number of results has changed", "kernels": [
    {"change": "added", "key": "Explicit", "debug": "new", "forms": [], "overrides": {"key": "Explicit", "debug": "at_Explicit", "forms": []}}], "entries": [
    {"keys": ["CPU", "CUDA"], "before": {"label": "default backend kernel", "key": "Explicit", "debug": "at_Explicit", "forms": []}, "after": {"label": "default backend kernel", "key": "Explicit", "debug": "new", "forms": []}}]}]}
)json");
}

TEST_CASE("a schema breaks callers only when an old call may fail or differ") {
  const std::string_view cases[][3] = {
      {"f(int a) -> ()", "f(SymInt a, int b=1, *, bool c=True) -> ()", ""},
      {"f(Tensor a, float b) -> Tensor?", "f(Tensor? a, Scalar b=1) -> Tensor r", ""},
      {"f(*, int a, int b) -> ()", "f(int b, int a) -> ()", ""},
      {"f(int a) -> ()", "f(int b) -> ()", "argument 'a' is gone"},
      {"f(int a, int b) -> ()", "f(int b, int a) -> ()", "argument 'a' has moved"},
      {"f(int a) -> ()", "f(*, int a) -> ()", "argument 'a' is now keyword-only"},
      {"f(int? a) -> ()", "f(int a) -> ()", "argument 'a' is now int, not int?"},
      {"f(int[2] a) -> ()", "f(int[] a) -> ()", "argument 'a' is now int[], not int[2]"},
      {"f(Tensor a) -> ()", "f(Tensor(a!) a) -> ()", "argument 'a' is now written"},
      {"f(int a=1) -> ()", "f(int a) -> ()", "argument 'a' has lost its default"},
      {"f(int a=1) -> ()", "f(int a=2) -> ()", "argument 'a' has another default"},
      {"f(...) -> ()", "f() -> ()", "what went to '...' no longer does"},
      {"f() -> Tensor", "f() -> Tensor?", "result 0 is now Tensor?, not Tensor"},
      {"f(Tensor(a) x) -> Tensor", "f(Tensor(a) x) -> Tensor(a)", "result 0 now aliases an argument"},
      {"f() -> (int a, int b)", "f() -> (int a, int c)", "result 'b' has lost its name"},
      {"f() -> ()", "f(", "one of the schemas does not parse, so they cannot be compared"},
  };
  for (const auto& [before, after, reason] : cases)
    CHECK(inspect::why_callers_break(before, after) == reason);
}

TEST_CASE("what a snapshot holds stays text, on a terminal and in a page") {
  const std::string nasty = "\033[2J</script></pre><b>&amp;";
  Snapshot snapshot = with_operators({defined(nasty, {"CPU", nasty})});
  snapshot.source = nasty;
  const auto every_answer = [&](ViewOptions options) {
    return std::vector{render(explain(snapshot, nasty, {"CPU"}), options),
                       render(check_snapshot(snapshot), options), render(coverage(snapshot, "CPU"), options),
                       render(diff_snapshots(sample(), snapshot), options), render_list(snapshot, options)};
  };
  for (const std::string& text : every_answer({})) {
    CHECK(text.find('\033') == std::string::npos);
    check_mentions(text, {"\\x1b[2J</script>"});
  }
  for (const std::string& page : every_answer({.format = ViewFormat::Html})) {
    CHECK(page.starts_with("<!doctype html>"));
    CHECK(page.find("<b>") == std::string::npos);
    check_mentions(page, {"&lt;/script>&lt;/pre>&lt;b>&amp;amp;"});
  }
}

}  // namespace opyard
