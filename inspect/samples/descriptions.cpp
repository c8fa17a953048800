#include "inspect/samples/descriptions.h"

#include <algorithm>
#include <sstream>

#include <opyard/base/error.h>
#include <opyard/detail/described_inputs.h>
#include <opyard/detail/format.h>
#include <opyard/registry/snapshot.h>

#include "inspect/samples/recipe.h"

namespace opyard::samples {
namespace {

/// The generator's table. The fields are those of Description, between tabs.
constexpr const char* built_in_rows[] = {
#include "aten_inputs.inc"
};

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

}  // namespace

Descriptions descriptions_of_registry() {
  Descriptions descriptions;
  for (const Snapshot::Operator& op : take_snapshot().operators) {
    if (std::string text = detail::described_inputs(op.name); !text.empty())
      descriptions.push_back({.op = op.name, .place = op.location, .text = std::move(text)});
  }
  for (const char* const row : built_in_rows) {
    const std::vector<std::string> fields = split(std::string(row) + '\t', '\t');
    DtypeSet set;
    for (const std::string& name : split(fields[2], ' ')) set = set | dtypes_named(name);
    descriptions.push_back({fields[0], fields[1], set, split(fields[3], ' '), fields[4], true});
  }
  return descriptions;
}

const Description& find_description(const Descriptions& descriptions, std::string_view op) {
  for (const Description& description : descriptions) {
    if (description.op == op || std::ranges::count(description.forms, op) > 0) return description;
  }
  throw LookupError(fmt::format("no declaration describes the inputs of {}", op));
}

}  // namespace opyard::samples
