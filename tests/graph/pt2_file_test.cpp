// tests/python/test_pt2_files.py has the files that are wrong in a particular way.

#include <filesystem>
#include <random>

#include "harness/scratch_file.h"
#include "sample.h"
#include "zip_writer.h"

using namespace opyard;

namespace {

bool is_mapped(const std::string& path) {
  return bytes_of("/proc/self/maps").find(path) != std::string::npos;
}

/// Whether it loads. If not, that must be said in one line.
bool loads(const std::string& bytes) {
  try {
    return !Graph::from_bytes(bytes).to_string().empty();
  } catch (const Error& error) {
    CHECK(std::string_view(error.what()).find('\n') == std::string_view::npos);
    return false;
  }
}

/// The JSON that starts so, from the sample's bytes.
std::string json_in(const std::string& archive, std::string_view start) {
  const std::size_t first = archive.find(start);
  return archive.substr(first, archive.find("PK\7\10", first) - first);
}

}  // namespace

TEST_CASE("weights are mapped while the graph lives, and outlive the file's name") {
  const ScratchFile file(bytes_of(sample_path()), ".pt2");
  std::optional<Graph> graph = Graph::load(file.path());
  CHECK(is_mapped(file.path()));
  std::filesystem::remove(file.path());
  const std::vector<Tensor> outputs = graph->run(sample_inputs(1));
  graph.reset();
  CHECK(!is_mapped(file.path()));
  CHECK(values_of(outputs[Y]) == Floats{7.5, 10.5});
}

TEST_CASE("a file that is overwritten after its load is an error, and no crash") {
  const ScratchFile file(bytes_of(sample_path()), ".pt2");
  const Graph graph = Graph::load(file.path());
  const GraphState state = graph.new_state();
  std::filesystem::resize_file(file.path(), 0);
  CHECK_ERROR(Error, graph.run(sample_inputs(1)), "has been overwritten since it was loaded");
  CHECK_ERROR(Error, state.run(sample_inputs(1)), "overwritten");
  CHECK_ERROR(Error, state.parameters(), "overwritten");
  CHECK_ERROR(Error, graph.new_state(), "overwritten");
  CHECK_ERROR(Error, graph.to_bytes(), "overwritten");
}

TEST_CASE("a .pt2 that is cut or has a wrong byte loads or gives one line") {
  const std::string whole = bytes_of(sample_path());
  REQUIRE(loads(whole));
  for (std::size_t size = 0; size < whole.size(); size += 97) CHECK(!loads(whole.substr(0, size)));
  for (std::size_t back = 1; back < 1200; ++back) {
    std::string changed = whole;
    changed[changed.size() - back] = '\xFF';
    loads(changed);
  }

  const std::string program = json_in(whole, R"({"graph_module")");
  const auto with_program = [&](const std::string& json) {
    return zip_of({{"archive_format", "pt2"},
                   {"archive_version", "0"},
                   {"models/model.json", json},
                   {"data/weights/model_weights_config.json", json_in(whole, R"({"config": {"layer)")},
                   {"data/constants/model_constants_config.json", R"({"config": {}})"},
                   {"data/weights/weight_0", std::string(16, '\0')},
                   {"data/weights/weight_1", std::string(8, '\0')},
                   {"data/weights/weight_2", std::string(8, '\0')}});
  };
  REQUIRE(loads(with_program(program)));
  std::mt19937 random(1);  // NOLINT(cert-*, bugprone-random-generator-seed): the same cases in each run.
  int refused = 0;
  for (int i = 0; i < 500; ++i) {
    std::string changed = program;
    changed[random() % changed.size()] = "09x-"[random() % 4];
    refused += loads(with_program(changed)) ? 0 : 1;
  }
  CHECK(refused > 250);
}
