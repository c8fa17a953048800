#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <vector>

#include <opyard/opyard.h>
#include <opyard/registry/snapshot.h>

/// Calls an operator of `aten` that gives one tensor.
inline opyard::Tensor aten(const std::string& name, std::initializer_list<opyard::CallArgument> args,
                           std::initializer_list<opyard::Keyword> keywords = {}) {
  return opyard::call("aten::" + name, args, keywords).to<opyard::Tensor>();
}

/// The built-in operators with the tag pointwise that take one tensor and need nothing else.
inline std::vector<std::string> unary_pointwise_operators() {
  std::vector<std::string> names;
  for (const opyard::Snapshot::Operator& op : opyard::take_snapshot().operators) {
    if (op.name == "aten::_conj_physical") continue;  // It takes only complex numbers.
    if (std::ranges::count(op.tags, "pointwise") > 0 && op.schema->ends_with("(Tensor self) -> Tensor"))
      names.push_back(op.name);
  }
  return names;
}

inline bool has_kernel_at(const std::string& name, std::string_view key) {
  static const opyard::Snapshot snapshot = opyard::take_snapshot();
  const auto op = std::ranges::find(snapshot.operators, name, &opyard::Snapshot::Operator::name);
  return std::ranges::count(op->kernels, key, &opyard::Snapshot::Kernel::key) > 0;
}

/// Dense tensors of one dtype, one shape and equal elements.
inline bool same(const opyard::Tensor& a, const opyard::Tensor& b) {
  return a.dtype() == b.dtype() && opyard::equal(a, b);
}
