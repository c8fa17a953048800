#pragma once

#include <opyard/opyard.h>

#include "kernels/samples.h"

inline opyard::Tensor on_cuda(const opyard::Tensor& tensor, int index = -1) {
  return opyard::_to_copy(tensor, {.device = opyard::Device(opyard::DeviceType::CUDA, index)});
}

inline Numbers fetched(const opyard::Tensor& tensor) {
  return elements(opyard::_to_copy(tensor, {.device = opyard::Device()}));
}
