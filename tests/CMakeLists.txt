find_package(Catch2 REQUIRED)
include(Catch)

# Tests are dominated by compile time, not by run time.
add_compile_options(-O0)

add_library(opyard_test_support STATIC support/catch.cpp support/process.cpp support/scratch_file.cpp)
target_include_directories(opyard_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(opyard_test_support PUBLIC opyard::core Catch2::Catch2)
if(Catch2_VERSION VERSION_GREATER_EQUAL 3)
  target_link_libraries(opyard_test_support PUBLIC Catch2::Catch2WithMain)
endif()

# opyard_sources_mention(RESULT TEXT SOURCE...): whether any of the files holds TEXT.
function(opyard_sources_mention result text)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(${result} OFF PARENT_SCOPE)
  foreach(source IN LISTS ARGN)
    file(READ ${source} content)
    string(FIND "${content}" "${text}" position)
    if(position GREATER_EQUAL 0)
      set(${result} ON PARENT_SCOPE)
    endif()
  endforeach()
endfunction()

# opyard_add_test(NAME SOURCE...): a Catch2 program. CTest runs each of its cases in a process of its own,
# so a case may use up what lasts for a process, such as the bits of the key space.
function(opyard_add_test name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE opyard_test_support)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  set(spec "")
  if(OPYARD_TEST_TAG)
    set(spec "[${OPYARD_TEST_TAG}]")
    opyard_sources_mention(tagged ${spec} ${ARGN})
    if(NOT tagged)
      set_target_properties(${name} PROPERTIES EXCLUDE_FROM_ALL ON)
      return()
    endif()
  endif()
  catch_discover_tests(${name} TEST_SPEC ${spec} TEST_PREFIX "${name}: " PROPERTIES TIMEOUT 300)
endfunction()

add_subdirectory(core/base)
add_subdirectory(core/schema)
add_subdirectory(fuzz)
add_subdirectory(kernels)
add_subdirectory(tools/call_op)
add_subdirectory(tools/dump_registry)

if(OPYARD_INSTALL AND PROJECT_IS_TOP_LEVEL)
  add_subdirectory(install)
endif()
