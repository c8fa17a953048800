#include "tools/call_op/argument_words.h"

#include <filesystem>

#include <opyard/detail/format.h>
#include <opyard/registry/lookup.h>
#include <opyard/schema/schema.h>

#include "tools/call_op/operator_name.h"
#include "tools/call_op/tensor_file.h"

namespace opyard::tools {
namespace {

void add_values_of(const Type& type, const std::string& head, std::vector<std::string>& words) {
  if (type.kind == TypeKind::Optional) add_values_of(type.elements[0], head, words);
  if (type.kind == TypeKind::Bool) words.insert(words.end(), {head + "true", head + "false"});
  if (type.kind == TypeKind::ScalarType) {
    for (const DtypeInfo& dtype : dtype_table) words.push_back(head + std::string(dtype.name));
  }
}

}  // namespace

std::vector<std::string> argument_words(std::string_view op, std::string_view word) {
  const std::size_t equals = word.find('=');
  const std::string head(equals < word.find('/') ? word.substr(0, equals + 1) : "");
  std::vector<std::string> words;
  if (const auto source = split_file_word(word.substr(head.size())); source && source->name) {
    // A pipe would keep the shell waiting.
    if (!std::filesystem::is_regular_file(source->path)) return words;
    for (const std::string& name : tensor_names_in(source->path))
      words.push_back(fmt::format("{}{}:{}", head, source->path, name));
    return words;
  }
  for (const Operator overload : find_overloads(registry_name(op))) {
    for (const Argument& argument : overload.schema().arguments) {
      if (head.empty()) words.push_back(argument.name + '=');
      if (head == argument.name + '=') add_values_of(argument.type, head, words);
    }
  }
  if (word.size() == head.size() || (!head.empty() && !words.empty())) return words;
  for (const DtypeInfo& dtype : dtype_table) words.push_back(fmt::format("{}{}[", head, dtype.name));
  return words;
}

}  // namespace opyard::tools
