#include <algorithm>
#include <filesystem>

#include "harness/catch.h"
#include "harness/process.h"
#include "harness/scratch_file.h"

namespace {

using Words = std::vector<std::string>;

ProcessResult call_op(Words words) {
  words.insert(words.begin(), {CALL_OP, "--plugin", TEST_PLUGIN});
  return run_process(std::move(words));
}

std::string output_of(const Words& words) {
  const ProcessResult result = call_op(words);
  CHECK(result.err.empty());
  CHECK(result.status == 0);
  return result.out;
}

void check_failure(const Words& words, int status, std::initializer_list<std::string_view> parts) {
  const ProcessResult result = call_op(words);
  CAPTURE(words);
  CHECK(result.status == status);
  CHECK(result.out.empty());
  check_mentions(result.err, parts);
}

TEST_CASE("nested lists make a tensor of the narrowest kind") {
  CHECK(output_of({"aten::add", "[[1, 2], [3, 40]]", "[10, 20]", "alpha=-2"}) ==
        "int64[2, 2]\n"
        "[[-19, -38],\n"
        " [-17,   0]]\n");
  CHECK(output_of({"t", "[true, false]"}) == "bool[2]\n[ true, false]\n");
  CHECK(output_of({"t", R"([1, 0.1, "-inf"])"}) == "float32[3]\n[ 1.0,  0.1, -inf]\n");
  CHECK(output_of({"t", "[[], []]"}) == "float32[0, 2]\n");
  CHECK(output_of({"relu", "-3"}) == "int64[]\n0\n");
  CHECK(output_of({"t", R"({"dtype": "int8", "data": [[1], [2]]})"}) == "int8[1, 2]\n[[1, 2]]\n");
}

TEST_CASE("negative numbers and bare words are arguments") {
  CHECK(output_of({"mul", "[1, 2]", "-1.5"}) == "float32[2]\n[-1.5, -3.0]\n");
  CHECK(output_of({"mul", "[1]", "-inf"}) == "float32[1]\n[-inf]\n");
  CHECK(output_of({"sum", "[[1, 2]]", "-1", "keepdim=True", "dtype=float64"}) == "float64[1, 1]\n[[3.0]]\n");
  CHECK(output_of({"probe::echo", "nan", "hello", "None"}) == "0: \"nan\"\n1: \"hello\"\n2: null\n");
  CHECK(output_of({"probe::echo", "2", R"("a=b")", "--format", "json"}) ==
        "{\"returns\": [2.0, \"a=b\", null]}\n");
}

TEST_CASE("several results are labelled, and a large one is shown by its edges") {
  CHECK(output_of({"probe::describe", "[1]"}) == "dtype: \"int64\"\ndevice: \"cpu\"\nsame: int64[1]\n[1]\n");
  CHECK(output_of({"probe::reverse", "[[1], 2.0]"}) == "[0]: float32[]\n2.0\n[1]: int64[1]\n[1]\n");
  CHECK(output_of({"probe::nothing"}).empty());
  CHECK(output_of({"ones", "[2, 1, 600]", "dtype=int8"}) ==
        "int8[2, 1, 600]\n"
        "[[[1, 1, 1, ..., 1, 1, 1]],\n"
        "\n"
        " [[1, 1, 1, ..., 1, 1, 1]]]\n");
}

TEST_CASE("a tensor of many small dimensions is cut short too") {
  const auto shown = [](const std::string& shape) {
    const std::string text = output_of({"ones", shape, "dtype=bool"});
    return std::ranges::count(text, 't');
  };
  CHECK(shown("[10, 10, 10]") == 1000);
  CHECK(shown("[6, 6, 6, 6, 6, 6]") == 576);
  CHECK(shown("[2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2]") == 512);
}

TEST_CASE("a written argument that is not returned is printed, and can be saved") {
  const ScratchFile file("old", ".npy");
  CHECK(output_of({"probe::fill_", "[0, 0]", "[1, 2]", "--out", file.path()}) ==
        "target: int64[2]\n[1, 2]\n");
  CHECK(output_of({"t", file.path()}) == "int64[2]\n[1, 2]\n");
  CHECK(output_of({"probe::keep_", "[3]"}) == "int64[1]\n[3]\n");
}

TEST_CASE("a word that only starts like a number is a string") {
  check_mentions(output_of({"probe::echo", "1", "./data.txt"}), {"\"./data.txt\""});
  check_mentions(output_of({"probe::echo", "1", "3d"}), {"\"3d\""});
}

TEST_CASE("an object with only data is a tensor where the schema wants one") {
  CHECK(output_of({"t", R"({"data": [1, 2]})"}) == "int64[2]\n[1, 2]\n");
  CHECK(output_of({"probe::total", R"({"data": 1})"}) == "{\"data\": 1, \"total\": 1}\n");
}

TEST_CASE("Python's spellings get a hint") {
  check_failure({"t", "[True, False]"}, 1, {"true, false and null"});
  check_failure({"t", "[1., -2.]"}, 1, {"each side of the point"});
  check_failure({"t", ".5"}, 1, {"each side of the point"});
  check_failure({"torch.add"}, 1, {"Did you mean aten::add?"});
}

TEST_CASE("the option --device moves tensors and sets Device arguments") {
  CHECK(output_of({"--device", "meta", "mm", "[[1, 2]]", "[[3], [4]]"}) == "int64[1, 1] on meta\n");
  CHECK(output_of({"--device", "meta", "ones", "[2]"}) == "float32[2] on meta\n");
  CHECK(output_of({"--device", "meta", "probe::reverse", "[[1]]"}) == "[0]: int64[1] on meta\n");
  CHECK(output_of({"--device", "cpu", "ones", "[1]", "device=meta"}) == "float32[1]\n[1.0]\n");
  check_failure({"--device", "abacus", "ones", "[1]"}, 1, {"abacus"});
}

TEST_CASE("the option --out writes files that can be read back") {
  const ScratchFile first("old", ".npy");
  const ScratchFile second("old", ".npy");
  output_of({"probe::reverse", "[[[1, 2], [3, 4]], [0.5]]", "--out", first.path(), "--out", second.path()});
  CHECK(output_of({"mul", second.path(), "other=" + first.path(), "--out", first.path()}) ==
        "float32[2, 2]\n[[0.5, 1.0],\n [1.5, 2.0]]\n");
  CHECK(output_of({"sum", first.path()}) == "float32[]\n5.0\n");
  CHECK(output_of({"probe::reverse", "[\"" + second.path() + "\"]"}).starts_with("[0]: int64[2, 2]"));
}

TEST_CASE("the option --out leaves a file alone when the call cannot be saved") {
  const ScratchFile file("old", ".npy");
  check_failure({"ones", "[1]", "dtype=bfloat16", "--out", file.path()}, 1, {file.path(), "bfloat16"});
  check_failure({"probe::reverse", "[1, 2]", "--out", file.path()}, 1, {"returned 2", "given 1"});
  check_failure({"ones", "[1]", "--out", file.path() + "/x.npy"}, 1, {"cannot write", "Not a directory"});
  check_failure({"ones", "[1]", "--out", file.path() + ".pt"}, 1, {"End the name in .npy"});
  check_failure({"probe::reverse", "[1, 2]", "--out", file.path(), "--out", file.path() + "/x.npy"}, 1,
                {"cannot write"});
  CHECK(file.content() == "old");
}

TEST_CASE("the option --out can make standard output the file") {
  const ScratchFile file("old", ".npy");
  output_of({"ones", "[1]", "--out", file.path()});
  CHECK(output_of({"ones", "[1]", "--out", GENERATE("/dev/stdout", "-")}) == file.content());
}

TEST_CASE("the option --out writes through a symbolic link") {
  const ScratchFile target("old", ".npy");
  const ScratchFile link("", ".npy");
  std::filesystem::remove(link.path());
  std::filesystem::create_symlink(target.path(), link.path());
  output_of({"ones", "[1]", "--out", link.path()});
  CHECK(std::filesystem::is_symlink(link.path()));
  CHECK(target.content().starts_with("\x93NUMPY"));
}

TEST_CASE("a refused call exits with 1 and names the cause") {
  const ScratchFile text("1, 2, 3", ".npy");
  check_failure({"rleu", "[1]"}, 1, {"aten::relu"});
  check_failure({"relu", "[[1, 2], [3]]"}, 1, {"'self'", "ragged", "a list of 2", "[3]"});
  check_failure({"relu", "[1, [2]]"}, 1, {"ragged", "a number"});
  check_failure({"relu", R"([1, "two"])"}, 1, {"holds numbers", "two"});
  check_failure({"relu", "[1, 2"}, 1, {"argument 1", "cut short"});
  check_failure({"relu", "[9223372036854775808]"}, 1, {"int64 cannot hold 9223372036854775808"});
  check_failure({"relu", text.path()}, 1, {text.path(), "not a .npy file"});
  check_failure({"relu", "self=" + text.path() + ".absent.npy"}, 1, {"argument 'self'", "cannot read"});
  check_failure({"ones", "[1]", "dtype=float65"}, 1, {"'dtype'", "float65", "float64"});
  check_failure({"mm", "[[1, 2]]", "[[1, 2]]"}, 1, {"aten::mm", "'mat2'"});
}

TEST_CASE("wrong usage exits with 2") {
  check_failure({}, 2, {"name an operator", "--help"});
  check_failure({"relu", "[1]", "--fromat", "json"}, 2, {"--fromat"});
  check_failure({"relu", "[1]", "--format", "xml"}, 2, {"xml"});
  check_failure({"--batch", "-", "relu"}, 2, {"--batch", "relu"});
  check_failure({"--batch", "-", "--out", "x.npy"}, 2, {"--out"});
  check_mentions(output_of({"--help"}), {"Usage:", "Examples:", "--batch"});
  CHECK(output_of({"--version"}) == "call_op " OPYARD_VERSION "\n");
}

TEST_CASE("a saved graph is replayed and printed") {
  CHECK(output_of({"--graph", GRAPH, "[[1, -2]]"}) ==
        "0: float32[1, 3]\n[[ -3.0,  -7.0, -11.0]]\n1: float32[1]\n[11.0]\n");
  CHECK(output_of({"--graph", GRAPH, "x=[[1, 2], [3, 4]]", "--any-sizes", "--device", "meta", "--format",
                   "json"}) ==
        R"({"returns": [{"dtype": "float32", "shape": [2, 3]}, {"dtype": "float32", "shape": [1]}]})"
        "\n");
  const ScratchFile first("", ".npy");
  const ScratchFile second("", ".npy");
  output_of({"--graph", GRAPH, R"({"data": [[0, 1]]})", "--out", first.path(), "--out", second.path()});
  CHECK(output_of({"relu", second.path()}) == "float32[1]\n[11.0]\n");
  check_mentions(output_of({"--graph", GRAPH, "--print"}),
                 {"graph(%x: float32[1, 2]):\n", "aten::linear(input="});

  check_failure({"--graph", GRAPH}, 1, {"model.json(x): argument 'x' is missing"});
  check_failure({"--graph", GRAPH, "hello"}, 1, {"input 'x': a tensor holds numbers"});
  check_failure({"--graph", GRAPH, first.path()}, 1, {"traced as float32[1, 2]", "--any-sizes"});
  check_failure({"--graph", first.path()}, 1, {"not JSON"});
  check_failure({"--graph", GRAPH, "--batch", "-"}, 2, {"not both"});
  check_failure({"--graph", GRAPH, "--print", "1"}, 2, {"runs nothing"});
  check_failure({"relu", "1", "--print"}, 2, {"is for --graph"});
}

}  // namespace

TEST_CASE("with --check, a call whose kernel breaks its schema is refused") {
  CHECK(call_op({"probe::scribble", "[1.0]"}).status == 0);
  check_failure({"--check", "probe::scribble", "[1.0]"}, 1, {"probe::scribble", "wrote to argument 'a'"});
  CHECK(output_of({"--check", "add", "[1]", "[2]"}) == output_of({"add", "[1]", "[2]"}));
}
