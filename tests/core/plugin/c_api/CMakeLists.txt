set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/fixtures)

foreach(version 1 2)
  opyard_add_plugin(c_version${version} fixtures/versioned.c)
  target_compile_definitions(c_version${version} PRIVATE VERSION=${version})
  # It must need nothing but the C library. The sanitizers leave symbols for the program to supply.
  if(NOT OPYARD_SANITIZE)
    target_link_options(c_version${version} PRIVATE LINKER:--no-undefined)
  endif()
endforeach()
foreach(name counting first_abi future_abi relay wrong_signature)
  opyard_add_plugin(c_${name} fixtures/${name}.c)
endforeach()

opyard_add_test(c_api_test
  by_name_test.cpp kernels_test.cpp layout_test.cpp library_test.cpp loading_test.cpp relay.cpp values_test.cpp)
target_compile_definitions(c_api_test PRIVATE FIXTURES="${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
set_target_properties(c_api_test PROPERTIES ENABLE_EXPORTS ON)
add_dependencies(c_api_test c_version1 c_version2 c_first_abi c_future_abi c_relay c_wrong_signature)

if(NOT OPYARD_BUILD_OPS)
  return()
endif()
# These link only the core, or nothing, and opyard_get_host loads the rest.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
add_executable(c_probe fixtures/probe.c)
target_include_directories(c_probe PRIVATE $<TARGET_PROPERTY:opyard::core,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(c_probe PRIVATE ${CMAKE_DL_LIBS})
add_executable(c_own_aten fixtures/own_aten.cpp)
target_link_libraries(c_own_aten PRIVATE opyard::core)

opyard_add_test(c_host_test get_host_test.cpp graphs_test.cpp)
target_compile_definitions(c_host_test PRIVATE
  FIXTURES="${CMAKE_LIBRARY_OUTPUT_DIRECTORY}" PROBE="$<TARGET_FILE:c_probe>" OWN_ATEN="$<TARGET_FILE:c_own_aten>"
  CORE="$<TARGET_SONAME_FILE:opyard>" LAYERS="$<TARGET_SONAME_FILE:opyard_layers>" OPS="$<TARGET_SONAME_FILE:opyard_ops>")
add_dependencies(c_host_test c_own_aten c_probe c_version1 opyard_ops)
