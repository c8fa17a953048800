#include <opyard/c_api.h>

static opyard_status noop(opyard_call* call) { return call->host->add_result(call, call->args[2]); }

OPYARD_C_PLUGIN(host, library) {
  const opyard_kernel kernel = {.run = noop, .signature = "(Tensor x, Tensor y, int n) -> int"};
  host->define(library, "c_bench::noop(Tensor x, Tensor y, int n) -> int", 0);
  return host->add_kernel(library, "c_bench::noop", "CPU", &kernel);
}
