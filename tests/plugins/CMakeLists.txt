opyard_add_test(plugins_test lazy_overrides_test.cpp lazy_test.cpp loading_test.cpp named_test.cpp quantized_test.cpp sparse_test.cpp)
target_link_libraries(plugins_test PRIVATE opyard::ops)
target_compile_definitions(plugins_test PRIVATE
  CALL_OP="$<TARGET_FILE:call_op>" DUMP_REGISTRY="$<TARGET_FILE:dump_registry>" FIXTURES="$<TARGET_FILE_DIR:sim>")
add_dependencies(plugins_test call_op dump_registry sim opyard_lazy opyard_named opyard_quantized opyard_sparse)
if(OPYARD_HAS_CUDA)
  set_source_files_properties(loading_test.cpp PROPERTIES COMPILE_DEFINITIONS WITH_CUDA)
  add_dependencies(plugins_test opyard_cuda)
endif()

# oneDNN is held to the instructions of a CPU without VNNI, whose integer product can saturate.
if(NOT OPYARD_TEST_TAG)
  add_test(NAME "plugins_test: quantized linear without VNNI" COMMAND plugins_test "[linear]")
  set_tests_properties("plugins_test: quantized linear without VNNI" PROPERTIES ENVIRONMENT DNNL_MAX_CPU_ISA=AVX2)
endif()

# All of the suite would take a minute under the sanitizers, which get the topics that are richest in views and writes.
if(OPYARD_SANITIZE)
  set(lazy_families --family joins --family views)
else()
  add_test(NAME "train: the network learns on Lazy" COMMAND train ${CMAKE_CURRENT_BINARY_DIR}/net.json lazy lazy)
  set_tests_properties("train: the network learns on Lazy" PROPERTIES
    PASS_REGULAR_EXPRESSION "step   0: loss [12].*step 150: loss 0\\.[0-2].*scores")
endif()
add_test(NAME "operator suite on Lazy" COMMAND check_op --device lazy --plugin lazy ${lazy_families})
