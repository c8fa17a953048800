#include <opyard/detail/resolution.h>

#include <algorithm>

#include <opyard/detail/fail.h>

namespace opyard::detail {

Resolver::Resolver(const KeySpace& space) : keys_(space.keys.size()) {
  for (const auto& key : space.keys) ids_.push_back({key.name, ids_.size()});
  for (const auto& alias : space.aliases) ids_.push_back({alias.name, ids_.size()});
  std::ranges::sort(ids_, {}, &Named::name);
  if (const auto twice = std::ranges::adjacent_find(ids_, {}, &Named::name); twice != ids_.end()) {
    fail<Error>("the key '{}' is declared twice", twice->name);
  }

  const auto ids_of = [&](const std::vector<std::string>& names, const std::string& user, bool aliases) {
    std::vector<std::size_t> ids;
    for (const std::string& name : names) {
      const auto found = id(name);
      if (!found || (*found >= keys_.size()) != aliases) {
        fail<Error>("'{}' refers to '{}', which is not {}", user, name,
                    aliases ? "an alias" : "a runtime key");
      }
      ids.push_back(*found);
    }
    return ids;
  };
  for (std::size_t key = 0; key < keys_.size(); ++key) {
    keys_[key].over = ids_of(space.keys[key].over, space.keys[key].name, false);
    keys_[key].per_call = ids_of(space.keys[key].per_call, space.keys[key].name, false);
    keys_[key].shared = space.keys[key].shared;
  }
  for (const auto& alias : space.aliases) {
    for (const std::size_t key : ids_of(alias.covers, alias.name, false)) {
      keys_[key].covered_by.push_back(keys_.size() + yields_to_.size());
    }
    yields_to_.push_back(ids_of(alias.yields_to, alias.name, true));
  }
}

std::optional<std::size_t> Resolver::id(std::string_view name) const {
  const auto found = std::ranges::lower_bound(ids_, name, {}, &Named::name);
  if (found == ids_.end() || found->name != name) return std::nullopt;
  return found->id;
}

Resolution Resolver::resolve(std::size_t key, std::span<const Presence> kernels, bool has_fallback) const {
  using enum Resolution::Rule;
  const KeyRules& rules = keys_[key];
  const auto has_kernel = [&](std::size_t id) { return kernels[id] != Presence::None; };
  const auto displaces_always = [&](std::size_t id) {
    return kernels[id] == Presence::Conditional ? std::ranges::count(rules.per_call, id) == 0
                                                : has_kernel(id);
  };

  if (has_kernel(key)) return {Kernel, key};
  for (const std::size_t alias : rules.covered_by) {
    if (!has_kernel(alias)) continue;
    const auto& yields_to = yields_to_[alias - keys_.size()];
    if (yields_to.empty()) return {Alias, alias};
    // A composite that ran at an autograd key would hide the backend's own kernel beneath it.
    const bool would_hide = std::ranges::any_of(rules.over, displaces_always);
    if (would_hide && rules.shared) return {Ambiguous, key};
    if (!would_hide && std::ranges::none_of(yields_to, has_kernel)) return {Alias, alias};
  }
  return {has_fallback ? Fallback : Missing, key};
}

std::vector<std::size_t> Resolver::rivals(std::size_t key, Resolution outcome,
                                          std::span<const Presence> kernels) const {
  std::vector<std::size_t> found;
  if (outcome.rule != Resolution::Rule::Alias || yields_to_[outcome.source - keys_.size()].empty())
    return found;
  for (const std::size_t id : keys_[key].per_call) {
    if (kernels[id] != Presence::None) found.push_back(id);
  }
  return found;
}

}  // namespace opyard::detail
