#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <utility>

#include "harness/catch.h"
#include "harness/process.h"
#include "harness/scratch_file.h"
#include "sample_snapshot.h"

using Words = std::vector<std::string>;

namespace {

ProcessResult dump_registry(Words words, ProcessOptions options = {}) {
  words.insert(words.begin(), DUMP_REGISTRY);
  return run_process(std::move(words), std::move(options));
}

ProcessResult on_sample(Words words, ProcessOptions options = {}) {
  const ScratchFile file(sample_snapshot);
  words.insert(words.begin(), {"--snapshot", file.path()});
  return dump_registry(std::move(words), std::move(options));
}

/// The start of what a short command writes to a terminal.
std::string on_terminal(const Words& environment) {
  const int master = ::posix_openpt(O_RDWR | O_NOCTTY);
  REQUIRE((master >= 0 && ::grantpt(master) == 0 && ::unlockpt(master) == 0));
  const int terminal = ::open(::ptsname(master), O_WRONLY | O_NOCTTY);
  REQUIRE(terminal >= 0);
  REQUIRE(on_sample({"addmm"}, {.environment = environment, .output = terminal}).status == 0);
  std::array<char, 1024> text{};
  CHECK(::read(master, text.data(), text.size() - 1) > 0);
  ::close(terminal);
  ::close(master);
  return text.data();
}

}  // namespace

TEST_CASE("list is the default command") {
  const ProcessResult result = on_sample({});
  CHECK(result.status == 0);
  CHECK(result.err.empty());
  CHECK(result.out == on_sample({"list", "--format", "text"}).out);
  check_mentions(result.out, {"Fallbacks", "3 operators"});
}

TEST_CASE("options and patterns come in any order") {
  CHECK(on_sample({"--key", "NPU", "[a]dd.Tenso[r]"}).out ==
        "demo::add.Tensor(Tensor a, Tensor b) -> Tensor\n"
        "  NPU  boxed  npu_add\n"
        "\n"
        "1 operator, 1 kernel (sample 1.0)\n");
  CHECK(on_sample({"--format=torch", "table", "--key", "CUDA", "add.Tensor", "--key", "NPU"}).out ==
        "name: demo::add.Tensor\nCUDA: any_add [math kernel]\nNPU: npu_add [kernel]\n\n");
}

TEST_CASE("tags are shown, saved, and select operators") {
  std::string tagged(sample_snapshot);
  tagged.insert(tagged.find(R"("kernels": []})"), R"("tags": ["demo::own", "pointwise"], )");
  const auto run = [&](Words words) {
    words.insert(words.end(), {"--snapshot", "-"});
    return dump_registry(std::move(words), {.input = tagged});
  };
  CHECK(run({"--format", "json"}).out == tagged);
  CHECK(run({"--tag", "pointwise", "--tag", "demo::own"}).out ==
        "demo::add.out(Tensor(a!) out) -> ()\n"
        "  tags: demo::own, pointwise\n"
        "  no kernel\n"
        "\n"
        "1 operator, 0 kernels (sample 1.0)\n");
  CHECK(run({"table", "--tag", "pointwise"}).out == run({"table", "add.out"}).out);
  check_mentions(run({"coverage", "--key", "CPU", "--tag", "pointwise"}).out, {"1 operator:", "1 missing"});

  const ProcessResult misspelt = run({"--tag", "pointwize"});
  CHECK(misspelt.status == 1);
  check_mentions(misspelt.err, {"the tag 'pointwize'", "Did you mean pointwise?"});
  CHECK(run({"keys", "--tag", "pointwise"}).status == 2);
}

TEST_CASE("the list as JSON is a snapshot with the same tables") {
  const std::string snapshot = on_sample({"list", "add", "--format", "json"}).out;
  const ProcessResult result = dump_registry({"table", "--snapshot", "-"}, {.input = snapshot});
  CHECK(result.status == 0);
  CHECK(result.out == on_sample({"table", "add"}).out);
}

