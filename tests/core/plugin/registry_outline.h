#pragma once

#include <string>

#include <opyard/registry/snapshot.h>

/// Enough of the registry to tell whether anything was left behind.
inline std::string registry_outline() {
  const opyard::Snapshot snapshot = opyard::take_snapshot();
  std::string text =
      std::to_string(snapshot.key_space.keys.size()) + " " + std::to_string(snapshot.fallbacks.size());
  for (const auto& op : snapshot.operators)
    text += " " + op.schema.value_or(op.name) + std::to_string(op.kernels.size());
  return text;
}
