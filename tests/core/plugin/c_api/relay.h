#pragma once

#include <functional>

#include <opyard/c_api.h>
#include <opyard/library.h>

using Load = std::function<opyard_status(const opyard_host& host, opyard_library* library)>;

/// A C plugin whose load function is `load`. It is unloaded with this object.
class RelayedPlugin {
 public:
  explicit RelayedPlugin(Load load);
  RelayedPlugin(const RelayedPlugin&) = delete;
  RelayedPlugin& operator=(const RelayedPlugin&) = delete;
  ~RelayedPlugin() { plugin_.unload(); }

 private:
  opyard::Plugin plugin_;
};

/// Defines `c::f` with this signature, and `run` as its kernel.
RelayedPlugin plugin_with(const char* signature, opyard_status (*run)(opyard_call*));

/// The table, as a plugin would have kept it.
const opyard_host& c_host();

/// Checks that a function of the host returned `expected`, with a message that holds each of the rest.
#define CHECK_STATUS(expected, expression, ...)           \
  do {                                                    \
    INFO("at line " << __LINE__ << ": " #expression);     \
    CHECK((expression) == (expected));                    \
    check_mentions(c_host().last_error(), {__VA_ARGS__}); \
  } while (false)
