#include "inspect/samples/descriptions.h"

#include <algorithm>
#include <fstream>
#include <sstream>

#include <opyard/base/error.h>
#include <opyard/detail/format.h>

namespace opyard::samples {
namespace {

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

DtypeSet dtypes_named(std::string_view name) {
  if (name == "floating") return dtypes::floating;
  if (name == "integral") return dtypes::integral;
  if (name == "numeric") return dtypes::numeric;
  if (name == "standard") return dtypes::standard;
  if (name == "complex") return dtypes::complex;
  return name == "all" ? dtypes::all : parse_scalar_type(name);
}

}  // namespace

Descriptions read_descriptions(const std::string& path) {
  std::ifstream file(path);
  if (!file) throw Error(fmt::format("{} cannot be read", path));
  std::string line;
  if (!std::getline(file, line) || line != "opyard inputs 1") {
    throw Error(fmt::format("{} is not a file of inputs from opyard_codegen", path));
  }
  Descriptions descriptions;
  while (std::getline(file, line)) {
    const std::vector<std::string> fields = split(line + '\t', '\t');
    if (fields.size() != 5) {
      throw Error(
          fmt::format("{}:{}: expected 5 fields, not {}", path, descriptions.size() + 2, fields.size()));
    }
    DtypeSet set;
    for (const std::string& name : split(fields[2], ' ')) set = set | dtypes_named(name);
    descriptions.push_back({fields[0], fields[1], set, split(fields[3], ' '), fields[4]});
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
