find_package(fmt REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

file(GLOB topics CONFIGURE_DEPENDS topics/*.cpp)
add_executable(operator_suite comparison.cpp elementwise_rows.cpp main.cpp placed_call.cpp sampled_calls.cpp
  suite.cpp ${topics})
target_link_libraries(operator_suite PRIVATE opyard::ops opyard_sampler opyard_samples fmt::fmt opyard_highway
  OpenMP::OpenMP_CXX)
file(RELATIVE_PATH relative_inputs ${PROJECT_BINARY_DIR}/tests ${inputs_file})
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS INPUTS_FILE="${relative_inputs}")
set_target_properties(operator_suite PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
opyard_add_plugin(minimal minimal_backend.cpp)
set_target_properties(minimal PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/fixtures)
add_dependencies(operator_suite minimal sim)
opyard_precompile(operator_suite suite.h)
opyard_unite(operator_suite)
# These visit every element.
set_source_files_properties(comparison.cpp elementwise_rows.cpp PROPERTIES COMPILE_OPTIONS -O1)

file(GLOB suite_topics CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/schemas/*.yaml topics/*.cpp)
list(TRANSFORM suite_topics REPLACE "^.*/([^/]*)\\.[a-z]+$" "\\1")
list(REMOVE_DUPLICATES suite_topics)
set(suite_topics ${suite_topics} PARENT_SCOPE)
foreach(topic IN LISTS suite_topics)
  add_test(NAME "operator_suite: ${topic} on the CPU" COMMAND operator_suite ${topic})
  add_test(NAME "operator_suite: ${topic} on the simulated accelerator"
    COMMAND operator_suite ${topic} sim:1 $<TARGET_FILE:sim>)
  add_test(NAME "operator_suite: ${topic} with only the primitives"
    COMMAND operator_suite ${topic} minimal $<TARGET_FILE:minimal>)
endforeach()

opyard_add_plugin(faulty_kernels faulty_kernels.cpp)
set_target_properties(faulty_kernels PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/fixtures)
add_test(NAME "operator_suite: it finds faulty kernels" COMMAND operator_suite joins cpu $<TARGET_FILE:faulty_kernels>)
set_tests_properties("operator_suite: it finds faulty kernels" PROPERTIES PASS_REGULAR_EXPRESSION
  "FAILED: aten::flip.*FAILED: aten::tril[^\n]*\n  (contiguous|sliced): result 0.*aten::triu_, into 'self'")
add_test(NAME "operator_suite: it wants every operator described"
  COMMAND operator_suite faulty_kernels cpu $<TARGET_FILE:faulty_kernels>)
set_tests_properties("operator_suite: it wants every operator described" PROPERTIES PASS_REGULAR_EXPRESSION
  "describes the inputs of aten::undescribed.* 1 failed")
