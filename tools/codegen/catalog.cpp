#include "tools/codegen/catalog.h"

#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include <opyard/detail/suggest.h>

#include "tools/codegen/reader.h"

namespace opyard::codegen {
namespace {

class Index {
 public:
  explicit Index(Catalog& catalog) : has_copy_(catalog.is_built_in()) {
    for (Topic& topic : catalog.topics) {
      for (Declaration& op : topic.operators) {
        const auto [entry, is_new] = operators_.emplace(op.schema.name, &op);
        if (is_new) continue;
        const Place& first = entry->second->place;
        op.place.fail(fmt::format("{} is already declared at {}:{}", op.schema.name, first.file, first.line));
      }
    }
  }

  Declaration& find(const std::string& name, const Place& place) const {
    if (const auto found = operators_.find(name); found != operators_.end()) return *found->second;
    std::vector<std::string_view> names;
    for (const auto& [known, op] : operators_) {
      if (op->base_name() == name) place.fail(fmt::format("name an overload of {}, such as {}", name, known));
      names.push_back(known);
    }
    place.fail(fmt::format("there is no operator {}.{}", name, detail::did_you_mean(name, names)));
  }

  /// Leaves out those of other namespaces, which another library supplies.
  std::vector<Declaration*> callees(const Declaration& op) const {
    std::vector<Declaration*> found;
    for (const std::string& name : op.calls) {
      if (name.find("::") == std::string::npos) found.push_back(&find(name, op.place));
    }
    return found;
  }

  void select(Declaration& op) const {
    if (op.selected) return;
    op.selected = true;
    for (Declaration* callee : callees(op)) select(*callee);
    if (op.form != Form::Declared && has_copy_) select(find("copy_", op.place));
  }

 private:
  std::map<std::string, Declaration*> operators_;
  bool has_copy_;
};

}  // namespace

Catalog read_catalog(const std::vector<std::string>& paths, const std::string& name_space) {
  Catalog catalog{.name_space = name_space};
  std::set<std::string> names;
  for (const std::string& path : paths) {
    catalog.topics.push_back(read_topic(path, name_space));
    const std::string& name = catalog.topics.back().name;
    if (!names.insert(name).second) Place{path}.fail(fmt::format("another file is named {} too", name));
  }
  const Index index(catalog);
  for (const Topic& topic : catalog.topics) {
    for (const Declaration& op : topic.operators) index.callees(op);
  }
  return catalog;
}

void select_operators(Catalog& catalog, const std::string& list_path) {
  std::ifstream list(list_path);
  if (!list) throw Error(fmt::format("{}: cannot be opened", list_path));
  for (Topic& topic : catalog.topics) {
    for (Declaration& op : topic.operators) op.selected = false;
  }
  const Index index(catalog);
  const std::string prefix = catalog.name_space + "::";
  Place place{list_path};
  bool is_empty = true;
  for (std::string line; std::getline(list, line); ++place.line) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (line.starts_with(byte_order_mark)) line.erase(0, byte_order_mark.size());
    std::istringstream words(line.substr(0, line.find('#')));
    for (std::string name; words >> name;) {
      index.select(index.find(name.starts_with(prefix) ? name.substr(prefix.size()) : name, place));
      is_empty = false;
    }
  }
  if (is_empty) Place{list_path}.fail("it names no operator");
}

}  // namespace opyard::codegen
