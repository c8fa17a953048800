/* A program in C11 that uses opyard. It links only libopyard.
 *
 *   c_host examples/c_host/model.json
 */

#include <stdio.h>
#include <stdlib.h>

#include <opyard/c_api.h>

static const opyard_host* host;

static void check(opyard_status status) {
  if (status == OPYARD_OK) return;
  fprintf(stderr, "%s\n", host->last_error());
  exit(1);
}

/* A tensor over `data`, which must outlive it. */
static opyard_value wrap_floats(void* data, int64_t count) {
  const DLTensor memory = {data, {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, &count, NULL, 0};
  opyard_value tensor;
  check(host->wrap_tensor(&memory, 0, NULL, NULL, &tensor));
  return tensor;
}

/* For a float32 vector on the CPU. */
static void print_floats(const char* label, opyard_value tensor) {
  opyard_tensor_info info;
  check(host->describe_tensor(tensor, &info));
  printf("%s:", label);
  for (int64_t i = 0; i < info.numel; ++i)
    printf(" %g", ((const float*)info.dl.data)[i * info.dl.strides[0]]);
  printf("\n");
}

/* Every `step`-th item of a list or a dict. A string has no terminator. */
static void print_strings(const char* label, opyard_value container, uint32_t step) {
  const opyard_value* items = container.as.pointer;
  printf("%s:", label);
  for (uint32_t i = 0; i < container.size; i += step)
    printf(" %.*s", (int)items[i].size, (const char*)items[i].as.pointer);
  printf("\n");
}

static void print_operators(const char* scope) {
  opyard_value names;
  check(host->list_operators(scope, &names));
  print_strings(scope, names, 1);
  host->release(&names);
}

static void call_with_keyword(const opyard_value args[2]) {
  const opyard_keyword alpha = {"alpha", opyard_box_integer(OPYARD_INT, 2)};
  opyard_value sum;
  check(host->call_by_name("aten::add", args, 2, &alpha, 1, &sum));
  print_floats("x + 2 y", sum);
  host->release(&sum);
}

static opyard_status square(opyard_call* call) {
  const opyard_value args[] = {call->args[0], call->args[0]};
  opyard_value product = {0};
  opyard_status status = host->call_by_name("aten::mul", args, 2, NULL, 0, &product);
  if (status == OPYARD_OK) status = host->add_result(call, product);
  host->release(&product);
  return status;
}

static void call_own_kernel(opyard_value x) {
  const opyard_kernel kernel = {.run = square, .signature = "(Tensor x) -> Tensor"};
  opyard_library* library = NULL;
  check(host->open_library(__FILE__, __LINE__, &library));
  host->define(library, "host::square(Tensor x) -> Tensor", 0);
  host->add_kernel(library, "host::square", NULL, &kernel);
  check(host->commit_library(library)); /* It fails if either was refused. */

  opyard_value result;
  check(host->call_by_name("host::square", &x, 1, NULL, 0, &result));
  print_floats("square", result);
  host->release(&result);
  check(host->close_library(library));
}

static void run_model(const char* path, const opyard_value inputs[2]) {
  opyard_graph* graph = NULL;
  check(host->load_graph(path, 0, &graph));

  opyard_value expected;
  check(host->graph_inputs(graph, &expected));
  print_strings("inputs", expected, 2);
  host->release(&expected);

  opyard_value outputs;
  check(host->run_graph(graph, inputs, 2, NULL, &outputs));
  print_floats("output", ((const opyard_value*)outputs.as.pointer)[0]);
  host->release(&outputs);
  check(host->close_graph(graph));
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fprintf(stderr, "Usage: c_host GRAPH\n");
    return 2;
  }
  host = opyard_get_host(OPYARD_C_ABI_VERSION);
  if (host == NULL) {
    fprintf(stderr, "This libopyard is older than the header that c_host was built with.\n");
    return 1;
  }

  float x[] = {1, 2, 3};
  float y[] = {10, 20, 30};
  opyard_value tensors[] = {wrap_floats(x, 3), wrap_floats(y, 3)};
  call_with_keyword(tensors);
  call_own_kernel(tensors[0]);

  opyard_plugin_handle* plugin = NULL;
  check(host->load_plugin("demo", &plugin));
  print_operators("demo");
  check(host->reload_plugin(plugin));
  run_model(argv[1], tensors); /* It calls demo::axpy. */
  check(host->unload_plugin(plugin));
  print_operators("demo");

  host->release(&tensors[0]);
  host->release(&tensors[1]);
  return 0;
}
