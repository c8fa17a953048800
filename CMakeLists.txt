cmake_minimum_required(VERSION 3.25)
project(opyard VERSION 0.1.0 DESCRIPTION "An operator dispatcher with a runtime registry" LANGUAGES C CXX)

include(CMakeDependentOption)
option(OPYARD_BUILD_OPS "Build the built-in operators" ON)
option(OPYARD_BUILD_LAYERS "Build the layers even without the built-in operators" OFF)
cmake_dependent_option(OPYARD_BUILD_TOOLS "Build the tools and examples" ${PROJECT_IS_TOP_LEVEL} OPYARD_BUILD_OPS OFF)
cmake_dependent_option(OPYARD_BUILD_CUDA "Build the CUDA backend if its toolkit is found" ${PROJECT_IS_TOP_LEVEL}
  "OPYARD_BUILD_OPS;NOT OPYARD_OPERATORS;NOT OPYARD_SANITIZE;NOT OPYARD_BUILD_FUZZERS" OFF)
option(OPYARD_BUILD_TESTS "Build the tests, or without the tools those of the core" ${PROJECT_IS_TOP_LEVEL})
option(OPYARD_BUILD_BENCHMARKS "Add the target `benchmarks`, which needs Google Benchmark" OFF)
option(OPYARD_BUILD_FUZZERS "Link the libFuzzer programs, which needs Clang" OFF)
option(OPYARD_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})
option(OPYARD_UNITY_BUILD "Compile sources in batches" ON)
option(OPYARD_WERROR "Treat warnings as errors" OFF)
option(OPYARD_STATIC_DISPATCH "Make the built-in operators' functions call CPU kernels directly" OFF)
set(OPYARD_OPERATORS "" CACHE FILEPATH "A file that lists the only built-in operators to link")
set(OPYARD_KERNEL_FILES "" CACHE STRING "For the demo: the only kernel sources to compile, which serve OPYARD_OPERATORS")
set(OPYARD_PYTHON "" CACHE FILEPATH "A Python that has nanobind, to build the Python package for")
set(OPYARD_SANITIZE "" CACHE STRING "The value of -fsanitize, such as address,undefined or thread")
set(OPYARD_TEST_TAG "" CACHE STRING "Build and run only the test cases with this Catch2 tag, such as threads")

if(SKBUILD)
  set(OPYARD_PYTHON ${Python_EXECUTABLE})
endif()

# The loader looks for plugins in this folder beside libopyard. A parent project sees it too.
include(GNUInstallDirs)
set(opyard_PLUGIN_DIR ${CMAKE_INSTALL_LIBDIR}/opyard CACHE INTERNAL "")

include(cmake/build_settings.cmake)
include(cmake/precompile.cmake)
include(cmake/unity.cmake)
include(cmake/opyard_add_plugin.cmake)
include(cmake/opyard_generate_operators.cmake)
include(cmake/selective_build.cmake)
if(OPYARD_BUILD_CUDA)
  include(cmake/find_cuda.cmake)
endif()

# For sources that call operators as functions, so that a new method of Tensor recompiles none of them.
macro(opyard_add_without_methods folder)
  add_definitions(-DOPYARD_NO_METHODS)
  add_subdirectory(${folder})
  remove_definitions(-DOPYARD_NO_METHODS)
endmacro()

add_subdirectory(core)
add_subdirectory(kernels/toolkit)

if(OPYARD_BUILD_OPS OR OPYARD_BUILD_LAYERS)
  add_subdirectory(support)
  add_subdirectory(layers)
  add_subdirectory(graph)
endif()

if(OPYARD_BUILD_OPS)
  add_subdirectory(tools/codegen)
  opyard_add_without_methods(kernels)
endif()

if(OPYARD_HAS_CUDA)
  opyard_add_without_methods(kernels/cuda)
endif()

if(OPYARD_BUILD_TOOLS)
  add_subdirectory(inspect)
  opyard_add_without_methods(tools)
  opyard_add_without_methods(plugins)
  if(NOT SKBUILD)
    add_subdirectory(examples)
  endif()
  if(OPYARD_PYTHON)
    opyard_add_without_methods(python)
  endif()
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

opyard_unite(opyard opyard_schema opyard_toolkit opyard_support opyard_layers opyard_codegen opyard_plans
  opyard_kernel_objects opyard_ops opyard_inspect opyard_calls opyard_sampler opyard_lazy opyard_torch_abi opyard_sparse
  opyard_named opyard_python opyard_cuda_host_objects opyard_cuda_runtime_objects)
if(TARGET opyard_ops)
  # Its sources share most of their templates.
  set_target_properties(opyard_ops PROPERTIES UNITY_BUILD_BATCH_SIZE 32)
endif()
if(OPYARD_SANITIZE AND TARGET opyard_kernel_objects)
  opyard_precompile(opyard_kernel_objects)
endif()
