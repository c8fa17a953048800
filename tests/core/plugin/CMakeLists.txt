set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/fixtures)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

foreach(version 1 2)
  opyard_add_plugin(version${version} fixtures/versioned.cpp)
  target_compile_definitions(version${version} PRIVATE VERSION=${version})
endforeach()
opyard_add_plugin(sticky fixtures/versioned.cpp)
target_compile_definitions(sticky PRIVATE VERSION=1)
target_link_options(sticky PRIVATE LINKER:-z,nodelete)
foreach(name faulty unresolved future_abi crowd dependent stepping)
  opyard_add_plugin(${name} fixtures/${name}.cpp)
endforeach()
opyard_add_plugin(no_plugin fixtures/no_plugin.c)
opyard_add_plugin(archived STATIC fixtures/archived.cpp)

add_library(dependency SHARED fixtures/dependency.cpp)
target_link_libraries(dependency PRIVATE opyard::core)
# Like a plugin, it has no SONAME for the dynamic linker to know it by.
set_target_properties(dependency PROPERTIES NO_SONAME ON)
opyard_add_plugin(dependent_by_rpath fixtures/dependent.cpp)
foreach(name dependent dependent_by_rpath)
  # By name, since the linker would otherwise record its path.
  target_link_libraries(${name} PRIVATE -L${CMAKE_LIBRARY_OUTPUT_DIRECTORY} -ldependency)
  add_dependencies(${name} dependency)
endforeach()
set_target_properties(dependent PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
set_target_properties(dependent_by_rpath PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH /nowhere:$ORIGIN/linked)
target_link_options(dependent_by_rpath PRIVATE LINKER:--disable-new-dtags)

add_library(unique MODULE fixtures/unique.cpp)
target_link_libraries(unique PRIVATE opyard::core)

foreach(name old_abi old_abi_symbols)
  add_library(${name} MODULE fixtures/old_abi.cpp)
  target_link_libraries(${name} PRIVATE opyard::core)
endforeach()
target_compile_definitions(old_abi_symbols PRIVATE NEEDS_OLD_SYMBOL)

add_executable(exit_program fixtures/exit_program.cpp)
target_link_libraries(exit_program PRIVATE opyard::core)

opyard_add_test(plugin_test initialiser_test.cpp load_test.cpp overwrite_test.cpp source_test.cpp unload_test.cpp)
target_link_libraries(plugin_test PRIVATE archived)
target_compile_definitions(plugin_test PRIVATE
  FIXTURES="${CMAKE_LIBRARY_OUTPUT_DIRECTORY}" EXIT_PROGRAM="$<TARGET_FILE:exit_program>"
  C_COMPILER="${CMAKE_C_COMPILER}" CXX_COMPILER="${CMAKE_CXX_COMPILER}")
add_dependencies(plugin_test version1 version2 sticky faulty unresolved future_abi crowd dependent dependent_by_rpath
  no_plugin old_abi old_abi_symbols stepping unique c_version1 c_version2 exit_program)

opyard_add_test(plugin_memory_test out_of_memory_test.cpp ../../harness/failing_allocations.cpp)
target_compile_definitions(plugin_memory_test PRIVATE FIXTURES="${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
add_dependencies(plugin_memory_test version1 version2 dependent c_version1 c_version2 c_counting)

add_executable(reload_stress reload_stress.cpp)
target_link_libraries(reload_stress PRIVATE opyard::core)
target_include_directories(reload_stress PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(reload_stress PRIVATE FIXTURES="${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
add_dependencies(reload_stress version1 version2)
set(reloads 10000)
if(OPYARD_SANITIZE)
  set(reloads 300)
endif()
add_test(NAME reload_stress COMMAND reload_stress ${reloads})
