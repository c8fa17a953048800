// A simulated accelerator: two devices with memory of their own, two kernels, and the CPU for all the rest.
//
//   call_op --plugin sim --device sim linear '[[1.0, 2.0]]' '[[3.0, 4.0]]'

#include <atomic>
#include <cstring>
#include <span>
#include <string>

#include <opyard/dispatcher/cpu_fallback.h>
#include <opyard/library.h>

using opyard::Device;
using opyard::Tensor;

namespace {

// ---- The hardware ----

constexpr int device_count = 2;

/// An address on device N has N + 1 in bits that no host address uses, so the host faults if it reads there.
constexpr unsigned device_shift = 52;

std::uintptr_t tag_of(Device device) {
  return static_cast<std::uintptr_t>(device.index() + 1) << device_shift;
}

void* device_address(void* cells, Device device) {
  return reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(cells) | tag_of(device));
}

/// The device's own way to its memory. For the CPU, whose index is -1, an address is what it seems.
void* cells_at(const void* address, Device device) {
  const std::uintptr_t cells = reinterpret_cast<std::uintptr_t>(address) ^ tag_of(device);
  if (!device.is_cpu() && (cells >> device_shift) != 0) {
    throw opyard::ArgumentError("that memory is not on " + device.to_string());
  }
  return reinterpret_cast<void*>(cells);
}

thread_local int current_index = 0;
std::atomic<std::int64_t> bytes_in_use = 0;

// ---- The backend: memory, copies and a current device ----

void check_index(int index) {
  if (index >= device_count) throw opyard::ArgumentError("there is no sim:" + std::to_string(index));
}

class Sim final : public opyard::Backend {
 public:
  void* allocate(std::size_t bytes, Device device) override {
    check_index(device.index());
    void* cells = operator new(bytes);
    bytes_in_use += static_cast<std::int64_t>(bytes);
    return device_address(cells, device);
  }

  void deallocate(void* data, std::size_t bytes, Device device) noexcept override {
    operator delete(cells_at(data, device));
    bytes_in_use -= static_cast<std::int64_t>(bytes);
  }

  void copy(void* to, Device to_device, const void* from, Device from_device, std::size_t bytes) override {
    std::memmove(cells_at(to, to_device), cells_at(from, from_device), bytes);
  }

  int current_device() override { return current_index; }

  void select_device(int index) override {
    check_index(index);
    current_index = index;
  }
};

// ---- Kernels, for the one case that this hardware is good at ----

/// Whether the tensors are all contiguous float32, of one shape and on one device.
bool plain_floats(std::span<const opyard::ValueView> args) {
  const Tensor& first = args[0].tensor();
  for (const opyard::ValueView& arg : args) {
    if (arg.tag() != opyard::Tag::Tensor) continue;
    const Tensor& tensor = arg.tensor();
    if (tensor.dtype() != opyard::ScalarType::Float32 || !tensor.is_contiguous()) return false;
    if (tensor.sizes() != first.sizes() || tensor.device() != first.device()) return false;
  }
  return first.numel() > 0;
}

float* floats_of(const Tensor& tensor) {
  return static_cast<float*>(cells_at(tensor.raw_data(), tensor.device()));
}

Tensor relu(const Tensor& self) {
  Tensor result = opyard::make_tensor(self.sizes(), self.dtype(), self.device());
  const float* x = floats_of(self);
  float* y = floats_of(result);
  for (std::int64_t i = 0; i < self.numel(); ++i) y[i] = x[i] < 0 ? 0 : x[i];
  return result;
}

Tensor mul(const Tensor& self, const Tensor& other) {
  Tensor result = opyard::make_tensor(self.sizes(), self.dtype(), self.device());
  const float* a = floats_of(self);
  const float* b = floats_of(other);
  float* product = floats_of(result);
  for (std::int64_t i = 0; i < self.numel(); ++i) product[i] = a[i] * b[i];
  return result;
}

}  // namespace

// Views, factories and linear have composite kernels, which serve a new backend as they are.
OPYARD_LIBRARY_IMPL(aten, Sim, m) {
  m.impl("relu", relu, {.when = plain_floats});
  m.impl("mul.Tensor", mul, {.when = plain_floats});
}

OPYARD_LIBRARY(sim, m) {
  m.backend("Sim", opyard::make_ref<Sim>());

  const opyard::CpuFallback fallback;
  m.fallback(opyard::key("Sim"), fallback);

  m.def("fallback_counts() -> Dict(str, int)", [fallback] {
    const auto counts = fallback.counts();
    return opyard::Dict<std::string, std::int64_t>(counts.begin(), counts.end());
  });
  m.def("bytes_in_use() -> int", [] { return bytes_in_use.load(); });
}
