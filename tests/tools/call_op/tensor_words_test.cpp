#include <sstream>

#include <nlohmann/json.hpp>

#include <opyard/library.h>

#include "harness/catch.h"
#include "harness/process.h"
#include "harness/scratch_file.h"
#include "support/npz.h"
#include "tools/call_op/operator_name.h"
#include "tools/call_op/tensor_literal.h"

namespace {

using nlohmann::json;
using Line = std::vector<std::string>;

ProcessResult run_line(Line words, const std::string& input = "") {
  words.insert(words.begin(), {CALL_OP, "--plugin", TEST_PLUGIN, "--format", "json"});
  return run_process(std::move(words), {.input = input});
}

json answer_to(const Line& words, const std::string& input = "") {
  const ProcessResult result = run_line(words, input);
  CAPTURE(words, result.err);
  REQUIRE(result.status == 0);
  return json::parse(result.out);
}

json first_result(const Line& words, const std::string& input = "") {
  return answer_to(words, input)["returns"][0];
}

json elements_of(const std::string& word) { return first_result({"clone", word})["data"]; }

void check_rejected(const Line& words, std::initializer_list<std::string_view> parts, int status = 1) {
  const ProcessResult result = run_line(words);
  CHECK(result.status == status);
  check_mentions(result.err, parts);
}

TEST_CASE("a dtype and a shape make a random tensor") {
  std::string lines;
  for (const opyard::DtypeInfo& dtype : opyard::dtype_table)
    lines += json{{"op", "clone"}, {"args", {std::string(dtype.name) + "[2, 8]"}}}.dump() + '\n';
  std::istringstream answers(run_line({"--batch", "-"}, lines).out);
  for (const opyard::DtypeInfo& dtype : opyard::dtype_table) {
    json answer;
    answers >> answer;
    const json& tensor = answer.at("returns")[0];
    CHECK(tensor["dtype"] == std::string(dtype.name));
    CHECK(tensor["shape"] == json{2, 8});
    CHECK(std::ranges::count(tensor["data"], tensor["data"][0]) < 16);
  }
  CHECK(first_result({"clone", "float32[]"})["shape"] == json::array());
  CHECK(first_result({"clone", "int8[3,0]"})["shape"] == json{3, 0});
  CHECK(std::abs(first_result({"mean", "float64[40000]"})["data"][0].get<double>()) < 0.02);
  CHECK(std::abs(first_result({"std", "float64[40000]"})["data"][0].get<double>() - 1) < 0.02);
  CHECK(first_result({"t", "float32[1000000,2000000]", "--device", "meta"})["shape"] ==
        json{2000000, 1000000});
}

TEST_CASE("random tensors depend on just the seed and their order") {
  // Printed command lines are kept in bug reports, so these numbers must not change.
  CHECK(elements_of("int8[7]") == json{9, 1, 0, 2, 1, 4, 3});
  CHECK(elements_of("float32[2]") == json{0.70414615, -3.0397782});
  CHECK(first_result({"clone", "self=int8[7]", "--seed", "0"})["data"] == elements_of("int8[7]"));
  CHECK(first_result({"clone", "int8[7]", "--seed", "4294967296"})["data"] != elements_of("int8[7]"));
  CHECK(first_result({"equal", "float32[4]", "float32[4]"}) == false);
  CHECK(first_result({"--batch", "-", "--seed", "5"}, R"({"op": "add", "args": ["int8[9]", "int8[9]"]})") ==
        first_result({"add", "int8[9]", "int8[9]", "--seed", "5"}));
  CHECK(first_result({"randn", "[3]", "--seed", "5"}) == first_result({"randn", "[3]", "--seed", "5"}));
}

TEST_CASE("tensor words stand in lists and for the inputs of a graph") {
  const json pair = first_result({"probe::reverse", "[float32[2, 1], float32[2,1]]"});
  CHECK(pair[0]["shape"] == json{2, 1});
  CHECK(pair[0] != pair[1]);
  CHECK(first_result({"probe::reverse", R"(["float32[2,1]", "float32[2,1]"])"}) == pair);
  CHECK(first_result({"index", "float32[3,10]", "[None, int64[2]]"})["shape"] == json{3, 2});
  CHECK(first_result({"--graph", GRAPH, "x=float32[1,2]"})["shape"] == json{1, 3});
}

TEST_CASE("a tensor word is text where the schema wants text") {
  for (const std::string word : {"float32[2]", "model.safetensors", "a.npz:b"}) {
    CHECK(answer_to({"probe::echo", "1", word})["returns"][1] == word);
    const json line = {{"op", "probe::echo"}, {"args", {1}}, {"kwargs", {{"text", word}}}};
    CHECK(answer_to({"--batch", "-"}, line.dump())["returns"][1] == word);
  }
}

TEST_CASE("a wrong shape or seed is refused") {
  for (const char* word :
       {"float32[2x3]", "float32[-1]", "float32[2", "float32[2]]", "float32[,]", "int8[1.5]"})
    check_rejected({"clone", word}, {"argument 1", "is no shape"});
  check_rejected({"clone", "flot32[2]"}, {"'flot32' is not a dtype"});
  check_rejected({"clone", "int8[4294967296,4294967296]"}, {"overflow"});
  check_rejected({"clone", "int8[1]", "--seed", "-1"}, {"--seed takes"}, 2);
}

TEST_CASE("one file holds every result and written argument by name") {
  const ScratchFile file("old", GENERATE(".safetensors", ".npz"));
  const auto save = [&](Line words) {
    words.insert(words.end(), {"--out", file.path()});
    answer_to(words);
  };
  save({"max", "[[1, 5], [7, 2]]", "1"});
  CHECK(elements_of(file.path() + ":values") == json{5, 7});
  CHECK(elements_of(file.path() + ":indices") == json{1, 0});
  check_rejected({"clone", file.path()}, {"2 tensors", "indices, values"});
  check_rejected({"clone", file.path() + ":value"}, {"no tensor 'value'", "indices, values"});

  save({"t", "[[1, 2], [3, 4]]"});
  CHECK(elements_of(file.path()) == json{1, 3, 2, 4});
  save({"probe::fill_", "[0]", "[8]"});
  CHECK(elements_of(file.path() + ":target") == json{8});
  save({"probe::keep_", "[6]"});
  CHECK(elements_of(file.path() + ":x") == json{6});
  save({"probe::reverse", "[[1], [2]]"});
  CHECK(elements_of(file.path() + ":0.1") == json{1});
  save({"probe::echo", "0.1", "text", "true"});
  CHECK(first_result({"clone", file.path() + ":0"})["dtype"] == "float64");
  CHECK(elements_of(file.path() + ":2") == json{true});
  save({"probe::strides", "int8[2,3]"});
  CHECK(elements_of(file.path()) == json{3, 1});
  save({"probe::total", R"({"a/b:c.npy": 4})"});
  CHECK(elements_of(file.path() + ":0.a/b:c.npy") == json{4});

  const std::string before = file.content();
  check_rejected({"probe::nothing", "--out", file.path()}, {"no tensor or number"});
  check_rejected({"t", "[1]", "--device", "meta", "--out", file.path()}, {"meta"});
  check_rejected({"t", "bfloat16[1]", "--out", file.path(), "--out", file.path() + ".npz"}, {"bfloat16"});
  CHECK(file.content() == before);
}

TEST_CASE("the file that exists decides where a word with several colons is split") {
  const ScratchFile file("", ".npz:v2.safetensors");
  answer_to({"probe::keep_", "[6]", "--out", file.path()});
  CHECK(elements_of(file.path()) == json{6});
  CHECK(elements_of(file.path() + ":x") == json{6});
}

TEST_CASE("a compressed .npz is read, and a damaged one refused") {
  CHECK(elements_of(COMPRESSED_NPZ ":layer/0:weight") == json{0, 1, 2, 3, 4, 5});
  check_rejected({"clone", COMPRESSED_NPZ ":label"}, {"'label'", "'<U2'"});

  using opyard::tools::NpzFile;
  const std::pair<std::string, opyard::Tensor> entry{"x", opyard::tools::tensor_from_lists(7)};
  const std::string bytes = opyard::tools::encode_npz({&entry, 1});
  CHECK(*NpzFile(bytes).read("x").data<std::int64_t>() == 7);
  for (std::size_t size = 0; size < bytes.size(); ++size)
    CHECK_THROWS_AS(NpzFile(std::string_view(bytes).substr(0, size)), opyard::Error);
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    std::string damaged = bytes;
    damaged[i] = static_cast<char>(damaged[i] ^ 0x40);
    try {
      const NpzFile archive(damaged);
      for (const std::string& name : archive.names()) {
        const opyard::Tensor read = archive.read(name);
        CHECK(*read.data<std::int64_t>() == 7);
      }
    } catch (const opyard::Error&) {  // NOLINT(bugprone-empty-catch): a refusal is right too.
    }
  }
}

