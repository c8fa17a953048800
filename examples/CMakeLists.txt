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
opyard_add_plugin(swiglu toolkit_kernel/swiglu.cpp)
opyard_add_plugin(snake plugin_wheel/snake.cpp)

opyard_add_plugin(smooth planned_operator/smooth.cpp)
opyard_generate_operators(smooth NAMESPACE signal_ops SCHEMAS planned_operator/smooth.yaml)

opyard_add_plugin(squareplus training/squareplus.cpp)
target_link_libraries(squareplus PRIVATE opyard::ops)
add_executable(train training/train.cpp)
target_link_libraries(train PRIVATE opyard::ops)
add_dependencies(train squareplus)

opyard_add_plugin(roi_align hosted_derivative/roi_align.cpp)
target_link_libraries(roi_align PRIVATE opyard::ops)

opyard_add_plugin(bfloat16_addmm model_replay/bfloat16_addmm.cpp)
target_link_libraries(bfloat16_addmm PRIVATE opyard::ops)
add_executable(replay model_replay/replay.cpp)
target_link_libraries(replay PRIVATE opyard::ops)
add_dependencies(replay bfloat16_addmm)
add_executable(generate model_replay/generate.cpp model_replay/tokenizer.cpp)
target_link_libraries(generate PRIVATE opyard::ops)

# It links only the core, which loads the operators at run time.
add_executable(c_host c_host/host.c)
target_link_libraries(c_host PRIVATE opyard::core)
add_dependencies(c_host demo opyard::ops)

if(TARGET opyard::cuda)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(TARGET opyard::cuda AND CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  opyard_add_plugin(cuda_demo cuda_kernel/axpy.cu)
  target_link_libraries(cuda_demo PRIVATE opyard::cuda opyard::ops)
endif()
