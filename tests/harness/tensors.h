#pragma once

// Small tensors, and a backend to put them on, for tests of the core.

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <vector>

#include <opyard/library.h>

/// 0, 1, 2, ... as float32 on the CPU.
inline opyard::Tensor counting(opyard::IntList sizes) {
  opyard::Tensor tensor = opyard::make_tensor(sizes);
  for (std::int64_t i = 0; i < tensor.numel(); ++i) tensor.data<float>()[i] = static_cast<float>(i);
  return tensor;
}

inline opyard::Tensor on_meta(opyard::IntList sizes = {2}) {
  return opyard::make_tensor(sizes, opyard::ScalarType::Float32, opyard::DeviceType::Meta);
}

/// The elements of a contiguous float32 tensor.
inline std::vector<float> floats(const opyard::Tensor& tensor) {
  return {tensor.data<float>(), tensor.data<float>() + tensor.numel()};
}

/// A backend with two devices, over the heap. It stores bytes inverted, so that a copy that bypasses it
/// shows.
struct InvertingBackend final : opyard::Backend {
  void* allocate(std::size_t bytes, opyard::Device /*device*/) override {
    ++live;
    return std::calloc(bytes, 1);
  }
  void deallocate(void* data, std::size_t /*bytes*/, opyard::Device /*device*/) noexcept override {
    --live;
    std::free(data);
  }
  void copy(void* to, opyard::Device to_device, const void* from, opyard::Device from_device,
            std::size_t bytes) override {
    std::memmove(to, from, bytes);
    if (to_device.is_cpu() == from_device.is_cpu()) return;
    for (std::size_t i = 0; i < bytes; ++i) static_cast<unsigned char*>(to)[i] ^= 0xFFU;
  }
  int current_device() override { return device; }
  void select_device(int index) override {
    if (index > 1) throw opyard::ArgumentError("no such device");
    device = index;
  }

  std::atomic<int> live = 0;
  int device = 0;
};
