// Traces, and what Python's own short cuts tell a trace.

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <opyard/base/error.h>
#include <opyard/layers/tracer.h>

#include "layers/tracer/hooks.h"
#include "python/bindings/module.h"
#include "python/bindings/scope.h"
#include "python/bindings/values.h"

namespace opyard::python {
namespace {

namespace tracer = detail::tracer;
using Names = std::vector<std::string>;
using Tensors = std::vector<Tensor>;

std::vector<NamedTensor> named(const Names& names, const Tensors& tensors) {
  std::vector<NamedTensor> all;
  all.reserve(tensors.size());
  for (const Tensor& tensor : tensors) all.emplace_back(names.at(all.size()), tensor);
  return all;
}

/// Shared, since a kernel may close it while `finish` runs.
struct OpenTrace {
  std::shared_ptr<Trace> trace;
};

void bind_hooks(nb::module_& module) {
  module.def("is_recording", tracer::is_recording);
  module.def("varies", tracer::varies);
  module.def("note_new_constant", tracer::note_new_constant);
  module.def("note_size", [](const Tensor& tensor, std::int64_t dim) {
    tracer::note_read(tensor, tracer::Property::Size, dim);
  });
  module.def("note_access", [](const Tensor& tensor, bool is_brief) {
    const tracer::AccessScope scope(is_brief ? tracer::Access::Brief : tracer::Access::Pointer);
    tensor.raw_data();
  });
  module.def("fix_devices", [] { return Scope::enter<tracer::FixedDevices>(); });
}

}  // namespace

void bind_tracer(nb::module_& module) {
  bind_hooks(module);
  nb::class_<OpenTrace>(module, "OpenTrace")
      .def("finish",
           [](const OpenTrace& self, const Tensors& outputs) {
             const std::shared_ptr<Trace> trace = self.trace;
             if (!trace) throw Error("this trace has ended already");
             return trace->finish(outputs);
           })
      .def("close", [](OpenTrace& self) { self.trace.reset(); });
  module.def("open_trace", [](const Names& input_names, const Tensors& inputs, const Names& names,
                              const Tensors& constants) {
    return OpenTrace{std::make_shared<Trace>(named(input_names, inputs), named(names, constants))};
  });
}

}  // namespace opyard::python
