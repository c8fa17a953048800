// Usage: operator_suite [--check] (all | TOPIC) [DEVICE [PLUGIN...]]
// A TOPIC is a file in schemas/ or topics/, or one in each. With --check, every call runs under the contract
// checker.

#include <filesystem>
#include <iostream>
#include <map>
#include <optional>

#include <opyard/layers/contracts.h>
#include <opyard/registry/snapshot.h>

#include "suite/sampled_calls.h"
#include "suite/suite.h"

namespace opyard::suite {
namespace {

using Cases = void (*)(Suite&);

std::map<std::string, Cases>& topics() {
  static std::map<std::string, Cases> all;
  return all;
}

/// The registered operators, by the name of the file in schemas/ that declares them.
std::map<std::string, std::vector<std::string>> families() {
  std::map<std::string, std::vector<std::string>> all;
  for (const auto& [topic, cases] : topics()) all[topic];
  for (const Snapshot::Operator& op : take_snapshot().operators) {
    if (op.name.starts_with("aten::")) all[std::filesystem::path(op.location).stem()].push_back(op.name);
  }
  return all;
}

bool passes(const std::string& topic, const std::vector<std::string>& operators, Device device) {
  Suite suite(device);
  if (topics().contains(topic)) suite.attempt(topic, [&] { topics().at(topic)(suite); });
  const std::int64_t cases = suite.checks();
  // The path starts at the program, since scripts/gpu-check moves both to another machine.
  const std::filesystem::path folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  check_samples(suite, samples::read_descriptions(folder / INPUTS_FILE), operators);
  std::cout << topic << ": " << operators.size() << " operators, " << cases << " cases, "
            << suite.checks() - cases << " samples, " << suite.failures() << " failed\n";
  for (const std::string& name : suite.lacking()) std::cout << "  passed over, for want of " << name << '\n';
  return suite.failures() == 0;
}

int run(const std::vector<std::string>& words) {
  for (std::size_t i = 2; i < words.size(); ++i) load_plugin(words[i]);
  // A device that is not there is one error, not one for each case. One with no index gets its index.
  const Device device =
      make_tensor({1}, ScalarType::Float32, Device(words.size() > 1 ? words[1] : "cpu")).device();
  const auto all = families();
  if (words[0] != "all" && !all.contains(words[0])) {
    throw Error("There is no '" + words[0] + "' in schemas/ or tests/suite/topics/.");
  }
  int status = 0;
  for (const auto& [topic, operators] : all) {
    if (words[0] == "all" || words[0] == topic) status |= passes(topic, operators, device) ? 0 : 1;
  }
  return status;
}

}  // namespace

Topic::Topic(const char* name, void (*cases)(Suite&)) { topics()[name] = cases; }

}  // namespace opyard::suite

int main(int argc, char** argv) {
  const bool check = argc > 1 && std::string_view(argv[1]) == "--check";
  const int first = check ? 2 : 1;
  if (argc <= first) {
    std::cerr << "Usage: operator_suite [--check] (all | TOPIC) [DEVICE [PLUGIN...]]\n";
    return 2;
  }
  try {
    std::optional<opyard::CheckContracts> contracts;
    if (check) contracts.emplace();
    return opyard::suite::run({argv + first, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
