# One program for each system, with the same names for the same cases. scripts/bench runs and compares them.
# They cannot share a process: PyTorch brings its own libstdc++, Abseil and OpenMP.
find_package(benchmark QUIET)
if(NOT benchmark_FOUND)
  message(NOTICE "The benchmarks are left out: they need Google Benchmark.")
  return()
endif()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/benchmarks)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/benchmarks)

add_custom_target(benchmarks)

# opyard_add_benchmark(SYSTEM SOURCE...): the program SYSTEM_bench. It knows the path of the library
# SYSTEM_kernels as KERNELS. scripts/bench times the compilation of SYSTEM_one_operator.
function(opyard_add_benchmark system)
  add_executable(${system}_bench ${ARGN})
  target_include_directories(${system}_bench PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(${system}_bench PRIVATE KERNELS="$<TARGET_FILE:${system}_kernels>")
  target_link_libraries(${system}_bench PRIVATE benchmark::benchmark_main ${CMAKE_DL_LIBS})
  add_dependencies(${system}_bench ${system}_kernels)
  add_dependencies(benchmarks ${system}_bench ${system}_one_operator)
endfunction()

# opyard_add_kernel_benchmarks(SYSTEM LIBRARY...): the programs of a system that has built-in operators.
function(opyard_add_kernel_benchmarks system)
  foreach(program kernel_bench start_up)
    add_executable(${system}_${program} ${program}.cpp)
    target_link_libraries(${system}_${program} PRIVATE ${ARGN})
    add_dependencies(benchmarks ${system}_${program})
  endforeach()
  target_include_directories(${system}_kernel_bench PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${system}_kernel_bench PRIVATE benchmark::benchmark)
endfunction()

# opyard_add_peer(FOLDER VARIABLE HELP): builds FOLDER if VARIABLE, in the cache or the environment, says where
# that peer is installed.
function(opyard_add_peer folder variable help)
  set(${variable} "" CACHE PATH "${help}")
  if(DEFINED ENV{${variable}})
    set_property(CACHE ${variable} PROPERTY VALUE "$ENV{${variable}}")
  endif()
  if(${variable})
    add_subdirectory(${folder})
  else()
    # A program left by an earlier configuration would still be measured.
    file(REMOVE ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${folder}_bench
                ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${folder}_kernel_bench)
  endif()
endfunction()

add_subdirectory(opyard)
opyard_add_peer(torch OPYARD_BENCH_TORCH "A conda environment with PyTorch, or the folder of LibTorch")
opyard_add_peer(tvm_ffi OPYARD_BENCH_TVM_FFI "A Python environment with apache-tvm-ffi")

# Calls from Python are timed in one interpreter for both systems: PyTorch's, if it has one.
set(pythons "")
set(torch_python ${OPYARD_BENCH_TORCH}/bin/python)
if(OPYARD_PYTHON AND OPYARD_BENCH_TORCH AND EXISTS ${torch_python})
  set(pythons "\"opyard\": \"${torch_python}\", \"torch\": \"${torch_python}\"")
  opyard_python_module_for(module ${torch_python})
  add_dependencies(benchmarks ${module})
elseif(OPYARD_PYTHON)
  set(pythons "\"opyard\": \"${OPYARD_PYTHON}\"")
  add_dependencies(benchmarks opyard_python)
endif()
file(WRITE ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/pythons.json "{${pythons}}\n")
