cmake_minimum_required(VERSION 3.25)
project(opyard VERSION 0.1.0 DESCRIPTION "An operator dispatcher with a runtime registry" LANGUAGES C CXX)

include(CMakeDependentOption)
option(OPYARD_BUILD_OPS "Build the built-in operators" ON)
cmake_dependent_option(OPYARD_BUILD_TOOLS "Build the tools and examples" ${PROJECT_IS_TOP_LEVEL} OPYARD_BUILD_OPS OFF)
cmake_dependent_option(OPYARD_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL} OPYARD_BUILD_TOOLS OFF)
option(OPYARD_BUILD_BENCHMARKS "Add the target `benchmarks`, which needs Google Benchmark" OFF)
option(OPYARD_BUILD_FUZZERS "Link the libFuzzer programs, which needs Clang" OFF)
option(OPYARD_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})
option(OPYARD_WERROR "Treat warnings as errors" OFF)
set(OPYARD_SANITIZE "" CACHE STRING "The value of -fsanitize, such as address,undefined or thread")
set(OPYARD_TEST_TAG "" CACHE STRING "Build and run only the test cases with this Catch2 tag, such as threads")

include(cmake/build_settings.cmake)
include(cmake/opyard_add_plugin.cmake)

add_subdirectory(core)

if(OPYARD_BUILD_OPS)
  add_subdirectory(kernels)
endif()

if(OPYARD_BUILD_TOOLS)
  add_subdirectory(tools)
  add_subdirectory(examples)
endif()

if(OPYARD_INSTALL)
  include(cmake/install.cmake)
  if(PROJECT_IS_TOP_LEVEL)
    include(cmake/packaging.cmake)
  endif()
endif()

if(OPYARD_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(OPYARD_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks EXCLUDE_FROM_ALL)
endif()
