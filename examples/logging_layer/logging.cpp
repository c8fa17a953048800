// A layer that logs each call that carries its key, and the calls that kernels make on the way.
//
//   call_op --plugin logging logging::run aten::linear '[[[1.0, 2.0]], [[3.0, 4.0]]]'

#include <cstdio>
#include <string>
#include <vector>

#include <opyard/library.h>

namespace {

/// How far to indent. A plain int: a thread_local with a destructor would keep this plugin mapped.
thread_local int depth = 0;

struct Indented {
  Indented() { ++depth; }
  ~Indented() { --depth; }
};

void log_call(opyard::BoxedCall& call) {
  std::string args;
  for (const opyard::ValueView& arg : call.args()) args += (args.empty() ? "" : ", ") + arg.to_string();
  const std::string name(call.op().name());
  std::fprintf(stderr, "%*s%s(%s)\n", 2 * depth, "", name.c_str(), args.c_str());

  const Indented inner_calls;
  call.redispatch();
}

/// For callers that cannot open a scope of their own, such as call_op.
opyard::Value run(std::string_view op, opyard::TensorList inputs) {
  const opyard::IncludeKeys logging(opyard::key("Logging"));
  return opyard::call(op, std::vector<opyard::ValueView>(inputs.begin(), inputs.end()));
}

}  // namespace

OPYARD_LIBRARY(logging, m) {
  m.layer("Logging", opyard::above(opyard::key("Autograd")));
  m.fallback(opyard::key("Logging"), log_call);
  m.def("run(str op, Tensor[] inputs) -> Any", run);
}
