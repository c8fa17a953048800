cmake_minimum_required(VERSION 3.25)
project(opyard VERSION 0.1.0 DESCRIPTION "An operator dispatcher with a runtime registry" LANGUAGES C CXX)

option(OPYARD_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(OPYARD_BUILD_BENCHMARKS "Add the target `benchmarks`, which needs Google Benchmark" OFF)
option(OPYARD_BUILD_FUZZERS "Link the libFuzzer programs, which needs Clang" OFF)
option(OPYARD_WERROR "Treat warnings as errors" OFF)
set(OPYARD_SANITIZE "" CACHE STRING "The value of -fsanitize, such as address,undefined or thread")
set(OPYARD_TEST_TAG "" CACHE STRING "Build and run only the test cases with this Catch2 tag, such as threads")

include(cmake/build_settings.cmake)
include(cmake/opyard_add_plugin.cmake)

add_subdirectory(core)
add_subdirectory(kernels)
add_subdirectory(tools)

if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(examples)
endif()

if(OPYARD_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(OPYARD_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks EXCLUDE_FROM_ALL)
endif()
