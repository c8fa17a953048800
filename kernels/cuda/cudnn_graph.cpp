#include "kernels/cuda/cudnn_graph.h"

#include <opyard/detail/format.h>
#include <opyard/kernel/element.h>

#include "kernels/cuda/call.h"

namespace opyard::kernels::cuda {
namespace {

cudnnDataType_t data_type_of(ScalarType dtype) {
  switch (dtype) {
    case ScalarType::Float16: return CUDNN_DATA_HALF;
    case ScalarType::BFloat16: return CUDNN_DATA_BFLOAT16;
    case ScalarType::Float32: return CUDNN_DATA_FLOAT;
    default: return CUDNN_DATA_DOUBLE;
  }
}

Descriptor tensor_of(const ConvolutionProblem& problem, Role role) {
  Descriptor tensor(CUDNN_BACKEND_TENSOR_DESCRIPTOR);
  tensor.set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, data_type_of(problem.dtype))
      .set(CUDNN_ATTR_TENSOR_DIMENSIONS, problem.shape(role))
      .set(CUDNN_ATTR_TENSOR_STRIDES, problem.strides(role))
      .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, {static_cast<std::int64_t>(role)})
      .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, {cudnn_alignment})
      .finalize();
  return tensor;
}

Descriptor settings_of(const ConvolutionProblem& problem) {
  Descriptor settings(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR);
  settings
      .set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE,
           data_type_of(computed_dtype(problem.dtype)))
      .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, CUDNN_CROSS_CORRELATION)
      .set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, {static_cast<std::int64_t>(problem.spatial_dims)})
      .set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, problem.along_axes(&ConvolutionAxis::padding))
      .set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, problem.along_axes(&ConvolutionAxis::padding))
      .set(CUDNN_ATTR_CONVOLUTION_DILATIONS, problem.along_axes(&ConvolutionAxis::dilation))
      .set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, problem.along_axes(&ConvolutionAxis::stride))
      .finalize();
  return settings;
}

/// Each direction has names of its own for the same things.
struct Direction {
  cudnnBackendDescriptorType_t type;
  cudnnBackendAttributeName_t x, w, y, settings, alpha, beta;
};

const Direction& direction_of(Role result) {
  static constexpr Direction by_role[] = {
      {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
       CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
       CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
       CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA},
      {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR,
       CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW,
       CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC,
       CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA},
      {CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X,
       CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y,
       CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
       CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA}};
  return by_role[static_cast<std::size_t>(result)];
}

}  // namespace

void check_cudnn(cudnnStatus_t status) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  char detail[256] = "";
  cudnnGetLastErrorString(detail, sizeof detail);
  runtime::fail(fmt::format("cuDNN failed with {}. {}", cudnnGetErrorString(status), detail));
}

bool is_unsupported(cudnnStatus_t status) {
  return CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_NOT_SUPPORTED;
}

Descriptor::Descriptor(cudnnBackendDescriptorType_t type) : raw_(nullptr, cudnnBackendDestroyDescriptor) {
  cudnnBackendDescriptor_t made = nullptr;
  check_cudnn(cudnnBackendCreateDescriptor(type, &made));
  raw_.reset(made);
}

const Descriptor& Descriptor::set_all(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                                      std::size_t count, const void* values) const {
  check_cudnn(cudnnBackendSetAttribute(get(), name, type, static_cast<std::int64_t>(count), values));
  return *this;
}

ConvolutionOperation::ConvolutionOperation(const ConvolutionProblem& problem)
    : x(tensor_of(problem, Role::X)),
      w(tensor_of(problem, Role::W)),
      y(tensor_of(problem, Role::Y)),
      settings(settings_of(problem)),
      operation(direction_of(problem.result).type) {
  const Direction& names = direction_of(problem.result);
  operation.set(names.x, x).set(names.w, w).set(names.y, y).set(names.settings, settings);
  if (problem.dtype == ScalarType::Float64) {
    operation.set(names.alpha, CUDNN_TYPE_DOUBLE, 1.0).set(names.beta, CUDNN_TYPE_DOUBLE, 0.0);
  } else {
    operation.set(names.alpha, CUDNN_TYPE_FLOAT, 1.0F).set(names.beta, CUDNN_TYPE_FLOAT, 0.0F);
  }
  operation.finalize();
}

}  // namespace opyard::kernels::cuda
