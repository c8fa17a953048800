#include "inspect/workbench/argument_map.h"

#include <algorithm>

#include <opyard/detail/format.h>
#include <opyard/registry/lookup.h>
#include <opyard/schema/schema.h>

#include "inspect/workbench/source.h"

namespace opyard::workbench {
namespace {

bool holds_tensors(const Type& type) {
  return type.kind == TypeKind::Tensor || std::ranges::any_of(type.elements, holds_tensors);
}

bool has_outs(const Schema& schema) { return std::ranges::any_of(schema.arguments, is_out_argument); }

}  // namespace

bool is_out_argument(const Argument& argument) {
  const std::string& name = argument.name;
  return argument.type.writes() && (argument.keyword_only || name.starts_with("out") ||
                                    name.starts_with("result") || name == "dst" || name == "dest");
}

ArgumentMap::ArgumentMap(Operator from, Operator to) : to_(to), origins_(to.schema().arguments.size()) {
  const std::vector<Argument>& given = from.schema().arguments;
  const std::vector<Argument>& wanted = to.schema().arguments;
  const bool both_have_outs = has_outs(from.schema()) && has_outs(to.schema());
  std::vector<std::size_t> unnamed;
  for (std::size_t i = 0; i < given.size(); ++i) {
    const auto same = std::ranges::find(wanted, given[i].name, &Argument::name);
    if (same != wanted.end()) {
      origins_[same - wanted.begin()] = i;
    } else if (both_have_outs || !is_out_argument(given[i])) {
      unnamed.push_back(i);
    }
  }
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (origins_[i]) continue;
    if (!both_have_outs && is_out_argument(wanted[i])) {
      outs_.push_back(i);
      continue;
    }
    const auto next = std::ranges::find_if(unnamed, [&](std::size_t at) {
      return holds_tensors(given[at].type) == holds_tensors(wanted[i].type) &&
             is_out_argument(given[at]) == is_out_argument(wanted[i]);
    });
    if (next != unnamed.end()) {
      origins_[i] = *next;
      unnamed.erase(next);
    } else if (!wanted[i].default_value && mismatch_.empty()) {
      mismatch_ = fmt::format("{} has nothing to give for '{}'", from.name(), detail::to_string(wanted[i]));
    }
  }
  is_whole_ = unnamed.empty();
}

Args ArgumentMap::apply(const Args& args, const Tensors& outs) const {
  const std::vector<Argument>& wanted = to_.schema().arguments;
  std::vector<Keyword> keywords;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (const auto origin = origins_[i])
      keywords.push_back({wanted[i].name, static_cast<const ValueView&>(args[*origin])});
  }
  for (std::size_t i = 0; i < std::min(outs.size(), outs_.size()); ++i)
    keywords.push_back({wanted[outs_[i]].name, outs[i]});
  const detail::BoundCall bound = detail::bind_call(exact_name(to_), {}, keywords);
  return {bound.args.begin(), bound.args.end()};
}

std::string exact_name(Operator op) {
  return std::string(op.name()) + (op.name().find('.') == std::string_view::npos ? ".default" : "");
}

std::vector<Value> run(Operator op, const Args& args) {
  return detail::BoundCall{op, {args.begin(), args.end()}}.run();
}

}  // namespace opyard::workbench
