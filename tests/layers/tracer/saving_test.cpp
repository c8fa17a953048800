// What one save does to the other files in its folder.

#include <fcntl.h>
#include <sys/stat.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>

#include "graphs.h"
#include "harness/in_child.h"
#include "harness/scratch_folder.h"

using namespace opyard;

namespace {

namespace fs = std::filesystem;

Graph holding(const Tensor& weight) {
  return trace({}, [&](TensorList) { return weight.clone(); });
}
Graph holding(double value) { return holding(full({1}, value)); }
float value_in(const fs::path& path) { return first_of(Graph::load(path), {}).at(0); }

struct Saves {
  std::vector<fs::path> data_files() const {
    std::vector<fs::path> files{fs::directory_iterator(folder), {}};
    std::erase_if(files, [](const fs::path& file) { return file.extension() != ".safetensors"; });
    return files;
  }

  ScratchFolder scratch;
  fs::path folder = scratch.path();
  fs::path model = folder / "model.json";
};

TEST_CASE_METHOD(Saves, "constants stay for as long as any copy names them, and no longer") {
  holding(1).save(model);
  fs::copy_file(model, folder / "best.json");
  holding(2).save(model);
  fs::create_hard_link(model, folder / ".backup");
  holding(3).save(model);
  {
    // As a formatter leaves it: on one line, with the name far from the start.
    std::string text = (std::ostringstream() << std::ifstream(model).rdbuf()).str();
    std::erase(text, '\n');
    std::ofstream(folder / "formatted.pt") << text.insert(text.find("\"data\""), 10000, ' ');
  }
  for (int epoch = 4; epoch <= 6; ++epoch) holding(epoch).save(model);
  CHECK(value_in(folder / "best.json") == 1);
  CHECK(value_in(folder / ".backup") == 2);
  CHECK(value_in(folder / "formatted.pt") == 3);
  CHECK(value_in(model) == 6);
  CHECK(data_files().size() == 4);

  fs::remove(folder / ".backup");
  fs::remove(folder / "formatted.pt");
  holding(7).save(folder / "best.json");
  holding(8).save(model);
  CHECK(data_files().size() == 2);
}

TEST_CASE("a graph comes back from its bytes, and from no part of them") {
  std::string bytes = holding(3).to_bytes();
  CHECK(first_of(Graph::from_bytes(bytes), {}) == Floats{3});
  for (std::size_t size = 0; size < bytes.size(); ++size)
    CHECK_THROWS_AS(Graph::from_bytes(bytes.substr(0, size)), Error);
  ++bytes.back();
  CHECK_THROWS_AS(Graph::from_bytes(bytes), Error);
}

TEST_CASE_METHOD(Saves, "constants with one checksum do not take each other's file") {
  holding(tensor({0.0, 1.0, 0.0, 0.0})).save(model);
  fs::copy_file(model, folder / "best.json");
  holding(tensor({0.0, -1.0, 2.0, 0.0})).save(model);
  CHECK(first_of(Graph::load(folder / "best.json"), {}) == Floats{0, 1, 0, 0});
}

TEST_CASE_METHOD(Saves, "a copy that is under way during a save gets its constants") {
  holding(1).save(model);
  {
    const std::ifstream source(model);
    holding(2).save(model);
    std::ofstream(folder / "best.json") << source.rdbuf();
  }
  holding(3).save(model);
  CHECK(value_in(folder / "best.json") == 1);
  CHECK(data_files().size() == 2);
}

TEST_CASE_METHOD(Saves, "a path that several threads save to always loads", "[threads]") {
  const Graph graphs[] = {holding(1), holding(2)};
  graphs[0].save(model);
  std::atomic<int> savers = 2;
  const auto save = [&](int first) {
    for (int i = first; i < first + 20; ++i) graphs[i % 2].save(model);
    --savers;
  };
  {
    const std::jthread threads[] = {std::jthread(save, 0), std::jthread(save, 1)};
    while (savers > 0) REQUIRE(value_in(model) >= 1);
  }
  graphs[1].save(model);
  CHECK(value_in(model) == 2);
  CHECK(data_files().size() == 1);
}

TEST_CASE_METHOD(Saves, "new constants are as private as the old ones, and as the JSON") {
  ::umask(022);
  const fs::perms private_mode = fs::perms::owner_read | fs::perms::owner_write;
  holding(1).save(model);
  const fs::path hidden = GENERATE(true, false) ? model : data_files().at(0);
  fs::permissions(hidden, private_mode);
  const fs::perms json_mode = fs::status(model).permissions();
  holding(2).save(model);
  CHECK(fs::status(data_files().at(0)).permissions() == private_mode);
  CHECK(fs::status(model).permissions() == json_mode);
}

TEST_CASE_METHOD(Saves, "a graph is saved through a link, and loads from a cache of links") {
  const ScratchFolder cache;
  const fs::path link = cache.path() / "latest.json";
  fs::create_symlink(model, link);
  holding(1).save(link);
  CHECK(value_in(link) == 1);
  CHECK(value_in(model) == 1);

  for (const fs::path& file : {model, data_files().at(0)}) {
    const fs::path blob = cache.path() / std::to_string(fs::hash_value(file));
    fs::rename(file, blob);
    fs::create_symlink(blob, file);
  }
  CHECK(value_in(model) == 1);
  CHECK(value_in(link) == 1);
}

TEST_CASE_METHOD(Saves, "a graph on standard input has its constants in the current folder") {
  holding(1).save(model);
  const auto load = [&] {
    fs::current_path(folder);
    ::dup2(::open("model.json", O_RDONLY), STDIN_FILENO);
    return value_in("-") == 1;
  };
  CHECK(status_in_child(load) == 0);
}

TEST_CASE_METHOD(Saves, "a name of another format is refused, and so is a stream for two files") {
  CHECK_ERROR(Error, holding(1).save(folder / "model.safetensors"), "End the name in .json");
  CHECK(fs::is_empty(folder));
  REQUIRE(::mkfifo(model.c_str(), 0600) == 0);
  CHECK_ERROR(Error, holding(1).save(model), "not a regular file");
  const std::jthread writer([&] { trace({}, [](TensorList) { return full({1}, 5.0); }).save(model); });
  CHECK(value_in(model) == 5);
}

}  // namespace
