#include "harness/catch.h"
#include "inspect/keys_report.h"
#include "inspect/list_report.h"
#include "inspect/report.h"
#include "inspect/schema_report.h"
#include "inspect/table_report.h"
#include "sample_snapshot.h"

namespace opyard::inspect {
namespace {

Snapshot sample() { return parse_snapshot(sample_snapshot); }

// Each starts with a newline, so that the expected text can start on a line of its own.
std::string list_of(const Snapshot& snapshot, ViewOptions options) {
  std::string out = "\n";
  write_list(snapshot, options, [&](std::string_view piece) { out += piece; });
  return out;
}

std::string table_of(const Snapshot& snapshot, ViewOptions options,
                     const std::vector<std::string>& keys = {}) {
  std::string out = "\n";
  write_table(snapshot, keys, options, [&](std::string_view piece) { out += piece; });
  return out;
}

std::string keys_of(const Snapshot& snapshot, ViewOptions options) {
  std::string out = "\n";
  write_keys(snapshot, options, [&](std::string_view piece) { out += piece; });
  return out;
}

}  // namespace

TEST_CASE("the list is aligned, and says which kernels cannot run") {
  CHECK(list_of(sample(), {}) == R"(
demo::add.Tensor(Tensor a, Tensor b) -> Tensor
  CPU        boxed        libfast.so  halves at half.cpp:9 (priority 5) (conditional)
  CPU        unboxed      libdemo.so  add.cpp:7
  CPU        boxed                    first_add (inactive)
  NPU        boxed                    npu_add
  Implicit   boxed                    any_add

demo::add.out(Tensor(a!) out) -> ()
  no kernel

other::addmm (no schema)
  TPU        boxed                    tpu_addmm (waits for its key)

Fallbacks, for every operator
  Tracer     fallthrough              trace.cpp:3
  Tracer     boxed                    old_tracer (inactive)

3 operators, 6 kernels, 2 fallbacks (sample 1.0)
)");
}

TEST_CASE("the list has PyTorch's form") {
  CHECK(list_of(sample(), {.format = ViewFormat::Torch}) == R"(
name: demo::add.Tensor
schema: demo::add.Tensor(Tensor a, Tensor b) -> Tensor
debug: registered at add.cpp:1
alias analysis kind: FROM_SCHEMA
CPU: halves :: (none) [ boxed ]
CPU: registered at add.cpp:7 :: (Tensor _0, Tensor _1) -> Tensor _0 [ boxed unboxed ]
CPU (inactive): first_add :: (none) [ boxed ]
NPU: npu_add :: (none) [ boxed ]
Implicit[alias]: any_add :: (none) [ boxed ]

name: demo::add.out
schema: demo::add.out(Tensor(a!) out) -> ()
debug: registered at add.cpp:2
alias analysis kind: FROM_SCHEMA

name: other::addmm
schema: (none)
TPU: tpu_addmm :: (none) [ boxed ]

)");
}

TEST_CASE("a table gives each key's rule, and long runs of like keys share a row") {
  Snapshot snapshot = sample();
  snapshot.operators.pop_back();
  CHECK(table_of(snapshot, {}) == R"(
demo::add.Tensor(Tensor a, Tensor b) -> Tensor
  CPU            kernel                   libfast.so  halves at half.cpp:9 (priority 5) (conditional)
  CUDA           math kernel                          any_add (Implicit)
  NPU            kernel                               npu_add
  AutogradOther  ambiguous autogradother
  AutogradCPU    missing
  Tracer         backend fallback                     trace.cpp:3 (fallthrough)

demo::add.out(Tensor(a!) out) -> ()
  CPU     missing
    also CUDA, NPU, AutogradOther, AutogradCPU
  Tracer  backend fallback  trace.cpp:3 (fallthrough)
)");
}

TEST_CASE("a table has PyTorch's form") {
  Snapshot snapshot = sample();
  snapshot.operators.resize(1);
  CHECK(table_of(snapshot, {.format = ViewFormat::Torch}) == R"(
name: demo::add.Tensor
CPU: halves [kernel]
CUDA: any_add [math kernel]
NPU: npu_add [kernel]
AutogradOther: ambiguous_autogradother [ambiguous autogradother]
Tracer: fallthrough registered at trace.cpp:3 [backend fallback]

)");
}

TEST_CASE("a table is JSON, with no missing entry") {
  Snapshot snapshot = sample();
  snapshot.operators.resize(2);
  CHECK(table_of(snapshot, {.format = ViewFormat::Json}, {"CUDA", "NPU", "AutogradOther"}) == R"(
{"source": "sample 1.0", "operators": [
  {"name": "demo::add.Tensor", "table": [
    {"key": "CUDA", "rule": "alias", "label": "math kernel", "alias": "Implicit", "debug": "any_add", "forms": ["boxed"]},
    {"key": "NPU", "rule": "kernel", "label": "kernel", "debug": "npu_add", "forms": ["boxed"]},
    {"key": "AutogradOther", "rule": "ambiguous", "label": "ambiguous autogradother"}]},
  {"name": "demo::add.out", "table": []}]}
)");
}

TEST_CASE("an entry points at the kernel that is tried first") {
  const Snapshot snapshot = sample();
  const Snapshot::Operator& add = snapshot.operators.at(0);
  const auto entries = KeyIndex(snapshot).table(add);
  CHECK(entries.at(0).kernel == &add.kernels.at(0));
  CHECK(entries.at(1).kernel == &add.kernels.at(4));
  CHECK(entries.at(4).kernel == nullptr);
  CHECK(entries.at(5).kernel == &snapshot.fallbacks.at(0));
}

TEST_CASE("the keys are shown with their kernels, fallbacks and relations") {
  CHECK(keys_of(sample(), {}) == R"(
Runtime keys, lowest priority first
  CPU                3 kernels
  CUDA               0 kernels
  NPU                1 kernel
  AutogradOther      0 kernels
    shared by NPU
  AutogradCPU        0 kernels
    over CPU
  Tracer             0 kernels  fallthrough: trace.cpp:3

Aliases, in order of precedence
  Explicit           0 kernels  default backend kernel
    covers CPU, CUDA
  Implicit           1 kernel   math kernel
    covers CPU, CUDA, NPU, AutogradOther, AutogradCPU
    yields to Explicit
)");
  CHECK(keys_of(sample(), {.format = ViewFormat::Torch}) ==
        "\nCPU\nCUDA\nNPU\nAutogradOther\nAutogradCPU\nTracer\nExplicit[alias]\nImplicit[alias]\n");

  const Snapshot small{
      .key_space = {.keys = {{.name = "CPU"}}, .aliases = {{.name = "All", .covers = {"CPU"}}}},
      .operators = {{.name = "f", .kernels = {{.key = "All"}}}}};
  CHECK(keys_of(small, {.format = ViewFormat::Json}) == R"(
{"keys": [
  {"name": "CPU", "kernels": 0}],
 "aliases": [
  {"name": "All", "label": "", "covers": ["CPU"], "kernels": 1}]}
)");
}

TEST_CASE("a long list of keys is wrapped") {
  Snapshot snapshot{.operators = {{.name = "f"}}};
  for (const char letter : std::string("abcd"))
    snapshot.key_space.keys.push_back({.name = std::string(40, letter)});
  check_mentions(table_of(snapshot, {}), {"\n    also bbb", "bbb, ccc", "ccc,\n         ddd"});
}

TEST_CASE("colour leaves the alignment as it is") {
  const Snapshot snapshot{.key_space = {.keys = {{.name = "CPU"}, {.name = "Méta"}}},
                          .operators = {{.name = "f", .kernels = {{.key = "CPU", .debug = "k"}}}}};
  CHECK(table_of(snapshot, {.color = true}) ==
        "\n\033[1mf (no schema)\033[0m\n"
        "  \033[32mCPU\033[0m   \033[32mkernel\033[0m   k\n"
        "  \033[2mMéta\033[0m  \033[2mmissing\033[0m\n");
}

TEST_CASE("control characters in a snapshot never reach text output") {
  const std::string nasty = "a\033[2J\r\302\233\377";
  const Snapshot::Kernel kernel{.key = nasty, .debug = nasty, .owner = nasty, .location = nasty};
  const Snapshot snapshot{
      .source = nasty,
      .key_space = {.keys = {{.name = nasty}}, .aliases = {{.name = "A", .label = nasty, .covers = {nasty}}}},
      .fallbacks = {kernel},
      .operators = {{.name = nasty, .kernels = {kernel}}, {.name = "g", .schema = nasty}}};
  for (const std::string& text : {list_of(snapshot, {}), table_of(snapshot, {}), keys_of(snapshot, {})}) {
    CHECK(text.find_first_of("\033\r\233\377") == std::string::npos);
    check_mentions(text, {R"(a\x1b[2J\x0d\xc2\x9b\xff)"});
  }
}

TEST_CASE("a schema is one line of JSON") {
  CHECK(schema_json(parse_schema("ns::f(Tensor(a!)[] x, *, int[2] k=3) -> DeviceIndex i")) ==
        R"({"name": "ns::f", "text": "ns::f(Tensor(a!)[] x, *, int[2] k=3) -> DeviceIndex i", "arguments": [)"
        R"({"name": "x", "type": "Tensor[]", "writes": true, "kwarg_only": false}, )"
        R"({"name": "k", "type": "int[2]", "writes": false, "kwarg_only": true, "default": [3, 3]}], )"
        R"("returns": [{"name": "i", "type": "int", "writes": false}]})");
  check_mentions(schema_json(parse_schema("f(Any[] x=[1, 1.0, -inf, True, None, '\\n\377']) -> ...")),
                 {R"("default": [1, 1.0, "-inf", true, null, "\n�"])", R"("variadic_returns": true)"});
}

TEST_CASE("in JSON, the one number that fills an optional list stays a number, as in PyTorch") {
  check_mentions(
      schema_json(parse_schema("f(int[1]? a=1, int[2]? b=2, int[2]? c=[3, 4], int[]? d=[5]) -> ()")),
      {R"("default": 1})", R"("default": 2})", R"("default": [3, 4]})", R"("default": [5]})"});
}

}  // namespace opyard::inspect