TEST_CASE("what is refused gives one line and status 1") {
  const ProcessResult unmatched = on_sample({"table", "addmn"});
  CHECK(unmatched.status == 1);
  CHECK(unmatched.out.empty());
  CHECK(unmatched.err == "dump_registry: no operator matches 'addmn'. Did you mean addmm?\n");

  const ScratchFile cut(sample_snapshot.substr(0, 100));
  const ProcessResult truncated = dump_registry({"--snapshot", cut.path()});
  CHECK(truncated.status == 1);
  CHECK(truncated.err ==
        "dump_registry: " + cut.path() + ": the JSON is cut short: it ends after 100 bytes\n");

  const ProcessResult absent = dump_registry({"--snapshot", cut.path() + ".gone"});
  CHECK(absent.status == 1);
  CHECK(absent.err == "dump_registry: cannot read " + cut.path() + ".gone: No such file or directory\n");
}

TEST_CASE("a misspelt command is recognised") {
  check_mentions(on_sample({"tabel"}).err, {"Did you mean table?"});
}

TEST_CASE("wrong usage gives status 2") {
  const std::vector<std::pair<Words, std::string>> mistakes{
      {{"--colour"}, "unknown option --colour"},
      {{"-x"}, "unknown option -x"},
      {{"--key"}, "--key"},
      {{"--format", "yaml"}, "no format 'yaml'"},
      {{"--plugin", "libdemo.so"}, "cannot go with --snapshot"},
      {{"keys", "CPU"}, "no operand"},
      {{"keys", "--key", "CPU"}, "no --key"},
      {{"schema"}, "schema needs"},
      {{"explain"}, "needs an operator"},
      {{"explain", "add.Tensor"}, "--keys CPU, or its arguments"},
      {{"explain", "add.Tensor", "1", "2", "--device", "meta"}, "for the live registry"},
      {{"--keys", "CPU"}, "list takes no --keys"},
      {{"check", "--ops", "model.txt"}, "check takes no --ops"},
      {{"coverage"}, "needs one --key"},
      {{"coverage", "add", "--key", "CPU", "--ops", "-"}, "not both"},
      {{"diff"}, "needs two snapshots"},
      {{"diff", "old.json", "new.json"}, "needs two snapshots"},
      {{"what-if"}, "needs the keys"},
  };
  for (const auto& [words, reason] : mistakes) {
    const ProcessResult result = on_sample(words);
    CHECK(result.status == 2);
    CHECK(result.out.empty());
    check_mentions(result.err, {reason, "--help"});
  }
}

TEST_CASE("help has examples, and there is a version") {
  const ProcessResult help = dump_registry({"--help"});
  CHECK(help.status == 0);
  check_mentions(help.out, {"dump_registry table [PATTERN...]", "--snapshot FILE", "Examples:"});
  CHECK(dump_registry({"--version"}).out == "dump_registry " OPYARD_VERSION "\n");
}

TEST_CASE("each command has its own help, with only its options") {
  for (const std::string command :
       {"list", "table", "explain", "diff", "check", "coverage", "what-if", "keys", "schema"}) {
    const ProcessResult help = dump_registry({command, "--help"});
    CHECK(help.status == 0);
    check_mentions(help.out, {"Usage:", "--format", "Examples:\n  dump_registry " + command});
    CHECK((help.out.find("--device") != std::string::npos) == (command == "explain"));
    CHECK(dump_registry({"help", command}).out == help.out);
  }
  CHECK(dump_registry({"help"}).out == dump_registry({"--help"}).out);
  const ProcessResult misspelt = dump_registry({"help", "explian"});
  CHECK(misspelt.status == 2);
  check_mentions(misspelt.err, {"Did you mean explain?"});
  CHECK(dump_registry({"--completion", "csh"}).status == 2);
}

TEST_CASE("every command takes an operator's name as Python has it") {
  for (const Words& command : {Words{"list"}, Words{"table"}, Words{"check"},
                               Words{"coverage", "--key", "CPU"}, Words{"explain", "--keys", "CPU"}}) {
    const auto answer = [&](const std::string& name) {
      Words words = command;
      words.push_back(name);
      return on_sample(words).out;
    };
    CHECK_FALSE(answer("demo::add.Tensor").empty());
    CHECK(answer("torch.ops.demo.add.Tensor") == answer("demo::add.Tensor"));
  }
  check_mentions(dump_registry({"explain", "torch.ops.aten.add", "int8[4,2]", "int8[2]", "--seed", "1"}).out,
                 {"aten::add.Tensor(", "int8[4, 2]"});
}

