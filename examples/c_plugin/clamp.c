/* A plugin in C11, which links nothing.
 *
 *   call_op --plugin cdemo cdemo::relu6 '[-1.0, 2.5, 9.0]'
 */

#include <opyard/c_api.h>

static void clamp_elements(const opyard_tensor_info* tensor, float low, float high) {
  float* data = tensor->dl.data;
  for (int64_t i = 0; i < tensor->numel; ++i) {
    if (data[i] < low) data[i] = low;
    if (data[i] > high) data[i] = high;
  }
}

static opyard_status clamp(opyard_call* call) {
  const opyard_host* host = call->host;
  const opyard_value* args = call->args;

  opyard_tensor_info x;
  opyard_status status = host->describe_tensor(args[0], &x);
  if (status != OPYARD_OK) return status;
  if (x.dtype != OPYARD_DTYPE_FLOAT32) {
    return host->fail(OPYARD_ARGUMENT_ERROR, "cdemo::clamp: 'x' must be float32");
  }

  /* A contiguous copy spares the loop from knowing about strides. */
  opyard_value result = {0};
  opyard_tensor_info y;
  status = host->make_tensor(x.dl.shape, x.dl.ndim, x.dtype, x.device, &result);
  if (status == OPYARD_OK) status = host->copy_into(result, args[0]);
  if (status == OPYARD_OK) status = host->describe_tensor(result, &y);
  if (status == OPYARD_OK) {
    clamp_elements(&y, (float)args[1].as.real, (float)args[2].as.real);
    status = host->add_result(call, result);
  }
  host->release(&result);
  return status;
}

/* A composite kernel. It only calls another operator, so it serves every backend that that one does. */
static opyard_status relu6(opyard_call* call) {
  const opyard_host* host = call->host;
  const opyard_value args[] = {call->args[0], opyard_box_float(0), opyard_box_float(6)};

  const opyard_operator* op = NULL;
  opyard_value result = {0};
  opyard_status status = host->find_operator("cdemo::clamp", &op);
  if (status == OPYARD_OK) status = host->call_operator(op, args, 3, &result, 1);
  if (status == OPYARD_OK) status = host->add_result(call, result);
  host->release(&result);
  return status;
}

OPYARD_C_PLUGIN(host, library) {
  const opyard_kernel clamp_kernel = {.run = clamp,
                                      .signature = "(Tensor x, float low, float high) -> Tensor"};
  host->define(library, "cdemo::clamp(Tensor x, float low, float high) -> Tensor", 0);
  host->add_kernel(library, "cdemo::clamp", "CPU", &clamp_kernel);

  const opyard_kernel relu6_kernel = {.run = relu6, .signature = "(Tensor x) -> Tensor"};
  host->define(library, "cdemo::relu6(Tensor x) -> Tensor", 0);
  host->add_kernel(library, "cdemo::relu6", "CompositeImplicitAutograd", &relu6_kernel);
  return OPYARD_OK; /* If a registration was refused, the load fails with its message all the same. */
}
