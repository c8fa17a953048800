#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include <opyard/base/export.h>
#include <opyard/dispatcher/operator.h>

namespace opyard {

/// Serves a backend's call with the operator's CPU kernel, on copies of its tensors. Arguments that it
/// writes, marked or not, are copied back, unless it throws. New results go to the device that a
/// Device argument names, else to that of the tensors. Throws DispatchError for an operator that returns a
/// view, which no copy can stand in for.
OPYARD_API void run_on_cpu(BoxedCall& call);

/// `run_on_cpu` as a kernel that keeps count: `m.fallback(key("Sim"), CpuFallback())`. Copies share the
/// counts, and any thread may use them.
class OPYARD_API CpuFallback {
 public:
  using Counts = std::map<std::string, std::int64_t, std::less<>>;

  CpuFallback();

  void operator()(BoxedCall& call) const;

  /// How many calls it has completed, by the name of the operator: the kernels that the backend lacks.
  Counts counts() const;

 private:
  struct State;

  const std::shared_ptr<State> state_;  // Const, so that a move leaves its source with the counts too.
};

}  // namespace opyard