TEST_CASE("schemas read the same with CRLF, a byte-order mark, blank lines or no last newline") {
  for (const char* input : {"f()->int\ng()->()\n", "\357\273\277f()->int\r\n\r\n \t\ng()->()"}) {
    const ProcessResult result = dump_registry({"schema", "-"}, {.input = input});
    CHECK(result.status == 0);
    CHECK(result.out == "f() -> int\ng() -> ()\n");
  }
}

TEST_CASE("a line may span the blocks in which input is read") {
  const std::string long_schema = "f(str s=\"" + std::string(50000, 'a') + "\") -> ()\n";
  const std::string input = long_schema + long_schema + long_schema;
  CHECK(dump_registry({"schema", "-"}, {.input = input}).out == input);
}

TEST_CASE("a bad schema is reported with its line, and the rest are still read") {
  const ProcessResult text = dump_registry({"schema", "-"}, {.input = "\nf(int) -> ()\ng()->()\n"});
  CHECK(text.status == 1);
  CHECK(text.out == "g() -> ()\n");
  check_mentions(text.err, {"line 2: bad schema at column 6", "\n       ^\n"});

  const ProcessResult json = dump_registry({"schema", "\377", "g()->()", "--format", "json"});
  CHECK(json.status == 1);
  CHECK(json.err.empty());
  CHECK(json.out == R"json({"error": "bad schema at column 1: unexpected byte 0xff\n  ?\n  ^", "column": 1}
{"name": "g", "text": "g() -> ()", "arguments": [], "returns": []}
)json");
}

TEST_CASE("a compressed or UTF-16 file gives one line, whatever it should have held") {
  for (const Words& words :
       {Words{"--snapshot", "-"}, Words{"schema", "-"}, Words{"coverage", "--key", "CPU", "--ops", "-"}}) {
    const ProcessResult compressed = dump_registry(words, {.input = "\x1f\x8b\nx\ny\n"});
    CHECK(compressed.status == 1);
    CHECK(compressed.err ==
          "dump_registry: standard input: it is compressed. Pipe it through zcat, and give - as its name\n");
    CHECK(dump_registry(words, {.input = "\xff\xfe\nx\n"}).err ==
          "dump_registry: standard input: it is in UTF-16. Save it as UTF-8\n");
  }
}

TEST_CASE("a closed pipe is a quiet end") {
  std::array<int, 2> ends{};
  REQUIRE(::pipe(ends.data()) == 0);
  ::close(ends[0]);
  const ProcessResult result = on_sample({"table"}, {.output = ends[1]});
  ::close(ends[1]);
  CHECK(result.status == 0);
  CHECK(result.err.empty());
}

TEST_CASE("check fails for errors, also when its reader has gone, and not for warnings") {
  CHECK(on_sample({"check"}).status == 1);
  const ProcessResult warned = on_sample({"check", "add.out"});
  CHECK(warned.status == 0);
  check_mentions(warned.out, {"warning[no-kernel] demo::add.out", "0 errors, 2 warnings"});

  std::array<int, 2> ends{};
  REQUIRE(::pipe(ends.data()) == 0);
  ::close(ends[0]);
  CHECK(on_sample({"check", "--format", "html"}, {.output = ends[1]}).status == 1);
  ::close(ends[1]);
}

TEST_CASE("the built-in operators and the example plugins have no errors") {
  const ProcessResult result = dump_registry(
      {"check", "--plugin", "demo", "--plugin", "sim", "--plugin", "logging", "--plugin", "saturating_add"});
  INFO(result.out);
  CHECK(result.status == 0);
}

TEST_CASE("explain takes keys, or arguments that it puts to the predicates") {
  check_mentions(on_sample({"explain", "add.Tensor", "--keys", "Tracer,NPU"}).out, {"for NPU:\n  npu_add"});
  check_mentions(on_sample({"explain", "add", "[1]", "b=[2.0]", "--keys", "Tracer"}).out,
                 {"demo::add.Tensor(", "argument 'b'  CPU     Tensor(float32[1], cpu)", "falls through"});
  check_mentions(on_sample({"explain", "add", "1", "2", "3"}).err, {"no overload of add", "demo::add.out: "});

  const std::string pixel = R"({"dtype": "uint8", "data": [200]})";
  check_mentions(dump_registry({"explain", "add", pixel, pixel, "--plugin", "saturating_add"}).out,
                 {"runs the kernel for CPU:\n  saturating_add at ", "its predicate accepts the call"});
  check_mentions(
      dump_registry({"explain", "mul.Tensor", "[1]", "[2]", "--plugin", "sim", "--device", "sim"}).out,
      {"runs the backend fallback for Sim", "its predicate refuses the call"});
  check_mentions(dump_registry({"explain", "relu", "[1]", "--plugin", "logging", "--keys", "Logging"}).out,
                 {"for Logging", "this thread includes", "if passed on"});
}

