#include "core/plugin/c_host.h"

#include "core/plugin/c_calls.h"
#include "core/plugin/c_graphs.h"
#include "core/plugin/c_library.h"
#include "core/plugin/c_loader.h"
#include "core/plugin/c_plugin.h"
#include "core/plugin/c_status.h"
#include "core/plugin/c_values.h"
#include "core/plugin/sibling_libraries.h"

namespace opyard::detail::c_api {
namespace {

/// Turns what `function` throws into a status, so that no exception crosses a C frame.
template <auto function, class... Args>
opyard_status guarded(Args... args) {
  try {
    function(args...);
    return OPYARD_OK;
  } catch (...) {
    return record_current_exception();
  }
}

}  // namespace

constinit const opyard_host host = {
    .abi_version = OPYARD_C_ABI_VERSION,
    .fail = record_failure,
    .last_error = last_error,
    .define = guarded<define>,
    .add_kernel = guarded<add_kernel>,
    .add_fallback = guarded<add_fallback>,
    .add_fallthrough = guarded<add_fallthrough>,
    .add_backend = guarded<add_backend>,
    .find_operator = guarded<find_operator>,
    .operator_schema = guarded<operator_schema>,
    .call_operator = guarded<call_operator>,
    .describe_call = guarded<describe_call>,
    .add_result = add_result,
    .redispatch = guarded<redispatch>,
    .call_next = guarded<call_next>,
    .run_on_cpu = guarded<run_on_cpu>,
    .retain = guarded<retain>,
    .release = release,
    .find_device = guarded<find_device>,
    .describe_tensor = guarded<describe_tensor>,
    .make_tensor = guarded<make_tensor>,
    .make_view_from = guarded<make_view_from>,
    .resize_tensor = guarded<resize_tensor>,
    .copy_into = guarded<copy_into>,
    .wrap_tensor = guarded<wrap_tensor>,
    .from_dlpack = guarded<from_dlpack>,
    .to_dlpack = guarded<to_dlpack>,
    .define_tagged = guarded<define_tagged>,
    .has_tag = guarded<has_tag>,
    .operator_tags = guarded<operator_tags>,
    .from_dlpack_versioned = guarded<from_dlpack_versioned>,
    .to_dlpack_versioned = guarded<to_dlpack_versioned>,
    .load_plugin = guarded<load_plugin>,
    .reload_plugin = guarded<reload_plugin>,
    .unload_plugin = guarded<unload_plugin>,
    .open_library = guarded<open_library>,
    .commit_library = guarded<commit_library>,
    .close_library = guarded<close_library>,
    .call_by_name = guarded<call_by_name>,
    .list_operators = guarded<list_operators>,
    .load_graph = guarded<load_graph>,
    .graph_inputs = guarded<graph_inputs>,
    .run_graph = guarded<run_graph>,
    .close_graph = guarded<close_graph>,
    .new_graph_state = guarded<new_graph_state>,
};

}  // namespace opyard::detail::c_api

const opyard_host* opyard_get_host(std::uint32_t abi_version) {
  namespace c_api = opyard::detail::c_api;
  if (abi_version == 0 || abi_version > OPYARD_C_ABI_VERSION) return nullptr;
  // The table serves without the operators too, and an error about one of them says why they did not load.
  c_api::guarded<opyard::detail::load_built_in_operators>();
  return &c_api::host;
}
