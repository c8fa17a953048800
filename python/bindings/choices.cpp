// Choosing among the kernels of an operator.

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <memory>

#include <opyard/choices.h>
#include <opyard/registry/choice.h>
#include <opyard/registry/lookup.h>

#include "python/bindings/module.h"
#include "python/bindings/values.h"

namespace opyard::python {
namespace {

struct KernelPick {
  std::unique_ptr<UseKernel> guard;
};

nb::list kernel_rows(const std::string& op) {
  const std::vector<KernelInfo> kernels = [&] {
    const WithoutGil unlocked;
    return kernels_of(find_operator(op));
  }();
  nb::list rows;
  for (const KernelInfo& kernel : kernels) {
    rows.append(nb::make_tuple(decoded(kernel.id), decoded(kernel.key), decoded(kernel.name),
                               decoded(kernel.plugin), decoded(kernel.location), kernel.has_predicate,
                               kernel.serial));
  }
  return rows;
}

}  // namespace

void bind_choices(nb::module_& module) {
  module.def("kernels_of", kernel_rows);
  // Not a Scope: these may end in any order, and one could not always begin again.
  nb::class_<KernelPick>(module, "KernelPick").def("close", [](KernelPick& self) { self.guard.reset(); });
  module.def("use_kernel", [](const std::string& op, const std::string& kernel) {
    return KernelPick{std::make_unique<UseKernel>(find_operator(op), kernel)};
  });
  module.def("use_listed_kernel", [](const std::string& op, const std::string& id, const std::string& key,
                                     nb::handle plugin, std::uint64_t serial) {
    const KernelInfo kernel{.id = id, .key = key, .plugin = path_in(plugin), .serial = serial};
    return KernelPick{std::make_unique<UseKernel>(find_operator(op), kernel)};
  });
  module.def(
      "order_kernels",
      [](const std::string& op, const std::vector<std::string>& kernels) {
        order_kernels(find_operator(op), kernels);
      },
      Unlocked());
  module.def(
      "load_choices", [](nb::handle path) { with_path(path, load_choices); }, nb::arg("path"),
      "Makes every call run the kernel that won at the nearest shape, by a file from `check_op --save`.");
  module.def("clear_choices", &clear_choices, Unlocked(), "Undoes `load_choices`.");
}

}  // namespace opyard::python
