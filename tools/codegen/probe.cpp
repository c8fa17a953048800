#include "tools/codegen/probe.h"

#include <fstream>
#include <set>
#include <sstream>

#include <fmt/ranges.h>

#include "tools/codegen/api_writer.h"

namespace opyard::codegen {
namespace {

constexpr std::string_view mark = "reached by the probe: ";

/// What follows `prefix` in each C string of a binary file.
std::set<std::string> strings_after(std::string_view prefix, const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw Error(fmt::format("{}: cannot be opened", path));
  const std::string bytes = (std::ostringstream() << file.rdbuf()).str();
  std::set<std::string> found;
  for (std::size_t at = bytes.find(prefix); at != std::string::npos; at = bytes.find(prefix, at + 1))
    found.emplace(bytes.c_str() + at + prefix.size());
  return found;
}

std::string reach(const std::string& name) { return fmt::format("  {}();\n", identifier_for(name, "reach")); }

}  // namespace

std::string probe_source(const Catalog& catalog, const std::string& engine_path) {
  const std::set<std::string> engine_names = strings_after(catalog.name_space + "::", engine_path);
  std::string declarations;
  std::string definitions;
  std::string stand_ins;
  std::string of_engine;
  std::string roots;
  for (const CppFunction& function : cpp_functions(catalog)) {
    const Declaration& op = *function.op;
    const std::string& name = op.schema.name;
    declarations += fmt::format("{};\nvoid {}();\n", registration_head(op), op.identifier("reach"));
    definitions += fmt::format("void {}() {{\n  static const char mark[] = \"{}{}\";\n  use(mark, {});\n",
                               op.identifier("reach"), mark, name, op.identifier("registration"));
    for (const std::string& callee : op.calls) definitions += reach(callee);
    if (op.form != Form::Declared) definitions += reach("copy_");
    definitions += op.formulas.empty() ? "}\n" : "  reach_engine();\n}\n";

    std::vector<std::string> types;
    types.reserve(function.parameters.size());
    for (const CppParameter& parameter : function.parameters) types.push_back(parameter.type);
    stand_ins += fmt::format("{} {}({}) {{\n  kernels::{}();\n  __builtin_trap();\n}}\n", function.result,
                             function.name, fmt::join(types, ", "), op.identifier("reach"));
    if (engine_names.contains(name)) of_engine += reach(name);
    if (op.selected) roots += reach(name);
  }
  return fmt::format(
      "{}\n#include <opyard/aten/functions.h>\n\nnamespace opyard {{\nnamespace kernels {{\n\n"
      "extern \"C\" OPYARD_API void use(const char* mark, void (*registration)(Library&));\n{}\n"
      "void reach_engine() {{\n{}}}\n\n{}\nextern \"C\" OPYARD_API void opyard_probe() "
      "{{\n{}}}\n\n}}\n\n{}\n}}\n",
      notice, declarations, of_engine, definitions, roots, stand_ins);
}

void select_reached(Catalog& catalog, const std::string& probe_path) {
  const std::set<std::string> reached = strings_after(mark, probe_path);
  if (reached.empty()) throw Error(fmt::format("{}: it reaches no operator", probe_path));
  for (Topic& topic : catalog.topics) {
    for (Declaration& op : topic.operators) op.selected = reached.contains(op.schema.name);
  }
}

}  // namespace opyard::codegen
