// A backend with a kernel for each primitive, and for nothing else. It has no fallback.

#include <algorithm>
#include <cstring>

#include <opyard/dispatcher/cpu_fallback.h>
#include <opyard/library.h>
#include <opyard/registry/snapshot.h>

using namespace opyard;

namespace {

/// Its addresses have a bit that no host address has, so a decomposition that reads one faults.
class Minimal final : public Backend {
 public:
  void* allocate(std::size_t bytes, Device device) override { return toggled(operator new(bytes), device); }

  void deallocate(void* data, std::size_t /*bytes*/, Device device) noexcept override {
    operator delete(toggled(data, device));
  }

  void copy(void* to, Device to_device, const void* from, Device from_device, std::size_t bytes) override {
    std::memmove(toggled(to, to_device), toggled(from, from_device), bytes);
  }

 private:
  static void* toggled(const void* address, Device device) {
    const std::uintptr_t bit = device.is_cpu() ? 0 : std::uintptr_t{1} << 54;
    return reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(address) ^ bit);
  }
};

}  // namespace

OPYARD_LIBRARY(minimal, m) { m.backend("Minimal", make_ref<Minimal>()); }

OPYARD_LIBRARY_IMPL(aten, Minimal, m) {
  for (const Snapshot::Operator& op : take_snapshot().operators) {
    if (std::ranges::count(op.tags, "primitive") > 0)
      m.impl(op.name, [](BoxedCall& call) { run_on_cpu(call); });
  }
}
