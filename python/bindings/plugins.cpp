// Loading plugins, from files and from text.

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <opyard/detail/plugin_finder.h>
#include <opyard/plugin/source.h>

#include "python/bindings/module.h"
#include "python/bindings/values.h"

namespace opyard::python {
namespace {

std::optional<std::string> find_entry_point(const std::string& name) {
  if (Py_IsInitialized() == 0) return std::nullopt;
  return in_python([&]() -> std::optional<std::string> {
    const nb::object find = nb::module_::import_("opyard._entry_points").attr("find");
    const nb::object path = call_python(find, nb::make_tuple(decoded(name)));
    return path.is_none() ? std::nullopt : std::optional(path_in(path));
  });
}

nb::object name_of_plugin(Plugin plugin) {
  const std::string name = [&] {
    const WithoutGil unlocked;
    return plugin.name();
  }();
  return checked(PyUnicode_DecodeFSDefault(name.c_str()));
}

Plugin load_text(nb::handle source, nb::handle name, nb::handle language, const nb::list& flags) {
  const std::string_view text = text_in(source);
  InlineOptions options{std::string(text_in(name)), std::string(text_in(language))};
  for (const nb::handle flag : flags) options.flags.push_back(path_in(flag));
  const WithoutGil unlocked;
  return load_inline(text, options);
}

}  // namespace

// A plugin's blocks run under the loader's lock and may call Python kernels, so none of these waits for that
// lock with the GIL.
void bind_plugins(nb::module_& module) {
  detail::set_plugin_finder(find_entry_point);
  nb::class_<Plugin>(module, "Plugin", "A plugin, which stays loaded when this handle goes.")
      .def_prop_ro("path",
                   [](Plugin self) { return checked(PyUnicode_DecodeFSDefault(self.path().c_str())); })
      .def_prop_ro("name", name_of_plugin, "What dumps and errors call it.")
      .def("is_loaded", &Plugin::is_loaded, Unlocked())
      .def("unload", &Plugin::unload, Unlocked(), "Removes its registrations.")
      .def("reload", &Plugin::reload, Unlocked(), "Loads what is at its path now, all or nothing.")
      .def("holders", &Plugin::holders, Unlocked(), "What keeps its earlier versions in memory.")
      .def(
          "__eq__", [](Plugin self, Plugin other) { return self == other; }, nb::is_operator())
      .def("__hash__", [](Plugin self) { return std::hash<std::string>()(self.path()) / 2; })
      .def("__repr__", [](nb::handle self) { return nb::str("<plugin {}>").format(self.attr("path")); });
  module.def(
      "load_plugin", [](nb::handle path) { return with_path(path, load_plugin); }, nb::arg("path"),
      "Loads a plugin, by its path or by a short name such as 'demo'. A .cpp, .c or .cu file is compiled "
      "first.");
  module.def("load_inline", load_text);
}

}  // namespace opyard::python
