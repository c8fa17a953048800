find_package(Catch2 REQUIRED)
include(Catch)

# Tests are dominated by compile time, not by run time.
add_compile_options(-O0)

add_library(opyard_test_support STATIC harness/catch.cpp harness/process.cpp harness/scratch_file.cpp)
target_include_directories(opyard_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR})
target_link_libraries(opyard_test_support PUBLIC opyard::core Catch2::Catch2)
# Instrumenting the framework itself would take a minute.
set_source_files_properties(harness/catch.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=address,undefined)
if(Catch2_VERSION VERSION_GREATER_EQUAL 3)
  target_link_libraries(opyard_test_support PUBLIC Catch2::Catch2WithMain)
endif()

# An executable, so that its headers are precompiled with the options of the test programs.
add_executable(opyard_test_headers EXCLUDE_FROM_ALL harness/headers.cpp)
target_link_libraries(opyard_test_headers PRIVATE opyard_test_support)
opyard_precompile(opyard_test_headers harness/catch.h)

# opyard_keep_tagged(RESULT SOURCE...): the sources, less the test files that have no case with OPYARD_TEST_TAG.
function(opyard_keep_tagged result)
  set(kept ${ARGN})
  list(FILTER ARGN INCLUDE REGEX "_test\\.cpp$")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  foreach(source IN LISTS ARGN)
    file(READ ${source} content)
    if(NOT content MATCHES "\\[${OPYARD_TEST_TAG}\\]")
      list(REMOVE_ITEM kept ${source})
    endif()
  endforeach()
  set(${result} ${kept} PARENT_SCOPE)
endfunction()

# The programs that have cases with OPYARD_TEST_TAG. CTest knows those cases by the label `tagged`.
add_custom_target(tagged_tests)

# opyard_add_test(NAME SOURCE...): a Catch2 program. CTest runs each of its cases in a process of its own,
# so a case may use up what lasts for a process, such as the bits of the key space.
function(opyard_add_test name)
  set(sources ${ARGN})
  if(OPYARD_TEST_TAG)
    opyard_keep_tagged(sources ${ARGN})
  endif()
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE opyard_test_support)
  opyard_share_precompiled(${name} opyard_test_headers)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  if(NOT OPYARD_TEST_TAG)
    catch_discover_tests(${name} TEST_PREFIX "${name}: " PROPERTIES TIMEOUT 300)
  elseif(sources MATCHES "_test\\.cpp")
    add_dependencies(tagged_tests ${name})
    catch_discover_tests(${name} TEST_SPEC "[${OPYARD_TEST_TAG}]" TEST_PREFIX "${name}: "
      PROPERTIES TIMEOUT 300 LABELS tagged)
  else()
    target_sources(${name} PRIVATE ${ARGN})  # It is not built, but CMake wants sources.
    set_target_properties(${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()

# The other tests need every operator, and override some.
if(OPYARD_OPERATORS OR OPYARD_STATIC_DISPATCH)
  add_subdirectory(builds)
  return()
endif()

add_subdirectory(core/base)
add_subdirectory(core/dispatcher)
add_subdirectory(core/keys)
add_subdirectory(core/plugin)
add_subdirectory(core/plugin/c_api)
add_subdirectory(core/registry)
add_subdirectory(core/schema)
add_subdirectory(core/tensor)
add_subdirectory(core/value)

if(NOT OPYARD_BUILD_TOOLS)
  return()
endif()
set(inputs_file ${PROJECT_BINARY_DIR}/kernels/opyard_ops_generated/aten.inputs)
add_subdirectory(examples)
add_subdirectory(scripts)
add_subdirectory(support)
add_subdirectory(fuzz)
add_subdirectory(kernels)
add_subdirectory(layers/tracer)
add_subdirectory(layers/autograd)
add_subdirectory(layers/probes)
add_subdirectory(plugins)
add_subdirectory(suite)
add_subdirectory(tools/call_op)
add_subdirectory(tools/codegen)
add_subdirectory(inspect)
add_subdirectory(tools/dump_registry)
if(OPYARD_PYTHON)
  add_subdirectory(python)
endif()
if(OPYARD_HAS_CUDA)
  add_subdirectory(cuda)
endif()

if(OPYARD_INSTALL AND PROJECT_IS_TOP_LEVEL)
  add_subdirectory(install)
endif()
