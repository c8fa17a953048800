// What leads to this thread's listeners: the fallback at the key Tracer, and the hooks.

#include <algorithm>

#include <opyard/detail/fail.h>
#include <opyard/detail/generator_watch.h>
#include <opyard/detail/layout.h>
#include <opyard/library.h>
#include <opyard/ops/random.h>

#include "layers/tracer/listener.h"

namespace opyard::detail::tracer {
namespace {

using Listeners = std::vector<std::shared_ptr<Listener>>;

struct OpenTraces {
  Listeners listeners;
  bool key_was_included;
};

/// Null while there are none. A plain pointer, since a Trace may outlive a thread_local's destructor.
thread_local OpenTraces* open_traces = nullptr;

/// Those for which this thread is running the traced code itself, and no kernel.
Listeners recording() {
  Listeners listeners;
  if (open_traces == nullptr) return listeners;
  std::ranges::copy_if(open_traces->listeners, std::back_inserter(listeners),
                       [](const auto& listener) { return !listener->abandoned && !listener->is_in_call(); });
  return listeners;
}

void record_call(BoxedCall& call) {
  drop_abandoned();
  const Listeners listeners = recording();
  try {
    for (const auto& listener : listeners) listener->begin_call(call);
    if (open_traces != nullptr) {
      for (const auto& listener : open_traces->listeners) listener->note_call(call);
    }
    call.redispatch();
    for (const auto& listener : listeners) listener->end_call(call);
  } catch (...) {
    for (const auto& listener : listeners) listener->fail_call(call.op());
    throw;
  }
}

void record_generator(const Generator& generator) {
  for (const auto& listener : recording()) listener->note_new_generator(generator);
}

constinit thread_local bool devices_are_fixed = false;

}  // namespace

// The key is set by hand, since an IncludeKeys must end in the reverse order of its start. A trace need not.
void start_listening(const std::shared_ptr<Listener>& listener) {
  if ((this_thread.keep & tracer_mask) == 0)
    fail<Error>("a trace would see no call, since this thread excludes the key Tracer");
  default_generator();  // It is made at its first use, and is not the traced code's own.
  set_generator_watcher(record_generator);
  if (open_traces == nullptr) open_traces = new OpenTraces{{}, (this_thread.include & tracer_mask) != 0};
  open_traces->listeners.push_back(listener);
  this_thread.include |= tracer_mask;
}

bool is_listening(const Listener& listener) {
  const auto is_it = [&](const auto& open) { return open.get() == &listener; };
  return open_traces != nullptr && std::ranges::any_of(open_traces->listeners, is_it);
}

void drop_abandoned() {
  if (open_traces == nullptr) return;
  // They are freed last, since a tensor's deleter may make calls.
  const Listeners all = open_traces->listeners;
  std::erase_if(open_traces->listeners, [](const auto& listener) { return listener->abandoned.load(); });
  if (!open_traces->listeners.empty()) return;
  if (!open_traces->key_was_included) this_thread.include &= ~tracer_mask;
  delete std::exchange(open_traces, nullptr);
}

bool is_recording() { return (this_thread.apply(0) & tracer_mask) != 0 && !recording().empty(); }

bool may_vary_in_any_trace(const Tensor& tensor) {
  const auto may_vary = [&](const auto& listener) {
    return listener->dependence_of(tensor) != Dependence::Fixed;
  };
  return open_traces != nullptr && std::ranges::any_of(open_traces->listeners, may_vary);
}

bool varies(const Tensor& tensor) {
  if (open_traces == nullptr || !tensor.is_strided() || foreign_layers(tensor) != KeySet()) return false;
  const auto varies_in = [&](const auto& listener) {
    return listener->dependence_of(tensor) == Dependence::Varying;
  };
  return std::ranges::any_of(recording(), varies_in);
}

void note_frozen_copy(const Tensor& tensor) {
  for (const auto& listener : recording()) listener->note_frozen(tensor);
}

void note_new_constant(const Tensor& tensor) {
  for (const auto& listener : recording()) listener->note_new_constant(tensor);
}

void note_read(const Tensor& tensor, Property property, std::int64_t dim) {
  if (property != Property::Size && AccessScope::current() == Access::Ignored) return;
  for (const auto& listener : recording()) listener->note_read(tensor, property, dim);
}

FixedDevices::FixedDevices() noexcept : outer_(std::exchange(devices_are_fixed, true)) {}
FixedDevices::~FixedDevices() { devices_are_fixed = outer_; }
bool FixedDevices::are_on() noexcept { return devices_are_fixed; }

}  // namespace opyard::detail::tracer

OPYARD_LIBRARY_IMPL(_, Tracer, m) { m.fallback(opyard::detail::tracer::record_call); }
