opyard_add_plugin(opyard_kernels kernels.cpp)
opyard_add_plugin(opyard_c_kernels c_kernels.c)
opyard_add_plugin(opyard_one_operator one_operator.cpp)

opyard_add_benchmark(opyard calls.cpp gradients.cpp layouts.cpp lazy.cpp operators.cpp registry.cpp)
target_link_libraries(opyard_bench PRIVATE opyard::ops)
target_compile_definitions(opyard_bench PRIVATE ONE_OPERATOR="$<TARGET_FILE:opyard_one_operator>")
target_compile_definitions(opyard_bench PRIVATE C_KERNELS="$<TARGET_FILE:opyard_c_kernels>")
add_dependencies(opyard_bench call_op opyard_c_kernels opyard_lazy opyard_quantized opyard_sparse opyard_torch_abi squareplus)

opyard_add_kernel_benchmarks(opyard opyard::ops)

add_executable(opyard_gpu_bench gpu_bench.cpp)
target_include_directories(opyard_gpu_bench PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(opyard_gpu_bench PRIVATE opyard::ops)

add_executable(opyard_model_bench model_bench.cpp)
target_include_directories(opyard_model_bench PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(opyard_model_bench PRIVATE opyard::ops)

opyard_add_plugin(opyard_offered offered.cpp)
target_link_libraries(opyard_offered PRIVATE opyard::ops)

find_package(fmt REQUIRED)
add_executable(opyard_choice_bench choice_bench.cpp)
target_link_libraries(opyard_choice_bench PRIVATE opyard::check fmt::fmt)

add_executable(opyard_thread_bench thread_bench.cpp)
target_link_libraries(opyard_thread_bench PRIVATE opyard::ops fmt::fmt)
