#include <opyard/detail/fail.h>
#include <opyard/layers/tracer.h>

#include "graph/recorder.h"

namespace opyard {

namespace tracer = detail::tracer;
using detail::fail;

Trace::Trace(const std::vector<NamedTensor>& inputs, const std::vector<NamedTensor>& constants)
    : recorder_(std::make_shared<tracer::Recorder>(inputs, constants)) {
  tracer::start_listening(recorder_);
}

Trace::~Trace() {
  if (recorder_) recorder_->abandoned = true;
  recorder_.reset();
  tracer::drop_abandoned();
}

Graph Trace::finish(TensorList outputs) {
  if (!recorder_) fail<Error>("this trace has ended already");
  if (!tracer::is_listening(*recorder_)) fail<Error>("a trace must be finished on the thread that began it");
  if (recorder_->is_in_call()) fail<Error>("a trace cannot be finished by a kernel that it is recording");
  const bool saw_all = (detail::this_thread.include & tracer::tracer_mask) != 0;
  const std::shared_ptr<tracer::Recorder> recorder = std::move(recorder_);
  recorder->abandoned = true;
  tracer::drop_abandoned();
  if (!saw_all) fail<Error>("the trace missed calls, since an IncludeKeys from before it ended inside it");
  return Graph(recorder->finish(outputs));
}

}  // namespace opyard
