// cuDNN's graph API, for a graph of one convolution. Its heuristic offers an engine with tensor cores and
// then a plain one, or none for three dimensions in float64, so that the backend's own kernel is tested too.

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <utility>
#include <vector>

#include <cudnn.h>

#include "tests/cuda/emulator/numbers.h"

struct cudnnContext {  // NOLINT(readability-identifier-naming)
  cudaStream_t stream = nullptr;
};

namespace {

using Values = std::vector<std::int64_t>;

struct Descriptor {
  cudnnBackendDescriptorType_t type;
  std::map<int, Values> attributes = {};
  // An engine's, its configuration's and its plan's.
  const Descriptor* operation = nullptr;
  bool has_tensor_cores = false;

  const Values& all(int name) const { return attributes.at(name); }
  const Descriptor& part(int name) const { return *std::bit_cast<const Descriptor*>(all(name).at(0)); }
};

Descriptor& descriptor_of(cudnnBackendDescriptor_t raw) { return *static_cast<Descriptor*>(raw); }

std::size_t size_of(cudnnBackendAttributeType_t type) {
  const bool is_wide = type == CUDNN_TYPE_INT64 || type == CUDNN_TYPE_DOUBLE || type == CUDNN_TYPE_VOID_PTR ||
                       type == CUDNN_TYPE_HANDLE || type == CUDNN_TYPE_BACKEND_DESCRIPTOR;
  return is_wide ? 8 : 4;
}

/// The descriptors of an operation, whichever its direction.
struct Parts {
  const Descriptor& settings;
  const Descriptor* tensors[3];  ///< x, w and y.
  std::size_t result;
};

Parts parts_of(const Descriptor& op) {
  if (op.type == CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR) {
    return {op.part(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC),
            {&op.part(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X),
             &op.part(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W),
             &op.part(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y)},
            2};
  }
  if (op.type == CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR) {
    return {op.part(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC),
            {&op.part(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX),
             &op.part(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W),
             &op.part(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY)},
            0};
  }
  return {op.part(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC),
          {&op.part(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X),
           &op.part(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW),
           &op.part(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY)},
          1};
}

opyard::ScalarType dtype_of(const Descriptor& tensor) {
  using enum opyard::ScalarType;
  const std::int64_t type = tensor.all(CUDNN_ATTR_TENSOR_DATA_TYPE)[0];
  return type == CUDNN_DATA_HALF       ? Float16
         : type == CUDNN_DATA_BFLOAT16 ? BFloat16
         : type == CUDNN_DATA_FLOAT    ? Float32
                                       : Float64;
}

using Offsets = std::array<std::int64_t, 3>;

/// The offsets in the three tensors of each product within one channel of each.
std::vector<Offsets> spatial_links(const Parts& parts) {
  const auto size = [&](int tensor, std::size_t axis) {
    return parts.tensors[tensor]->all(CUDNN_ATTR_TENSOR_DIMENSIONS).at(2 + axis);
  };
  const auto step = [&](int tensor, std::size_t axis) {
    return parts.tensors[tensor]->all(CUDNN_ATTR_TENSOR_STRIDES).at(2 + axis);
  };
  std::vector<Offsets> links(1);
  for (std::size_t axis = 0; std::cmp_less(axis, parts.settings.all(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS)[0]);
       ++axis) {
    const auto setting = [&](int name) { return parts.settings.all(name).at(axis); };
    std::vector<Offsets> longer;
    for (std::int64_t pair = 0; pair < size(1, axis) * size(2, axis); ++pair) {
      const std::int64_t tap = pair / size(2, axis);
      const std::int64_t place = pair % size(2, axis);
      const std::int64_t pixel = place * setting(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES) +
                                 tap * setting(CUDNN_ATTR_CONVOLUTION_DILATIONS) -
                                 setting(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS);
      if (pixel < 0 || pixel >= size(0, axis)) continue;
      const Offsets more{pixel * step(0, axis), tap * step(1, axis), place * step(2, axis)};
      for (const Offsets& link : links)
        longer.push_back({link[0] + more[0], link[1] + more[1], link[2] + more[2]});
    }
    links = std::move(longer);
  }
  return links;
}

emulator::Numbers numbers_of(const Descriptor& tensor, const Descriptor& addresses, bool has_tensor_cores) {
  const Values& ids = addresses.all(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS);
  const std::int64_t address =
      addresses.all(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS)
          .at(std::ranges::find(ids, tensor.all(CUDNN_ATTR_TENSOR_UNIQUE_ID)[0]) - ids.begin());
  if (address % tensor.all(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT)[0] != 0)
    emulator::crash("a tensor is not aligned as cuDNN was told");
  return {std::bit_cast<void*>(address), dtype_of(tensor),
          has_tensor_cores && dtype_of(tensor) == opyard::ScalarType::Float32};
}

void convolve(const Descriptor& plan, const Descriptor& addresses) {
  const Parts parts = parts_of(*plan.operation);
  const auto sizes = [&](std::size_t i) -> const Values& {
    return parts.tensors[i]->all(CUDNN_ATTR_TENSOR_DIMENSIONS);
  };
  const auto steps = [&](std::size_t i) -> const Values& {
    return parts.tensors[i]->all(CUDNN_ATTR_TENSOR_STRIDES);
  };
  std::vector<double> numbers[3];
  for (std::size_t i = 0; i < 3; ++i) {
    numbers[i].resize(sizes(i)[0] * steps(i)[0]);
    const emulator::Numbers given = numbers_of(*parts.tensors[i], addresses, plan.has_tensor_cores);
    for (std::int64_t j = 0; i != parts.result && j < std::ssize(numbers[i]); ++j) numbers[i][j] = given[j];
  }
  const std::vector<Offsets> links = spatial_links(parts);
  const std::int64_t outputs = sizes(1)[0];
  const std::int64_t inputs = sizes(1)[1];
  const std::size_t a = (parts.result + 1) % 3;
  const std::size_t b = (parts.result + 2) % 3;
  for (std::int64_t index = 0; index < sizes(0)[0] * outputs * inputs; ++index) {
    const std::int64_t sample = index / (outputs * inputs);
    const std::int64_t output = index / inputs % outputs;
    const std::int64_t group = output / (outputs / (sizes(0)[1] / inputs));
    double* const starts[] = {
        &numbers[0][sample * steps(0)[0] + (group * inputs + index % inputs) * steps(0)[1]],
        &numbers[1][output * steps(1)[0] + index % inputs * steps(1)[1]],
        &numbers[2][sample * steps(2)[0] + output * steps(2)[1]]};
    for (const Offsets& link : links)
      starts[parts.result][link[parts.result]] += starts[a][link[a]] * starts[b][link[b]];
  }
  const emulator::Numbers out = numbers_of(*parts.tensors[parts.result], addresses, false);
  for (std::int64_t j = 0; j < std::ssize(numbers[parts.result]); ++j) out.set(j, numbers[parts.result][j]);
}

std::int64_t offer_engines(const Descriptor& heuristic, const cudnnBackendDescriptor_t* configs) {
  const Descriptor& op =
      heuristic.part(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH).part(CUDNN_ATTR_OPERATIONGRAPH_OPS);
  const Descriptor& x = *parts_of(op).tensors[0];
  if (x.all(CUDNN_ATTR_TENSOR_DIMENSIONS).size() == 5 && dtype_of(x) == opyard::ScalarType::Float64) return 0;
  for (const int i : {0, 1})
    descriptor_of(configs[i]) = {CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, {}, &op, i == 0};
  return 2;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-named-parameter)
cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) { return *handle = new cudnnContext, CUDNN_STATUS_SUCCESS; }
cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  return handle->stream = stream, CUDNN_STATUS_SUCCESS;
}
const char* cudnnGetErrorString(cudnnStatus_t) { return "CUDNN_STATUS_EXECUTION_FAILED"; }
void cudnnGetLastErrorString(char* message, std::size_t) { *message = '\0'; }

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t type,
                                           cudnnBackendDescriptor_t* made) {
  return *made = new Descriptor{type}, CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t raw) {
  return delete &descriptor_of(raw), CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t raw, cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, std::int64_t count,
                                       const void* values) {
  Values& kept = descriptor_of(raw).attributes[name] = Values(count);
  for (std::int64_t i = 0; i < count; ++i)
    std::memcpy(&kept[i], static_cast<const char*>(values) + i * size_of(type), size_of(type));
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t raw) {
  if (descriptor_of(raw).type != CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR) return CUDNN_STATUS_SUCCESS;
  return emulator::accepts("cudnnBackendFinalize of a plan") ? CUDNN_STATUS_SUCCESS
                                                             : CUDNN_STATUS_NOT_SUPPORTED;
}

cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t raw, cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t, std::int64_t, std::int64_t* count,
                                       void* values) {
  const Descriptor& descriptor = descriptor_of(raw);
  const auto* const descriptors = static_cast<cudnnBackendDescriptor_t*>(values);
  *count = 1;
  switch (name) {
    case CUDNN_ATTR_ENGINEHEUR_RESULTS: *count = offer_engines(descriptor, descriptors); break;
    case CUDNN_ATTR_ENGINECFG_ENGINE:
      descriptor_of(*descriptors).has_tensor_cores = descriptor.has_tensor_cores;
      break;
    case CUDNN_ATTR_ENGINE_NUMERICAL_NOTE:
      *static_cast<cudnnBackendNumericalNote_t*>(values) = CUDNN_NUMERICAL_NOTE_TENSOR_CORE;
      *count = descriptor.has_tensor_cores ? 1 : 0;
      break;
    case CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE: *static_cast<std::int64_t*>(values) = 1000; break;
    default: return CUDNN_STATUS_BAD_PARAM;
  }
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, cudnnBackendDescriptor_t plan,
                                  cudnnBackendDescriptor_t addresses) {
  if (!emulator::accepts(__func__, handle->stream)) return CUDNN_STATUS_EXECUTION_FAILED;
  const emulator::Working working;
  convolve(descriptor_of(plan).part(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG), descriptor_of(addresses));
  return CUDNN_STATUS_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-named-parameter)
