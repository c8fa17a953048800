// What opyard_get_host gives, and what it loads. Only a process's first call loads anything.

#include <thread>

#include <opyard/c_api.h>

#include "core/plugin/plugin_folder.h"
#include "harness/catch.h"
#include "harness/process.h"
#include "harness/scratch_folder.h"

namespace fs = std::filesystem;

namespace {

/// A folder with copies of some of the libraries, each under its soname alone.
class Installation {
 public:
  explicit Installation(std::initializer_list<fs::path> libraries) {
    for (const fs::path& library : libraries) fs::copy_file(library, place_of(library));
    std::ofstream(graph()) << R"({"format": "opyard-graph", "version": 1, "schemas": [], "inputs": [],
                                  "buffers": [], "constants": [], "calls": [], "outputs": []})";
  }

  fs::path place_of(const fs::path& library) const { return folder_.path() / library.filename(); }

  /// What a program prints that opens this libopyard.
  std::string probe() const {
    const ProcessResult result = run_process({PROBE, place_of(CORE), graph()});
    INFO(result.err);
    CHECK(result.status == 0);
    return result.out;
  }

 private:
  fs::path graph() const { return folder_.path() / "empty.json"; }

  ScratchFolder folder_;
};

}  // namespace

TEST_CASE("opyard_get_host serves every version up to its own") {
  CHECK(opyard_get_host(0) == nullptr);
  CHECK(opyard_get_host(OPYARD_C_ABI_VERSION + 1) == nullptr);
  for (std::uint32_t version = 1; version <= OPYARD_C_ABI_VERSION; ++version) {
    REQUIRE(opyard_get_host(version) != nullptr);
    CHECK(opyard_get_host(version)->abi_version == OPYARD_C_ABI_VERSION);
  }
}

TEST_CASE("threads that get the table at once each find all the operators", "[threads]") {
  std::vector<std::uint32_t> counts(4);
  const auto count_operators = [](std::uint32_t& count) {
    const opyard_host* host = opyard_get_host(OPYARD_C_ABI_VERSION);
    opyard_value names{};
    host->list_operators("aten", &names);
    count = names.size;
    host->release(&names);
  };
  std::vector<std::thread> threads;
  threads.reserve(counts.size());
  for (std::uint32_t& count : counts) threads.emplace_back(count_operators, std::ref(count));
  for (std::thread& thread : threads) thread.join();

  std::uint32_t all = 0;
  count_operators(all);
  CHECK(all > 100);
  CHECK(counts == std::vector<std::uint32_t>(4, all));
}

TEST_CASE("a program that opens only libopyard has the operators and graphs that are beside it") {
  check_mentions(Installation({CORE, LAYERS, OPS}).probe(), {"relu: fine", "graph: fine"});
  check_mentions(Installation({CORE, LAYERS}).probe(), {"there is no operator aten::relu", "graph: fine"});
  check_mentions(Installation({CORE}).probe(), {"there is no operator aten::relu", "need libopyard_layers"});
}

TEST_CASE("a damaged libopyard_ops leaves the table working, and errors about operators cite it") {
  const Installation installation({CORE, LAYERS});
  std::ofstream(installation.place_of(OPS)) << "no library";
  check_mentions(installation.probe(),
                 {installation.place_of(OPS).string() + " failed to load", "graph: fine"});
}

TEST_CASE("a program with an aten of its own is not given the built-in one") {
  const ProcessResult result = run_process({OWN_ATEN, fixture("c_version1")});
  CHECK(result.status == 0);
  CHECK(result.out == "after a C plugin: 0\nafter opyard_get_host: 1\n");
}
