#include "graph/pt2/conditions.h"

#include <opyard/detail/fail.h>

#include "graph/pt2/literals.h"

namespace opyard::detail::tracer::pt2 {
namespace {

template <class Steps>
std::string key_of(const Steps& path, char after_each) {
  std::string key;
  for (const auto& step : path) key.append(step).push_back(after_each);
  return key;
}

}  // namespace

Conditions::Conditions(JsonView root, Signature& signature) : root_(root), signature_(signature) {
  for (const JsonView& range : root["range_constraints"].members()) {
    SymbolRange& own = signature.ranges[std::string(range.name())];
    if (const auto least = range.find("min_val")) own.least = least->integer();
    // The bound of a product of sizes may be past int64.
    if (const auto most = range.find("max_val"); most && most->is_integer()) own.most = most->integer();
  }
}

std::size_t Conditions::add_names(const Leaf& leaf, std::size_t position, std::string_view placeholder) {
  by_path_.emplace(key_of(leaf.path, '\0'), inputs_);
  // `*args` has the names args_0, args_1 and so on.
  by_flat_name_.emplace(key_of(leaf.path, '_'), inputs_);
  by_flat_name_.emplace(fmt::format("flat_args_{}_", position), inputs_);
  by_flat_name_.emplace(fmt::format("{}_", placeholder), inputs_);
  return inputs_++;
}

void Conditions::add_tensor(const Leaf& leaf, std::size_t position, std::string_view placeholder,
                            JsonView tensor_meta) {
  const std::size_t input = add_names(leaf, position, placeholder);
  const std::vector<JsonView> sizes = tensor_meta["sizes"].items();
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    if (const auto formula = formula_of(sizes[dim]))
      signature_.sizes.push_back({input, dim, parse_expression(*formula)});
  }
}

void Conditions::add_integer(const Leaf& leaf, std::size_t position, std::string_view placeholder,
                             JsonView size) {
  const std::size_t input = add_names(leaf, position, placeholder);
  const auto require = [&](std::string_view relation, std::int64_t bound) {
    signature_.guards.push_back(parse_expression(fmt::format("L {} {}", relation, bound),
                                                 [&](std::span<const std::string_view>) { return input; }));
  };
  const std::optional<std::string_view> formula = formula_of(size);
  if (!formula) {
    require("==", example_of(size));
    return;
  }
  const auto range = signature_.ranges.find(parse_expression(*formula).symbol);
  if (range == signature_.ranges.end()) return;
  if (const std::optional<std::int64_t> least = range->second.least_allowed()) require(">=", *least);
  if (const std::optional<std::int64_t> most = range->second.most) require("<=", *most);
}

std::size_t Conditions::find_input(std::span<const std::string_view> path) const {
  // What `**kwargs` took is named under it.
  for (const auto steps : {path, path.subspan(path.empty() ? 0 : 1)}) {
    if (const auto found = by_path_.find(key_of(steps, '\0')); found != by_path_.end()) return found->second;
    if (const auto found = by_flat_name_.find(key_of(steps, '_')); found != by_flat_name_.end())
      return found->second;
  }
  fail<Error>("a guard is about {}, which is no input", key_of(path, ' '));
}

void Conditions::read_guards() {
  const std::optional<JsonView> guards = root_.find("guards_code");
  if (!guards) return;
  const InputFinder finder = [&](std::span<const std::string_view> path) { return find_input(path); };
  for (const JsonView& guard : guards->items()) {
    // The tensor that an example was a view of is no part of the graph.
    if (guard.text().find("._base") == std::string_view::npos)
      signature_.guards.push_back(parse_expression(guard.text(), finder));
  }
}

}  // namespace opyard::detail::tracer::pt2
