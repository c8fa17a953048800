find_package(OpenMP REQUIRED COMPONENTS CXX)

opyard_add_test(kernels_test
  backends_test.cpp
  bool_bytes_test.cpp
  checks.cpp
  elementwise_test.cpp
  factories_test.cpp
  from_file_test.cpp
  result_strides_test.cpp
  shape_test.cpp
  tensor_api_test.cpp
  views_test.cpp
)
target_link_libraries(kernels_test PRIVATE
  opyard::ops opyard_samples opyard_highway OpenMP::OpenMP_CXX)
set_source_files_properties(shape_test.cpp PROPERTIES
  COMPILE_DEFINITIONS SIM_PLUGIN="$<TARGET_FILE:sim>")
set_source_files_properties(backends_test.cpp PROPERTIES
  COMPILE_DEFINITIONS PRIMITIVES_PAGE="${PROJECT_SOURCE_DIR}/docs/primitives.md")
add_dependencies(kernels_test sim)

opyard_add_test(backend_copies_test backend_copies_test.cpp)
target_link_libraries(backend_copies_test PRIVATE opyard::ops)
add_dependencies(backend_copies_test sim)

opyard_add_test(forms_test checks.cpp forms_test.cpp indexing_forms_test.cpp reduction_forms_test.cpp
  ../harness/allocation_count.cpp)
target_link_libraries(forms_test PRIVATE opyard::ops opyard_samples opyard_highway)

opyard_add_test(toolkit_test toolkit/loop_plan_test.cpp toolkit/parallel_test.cpp toolkit/toolkit_test.cpp)
target_link_libraries(toolkit_test PRIVATE opyard::toolkit opyard_samples)

file(GLOB cpu_tests CONFIGURE_DEPENDS cpu/*_test.cpp)
opyard_add_test(cpu_test checks.cpp ${cpu_tests} process_test.cpp workloads.cpp)
target_link_libraries(cpu_test PRIVATE opyard::ops opyard_samples opyard_highway OpenMP::OpenMP_CXX)
add_dependencies(cpu_test opyard_lazy opyard_quantized opyard_sparse)
if(NOT OPYARD_TEST_TAG)
  foreach(isa SSE41 AVX AVX2 AVX512_CORE)
    set(name "cpu_test: oneDNN's kernels stay on their stack, up to ${isa}")
    add_test(NAME ${name} COMMAND cpu_test "[onednn]")
    set_tests_properties(${name} PROPERTIES ENVIRONMENT DNNL_MAX_CPU_ISA=${isa} TIMEOUT 300)
  endforeach()
endif()

# Names no symbol of opyard::ops, and is linked as distributions link by default.
add_executable(start_up_probe start_up_probe.cpp)
target_link_options(start_up_probe PRIVATE LINKER:--as-needed)
target_link_libraries(start_up_probe PRIVATE opyard::ops)
set_target_properties(start_up_probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_test(NAME "kernels_test: operators are linked by name alone, and small calls start no thread" COMMAND start_up_probe)
