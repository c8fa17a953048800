// A simulated accelerator: two devices with memory and streams, two kernels, and the CPU for all the rest.
//
//   call_op --plugin sim --device sim linear '[[1.0, 2.0]]' '[[3.0, 4.0]]'

#include <atomic>
#include <chrono>
#include <cstring>
#include <map>
#include <span>
#include <string>
#include <thread>

#include <opyard/dispatcher/cpu_fallback.h>
#include <opyard/library.h>
#include <opyard/tensor/host_copies.h>

#include "addresses.h"
#include "streams.h"

using opyard::Device;
using opyard::Tensor;
using sim::cells_at;
using sim::device_address;

namespace {

constexpr int device_count = 2;

thread_local int current_index = 0;
std::atomic<std::int64_t> bytes_in_use = 0;

// ---- The backend: memory, copies, a current device and streams ----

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

  opyard::Streams* streams() noexcept override { return &streams_; }

 private:
  sim::Streams streams_;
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
  sim::launch(self.device(), [x = floats_of(self), y = floats_of(result), count = self.numel()] {
    for (std::int64_t i = 0; i < count; ++i) y[i] = x[i] < 0 ? 0 : x[i];
  });
  return result;
}

Tensor mul(const Tensor& self, const Tensor& other) {
  Tensor result = opyard::make_tensor(self.sizes(), self.dtype(), self.device());
  sim::launch(self.device(),
              [a = floats_of(self), b = floats_of(other), product = floats_of(result), count = self.numel()] {
                for (std::int64_t i = 0; i < count; ++i) product[i] = a[i] * b[i];
              });
  return result;
}

/// Keeps the current stream busy, to show what waits for it.
void sleep_on_stream(Device device, std::int64_t milliseconds) {
  if (device.type() != Device("sim").type())
    throw opyard::ArgumentError("sim::sleep is for a sim device, not for " + device.to_string());
  sim::launch(device, [=] { std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds)); });
}

/// By reason, the sum of one member of the trips that this backend's tensors have made to the CPU.
opyard::Dict<std::string, std::int64_t> host_totals(std::int64_t opyard::HostCopies::* member) {
  std::map<std::string, std::int64_t> totals;
  for (const opyard::HostCopies& copies : opyard::host_copies()) {
    if (copies.device.type() == Device("sim").type())
      totals[std::string(to_string(copies.reason))] += copies.*member;
  }
  return {totals.begin(), totals.end()};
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
  m.def("host_copy_counts() -> Dict(str, int)", [] { return host_totals(&opyard::HostCopies::calls); });
  m.def("host_copy_bytes() -> Dict(str, int)", [] { return host_totals(&opyard::HostCopies::bytes); });
  m.def("sleep(Device device, int milliseconds) -> ()", sleep_on_stream);
  m.def("bytes_in_use() -> int", [] { return bytes_in_use.load(); });
}
