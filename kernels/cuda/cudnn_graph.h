#pragma once

// Descriptors of cuDNN's graph API. Those here need no GPU. Failures throw Error.

#include <cstdint>
#include <memory>
#include <span>

#include <cudnn.h>

#include "kernels/cuda/plans/convolution_problem.h"

namespace opyard::kernels::cuda {

void check_cudnn(cudnnStatus_t status);

/// Whether a failure means only that cuDNN has no way to do this.
bool is_unsupported(cudnnStatus_t status);

class Descriptor {
 public:
  explicit Descriptor(cudnnBackendDescriptorType_t type);

  cudnnBackendDescriptor_t get() const { return raw_.get(); }

  template <class T>
  const Descriptor& set(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                        const T& value) const {
    return set_all(name, type, 1, &value);
  }
  const Descriptor& set(cudnnBackendAttributeName_t name, IntList values) const {
    return set_all(name, CUDNN_TYPE_INT64, values.size(), values.data());
  }
  const Descriptor& set(cudnnBackendAttributeName_t name, const Descriptor& part) const {
    return set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, part.get());
  }
  const Descriptor& set_all(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                            std::size_t count, const void* values) const;

  /// Fills the start of `values`, and returns how many there were.
  template <class T>
  std::size_t read(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                   std::span<T> values) const {
    std::int64_t count = 0;
    check_cudnn(cudnnBackendGetAttribute(get(), name, type, std::ssize(values), &count,
                                         static_cast<void*>(values.data())));
    return std::min<std::size_t>(count, values.size());
  }

  void finalize() const { check_cudnn(cudnnBackendFinalize(get())); }

 private:
  std::unique_ptr<void, cudnnStatus_t (*)(cudnnBackendDescriptor_t)> raw_;
};

/// The address of each tensor is a multiple of this.
inline constexpr std::int64_t cudnn_alignment = 16;

/// The operation of a problem that suits cuDNN, with the descriptors that it refers to. The number of a
/// tensor is its Role.
struct ConvolutionOperation {
  explicit ConvolutionOperation(const ConvolutionProblem& problem);

  Descriptor x;
  Descriptor w;
  Descriptor y;
  Descriptor settings;
  Descriptor operation;
};

}  // namespace opyard::kernels::cuda
