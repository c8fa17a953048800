#include "core/keys/live_keys.h"

#include <algorithm>

namespace opyard::detail {
namespace {

/// The dense key first.
std::vector<std::string> layout_keys(const KeyChoice& choice, unsigned backend) {
  std::vector<std::string> names;
  for (unsigned layout = dense_bit; layout < first_layer_bit; ++layout) {
    if ((choice.active & bit_at(layout)) != 0) names.emplace_back(runtime_key(layout, backend).name());
  }
  return names;
}

KeySpace key_space_of(const KeyChoice& choice) {
  KeySpace::Alias explicit_alias{std::string(composite_explicit), "default backend kernel"};
  KeySpace::Alias implicit_alias{std::string(composite_implicit), "math kernel", {}, {explicit_alias.name}};
  KeySpace::Alias autograd{std::string(autograd_alias), "autograd kernel"};

  KeySpace space;
  for (unsigned functionality = dense_bit; functionality < 64; ++functionality) {
    if ((choice.active & bit_at(functionality)) == 0) continue;
    if (!is_per_backend(functionality)) {
      space.keys.push_back({bit_name(functionality)});
      continue;
    }
    for (unsigned backend = 0; backend < max_backends; ++backend) {
      if ((choice.active & bit_at(backend)) == 0) continue;
      const std::string name(runtime_key(functionality, backend).name());
      const std::uint64_t bits = bit_at(functionality) | bit_at(backend);
      space.keys.push_back({name});
      implicit_alias.covers.push_back(name);
      if (functionality == autograd_bit) {
        space.keys.back().over.push_back(bit_name(backend));
        space.keys.back().per_call = layout_keys(choice, backend);
        autograd.covers.push_back(name);
      } else if ((choice.explicit_composites & bits) == bits) {
        explicit_alias.covers.push_back(name);
      }
    }
  }
  // PyTorch has the last two the other way round, so there a composite's own derivative never runs.
  space.aliases = {std::move(explicit_alias), std::move(autograd), std::move(implicit_alias)};
  return space;
}

}  // namespace

LiveKeys::LiveKeys(KeyChoice choice) : space_(key_space_of(choice)), resolver_(space_) {
  for (const auto& runtime : space_.keys) keys_.push_back(opyard::key(runtime.name));
  for (const auto& alias : space_.aliases) keys_.push_back(opyard::key(alias.name));
}

std::optional<std::size_t> LiveKeys::id(Key key) const noexcept {
  const auto found = std::ranges::find(keys_, key);
  if (found == keys_.end()) return std::nullopt;
  return found - keys_.begin();
}

}  // namespace opyard::detail
