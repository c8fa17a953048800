opyard_add_plugin(minimal minimal_backend.cpp)
opyard_add_plugin(faulty_kernels faulty_kernels.cpp)
set_target_properties(minimal faulty_kernels PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/fixtures)

file(GLOB suite_topics CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/schemas/*.yaml ${PROJECT_SOURCE_DIR}/inspect/suite/topics/*.cpp)
list(TRANSFORM suite_topics REPLACE "^.*/([^/]*)\\.[a-z]+$" "\\1")
list(REMOVE_DUPLICATES suite_topics)
set(suite_topics ${suite_topics} PARENT_SCOPE)
foreach(topic IN LISTS suite_topics)
  add_test(NAME "operator suite: ${topic} on the CPU" COMMAND check_op --family ${topic} --device cpu)
  add_test(NAME "operator suite: ${topic} on the simulated accelerator"
    COMMAND check_op --family ${topic} --device sim:1 --plugin $<TARGET_FILE:sim>)
  add_test(NAME "operator suite: ${topic} with only the primitives"
    COMMAND check_op --family ${topic} --device minimal --plugin $<TARGET_FILE:minimal>)
endforeach()

add_test(NAME "operator suite: it finds faulty kernels"
  COMMAND check_op --format json --family joins --device cpu --plugin $<TARGET_FILE:faulty_kernels>)
set_tests_properties("operator suite: it finds faulty kernels" PROPERTIES PASS_REGULAR_EXPRESSION
  "aten::flip.*(contiguous|sliced): result 0[^}]*aten::tril.*aten::triu_, into 'self'")
add_test(NAME "operator suite: it wants every operator described"
  COMMAND check_op --family faulty_kernels --device cpu --plugin $<TARGET_FILE:faulty_kernels>)
set_tests_properties("operator suite: it wants every operator described" PROPERTIES PASS_REGULAR_EXPRESSION
  "describes the inputs of aten::undescribed.* 1 failed")
