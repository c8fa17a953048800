find_package(fmt REQUIRED)
find_package(absl REQUIRED)
find_package(dlpack REQUIRED)
find_package(Threads REQUIRED)

add_library(opyard SHARED)
add_library(opyard::core ALIAS opyard)
target_compile_features(opyard PUBLIC cxx_std_20)
target_include_directories(opyard
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(opyard PRIVATE OPYARD_VERSION="${PROJECT_VERSION}")
target_link_libraries(opyard PRIVATE fmt::fmt absl::flat_hash_map absl::hash absl::inlined_vector Threads::Threads ${CMAKE_DL_LIBS})
# Only c_api.h and tensor/dlpack.h include it, so an installed opyard does not ask every user for it.
target_link_libraries(opyard PUBLIC $<BUILD_INTERFACE:dlpack::dlpack>)
opyard_guard_statics(opyard)
# Calls within the library need no detour through the PLT.
target_compile_options(opyard PRIVATE -fno-semantic-interposition -fno-plt)
# nodelete: every thread that has made a call runs this library's code when it exits.
target_link_options(opyard PRIVATE LINKER:-Bsymbolic-functions LINKER:-z,nodelete LINKER:--as-needed)

target_sources(opyard PRIVATE
  base/code_image.cpp
  base/fork.cpp
  base/mutex.cpp
  base/object.cpp
  base/plugin_exceptions.cpp
  keys/key_bits.cpp
  keys/live_keys.cpp
  keys/resolution.cpp
  tensor/backends.cpp
  tensor/copy.cpp
  tensor/device.cpp
  tensor/dlpack.cpp
  tensor/dtype.cpp
  tensor/heap.cpp
  tensor/memory.cpp
  tensor/outside_writes.cpp
  tensor/shape.cpp
  tensor/tensor.cpp
  tensor/watch.cpp
  value/bind.cpp
  value/type_check.cpp
  value/value.cpp
  dispatcher/boxed_call.cpp
  dispatcher/barrier.cpp
  dispatcher/call_keys.cpp
  dispatcher/callers.cpp
  dispatcher/cpu_fallback.cpp
  dispatcher/key_guards.cpp
  dispatcher/reclaim.cpp
  dispatcher/running_operator.cpp
  dispatcher/signature_check.cpp
  dispatcher/slot.cpp
  dispatcher/table_builder.cpp
  dispatcher/typed_handle.cpp
  registry/diagnostics.cpp
  registry/kernel_keys.cpp
  registry/library.cpp
  registry/lookup.cpp
  registry/modules.cpp
  registry/operator_names.cpp
  registry/operator_tags.cpp
  registry/name_index.cpp
  registry/override_counts.cpp
  registry/predicates.cpp
  registry/records.cpp
  registry/registry.cpp
  registry/snapshot.cpp
  registry/tables.cpp
  registry/trace.cpp
  registry/validation.cpp
  registry/watchers.cpp
  plugin/c_backend.cpp
  plugin/c_calls.cpp
  plugin/c_graphs.cpp
  plugin/c_host.cpp
  plugin/c_library.cpp
  plugin/c_loader.cpp
  plugin/c_plugin.cpp
  plugin/c_status.cpp
  plugin/c_values.cpp
  plugin/copy_edits.cpp
  plugin/debugger.cpp
  plugin/dlopen_failure.cpp
  plugin/elf_file.cpp
  plugin/host_search.cpp
  plugin/hosted_library.cpp
  plugin/link_maps.cpp
  plugin/loader.cpp
  plugin/needed_files.cpp
  plugin/open_file.cpp
  plugin/plugin_file.cpp
  plugin/plugin_search.cpp
  plugin/plugin_versions.cpp
  plugin/private_copy.cpp
  plugin/shared_library.cpp
  plugin/sibling_libraries.cpp
)
add_subdirectory(schema)
target_link_libraries(opyard PRIVATE $<BUILD_INTERFACE:opyard_schema>)
