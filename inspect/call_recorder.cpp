#include "inspect/call_recorder.h"

#include <cstring>
#include <utility>

#include <opyard/detail/format.h>
#include <opyard/dispatcher/cpu_fallback.h>
#include <opyard/schema/schema.h>

namespace opyard::inspect {
namespace {

constexpr std::string_view stand_in_name = "CoverageStandIn";
constexpr std::string_view stand_in_device = "coveragestandin";
constexpr std::string_view layer_name = "CoverageRecorder";

/// Its addresses have a bit that no host address has, so a composite that reads a device's memory faults.
class StandInBackend final : public Backend {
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
    const std::uintptr_t bit = device.is_cpu() ? 0 : std::uintptr_t{1} << 54U;
    return reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(address) ^ bit);
  }
};

/// A decomposition sends its constants to the device, each as one element.
bool are_constants(const HostCopies& copies) {
  constexpr std::int64_t largest_element = 16;
  return copies.reason == HostCopyReason::Upload && copies.bytes <= copies.calls * largest_element;
}

}  // namespace

CallRecorder::CallRecorder(const BackendToFollow& backend) : backend_(&backend) {
  // Composite kernels take other paths on these two, whose own kernels are safe to run.
  const bool is_real = backend.key == "CPU" || backend.key == "Meta";
  if (!is_real) {
    library_.backend(stand_in_name, make_ref<StandInBackend>());
    library_.fallback(key(stand_in_name), run_on_cpu);
  }
  device_ = Device(!is_real ? stand_in_device : backend.key == "CPU" ? "cpu" : "meta");
  device_key_ = key(is_real ? backend.key : stand_in_name);

  library_.layer(layer_name, below(key("Autograd")));
  library_.fallback(key(layer_name), [this](BoxedCall& call) { intercept(call); });
  layer_ = key(layer_name);
  detail::this_thread.include = 0;
  detail::this_thread.keep = ~detail::layer_bits | detail::KeyAccess::bits(layer_);
}

std::string CallRecorder::in_users_terms(std::string message) {
  for (const std::string_view name : {stand_in_name, stand_in_device}) {
    for (std::size_t at = message.find(name); at != std::string::npos; at = message.find(name, at + 1))
      message.replace(at, name.size(), "a stand-in device");
  }
  return message;
}

void CallRecorder::run(Operator op, std::span<const ValueView> args, CompositeCalls& recording) {
  recording_ = &recording;
  running_.clear();
  claimed_ = nullptr;
  const IncludeKeys watching(layer_);
  std::vector<Value> results(op.schema().variadic_returns ? 1 : op.schema().returns.size());
  op.call_boxed(args, results);
}

void CallRecorder::intercept(BoxedCall& call) {
  if ((call.keys() | device_key_) != call.keys()) {
    call.redispatch();
    return;
  }
  const std::string name(call.op().name());
  recording_->note_call(name, running_);

  const HostCopyCounter counter;
  if (backend_->composites.contains(name)) {
    Claimed claimed;
    Claimed* const outer = std::exchange(claimed_, &claimed);
    running_.push_back(name);
    const auto leave = [&] {
      running_.pop_back();
      claimed_ = outer;
    };
    try {
      call.redispatch();
    } catch (...) {
      leave();
      throw;
    }
    leave();
    note_host_copies(name, counter.counts(), claimed);
  } else {
    run_leaf(call);
  }
  if (claimed_ != nullptr)
    claimed_->insert(claimed_->end(), counter.counts().begin(), counter.counts().end());
}

/// The CPU gives the results that the backend would, so that the composite can go on.
void CallRecorder::run_leaf(BoxedCall& call) {
  const ExcludeKeys unwatched(layer_);
  try {
    call.redispatch();
  } catch (const DispatchError&) {
    recording_->unknown = fmt::format("it could not be followed past {}, which has no kernel for {}",
                                      call.op().name(), backend_->key == "Meta" ? "Meta" : "CPU");
    throw;
  }
}

void CallRecorder::note_host_copies(const std::string& op, std::vector<HostCopies> made,
                                    const Claimed& claimed) {
  for (HostCopies& own : made) {
    for (const HostCopies& inner : claimed) {
      if (inner.reason != own.reason || inner.op != own.op) continue;
      own.calls -= inner.calls;
      own.bytes -= inner.bytes;
    }
    if (own.calls > 0 && !are_constants(own)) recording_->host[op].emplace(to_string(own.reason));
  }
}

}  // namespace opyard::inspect
