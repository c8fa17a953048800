# Part of opyard's build, and also a project of its own against an installed opyard.
cmake_minimum_required(VERSION 3.25)
project(opyard_plugins LANGUAGES CXX)
if(PROJECT_IS_TOP_LEVEL)
  find_package(opyard REQUIRED)
endif()

find_package(dnnl REQUIRED)

# opyard_add_bundled_plugin(NAME SOURCE...): libopyard_NAME.so, which loads as NAME. It sees this folder and
# the public headers, and no other part of the source tree.
function(opyard_add_bundled_plugin name)
  opyard_add_plugin(opyard_${name} ${ARGN})
  target_include_directories(opyard_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(opyard_${name} PRIVATE opyard::ops)
  # For `omp simd`. Threads come from the toolkit.
  target_compile_options(opyard_${name} PRIVATE -fopenmp-simd)
  set_target_properties(opyard_${name} PROPERTIES INSTALL_RPATH $ORIGIN/..)
  if(PROJECT_IS_TOP_LEVEL OR OPYARD_INSTALL)
    install(TARGETS opyard_${name} DESTINATION ${opyard_PLUGIN_DIR})
  endif()
endfunction()

opyard_add_bundled_plugin(named named/names.cpp named/rules.cpp)

opyard_add_bundled_plugin(transformers transformers/operators.cpp)

opyard_add_bundled_plugin(sparse sparse/arithmetic.cpp sparse/coo.cpp sparse/product.cpp)

opyard_add_bundled_plugin(quantized quantized/affine.cpp quantized/linear.cpp quantized/product.cpp)
target_link_libraries(opyard_quantized PRIVATE DNNL::dnnl)
# Every CPU rounds alike, a comparison may become a vector minimum, and GCC vectorises the product only when asked.
target_compile_options(opyard_quantized PRIVATE -ffp-contract=off -fno-trapping-math -ftree-vectorize)

opyard_add_bundled_plugin(lazy lazy/composites.cpp lazy/graph.cpp lazy/kernel_pass.cpp lazy/lowering.cpp lazy/node.cpp
  lazy/optimizers.cpp lazy/overrides.cpp lazy/plan.cpp lazy/plugin.cpp lazy/record.cpp lazy/vector_pass.cpp)
# Its loops round as the CPU kernels do, and GCC vectorises them only when asked.
target_compile_options(opyard_lazy PRIVATE -ffp-contract=off -fno-math-errno -fno-trapping-math -ftree-vectorize)

# The loader opens this one itself, for a library on PyTorch's stable ABI.
set(torch_abi_sources blas codes cpu cuda_libraries devices dispatch host libraries operators python shims stand_ins tensors
  threads values)
list(TRANSFORM torch_abi_sources REPLACE .+ torch_abi/\\0.cpp)
opyard_add_bundled_plugin(torch_abi ${torch_abi_sources})
target_link_libraries(opyard_torch_abi PRIVATE ${CMAKE_DL_LIBS})
# Hosted libraries call back by name, so nothing here refers to the operators that they need.
target_link_options(opyard_torch_abi PRIVATE LINKER:--no-as-needed)
target_compile_options(opyard_torch_abi PRIVATE -fno-plt)
if(TARGET opyard::cuda)
  find_package(CUDAToolkit QUIET)
endif()
if(TARGET opyard::cuda AND CUDAToolkit_FOUND)
  opyard_add_plugin(opyard_torch_abi_cuda torch_abi/cuda_runtime.cpp)
  target_include_directories(opyard_torch_abi_cuda PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(opyard_torch_abi_cuda PRIVATE opyard::cuda CUDA::cudart CUDA::cublas)
  set_target_properties(opyard_torch_abi_cuda PROPERTIES INSTALL_RPATH $ORIGIN/.. INSTALL_RPATH_USE_LINK_PATH ON)
  if(PROJECT_IS_TOP_LEVEL OR OPYARD_INSTALL)
    install(TARGETS opyard_torch_abi_cuda DESTINATION ${opyard_PLUGIN_DIR} COMPONENT cuda)
  endif()
endif()