TEST_CASE("diff compares two files, a file and the registry, or the registry and a plugin") {
  const ScratchFile before(dump_registry({"--format", "json"}).out);
  const ScratchFile after(dump_registry({"--format", "json", "--plugin", "sim"}).out);
  const ProcessResult loaded = dump_registry({"diff", "--plugin", "sim"});
  CHECK(loaded.status == 0);
  check_mentions(loaded.out, {"  +  AutogradSim\n", "+ sim::bytes_in_use() -> int\n", "~ aten::relu(",
                              "Sim: missing -> backend fallback, in "});
  CHECK(dump_registry({"diff", before.path(), after.path()}).out == loaded.out);
  CHECK(dump_registry({"diff", before.path(), "--plugin", "sim"}).out == loaded.out);
  CHECK(dump_registry({"diff", before.path()}).out == "No differences.\n");
}

TEST_CASE("operator lists read the same with CRLF, a byte-order mark, blank lines or no last newline") {
  for (const char* input : {"add.out\nmul\n", "\357\273\277add.out\r\n\r\n# add.Tensor\r\n\tmul "}) {
    const ProcessResult result = on_sample({"coverage", "--key", "CUDA", "--ops", "-"}, {.input = input});
    CHECK(result.status == 0);
    CHECK(result.out ==
          "1 missing\n    demo::add.out\n1 undefined\n    mul\n"
          "CUDA, 2 operators: 0 native, 0 composite, 0 fallback, 1 missing, 1 undefined\n");
  }
}

TEST_CASE("an operator list that is foreign or empty is refused") {
  const Words words{"coverage", "--key", "CUDA", "--ops", "-"};
  const ProcessResult foreign = on_sample(words, {.input = "add\n\n{\"format\": 1}\n"});
  CHECK(foreign.status == 1);
  CHECK(foreign.err ==
        "dump_registry: standard input: line 3: '{\"format\":' is not the name of an operator\n");
  CHECK(on_sample(words, {.input = "# none\n"}).err ==
        "dump_registry: standard input: it names no operator\n");
}

TEST_CASE("a page for one key still has the kernels that serve it through an alias") {
  const std::string page = on_sample({"--key", "CUDA", "--format", "html"}).out;
  check_mentions(page, {R"("keys": ["CUDA"])", "any_add"});
}

TEST_CASE("what-if warns of what the plan would break") {
  check_mentions(on_sample({"what-if", "CPU,Implicit"}).out, {"fn_CPU", "warning[lost-gradient]"});
  CHECK(on_sample({"what-if", "CPU", "Implicit", "--key", "CUDA", "--format", "json"}).out ==
        R"({"source": "sample 1.0", "operators": [
  {"name": "what_if::op", "table": [
    {"key": "CUDA", "rule": "alias", "label": "math kernel", "alias": "Implicit", "debug": "fn_Implicit", "forms": ["boxed"]}]}]}
)");
}

TEST_CASE("a full disk is an error") {
  const int full = ::open("/dev/full", O_WRONLY);
  REQUIRE(full >= 0);
  const ProcessResult result = on_sample({"table"}, {.output = full});
  ::close(full);
  CHECK(result.status == 1);
  check_mentions(result.err, {"cannot write to standard output", "No space left"});
}

TEST_CASE("only a terminal gets colour, and not under NO_COLOR") {
  CHECK(on_terminal({"TERM=xterm", "NO_COLOR="}).starts_with("\033[1mother::addmm"));
  CHECK(on_terminal({"TERM=xterm", "NO_COLOR=1"}).starts_with("other::addmm"));
  CHECK(on_terminal({"TERM=dumb", "NO_COLOR="}).starts_with("other::addmm"));
  CHECK(on_sample({"addmm"}, {.environment = {"TERM=xterm", "NO_COLOR="}}).out.starts_with("other::addmm"));
}
