#include "inspect/suite/families.h"

#include <filesystem>

#include <opyard/registry/snapshot.h>

namespace opyard::suite {
namespace {

using Cases = void (*)(Suite&);

std::map<std::string, Cases>& topics() {
  static std::map<std::string, Cases> all;
  return all;
}

}  // namespace

Topic::Topic(const char* name, void (*cases)(Suite&)) { topics()[name] = cases; }

std::map<std::string, std::vector<std::string>> families() {
  std::map<std::string, std::vector<std::string>> all;
  for (const auto& [topic, cases] : topics()) all[topic];
  for (const Snapshot::Operator& op : take_snapshot().operators) {
    if (op.schema && op.name.starts_with("aten::"))
      all[std::filesystem::path(op.location).stem()].push_back(op.name);
  }
  return all;
}

void check_topic(Suite& suite, const std::string& family) {
  if (topics().contains(family)) suite.attempt(family, [&] { topics().at(family)(suite); });
}

}  // namespace opyard::suite
