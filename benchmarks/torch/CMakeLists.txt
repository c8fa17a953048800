# PyTorch's own CMake package looks for CUDA, MKL and Protobuf, none of which the dispatcher needs.
set(root ${OPYARD_BENCH_TORCH})
if(NOT EXISTS ${root}/include/torch/library.h)
  message(FATAL_ERROR "OPYARD_BENCH_TORCH is ${root}, which has no include/torch/library.h")
endif()

add_library(torch_peer INTERFACE)
target_include_directories(torch_peer SYSTEM INTERFACE ${root}/include)
target_link_libraries(torch_peer INTERFACE ${root}/lib/libtorch_cpu.so ${root}/lib/libc10.so)
# A conda environment has a newer libstdc++ than the system, and its libraries need that one.
if(EXISTS ${root}/lib/libstdc++.so.6)
  target_link_libraries(torch_peer INTERFACE ${root}/lib/libstdc++.so.6)
endif()
target_link_options(torch_peer INTERFACE LINKER:--allow-shlib-undefined)
link_libraries(torch_peer)

add_library(torch_kernels MODULE kernels.cpp)
add_library(torch_one_operator MODULE one_operator.cpp)
opyard_add_benchmark(torch cases.cpp layouts.cpp gradients.cpp)
opyard_add_kernel_benchmarks(torch torch_peer)

add_library(stable_kernels MODULE stable_kernels.cpp)
# Not the peer's libraries: a conda environment's libstdc++ is not the one that opyard has loaded.
set_target_properties(stable_kernels PROPERTIES LINK_LIBRARIES "")
target_include_directories(stable_kernels SYSTEM PRIVATE ${root}/include)
foreach(system opyard torch)
  target_compile_definitions(${system}_bench PRIVATE STABLE_KERNELS="$<TARGET_FILE:stable_kernels>")
  add_dependencies(${system}_bench stable_kernels)
endforeach()