TEST_CASE("a JSON tensor has an offset, and may take its data from a word") {
  const ScratchFile file("", ".safetensors");
  answer_to({"probe::keep_", "[[1, 2], [1, 2]]", "--out", file.path()});
  const json tensor = {{"data", file.path() + ":x"}, {"strides", {0, 3}}, {"offset", 2}};
  CHECK(elements_of(tensor.dump()) == json{1, 2, 1, 2});
  CHECK(first_result({"probe::reverse", json::array({tensor}).dump()})[0]["data"] == json{1, 2, 1, 2});
  CHECK(first_result({"--batch", "-"}, json{{"op", "sum"}, {"args", {tensor}}}.dump())["data"] == json{6});
  CHECK(first_result({"as_strided", tensor.dump(), "[6]", "[1]", "0"})["data"] == json{-1, -1, 1, -1, -1, 2});
  for (const char* device : {"cpu", "meta", "sim"}) {
    CHECK(answer_to({"probe::place", tensor.dump(), "--plugin", "sim", "--device", device})["returns"] ==
          json{{0, 3}, 2});
  }
  CHECK(first_result({"clone", tensor.dump(), "--plugin", "sim", "--device", "sim"})["data"] ==
        json{1, 2, 1, 2});
  CHECK(answer_to({"probe::place", R"({"data": "int8[0,2]", "offset": 5})"})["returns"][1] == 5);
  CHECK(elements_of(json{{"data", file.path()}}.dump()) == json{1, 2, 1, 2});

  check_rejected({"clone", R"({"data": [1], "offset": -1})"}, {"\"offset\" must be"});
  check_rejected({"clone", R"({"data": [1], "offset": 9223372036854775807})"}, {"too large"});
  check_rejected({"clone", R"({"data": "int8[2]", "dtype": "bool"})"}, {"is bool", "of int8"});
}

