// Usage: operator_suite [--check] (all | TOPIC) [DEVICE [PLUGIN...]]
// With --check, every call runs under the contract checker.

#include <iostream>
#include <map>
#include <optional>

#include <opyard/layers/contracts.h>
#include <opyard/registry/snapshot.h>

#include "suite/suite.h"

namespace opyard::suite {
namespace {

using Cases = void (*)(Suite&);

std::map<std::string, Cases>& topics() {
  static std::map<std::string, Cases> all;
  return all;
}

/// Whether the topic passes, and calls each operator that its file in schemas/ defines.
bool passes(const std::string& topic, Device device) {
  if (!topics().contains(topic)) {
    std::cerr << "There is no topic '" << topic << "'. Write its cases in tests/suite/topics/.\n";
    return false;
  }
  Suite suite(device);
  topics().at(topic)(suite);
  int operators = 0;
  for (const Snapshot::Operator& op : take_snapshot().operators) {
    // The backward operators of most families have their cases in one topic.
    const bool is_gradient = op.name.find("_backward") != std::string::npos &&
                             !op.location.starts_with("attention") &&
                             !op.location.starts_with("convolution") && !op.location.starts_with("losses");
    if (is_gradient ? topic != "gradients" : !op.location.starts_with(topic + ".yaml:")) continue;
    ++operators;
    suite.expect(suite.called().contains(op.name), op.name + " has no case");
  }
  suite.expect(operators > 0, "the topic has operators");
  std::cout << topic << ": " << operators << " operators, " << suite.checks() << " checks, "
            << suite.failures() << " failed\n";
  return suite.failures() == 0;
}

int run(const std::vector<std::string>& words) {
  for (std::size_t i = 2; i < words.size(); ++i) load_plugin(words[i]);
  const Device device(words.size() > 1 ? words[1] : "cpu");
  make_tensor({1}, ScalarType::Float32,
              device);  // A device that is not there is one error, not one for each case.
  if (words[0] != "all") return passes(words[0], device) ? 0 : 1;
  int status = 0;
  for (const auto& [topic, cases] : topics()) status |= passes(topic, device) ? 0 : 1;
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
