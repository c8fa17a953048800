#include "core/plugin/c_host.h"

#include "core/plugin/c_calls.h"
#include "core/plugin/c_plugin.h"
#include "core/plugin/c_status.h"
#include "core/plugin/c_values.h"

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
};

}  // namespace opyard::detail::c_api