TEST_CASE("JSON answers give the written arguments that are not returned") {
  const json expected =
      json::parse(R"({"returns": [], "written": {"target": {"dtype": "int64", "shape": [1], "data": [8]}}})");
  CHECK(answer_to({"probe::fill_", "[0]", "[8]"}) == expected);
  CHECK(answer_to({"--batch", "-"}, R"({"op": "probe::fill_", "args": [[0], [8]]})") == expected);
  CHECK_FALSE(answer_to({"probe::keep_", "[1]"}).contains("written"));
}

TEST_CASE("a kernel is picked by name, for a call, a batch or one line of it") {
  CHECK(first_result({"probe::version", "[1]"}) == 2);
  CHECK(first_result({"probe::version", "[1]", "--kernel", "first"}) == 1);
  const std::string plain = R"({"op": "probe::version", "args": [[1]]})"
                            "\n";
  const std::string picks = R"({"op": "probe::version", "args": [[1]], "kernel": "second"})"
                            "\n";
  CHECK(run_line({"--batch", "-", "--kernel", "first"}, picks + plain).out ==
        "{\"returns\": [2]}\n{\"returns\": [1]}\n");
  check_rejected({"probe::version", "[1]", "--kernel", "third"}, {"third", "first", "second"});
  check_rejected({"--graph", GRAPH, "--kernel", "first"}, {"not for --graph"}, 2);
  check_rejected({"--batch", "-", "--watch"}, {"give a file"}, 2);
  check_mentions(run_line({"--batch", "-"}, R"({"op": "relu", "kernal": "a"})").out,
                 {"Did you mean kernel?"});
}

TEST_CASE("a picked kernel runs, or else the call is refused") {
  for (const std::string op : {"tanh", "tanh_"}) {
    CHECK(first_result({op, "[0.0, 0.0]", "--kernel", "only_pairs"})["data"] == json{42, 42});
    CHECK(first_result({op, "[0.0, 0.0]", "--kernel", "builtin"})["data"] == json{0, 0});
    check_rejected({op, "[0.0]", "--kernel", "only_pairs"}, {"only_pairs", "predicate"});
    check_rejected({op, "[0.0, 0.0]", "--kernel", "only_pairs", "--device", "meta"}, {"none of", "Meta"});
  }
  CHECK(first_result({"tanh", "[0.0, 0.0]", "out=[1.0, 1.0]", "--kernel", "only_pairs"})["data"] ==
        json{42, 42});
  check_rejected({"fill_", "[1.0]", "2", "--kernel", "unused"}, {"does not call aten::fill"});
  check_rejected({"tanh_", "[0.0]", "--kernel", "none"}, {"aten::tanh_", "only_pairs"});
  check_rejected({"tanh", "[0.0]", "--kernel", "only_pairs", "--grad", "self"}, {"predicate"});
  check_mentions(run_line({"--batch", "-"}, R"({"op": "tanh", "args": [[0.0]], "kernel": "only_pairs"})").out,
                 {"error", "predicate"});
}

