#include <filesystem>

#include <opyard/base/error.h>

#include "harness/catch.h"
#include "harness/scratch_file.h"
#include "inspect/report.h"
#include "inspect/snapshot_writer.h"
#include "sample_snapshot.h"
#include "support/input_file.h"

namespace opyard::inspect {
namespace {

std::string rewritten(std::string_view json) {
  std::string out;
  write_snapshot(parse_snapshot(json), [&](std::string_view piece) { out += piece; });
  return out;
}

/// The sample, with each `from` replaced.
std::string edited(std::string_view from, std::string_view to) {
  std::string text(sample_snapshot);
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  REQUIRE(text != sample_snapshot);
  return text;
}

std::string with_extra_field(const std::string& json) {
  return edited(R"("version": 1)", R"("version": 1, "extra": )" + json);
}

}  // namespace

TEST_CASE("every field of a snapshot is read and written back") {
  CHECK(rewritten(sample_snapshot) == sample_snapshot);
}

TEST_CASE("a snapshot reads the same however it was saved") {
  CHECK(rewritten(edited("\n", "\r\n")) == sample_snapshot);
  CHECK(rewritten(edited("\n", "\n\n")) == sample_snapshot);
  CHECK(rewritten(edited("\n", "")) == sample_snapshot);
  CHECK(rewritten("\xEF\xBB\xBF" + std::string(sample_snapshot)) == sample_snapshot);
}

TEST_CASE("unknown fields and forms are passed over") {
  CHECK(rewritten(edited(R"("forms": [)", R"("new": {"a": [1]}, "forms": ["jitted", )")) == sample_snapshot);
}

TEST_CASE("operators are sorted by name") {
  CHECK(parse_snapshot(edited("other::addmm", "a::addmm")).operators.at(0).name == "a::addmm");
}

TEST_CASE("a snapshot that is cut short anywhere is said to be") {
  for (std::size_t size = 1; size + 1 < sample_snapshot.size(); ++size) {
    CHECK_ERROR(Error, parse_snapshot(sample_snapshot.substr(0, size)), "cut short");
  }
}

TEST_CASE("a foreign or newer file is refused with its cause") {
  CHECK_ERROR(Error, parse_snapshot(" \n"), "empty");
  CHECK_ERROR(Error, parse_snapshot("\x1F\x8B\x08"), "not JSON at line 1, column 1");
  CHECK_ERROR(Error, parse_snapshot("{\n  \"a\" 1}"), "not JSON at line 2, column 7");
  CHECK_ERROR(Error, parse_snapshot("[1e999]"), "too large");
  CHECK_ERROR(Error, parse_snapshot("[1, 2]"), "not a registry snapshot");
  CHECK_ERROR(Error, parse_snapshot(R"({"format": 3})"), "not a registry snapshot");
  CHECK_ERROR(Error, parse_snapshot(R"({"format": "opyard-registry", "version": 2})"), "version 2 is newer");
  CHECK_ERROR(Error, parse_snapshot(R"({"format": "opyard-registry", "version": 0})"),
              "no snapshot version 0");
  CHECK(message_of<Error>([] { parse_snapshot('"' + std::string(100000, 'a') + "\n\""); }).size() < 200);
}

TEST_CASE("a wrong field is named by its path") {
  CHECK_ERROR(Error, parse_snapshot(edited(R"("debug": "npu_add", )", "")),
              "operators[0].kernels[3].debug is missing");
  CHECK_ERROR(Error, parse_snapshot(edited(R"("over": ["CPU"])", R"("over": [1])")),
              "keys[4].over[0] must be a string, not a JSON number");
  CHECK_ERROR(Error, parse_snapshot(edited(R"({"name": "CUDA"})", "null")), "keys[1] must be an object");
  CHECK_ERROR(Error, parse_snapshot(edited(R"("priority": 5)", R"("priority": 4294967301)")),
              "priority does not fit");
}

TEST_CASE("a snapshot that contradicts itself is refused") {
  CHECK_ERROR(Error, parse_snapshot(edited(R"({"name": "CUDA"})", R"({"name": "CPU"})")), "'CPU'", "twice");
  CHECK_ERROR(Error, parse_snapshot(edited(R"("over": ["NPU"])", R"("over": ["XPU"])")), "'XPU'");
  CHECK_ERROR(Error, parse_snapshot(edited("other::addmm", "demo::add.out")),
              "'demo::add.out' is listed twice");
}

TEST_CASE("JSON may be nested 128 deep") {
  const auto nested = [](std::size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  CHECK(rewritten(with_extra_field(nested(127))) == sample_snapshot);
  CHECK(rewritten(with_extra_field(R"("\")" + nested(200) + '"')) == sample_snapshot);
  CHECK_ERROR(Error, parse_snapshot(with_extra_field(nested(128))), "limit of 128");
  CHECK_ERROR(Error, parse_snapshot(std::string(1000000, '[')), "limit of 128");
}

TEST_CASE("a file over 512 MiB is refused before it is read") {
  const ScratchFile file;
  std::filesystem::resize_file(file.path(), max_input_bytes + 1);  // Sparse, so it takes no room.
  CHECK_ERROR(Error, load_snapshot(file.path()), file.path(), "limit of 512 MiB");
}

}  // namespace opyard::inspect
