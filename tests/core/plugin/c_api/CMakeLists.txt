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

opyard_add_test(c_api_test kernels_test.cpp layout_test.cpp loading_test.cpp relay.cpp values_test.cpp)
target_compile_definitions(c_api_test PRIVATE FIXTURES="${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
set_target_properties(c_api_test PROPERTIES ENABLE_EXPORTS ON)
add_dependencies(c_api_test c_version1 c_version2 c_first_abi c_future_abi c_relay c_wrong_signature)
