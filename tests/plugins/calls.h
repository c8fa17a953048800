#pragma once

#include <initializer_list>
#include <string>

#include <opyard/opyard.h>

/// Calls an operator of `aten` that gives one tensor.
inline opyard::Tensor aten(const std::string& name, std::initializer_list<opyard::CallArgument> args,
                           std::initializer_list<opyard::Keyword> keywords = {}) {
  return opyard::call("aten::" + name, args, keywords).to<opyard::Tensor>();
}

/// Dense tensors of one dtype, one shape and equal elements.
inline bool same(const opyard::Tensor& a, const opyard::Tensor& b) {
  return a.dtype() == b.dtype() && opyard::equal(a, b);
}
