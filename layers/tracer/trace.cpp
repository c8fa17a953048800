// The scope, and what leads to this thread's recorders: the fallback at the key Tracer, and the hooks.

#include <algorithm>

#include <opyard/detail/fail.h>
#include <opyard/detail/generator_watch.h>
#include <opyard/detail/layout.h>
#include <opyard/layers/tracer.h>
#include <opyard/library.h>
#include <opyard/ops/random.h>

#include "layers/tracer/recorder.h"
#include "layers/tracer/replayer.h"

namespace opyard {
namespace detail::tracer {
namespace {

using Recorders = std::vector<std::shared_ptr<Recorder>>;

struct OpenTraces {
  Recorders recorders;
  bool key_was_included;
};

/// Null while there are none. A plain pointer, since a Trace may outlive a thread_local's destructor.
thread_local OpenTraces* open_traces = nullptr;

bool is_open(const std::shared_ptr<Recorder>& recorder) {
  return open_traces != nullptr && std::ranges::count(open_traces->recorders, recorder) > 0;
}

// These two stand in for IncludeKeys, which must end in the reverse order of its start. A Trace need not.

void open(const std::shared_ptr<Recorder>& recorder) {
  if (open_traces == nullptr) open_traces = new OpenTraces{{}, (this_thread.include & tracer_mask) != 0};
  open_traces->recorders.push_back(recorder);
  this_thread.include |= tracer_mask;
}

void close_abandoned() {
  if (open_traces == nullptr) return;
  // They are freed last, since a tensor's deleter may make calls.
  const Recorders all = open_traces->recorders;
  std::erase_if(open_traces->recorders, [](const auto& recorder) { return recorder->abandoned.load(); });
  if (!open_traces->recorders.empty()) return;
  if (!open_traces->key_was_included) this_thread.include &= ~tracer_mask;
  delete std::exchange(open_traces, nullptr);
}

/// Those for which this thread is running the traced code itself, and no kernel.
Recorders recording() {
  Recorders recorders;
  if (open_traces == nullptr) return recorders;
  std::ranges::copy_if(open_traces->recorders, std::back_inserter(recorders),
                       [](const auto& recorder) { return !recorder->abandoned && !recorder->is_in_call(); });
  return recorders;
}

void record_call(BoxedCall& call) {
  close_abandoned();
  const Recorders recorders = recording();
  try {
    for (const auto& recorder : recorders) recorder->begin_call(call);
    if (open_traces != nullptr) {
      for (const auto& recorder : open_traces->recorders) recorder->note_call(call);
    }
    call.redispatch();
    for (const auto& recorder : recorders) recorder->end_call(call);
  } catch (...) {
    for (const auto& recorder : recorders) recorder->fail_call(call.op());
    throw;
  }
}

void record_generator(const Generator& generator) {
  if (AccessScope::current() == Access::Ignored) return;  // A bridge's stands for one that lasts.
  for (const auto& recorder : recording()) recorder->note_new_generator(generator);
}

constinit thread_local bool devices_are_fixed = false;

}  // namespace

bool is_recording() { return (this_thread.apply(0) & tracer_mask) != 0 && !recording().empty(); }

bool may_vary_in_any_trace(const Tensor& tensor) {
  const auto may_vary = [&](const auto& recorder) {
    return recorder->dependence_of(tensor) != Dependence::Fixed;
  };
  return open_traces != nullptr && std::ranges::any_of(open_traces->recorders, may_vary);
}

bool varies(const Tensor& tensor) {
  if (open_traces == nullptr || !tensor.is_strided() || foreign_layers(tensor) != KeySet()) return false;
  const auto varies_in = [&](const auto& recorder) {
    return recorder->dependence_of(tensor) == Dependence::Varying;
  };
  return std::ranges::any_of(recording(), varies_in);
}

void note_frozen_copy(const Tensor& tensor) {
  for (const auto& recorder : recording()) recorder->note_frozen(tensor);
}

void note_new_constant(const Tensor& tensor) {
  for (const auto& recorder : recording()) recorder->note_new_constant(tensor);
}

void note_read(const Tensor& tensor, Property property, std::int64_t dim) {
  if (property != Property::Size && AccessScope::current() == Access::Ignored) return;
  for (const auto& recorder : recording()) recorder->note_read(tensor, property, dim);
}

FixedDevices::FixedDevices() noexcept : outer_(std::exchange(devices_are_fixed, true)) {}
FixedDevices::~FixedDevices() { devices_are_fixed = outer_; }
bool FixedDevices::are_on() noexcept { return devices_are_fixed; }

}  // namespace detail::tracer

namespace tracer = detail::tracer;
using detail::fail;

Trace::Trace(const std::vector<NamedTensor>& inputs, const std::vector<NamedTensor>& constants)
    : recorder_(std::make_shared<tracer::Recorder>(inputs, constants)) {
#ifdef OPYARD_CALLS_SKIP_LAYERS
  fail<Error>("a trace would miss calls, since opyard was built with OPYARD_STATIC_DISPATCH");
#endif
  if ((detail::this_thread.keep & tracer::tracer_mask) == 0)
    fail<Error>("a trace would see no call, since this thread excludes the key Tracer");
  default_generator();  // It is made at its first use, and is not the traced code's own.
  detail::set_generator_watcher(tracer::record_generator);
  tracer::open(recorder_);
}

Trace::~Trace() {
  if (recorder_) recorder_->abandoned = true;
  recorder_.reset();
  tracer::close_abandoned();
}

Graph Trace::finish(TensorList outputs) {
  if (!recorder_) fail<Error>("this trace has ended already");
  if (!tracer::is_open(recorder_)) fail<Error>("a trace must be finished on the thread that began it");
  if (recorder_->is_in_call()) fail<Error>("a trace cannot be finished by a kernel that it is recording");
  const bool saw_all = (detail::this_thread.include & tracer::tracer_mask) != 0;
  const std::shared_ptr<tracer::Recorder> recorder = std::move(recorder_);
  recorder->abandoned = true;
  tracer::close_abandoned();
  if (!saw_all) fail<Error>("the trace missed calls, since an IncludeKeys from before it ended inside it");
  return Graph(std::make_shared<tracer::Replayer>(recorder->finish(outputs)));
}

}  // namespace opyard

OPYARD_LIBRARY_IMPL(_, Tracer, m) { m.fallback(opyard::detail::tracer::record_call); }
