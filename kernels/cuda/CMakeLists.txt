find_package(fmt REQUIRED)

# The host's code is kept in object libraries, which the tests link again to an emulator.
add_library(opyard_cuda_headers INTERFACE)
target_include_directories(opyard_cuda_headers INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(opyard_cuda_headers SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS} ${OPYARD_CUDNN_INCLUDE_DIR})
target_link_libraries(opyard_cuda_headers INTERFACE opyard::toolkit fmt::fmt)

add_library(opyard_cuda_runtime_objects OBJECT
  runtime/backend.cpp
  runtime/devices.cpp
  runtime/memory.cpp
  runtime/precision.cpp
  runtime/scope.cpp
  runtime/streams.cpp
)
target_link_libraries(opyard_cuda_runtime_objects PRIVATE opyard_cuda_headers)

add_library(opyard_cuda_runtime SHARED $<TARGET_OBJECTS:opyard_cuda_runtime_objects>)
opyard_guard_statics(opyard_cuda_runtime)
add_library(opyard::cuda ALIAS opyard_cuda_runtime)
target_link_libraries(opyard_cuda_runtime PUBLIC opyard::core PRIVATE fmt::fmt CUDA::cudart)
# nodelete, here and below: streams, handles and the records of faults last as long as the process.
target_link_options(opyard_cuda_runtime PRIVATE LINKER:-Bsymbolic-functions LINKER:-z,nodelete)

# These need no GPU.
add_library(opyard_cuda_plans OBJECT cudnn_graph.cpp plans/convolution_problem.cpp plans/reduction_plan.cpp plans/walk.cpp)
target_link_libraries(opyard_cuda_plans PRIVATE opyard_cuda_headers)

get_target_property(generated_sources opyard_ops CUDA_SOURCES)
add_library(opyard_cuda_host_objects OBJECT
  call.cpp
  convolution.cpp
  copies.cpp
  cublas.cpp
  cudnn_plans.cpp
  elementwise.cpp
  linear_algebra.cpp
  registration.cpp
  ${generated_sources}
)
target_link_libraries(opyard_cuda_host_objects PRIVATE opyard_cuda_headers opyard::ops)
add_dependencies(opyard_cuda_host_objects opyard_ops_generated)
# cuDNN 9.19 deprecates giving a graph its handle, which every earlier version 9 requires.
set_source_files_properties(cudnn_plans.cpp PROPERTIES COMPILE_OPTIONS -Wno-deprecated-declarations)

# The slowest to compile come first.
set(device_sources
  arithmetic.cu
  reductions.cu
  complex_maps.cu
  logic.cu
  transcendental.cu
  activations.cu
  numerics.cu
  special.cu
  unary.cu
  convolution_direct.cu
  copy_kernels.cu
  faults.cu
  indexing.cu
  indexing_masks.cu
  integer_product.cu
  joins.cu
  norms.cu
  pooling.cu
  random.cu
  resampling.cu
  scans_and_sorts.cu
  sequences.cu
  softmax.cu
)
opyard_add_plugin(opyard_cuda cub_calls.cu ${device_sources})
target_link_libraries(opyard_cuda PRIVATE
  opyard_cuda_host_objects opyard_cuda_plans opyard_cuda_headers opyard_plans opyard::cuda opyard::ops
  CUDA::cudart CUDA::cublas ${OPYARD_CUDNN_LIBRARY})
# With no fused multiply-add, arithmetic gives the bits that it does on the CPU.
target_compile_options(opyard_cuda PRIVATE
  $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda --expt-relaxed-constexpr --fmad=false>)
target_link_options(opyard_cuda PRIVATE LINKER:-z,nodelete LINKER:--no-undefined)

list(TRANSFORM device_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set_target_properties(opyard_cuda PROPERTIES DEVICE_SOURCES "${device_sources}")
