#include "core/plugin/c_api/relay.h"

#include "core/plugin/plugin_folder.h"

namespace {

const Load* current_load = nullptr;
const opyard_host* given_host = nullptr;

opyard::Plugin load_with(const Load& load) {
  current_load = &load;
  return opyard::load_plugin(fixture("c_relay"));
}

}  // namespace

extern "C" [[gnu::visibility("default")]] opyard_status relayed_load(const opyard_host* host,
                                                                     opyard_library* library) {
  given_host = host;
  return (*current_load)(*host, library);
}

RelayedPlugin::RelayedPlugin(Load load) : plugin_(load_with(load)) {}

RelayedPlugin plugin_with(const char* signature, opyard_status (*run)(opyard_call*)) {
  return RelayedPlugin([&](const opyard_host& host, opyard_library* library) {
    const opyard_kernel kernel{.run = run, .signature = signature};
    host.define(library, (std::string("c::f") + signature).c_str(), 0);
    return host.add_kernel(library, "c::f", "CPU", &kernel);
  });
}

const opyard_host& c_host() {
  if (given_host == nullptr) {
    const RelayedPlugin plugin([](const opyard_host&, opyard_library*) { return OPYARD_OK; });
  }
  return *given_host;
}
