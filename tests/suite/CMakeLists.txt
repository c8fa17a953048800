find_package(fmt REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

file(GLOB topics CONFIGURE_DEPENDS topics/*.cpp)
add_executable(operator_suite comparison.cpp elementwise_rows.cpp main.cpp placed_call.cpp suite.cpp ${topics})
target_link_libraries(operator_suite PRIVATE opyard::ops opyard_samples fmt::fmt opyard_highway OpenMP::OpenMP_CXX)
set_target_properties(operator_suite PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_dependencies(operator_suite sim)
opyard_precompile(operator_suite suite.h)
# These visit every element.
set_source_files_properties(comparison.cpp elementwise_rows.cpp PROPERTIES COMPILE_OPTIONS -O1)

# A traced call is boxed, so the calls are checked on the accelerator, where the fallback boxes them anyway.
set(checking_calls ${CMAKE_CURRENT_SOURCE_DIR}/calls_test.sh
  ${PROJECT_BINARY_DIR}/kernels/opyard_ops_generated/reference.md $<TARGET_FILE:operator_suite>)
foreach(source IN LISTS topics)
  cmake_path(GET source STEM topic)
  add_test(NAME "operator_suite: ${topic} on the CPU" COMMAND operator_suite ${topic})
  add_test(NAME "operator_suite: ${topic} on the simulated accelerator"
    COMMAND ${checking_calls} ${topic} sim:1 $<TARGET_FILE:sim>)
endforeach()
add_test(NAME "operator_suite: attention lists what it calls on the CPU" COMMAND ${checking_calls} attention)
foreach(topic IN ITEMS copies factories joins norms random shorthands views)
  add_test(NAME "operator_suite: ${topic} keeps its contracts" COMMAND operator_suite --check ${topic})
endforeach()
