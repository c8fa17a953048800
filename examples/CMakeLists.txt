# Part of opyard's build, and also a project of its own against an installed opyard.
cmake_minimum_required(VERSION 3.25)
project(opyard_examples LANGUAGES C CXX)
if(PROJECT_IS_TOP_LEVEL)
  find_package(opyard REQUIRED)
endif()

opyard_add_plugin(demo custom_operator/axpy.cpp)
opyard_add_plugin(cdemo c_plugin/clamp.c)
opyard_add_plugin(saturating_add conditional_override/saturating_add.cpp)
opyard_add_plugin(logging logging_layer/logging.cpp)
opyard_add_plugin(sim simulated_accelerator/sim.cpp)

if(TARGET opyard::cuda AND CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  opyard_add_plugin(cuda_demo cuda_kernel/axpy.cu)
  target_link_libraries(cuda_demo PRIVATE opyard::cuda opyard::ops)
endif()
