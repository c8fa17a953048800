#include <sys/stat.h>

#include <filesystem>

#include <opyard/opyard.h>

#include "harness/catch.h"
#include "harness/scratch_folder.h"
#include "kernels/samples.h"

namespace opyard {
namespace {

const TensorOptions bytes{.dtype = ScalarType::UInt8};

TEST_CASE("from_file reads a copy, which outlasts the file's bytes and leaves them alone") {
  const ScratchFile file("\1\2\3\4\5");
  CHECK(elements(from_file(file.path(), std::nullopt, 2, {.dtype = ScalarType::Int16})) ==
        Numbers{513, 1027});
  CHECK(shape_of(from_file(file.path())) == Shape{0});
  const Tensor x = from_file(file.path(), false, 5, bytes);
  x.add_(1);
  CHECK(file.content() == "\1\2\3\4\5");
  std::filesystem::resize_file(file.path(), 0);
  CHECK(elements(x) == Numbers{2, 3, 4, 5, 6});
}

TEST_CASE("from_file shares a file, which it creates or lengthens but never cuts") {
  const ScratchFile file("abc");
  const Tensor start = from_file(file.path(), true, 2, bytes);
  start.add_(1);
  CHECK(file.content() == "bcc");
  from_file(file.path(), true, 5, bytes).add_(1);
  CHECK(file.content() == "cdd\1\1");
  CHECK(elements(start) == Numbers{'c', 'd'});

  const ScratchFolder folder;
  const std::string path = folder.path() / "new";
  CHECK(elements(from_file(path, true, 2)) == Numbers{0, 0});
  CHECK(std::filesystem::file_size(path) == 8);
  CHECK(shape_of(from_file(path, true, 0)) == Shape{0});
}

TEST_CASE("from_file names what is wrong with a file") {
  const ScratchFile file("abcde");
  const ScratchFolder folder;
  const std::string missing = folder.path() / "missing";
  const std::string pipe = folder.path() / "pipe";
  REQUIRE(mkfifo(pipe.c_str(), 0600) == 0);
  CHECK_ERROR(ArgumentError, from_file(missing), "aten::from_file", missing, "No such file");
  CHECK_ERROR(ArgumentError, from_file(file.path(), false, 2), "takes 8 bytes", "has only 5");
  CHECK_ERROR(ArgumentError, from_file(file.path(), false, 1LL << 50), "has only 5");
  CHECK_ERROR(ArgumentError, from_file(folder.path().string()), "not a regular file");
  CHECK_ERROR(ArgumentError, from_file(pipe, false, 1), "not a regular file");
  CHECK_ERROR(ArgumentError, from_file(pipe, true, 1), "not a regular file");
  CHECK_ERROR(ArgumentError, from_file(file.path() + '\0'), "zero byte");
  CHECK_ERROR(ArgumentError, from_file(missing, true, -1), "'size'", "negative");
  CHECK_ERROR(ArgumentError, from_file(missing, true, 1LL << 62), "'size'", "overflows");
  CHECK_ERROR(ArgumentError, from_file(missing, true, 1, {.device = DeviceType::CUDA}), "only a CPU tensor");
  CHECK(shape_of(from_file(missing, true, 3, {.device = DeviceType::Meta})) == Shape{3});
  CHECK(!std::filesystem::exists(missing));
}

}  // namespace
}  // namespace opyard
