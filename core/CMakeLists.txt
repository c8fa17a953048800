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
  base/child_process.cpp
  base/code_image.cpp
  base/fork.cpp
  base/mutex.cpp
  base/object.cpp
  base/plugin_exceptions.cpp
  keys/key_bits.cpp
  keys/live_keys.cpp
  keys/resolution.cpp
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
)
add_subdirectory(tensor)
add_subdirectory(registry)
add_subdirectory(plugin)
add_subdirectory(schema)
target_link_libraries(opyard PRIVATE $<BUILD_INTERFACE:opyard_schema>)