TEST_CASE("gradients are given in place of the results") {
  const auto gradient = [](Line words, const std::string& input = "") {
    const json written = answer_to(words, input).at("written");
    REQUIRE(written.size() == 1);
    return written.at("self.grad").at("data");
  };
  CHECK(gradient({"mul", "[1.0, 2.0]", "[3.0, 4.0]", "--grad", "self", "--grad", "self"}) == json{3, 4});
  for (const char* weight :
       {"[0.1, 1e-60]", R"({"data": [0.1, 1e-60]})", R"({"data": [0.1, 1e-60], "shape": [2]})"})
    CHECK(gradient({"clone", "float64[2]", "--grad", "self", "--grad-output", weight}) == json{0.1, 1e-60});
  const json drawn = gradient({"clone", "float32[2]", "--grad", "self", "--grad-output", "float32[2]"});
  CHECK(drawn == first_result({"probe::reverse", "[float32[2], float32[2]]"})[0]["data"]);
  CHECK(gradient({"--batch", "-"},
                 R"({"op": "mul", "args": [[1.0], [3.0]], "grad": ["self"], "grad_output": [[2]]})") ==
        json{6});
  check_rejected({"neg", "[1.0]", "--grad", "other"}, {"no tensor of that name"});
  check_rejected({"neg", "[1.0]", "--grad", "self", "--grad-output", "complex64[1]"}, {"cannot be complex"});
  check_mentions(run_line({"--batch", "-"}, R"({"op": "neg", "args": [[1.0]], "grad": 1})").out,
                 {"argument names"});
}

TEST_CASE("each line of a batch starts from its own seed, or from that of the batch") {
  const auto draws = [](const Line& words, std::initializer_list<json> seeds) {
    std::string lines;
    for (const json& seed : seeds)
      lines += json{{"op", "normal"}, {"args", {"float32[4]"}}, {"seed", seed}, {"speed", 1}}.dump() + '\n';
    std::istringstream answers(run_line(words, lines).out);
    std::vector<json> found(seeds.size());
    for (json& answer : found) answers >> answer;
    return found;
  };
  const json five = answer_to({"normal", "float32[4]", "--seed", "5"});
  const std::vector<json> seeded = draws({"--batch", "-", "--seed", "5"}, {nullptr, 6, nullptr, -1});
  CHECK((seeded[0] == five && seeded[1] != five && seeded[2] == five));
  check_mentions(seeded[3].at("error"), {"must be an integer"});
  const std::vector<json> unseeded = draws({"--batch", "-"}, {5, nullptr, 5, nullptr});
  CHECK((unseeded[0] == five && unseeded[2] == five && unseeded[1] != unseeded[3]));
}

TEST_CASE("a dtype may be written as in PyTorch") {
  CHECK(elements_of("torch.float32[2]") == elements_of("float32[2]"));
  CHECK(first_result({"ones", "[1]", "dtype=torch.int8", "layout=torch.strided"})["dtype"] == "int8");
}

TEST_CASE("an operator may be named as in Python") {
  for (const char* name : {"torch.ops.aten.add.Tensor", "torch.ops.aten.add", "aten.add.Tensor", "aten.add",
                           "add.Tensor", "opyard.ops.aten.add"})
    CHECK(first_result({name, "[1]", "[2]"})["data"] == json{3});
  CHECK(first_result({"--batch", "-"}, R"({"op": "torch.ops.probe.strides.default", "args": [[1]]})") ==
        json{1});
  check_rejected({"torch.ops.aten.rleu"}, {"Did you mean aten::relu?"});
  check_rejected({"add.Tensr"}, {"aten::add.Tensor"});
}

TEST_CASE("the library finds an operator by its name in Python") {
  using namespace opyard;
  Library library("dotted");
  library.def("f(int x) -> int", [](std::int64_t x) { return x + 1; });
  library.def("f.text(str x) -> int", [](std::string_view x) { return static_cast<std::int64_t>(x.size()); });
  CHECK(find_operator("torch.ops.dotted.f.text").name() == "dotted::f.text");
  CHECK(find_operator("dotted.f.default").name() == "dotted::f");
  CHECK(find_overloads("torch.ops.dotted.f").size() == 2);
  CHECK(find_overloads("torch.ops.dotted.f.default").size() == 1);
  CHECK(find_overloads("torch.ops.dotted").empty());
  CHECK(opyard::call("dotted.f", {"abc"}).to<std::int64_t>() == 3);
  CHECK(tools::overloads_named("dotted.f").size() == 2);
  CHECK_ERROR(LookupError, find_operator("torch.ops.dotted.g"), "no operator dotted::g");
  CHECK_ERROR(LookupError, tools::overloads_named("dotted.f.txt"), "dotted::f.text");
}

}  // namespace
