#include <unistd.h>

#include <array>

#include <nlohmann/json.hpp>

#include "harness/catch.h"
#include "harness/process.h"
#include "harness/scratch_file.h"

namespace {

ProcessResult batch(const std::string& input, const std::string& device = "cpu") {
  return run_process({CALL_OP, "--plugin", TEST_PLUGIN, "--device", device, "--batch", "-"},
                     {.input = input});
}

std::string call(const std::string& op, const std::string& args) {
  return R"({"op": ")" + op + R"(", "args": [)" + args + "]}\n";
}

std::string answer(const std::string& returns) { return R"({"returns": [)" + returns + "]}\n"; }

std::string tensor(const std::string& dtype, const std::string& shape, const std::string& data) {
  return R"({"dtype": ")" + dtype + R"(", "shape": )" + shape + R"(, "data": )" + data + "}";
}

void check_refused(const std::string& line, std::initializer_list<std::string_view> parts) {
  const ProcessResult result = batch(line);
  CHECK(result.status == 1);
  check_mentions(nlohmann::json::parse(result.out).at("error"), parts);
}

TEST_CASE("tensors of every dtype come back as they went in") {
  for (const std::string& sent : {
           tensor("bool", "[2]", "[true, false]"),
           tensor("uint8", "[]", "[255]"),
           tensor("int8", "[1, 2]", "[-128, 127]"),
           tensor("int16", "[0, 3]", "[]"),
           tensor("int32", "[1]", "[-2147483648]"),
           tensor("int64", "[2]", "[-9223372036854775808, 9223372036854775807]"),
           tensor("float16", "[3]", R"([65504.0, "nan", -0.0])"),
           tensor("bfloat16", "[2]", R"(["inf", "-inf"])"),
           tensor("float32", "[3]", "[0.1, 1e-45, 3.4028235e+38]"),
           tensor("float64", "[2]", "[0.30000000000000004, 5e-324]"),
           tensor("uint16", "[1]", "[65535]"),
           tensor("uint32", "[1]", "[4294967295]"),
           tensor("uint64", "[2]", "[0, 18446744073709551615]"),
           tensor("float8_e4m3fn", "[2]", R"([448.0, "nan"])"),
           tensor("float8_e5m2", "[2]", R"([-0.75, "inf"])"),
           tensor("complex64", "[2]", R"(["0.1-2.0j", "nan+infj"])"),
           tensor("complex128", "[1]", R"(["-1e+300+0.30000000000000004j"])"),
       }) {
    CHECK(batch(call("aten::clone", sent)).out == answer(sent));
  }
}

TEST_CASE("complex numbers are strings, and no number is changed to fit") {
  CHECK(batch(call("full", R"([1], "2j")")).out == answer(tensor("complex64", "[1]", R"(["0.0+2.0j"])")));
  CHECK(batch(call("item", R"(["1-2j"])")).out == answer(R"("1.0-2.0j")"));
  CHECK(batch(call("item", tensor("uint64", "[]", "[9223372036854775808]"))).out ==
        answer("9223372036854775808"));
  check_refused(call("clone", R"(["1+2"])"), {"holds numbers"});
  check_refused(call("clone", R"(["1+-2j"])"), {"holds numbers"});
  check_refused(call("clone", tensor("float32", "[1]", R"(["1+2j"])")), {"1+2j"});
  check_refused(call("clone", tensor("uint64", "[1]", "[-1]")), {"uint64 cannot hold -1"});
}

TEST_CASE("an input's strides are kept, and its data is in row-major order") {
  const std::string strided =
      R"({"dtype": "int8", "shape": [2, 2], "data": [1, 2, 3, 4], "strides": [2, 6]})";
  CHECK(batch(call("aten::t", strided)).out == answer(tensor("int8", "[2, 2]", "[1, 3, 2, 4]")));
  CHECK(batch(call("probe::strides", strided)).out == answer("[2, 6]"));
  CHECK(batch(call("probe::strides", strided), "meta").out == answer("[2, 6]"));
  CHECK(batch(call("aten::t", strided), "meta").out == answer(R"({"dtype": "int8", "shape": [2, 2]})"));
}

TEST_CASE("1 and 1.0 are different scalars") {
  CHECK(batch(call("aten::mul.Scalar", "[2], 1")).out == answer(tensor("int64", "[1]", "[2]")));
  CHECK(batch(call("aten::mul.Scalar", "[2], 1.0")).out == answer(tensor("float32", "[1]", "[2.0]")));
}

TEST_CASE("there is one entry for each return") {
  CHECK(batch(R"({"op": "probe::nothing"})").out == answer(""));
  CHECK(batch(R"({"op": "probe::echo", "args": ["-inf"], "kwargs": {"text": "nan", "flag": true}})").out ==
        answer(R"("-inf", "nan", true)"));
  CHECK(batch(call("probe::total", R"({"a": 1, "b": 2})")).out == answer(R"({"a": 1, "b": 2, "total": 3})"));
}

TEST_CASE("a batch goes on after an error, and then exits with 1") {
  const std::string good = call("probe::strides", "[1]");
  const ProcessResult result = batch(good + "\nnot JSON\n" + good);
  CHECK(result.status == 1);
  CHECK(result.out.starts_with(answer("[1]") + R"({"error": "not JSON)"));
  CHECK(result.out.ends_with("}\n" + answer("[1]")));
  check_mentions(result.err, {"1 of 3 calls failed", "line 3"});
}

TEST_CASE("a batch file reads the same however it was saved") {
  const std::string line = R"({"op": "probe::strides", "args": [[1]], "id": 7})";
  const ScratchFile file("\xEF\xBB\xBF" + line + "\r\n\r\n  \r\n" + line);
  const ProcessResult result = run_process({CALL_OP, "--plugin", TEST_PLUGIN, "--batch", file.path()});
  CHECK(result.out == answer("[1]") + answer("[1]"));
  CHECK(result.status == 0);
  CHECK(batch("").status == 0);
}

TEST_CASE("input that would be changed or ignored is refused") {
  check_refused(call("clone", R"({"data": [1, 2], "shape": [2], "strides": [0]})"),
                {"strides [0] cannot hold"});
  CHECK(batch(call("clone", R"({"data": [2, 2], "strides": [0]})")).out ==
        answer(tensor("int64", "[2]", "[2, 2]")));
  check_refused(call("clone", tensor("int8", "[3, 2]", "[[1, 2, 3], [4, 5, 6]]")),
                {"[3, 2]", "nested as [2, 3]"});
  check_refused(call("clone", "[18446744073709551616]"), {"18446744073709551616 is too large for int64"});
  check_refused(call("clone", "[-9223372036854775809]"), {"-9223372036854775809 is too large for int64"});
  CHECK(batch(call("clone", "[100000000000000000000.0, 0.100000000000000000000]")).out ==
        answer(tensor("float32", "[2]", "[1e+20, 0.1]")));
  check_refused(call("clone", "[1e300]"), {"float32 cannot hold 1e+300", "float64"});
  check_refused(R"({"op": "add", "args": [[1], [2]], "alpha": 2})", {"\"alpha\" is an argument", "kwargs"});
}

TEST_CASE("a batch whose reader has gone still exits with 1 after an error") {
  std::array<int, 2> ends{};
  REQUIRE(::pipe(ends.data()) == 0);
  ::close(ends[0]);
  const auto status_of = [&](const std::string& line) {
    return run_process({CALL_OP, "--batch", "-"}, {.input = line, .output = ends[1]}).status;
  };
  CHECK(status_of(call("rleu", "[1]")) == 1);
  CHECK(status_of(call("relu", "[1]")) == 0);
  ::close(ends[1]);
}

TEST_CASE("a line that makes no sense is answered with its cause") {
  check_refused(call("aten::relu", "[NaN]"), {"not JSON", "in quotes"});
  check_refused("[]", {"\"op\""});
  check_refused(R"({"op": "aten::relu", "args": 1})", {"\"args\" must be a list"});
  check_refused(R"({"op": "aten::relu", "kwargs": []})", {"\"kwargs\" must be an object"});
  check_refused(R"({"op": "aten::add", "args": [1, 2], "kwarg": {"alpha": 2}})", {"\"kwarg\"", "kwargs"});
  check_refused(call("aten::relu", std::string(100000, '[')), {"128"});
  check_refused(call("aten::relu", std::string(65, '[') + std::string(65, ']')), {"64"});
  check_refused(call("aten::t", tensor("int8", "[1000000, 1000000]", "[1]")),
                {"argument 1", "\"data\" has 1"});
  check_refused(call("aten::t", tensor("int8", "[-1]", "[1]")), {"negative"});
  check_refused(call("aten::t", tensor("int8", "[1.5]", "[1]")), {"\"shape\" must be a list of integers"});
  check_refused(call("aten::t", tensor("int8", "[1]", "[128]")), {"int8 cannot hold 128"});
  check_refused(call("aten::t", tensor("int64", "[1]", "[0.5]")), {"int64 cannot hold 0.5"});
  check_refused(call("aten::t", tensor("int7", "[1]", "[1]")), {"int7"});
  check_refused(call("aten::t", R"({"dtype": "int8", "shape": [1]})"), {"needs its \"data\""});
  check_refused(call("aten::t", R"({"dtype": "int8", "data": [1], "stride": [1]})"), {"no \"stride\""});
}

}  // namespace
