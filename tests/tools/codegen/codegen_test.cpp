// sample.yaml is compiled into this program, with an operator list and with static dispatch.

#include <cmath>
#include <filesystem>
#include <fstream>
#include <sstream>

#include <sample/functions.h>

#include "harness/catch.h"
#include "harness/process.h"
#include "harness/scratch_file.h"
#include "harness/tensors.h"

namespace opyard {
namespace {

namespace fs = std::filesystem;

ProcessResult generate(const ScratchFile& yaml, std::vector<std::string> options = {}) {
  options.insert(options.begin(), {CODEGEN, "--namespace", "demo", yaml.path()});
  return run_process(options);
}

TEST_CASE("generated functions have the defaults of their schemas") {
  const auto [text, real, low, pair, has_list, dtype] = sample::defaults();
  CHECK(text == "a \"b\"");
  CHECK(real == 1.0);
  CHECK(low.to_double() == -HUGE_VAL);
  CHECK(pair == std::vector<std::int64_t>{3, 3});
  CHECK_FALSE(has_list);
  CHECK(dtype == ScalarType::Int64);
  CHECK(std::get<4>(sample::defaults("", 0, 0, {}, {1, 2})));
}

TEST_CASE("an operator list registers its operators and their callees alone") {
  for (const char* name : {"sample::copied.out", "sample::copied", "sample::span.from"}) {
    CHECK(find_operator(name).name() == name);
  }
  CHECK_ERROR(LookupError, sample::copied_(counting({1})), "sample::copied_");
  CHECK_ERROR(LookupError, sample::span(4), "sample::span");
  const Tensor out = counting({1});
  CHECK(floats(sample::copied_out(out, counting({3}))) == std::vector<float>{0, 1, 2});
}

TEST_CASE("static dispatch passes over the registry for CPU tensors only") {
  Library library("sample");
  for (const char* backend : {"CPU", "Meta"}) {
    library.impl("copied", key(backend), [](const Tensor& /*self*/) { return counting({5}); });
  }
  CHECK(sample::copied(counting({2})).numel() == 2);
  CHECK(call("sample::copied", {counting({2})}).to<Tensor>().numel() == 5);
  CHECK(sample::copied(on_meta({2})).numel() == 5);
}

TEST_CASE("a formula is given what it names") {
  const Tensor x = counting({3}).requires_grad_();
  sample::copied(x).sum().backward();
  CHECK(floats(x.grad()) == std::vector<float>{0, 3, 6});
}

TEST_CASE("a registration's source is its line of YAML") {
  Library library("sample");
  CHECK_ERROR(RegistrationError, library.def("copied(int n) -> int"), "sample.yaml:3");
}

TEST_CASE("the reference shows each operator with its derived forms") {
  const ScratchFile yaml(R"(operators:
  - schema: demo::scale.by(Tensor x, *, float a=2.5) -> Tensor
    doc: Scales.
    forms: {inplace, out: scale.into}
    kernels: {CPU: scale}
)");
  check_mentions(generate(yaml).out, {"### scale.by", "Scales.", "Kernels: CPU",
                                      "scale_.by(Tensor(a!) x, *, float a=2.5) -> Tensor(a!)",
                                      "scale.into(Tensor x, *, float a=2.5, Tensor(a!) out) -> Tensor(a!)"});
}

TEST_CASE("descriptions of inputs go into the definitions") {
  const ScratchFile yaml(R"(operators:
  - schema: f(Tensor x, int n) -> Tensor
    inputs: >-
      x = [N, 2];
      n = 1..3
    dtypes: [floating, bool]
    forms: [inplace, out]
  - {schema: g(Tensor x) -> Tensor, tags: [pointwise]}
  - schema: h() -> int
)");
  const fs::path folder = yaml.path() + ".out";
  REQUIRE(generate(yaml, {"--output", folder}).status == 0);
  const fs::path source = folder / fs::path(yaml.path()).filename().replace_extension(".cpp");
  check_mentions((std::ostringstream() << std::ifstream(source).rdbuf()).str(),
                 {R"(.inputs = "dtypes floating bool; x = [N, 2]; n = 1..3")"});
  fs::remove_all(folder);
}

TEST_CASE("files are written only when they change, and overloads lose ambiguous defaults") {
  const ScratchFile yaml(
      "operators: [schema: 'f(int a) -> int', schema: 'f.b(int a, int b=1, int c=2) -> int']");
  const fs::path folder = yaml.path() + ".out";
  const fs::path header = folder / "include/demo/functions.h";
  REQUIRE(generate(yaml, {"--output", folder}).status == 0);
  const auto long_ago = fs::last_write_time(header) - std::chrono::hours(1);
  fs::last_write_time(header, long_ago);
  std::ostringstream text;
  text << std::ifstream(header).rdbuf();
  check_mentions(text.str(), {"f(std::int64_t a, std::int64_t b, std::int64_t c = 2);"});

  CHECK(generate(yaml, {"--output", folder}).status == 0);
  CHECK((fs::last_write_time(header) == long_ago));
  std::ofstream(yaml.path()) << "operators: [schema: 'g() -> int']";
  CHECK(generate(yaml, {"--output", folder}).status == 0);
  CHECK((fs::last_write_time(header) > long_ago));
  fs::remove_all(folder);
}

TEST_CASE("a change to a built-in operator leaves the files of the others untouched") {
  const ScratchFile kept(
      "operators: [{schema: f(Tensor self) -> Tensor, forms: inplace, derivative: {self: h(grad)}}]");
  const ScratchFile edited("operators: [schema: g() -> int, schema: h(Tensor self) -> Tensor]");
  const fs::path folder = kept.path() + ".out";
  const fs::path headers = folder / "include/opyard/aten/ops";
  const fs::path source = folder / (fs::path(kept.path()).stem() += ".cpp");
  const auto run = [&](std::vector<std::string> options) {
    options.insert(options.end(), {"--namespace", "aten", "--output", folder, edited.path()});
    REQUIRE(generate(kept, options).status == 0);
  };
  run({});
  check_mentions((std::ostringstream() << std::ifstream(source).rdbuf()).str(), {"<opyard/aten/ops/h.h>"});
  check_mentions((std::ostringstream() << std::ifstream(headers / "f.h").rdbuf()).str(), {" f(", " f_("});
  const auto long_ago = fs::last_write_time(source) - std::chrono::hours(1);
  const fs::path untouched[] = {source, headers / "f.h", headers / "h.h"};
  for (const fs::path& path : untouched) fs::last_write_time(path, long_ago);

  std::ofstream(edited.path())
      << "operators: [{schema: k(Tensor self) -> int, method: true}, schema: h(Tensor self) -> Tensor]";
  run({"--static-dispatch"});
  for (const fs::path& path : untouched) CHECK((fs::last_write_time(path) == long_ago));
  CHECK(fs::exists(headers / "k.h"));
  CHECK_FALSE(fs::exists(headers / "g.h"));
  fs::remove_all(folder);
}

TEST_CASE("CUDA's kernels can go to sources of their own") {
  const ScratchFile yaml(
      "operators: [{schema: f() -> int, kernels: {CPU: on_host, CUDA: 'on_device<1, 2>'}}]");
  const fs::path folder = yaml.path() + ".out";
  REQUIRE(generate(yaml, {"--output", folder, "--separate-cuda"}).status == 0);
  const auto text_in = [&](const fs::path& place) {
    return (std::ostringstream() << std::ifstream(place / (fs::path(yaml.path()).stem() += ".cpp")).rdbuf())
        .str();
  };
  check_mentions(text_in(folder / "cuda"), {R"("demo::f", on_device<1, 2>)"});
  check_mentions(text_in(folder), {"on_host"});
  CHECK(text_in(folder).find("on_device") == std::string::npos);
  fs::remove_all(folder);
}

TEST_CASE("a fault gives its file, line and cause") {
  // Each stands on line 3, under an operator that is right.
  const std::pair<const char*, const char*> faults[] = {
      {"    kernel: {CPU: f}", "Did you mean kernels?"},
      {"    kernels: {cpu: f}", "is spelt CPU"},
      {"    kernels: {CPU: f, CPU: g}", "'CPU' is given twice"},
      {"    kernels: {CPU: f<a, b>}", "'b>' needs text"},
      {"    kernels: [f]", "must be a map"},
      {"    doc: a: b", "not valid YAML"},
      {"    method: maybe", "true or false"},
      {"    forms: [in_place]", "inplace or out"},
      {"    forms: {out: g.out}", "an overload of f"},
      {"    dtypes: floatng", "Did you mean floating?"},
      {"    plan: p", "'backends' is missing"},
      {"    out_via: g_out(out)", "needs an out form"},
      {"    complex: composite::f", "'complex' needs a plan"},
      {"  - {schema: g(Tensor x) -> Tensor, forms: [inplace], out_via: h}", "cannot serve an in-place form"},
      {"  - {schema: g() -> Tensor, plan: p, form_backends: [CPU]}", "needs 'forms' and 'kernels'"},
      {"  - {schema: g() -> Tensor, alias_of: h, plan: p}", "an alias has no 'plan'"},
      {"    pointwise: F", "only the built-in operators have functors"},
      {"  - {schema: g() -> Tensor, backends: [CPU]}", "'plan' is missing"},
      {"  - {schema: g() -> int, plan: p, backends: [CPU]}", "each result must be a new tensor"},
      {"  - {schema: g() -> Tensor, plan: p, backends: [Meta]}", "Meta needs no fill"},
      {"  - {schema: g() -> Tensor, plan: p, backends: [CPU], kernels: {CPU: g}}", "CPU is given twice"},
      {"  - {schema: 'g() -> (Tensor, Tensor)', forms: {out: g.out(a)}}", "each of the 2 results"},
      {"    calls: f", "must be a list"},
      {"    derivative: grad", "must be none, or a map"},
      {"    derivative: {xx: grad}", "no tensor argument 'xx'"},
      {"    derivative: {x: grad, 'x, x': grad}", "'x' has two formulas"},
      {"  - {schema: g() -> int, kernels: {Autograd: g}, derivative: none}", "not both"},
      {"  - doc: text", "'schema' is missing"},
      {"  - schema: g(Tensr x) -> Tensor", "Tensr"},
      {"  - schema: other::g() -> int", "not in the namespace demo"},
      {"  - schema: f() -> int", "already declared at"},
      {"  - schema: f.b(Tensor y) -> int", "the same C++ function"},
      {"  - schema: g(Any x) -> int", "for the type Any"},
      {"  - {schema: g() -> int, calls: [ff]}", "there is no operator ff"},
      {"  - {schema: g() -> int, forms: out}", "not one to four new tensors"},
      {"  - {schema: g(Tensor self) -> int, method: true}", "only a built-in operator"},
  };
  for (const auto& [line, cause] : faults) {
    const ScratchFile yaml(std::string("operators:\n  - schema: f(Tensor x) -> Tensor\n") + line + "\n");
    const ProcessResult result = generate(yaml);
    CAPTURE(line);
    CHECK(result.status == 1);
    check_mentions(result.err, {yaml.path() + ":3: ", cause});
  }

  const ScratchFile yaml("operators: [schema: f.a() -> int]");
  const ScratchFile list("\357\273\277f.a\r\nf");
  check_mentions(generate(yaml, {"--only", list.path()}).err, {list.path() + ":2: ", "such as f.a"});
  const ScratchFile empty("# f.a");
  check_mentions(generate(yaml, {"--only", empty.path()}).err, {empty.path() + ":1: ", "names no operator"});
  check_mentions(generate(yaml, {"absent.yaml"}).err, {"absent.yaml: cannot be opened"});
  CHECK(generate(yaml, {"--unknown"}).status == 2);
}

}  // namespace
}  // namespace opyard
